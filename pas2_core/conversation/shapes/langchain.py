"""LangChain's messages in each way that it saves them, and the results of its models."""

from typing import Any

from ..builder import Conversation, objects, without_nulls
from ..message import role_named
from . import openai


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"id": [*_, str(kind)], "kwargs": dict(inner)} | {
            "type": str(kind),
            "data": dict(inner),
        } if role_named(kind):
            return item({"content": ""} | without_nulls(inner) | {"type": kind}, chat)
        case {"type": str(kind), "content": _} if role := role_named(kind):
            if role == "tool":
                return openai.item(value | {"role": role}, chat)
            chat.go_on(role) if kind.endswith("Chunk") else chat.begin(role)
            content = value["content"]
            if isinstance(content, list) and value.get("tool_calls"):  # These would be doubles.
                content = [b for b in content if "name" not in without_nulls(b)]
            openai.message(value | {"content": content}, chat)
            about = without_nulls(value.get("response_metadata"))
            reasons = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
            reason = next((about[name] for name in reasons if name in about), None)
            chat.ended(reason, about.get("model_name") or about.get("model"))
        case {"generations": [[dict(first), *_], *_] | [dict(first), *_]}:
            chat.read(first.get("message") or str(first.get("text") or ""))
        case {"page_content": text} if chat.speaker == "user":
            chat.document(text, value.get("id"))
        case _:
            return False
    return True


def block(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"type": "text-plain", "text": text}:
            chat.document(text, value.get("title"))
        case {"type": "server_tool_result"}:
            chat.result(
                value.get("tool_call_id"), value.get("output"), value.get("status") == "error"
            )
        case {"type": "file_search_call"}:
            for found in objects(value.get("results")):
                chat.document(found.get("text"), found.get("filename"))
        case _:
            return value.get("type") in ("tool_call_chunk", "input_json_delta", "web_search_call")
    return True
