"""OpenAI's Responses API: requests, items, responses and stream events."""

from typing import Any

from ..builder import Conversation, objects, without_nulls

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
#: Items that hold neither an answer nor any evidence that can be read.
_SILENT = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"object": "response"} | {"output": list(), "status": str(), "model": _}:
            _response(value, chat)
        case {"type": "message", "role": "assistant"} if "stop_reason" not in value and (
            "model" not in value
        ):
            chat.go_on("assistant")
            chat.paragraph()
            chat.content(value.get("content"))
        case {"type": "function_call" | "custom_tool_call", "name": name}:
            chat.call(value.get("call_id"), name, value.get("arguments", value.get("input")))
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            chat.begin("tool")
            chat.result(value.get("call_id"), value.get("output"))
        case {"type": "file_search_call"}:
            for found in objects(value.get("results")):
                chat.document(found.get("text"), found.get("filename"))
        case {"type": "mcp_call" | "code_interpreter_call" as kind}:
            chat.call(None, value.get("name", kind), value.get("arguments", value.get("code")))
            said = value.get("error") or value.get("output") or value.get("outputs")
            chat.result(None, said, value.get("error") or value.get("status") == "failed")
        case {"type": "item_reference" | "compaction"}:
            chat.is_partial = True
        case {"type": "response.output_text.delta" | "response.refusal.delta", "delta": str(text)}:
            chat.go_on("assistant")
            chat.say(text)
            chat.outcome = "refused" if "refusal" in value["type"] else "cut_off"  # Until it ends.
        case {"type": kind, "response": dict(response)} if kind in _LAST_EVENTS:
            if any(chat.pieces):
                rest = [o for o in objects(response.get("output")) if o.get("type") != "message"]
                response = response | {"output": rest}
            _response(without_nulls({"status": kind.partition(".")[2]} | response), chat)
        case {"type": str(kind)} if kind.startswith("response.") or kind in _SILENT:
            pass
        case {"type": str(kind), "id": _, "status": _} if kind.endswith("_call") and (
            kind != "tool_call"
        ):
            pass  # A hosted tool, such as web search, whose results the API keeps to itself.
        case {"input": str() | list()} if chat.speaker == "user" and "role" not in value:
            if instructions := value.get("instructions"):
                chat.begin("system", instructions)
            chat.is_partial |= _goes_on(value)
            chat.tools = value.get("tools")
            chat.read(value["input"])
        case _:
            return False
    return True


def _response(value: dict[str, Any], chat: Conversation) -> None:
    if error := value.get("error"):
        chat.fail(error)
    chat.go_on("assistant")
    chat.read(
        [
            {"role": "assistant"} | o
            if "content" in o and o.get("type") in ("message", None)
            else o
            for o in objects(value.get("output"))
        ]
    )
    chat.is_partial |= _goes_on(value)
    reason = without_nulls(value.get("incomplete_details")).get("reason")
    chat.ended(value.get("status"), value.get("model"), value.get("id"))
    if reason:
        chat.ended("content_filter" if reason == "content_filter" else "incomplete")


def _goes_on(value: dict[str, Any]) -> bool:
    return bool(value.get("previous_response_id") or value.get("conversation"))
