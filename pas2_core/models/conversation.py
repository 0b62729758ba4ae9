"""OpenAI's messages and chat completions, as a request's fields."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, JsonValue, ValidationError, model_validator

from pas2_core.errors import InvalidRequest, first_problem

_ROLES = {"developer": "system", "function": "tool"}
#: The kinds of content part that hold text, and the key that it is under.
_TEXT_PARTS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_MEDIA_PARTS = (
    *("image_url", "image", "input_image", "audio", "input_audio", "video_url"),
    *("file", "input_file", "document"),
)
#: Stands in a message where a picture, a recording or a file was.
UNREAD_PART = "[attachment not read]"
_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_ENDINGS = {
    **dict.fromkeys(("length", "model_length", "max_tokens", "max_output_tokens"), "cut_off"),
    "content_filter": "filtered",
}


class Message(BaseModel):
    """One turn of a chat. Content parts are joined, and `developer` is read as `system`."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: list[dict[str, JsonValue]] | None = None
    tool_call_id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_openai(cls, message: Any) -> Any:
        message = _plain(message)
        if not isinstance(message, Mapping):
            return message
        role, content = message.get("role"), message.get("content")
        role = _ROLES.get(role, role) if isinstance(role, str) else role
        calls = _tool_calls(message)
        if content is None and role in ("assistant", "tool"):
            content = message.get("refusal") or ""
        elif role == "tool" and not (isinstance(content, str) or _are_parts(content)):
            content = json.dumps(content, ensure_ascii=False, default=str)
        elif isinstance(content, list):
            content = "\n".join(filter(None, map(_part_text, content)))
        return {
            "role": role,
            "content": content,
            "tool_calls": calls,
            "tool_call_id": message.get("tool_call_id"),
        }


def fields_of_messages(fields: dict[str, Any]) -> dict[str, Any]:
    """Replace `messages` with the question, what came before it, and what came after it.

    A last assistant message is the answer to check, as in a fine-tuning file.
    """
    given = fields.pop("messages", None)
    if given is None:
        return fields
    for name in ("query", "history", "system_prompt", "tool_turns"):
        if fields.get(name) is not None:
            raise InvalidRequest(f"takes the place of {name}: give one of the two", "messages")
    if not isinstance(given, list | tuple):
        raise InvalidRequest("must be a list of messages", "messages")
    turns = [_message(turn, f"messages.{place}") for place, turn in enumerate(given)]
    asked = max((place for place, turn in enumerate(turns) if turn.role == "user"), default=None)
    if asked is None or not turns[asked].content.strip():
        raise InvalidRequest("needs a last user message with text: it is the question", "messages")
    after = turns[asked + 1 :]
    if after and after[-1].role == "assistant":
        logged = fields_of_response({"response": given[-1]})
        if fields.get("response") not in (None, logged["response"]):
            raise InvalidRequest("ends with an answer that is not `response`: drop one", "messages")
        fields |= logged | ({"methods": fields["methods"]} if fields.get("methods") else {})
        after.pop()
    return fields | {
        "query": turns[asked].content,
        "history": turns[:asked] or None,
        "tool_turns": after or None,
    }


def fields_of_response(fields: dict[str, Any]) -> dict[str, Any]:
    """Replace a `response` that is a message or a completion with its text and its details.

    A completion's answer is its first choice.
    """
    given = _plain(fields.get("response"))
    if not isinstance(given, Mapping):
        return fields
    details: dict[str, Any] = {}
    if "choices" in given or given.get("model"):  # Anthropic's message names its model too.
        details = {
            "response_model": given.get("model") or None,
            "response_id": given.get("id") or None,
            "response_outcome": _ENDINGS.get(str(given.get("stop_reason"))),
        }
    if "choices" in given:
        choice = (
            given["choices"][0] if isinstance(given["choices"], list) and given["choices"] else {}
        )
        if not isinstance(choice, Mapping) or not isinstance(choice.get("message"), Mapping):
            raise InvalidRequest("is a completion with no message in it", "response")
        details["response_outcome"] = _ENDINGS.get(
            str(choice.get("finish_reason")).partition(":")[0]
        )
        given = choice["message"]
    elif given.get("object") == "response" and isinstance(given.get("output"), list):
        if isinstance(incomplete := given.get("incomplete_details"), Mapping):
            details["response_outcome"] = _ENDINGS.get(str(incomplete.get("reason")))
        given = _message_of_output(given["output"])
    message = _message({"role": "assistant", **given}, "response")
    if message.role != "assistant":
        raise InvalidRequest(f"is a {message.role} message: give the assistant's", "response")
    text = (
        message.content.replace(UNREAD_PART, "").strip()
        if UNREAD_PART in message.content
        else message.content
    )
    if message.tool_calls and text.strip():
        details["methods"] = ["grounding"]  # Other wordings would get calls, and no rival answers.
    elif message.tool_calls:
        text, details["response_outcome"] = tool_call_text(message.tool_calls), "tool_call"
    elif given.get("refusal"):
        details["response_outcome"] = "refused"
    if not text.strip():
        ending = (
            f", since it was {how.replace('_', ' ')}"
            if (how := details.get("response_outcome"))
            else ""
        )
        raise InvalidRequest(f"has no text to check{ending}", "response")
    own = {name: value for name, value in fields.items() if value is not None}
    return fields | details | own | {"response": text}


def tool_call_text(calls: list[dict[str, JsonValue]]) -> str:
    """What stands as the text of an answer that calls tools."""
    return json.dumps([call.get("function", call) for call in calls], ensure_ascii=False)


def _message_of_output(output: list[Any]) -> dict[str, Any]:
    """The last message and the tool calls among the items of OpenAI's Responses API."""
    items = [item for item in output if isinstance(item, Mapping)]
    said = [item.get("content") for item in items if item.get("type") == "message"]
    calls = [
        {"function": {"name": item.get("name"), "arguments": item.get("arguments")}}
        for item in items
        if item.get("type") == "function_call"
    ]
    return {"content": said[-1] if said else None, "tool_calls": calls}


def _message(turn: object, field: str) -> Message:
    try:
        return Message.model_validate(turn)
    except ValidationError as error:
        inner, problem = first_problem(error)
        raise InvalidRequest(problem, ".".join(filter(None, [field, inner]))) from None


def _plain(value: Any) -> Any:
    """An SDK's object as the JSON that it came from."""
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else value


def _tool_calls(message: Mapping[str, Any]) -> list[Any] | None:
    if isinstance(calls := message.get("tool_calls"), list | tuple) and calls:
        return list(map(_plain, calls))
    if call := message.get("function_call"):  # The form that came before `tool_calls`.
        return [{"type": "function", "function": call}]
    return None


def _are_parts(content: object) -> bool:
    """A tool's result may be a list of content parts, or any list of its own data."""
    kinds = (*_TEXT_PARTS, *_THINKING_PARTS, *_MEDIA_PARTS)
    return isinstance(content, list) and all(
        isinstance(part, str) or (isinstance(part, Mapping) and part.get("type") in kinds)
        for part in map(_plain, content)
    )


def _part_text(part: Any) -> str:
    part = _plain(part)
    if isinstance(part, str):
        return part
    kind = str(part.get("type", "text")) if isinstance(part, Mapping) else type(part).__name__
    if kind in _THINKING_PARTS:
        return ""
    if kind in _MEDIA_PARTS:
        return UNREAD_PART
    if kind not in _TEXT_PARTS or not isinstance(text := part.get(_TEXT_PARTS[kind]), str):
        raise ValueError(f"has a content part of type {kind[:40]!r}, and PAS2 checks only text")
    return text
