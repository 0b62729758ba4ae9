"""Messages in OpenTelemetry's GenAI conventions: a role, and parts with type tags."""

from typing import Any

from ..builder import Conversation
from ..message import role_named


def item(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"role": name, "parts": list(parts)} if role := role_named(name):
            chat.begin(role, parts)
            chat.ended(value.get("finish_reason"))
            return True
    return False


def block(value: dict[str, Any], chat: Conversation) -> bool:
    match value:
        case {"type": "text" | "refusal", "content": str(text)}:
            chat.say(text)
        case {"type": "tool_call" | "server_tool_call", "name": name}:
            chat.call(value.get("id"), name, value.get("arguments", value.get("args")))
        case {"type": "tool_call_response" | "server_tool_call_response"}:
            chat.result(value.get("id"), value.get("response", value.get("result")))
        case {"type": "blob" | "uri"}:
            chat.attachment()
        case _:
            return False
    return True
