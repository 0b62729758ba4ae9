"""Anthropic's Messages API: replies, content blocks and stream events."""

from typing import Any

from ..builder import Conversation, objects, without_nulls

_SILENT_EVENTS = (
    *("ping", "message_stop", "content_block_stop"),
    # The SDK's `stream` helper repeats each delta in one of these.
    *("citation", "signature", "input_json"),
)


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"content": list(content), "stop_reason": _} | {
            "role": "assistant",
            "content": list(content),
            "model": _,
        }:
            chat.begin("assistant", content)
            chat.ended(value.get("stop_reason"), value.get("model"), value.get("id"))
        case {"type": "error"}:
            chat.fail(value.get("error") or value)
        case {"type": "message_start", "message": dict(message)}:
            chat.begin("assistant")
            chat.ended("incomplete", message.get("model"), message.get("id"))  # Until it ends.
        case {"type": "content_block_start", "content_block": {"name": name} as call}:
            chat.call_piece(value.get("index"), call.get("id"), name, "")
        case {"type": "content_block_start"}:
            chat.go_on("assistant")
            chat.content(value.get("content_block"))
        case {"type": "content_block_delta", "delta": {"text": str(text)}}:
            chat.go_on("assistant")
            chat.say(text)
        case {"type": "content_block_delta", "delta": {"partial_json": piece}}:
            chat.call_piece(value.get("index"), None, None, piece)
        case {"type": "message_delta", "delta": dict(delta)}:
            chat.ended(delta.get("stop_reason"))
        case {"type": "content_block_delta"} | {"type": "text" | "thinking", "snapshot": _}:
            pass
        case _:
            return value.get("type") in _SILENT_EVENTS
    return True


def block(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"type": "tool_use" | "server_tool_use" | "mcp_tool_use"}:
            chat.call(value.get("id"), value.get("name"), value.get("input"))
        case {"type": "web_search_tool_result", "content": list(found)}:  # Pages are encrypted.
            titles = [f"{page.get('title')}: {page.get('url')}" for page in objects(found)]
            chat.result(value.get("tool_use_id"), titles)
        case {"type": "web_fetch_tool_result", "content": {"content": dict(document)}}:
            chat.result(value.get("tool_use_id"), [document])
        case {"type": str(kind), "tool_use_id": call_id} if kind.endswith("tool_result"):
            content = value.get("content")
            broke = str(without_nulls(content).get("type")).endswith("_error")
            chat.result(call_id, content, value.get("is_error") or broke)
        case {"type": "document", "source": {"type": "text", "data": text}}:
            chat.document(text, value.get("title"))
        case {"type": "document", "source": {"type": "content", "content": content}}:
            chat.document(chat.text_of(content), value.get("title"))
        case {"type": "search_result", "content": content}:
            chat.document(chat.text_of(content), value.get("source") or value.get("title"))
        case {"type": "document" | "container_upload"}:
            chat.attachment()
        case _:
            return False
    return True
