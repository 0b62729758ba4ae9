"""A chat message, in the one form that the rest of PAS2 knows."""

import json
from typing import Literal

from pydantic import BaseModel, JsonValue, field_validator

Role = Literal["system", "user", "assistant", "tool"]

#: Stands in a message where a picture, a recording or a file was.
UNREAD_PART = "[attachment not read]"

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "chatgpt", "bot", "chatbot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
}


class Message(BaseModel):
    """One message of a chat. `tool_calls` are in OpenAI's form."""

    role: Role
    content: str
    tool_calls: list[dict[str, JsonValue]] | None = None
    tool_call_id: str | None = None

    @field_validator("role", mode="before")
    @classmethod
    def _by_any_name(cls, role: object) -> object:
        return role_named(role) or role

    @field_validator("content", mode="before")
    @classmethod
    def _null_is_empty(cls, content: object) -> object:
        return "" if content is None else content


def role_named(name: object) -> Role | None:
    """By any tool's word for it, or by a class's name such as `AIMessageChunk`."""
    return _ROLES.get(str(name).lower().removesuffix("chunk").removesuffix("message"))


def tool_call_text(calls: list[dict[str, JsonValue]]) -> str:
    """What stands as the text of an answer that calls tools."""
    return json.dumps([call.get("function", call) for call in calls], ensure_ascii=False)
