"""From the conversations in a request's fields to the plain fields that the steps read."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from pas2_core.errors import InvalidRequest

from .builder import Conversation
from .message import Message, tool_call_text
from .shapes import new_conversation, read
from .tools import as_functions

#: Stands as the question of an exchange whose start is not known.
NO_QUESTION = "[question not given]"
_CHATS = ("history", "tool_turns", "messages", "response")


def plain_fields(given: dict[str, Any]) -> dict[str, Any]:
    """What the caller set by name outranks what a conversation says. Raises `InvalidRequest`."""
    fields = {name: value for name, value in given.items() if value is not None}
    chats = {name: _read(fields, name) for name in _CHATS if name in fields}
    found: dict[str, Any] = {}
    if not isinstance(system := fields.get("system_prompt", ""), str):
        chats["system_prompt"] = opening = _read_system(system)
        fields["system_prompt"] = "\n".join(filter(None, (m.content for m in opening.messages)))
    for name in chats.keys() & {"history", "tool_turns"}:
        fields[name] = chats[name].messages
    reply = chats["response"] if not isinstance(fields.get("response", ""), str) else None
    if asked := chats.get("messages"):
        for name in ("query", "history", "tool_turns"):
            if name in fields:
                raise InvalidRequest(f"takes the place of {name}: give one of the two", "messages")
        del fields["messages"]
        reply = _take_messages(fields, asked, reply)
        found["tools"] = asked.tools or None
    if reply:
        found |= _take_reply(fields, reply)
    if any(chat.is_partial for chat in chats.values()) and not _has_earlier_question(fields):
        found["partial_history"] = True
    if fields.get("query") == NO_QUESTION:
        found |= {"partial_history": True, "methods": ["grounding"]}
    if documents := [document for chat in chats.values() for document in chat.documents]:
        fields["context"] = [*_listed(fields.get("context")), *documents]
    fields = {name: value for name, value in found.items() if value is not None} | fields
    if "tools" in fields:
        fields["tools"] = as_functions(fields["tools"])
    return {name: value for name, value in given.items() if value is None} | fields


def _read(fields: dict[str, Any], name: str) -> Conversation:
    value = fields[name]
    if name == "response" and isinstance(value, str):
        return new_conversation(name)
    if name in ("history", "tool_turns") and isinstance(value, str | Mapping):
        raise InvalidRequest("must be a list of messages", name)
    if (
        name == "response"
        and isinstance(value, Mapping)
        and value.keys() <= {"content", "tool_calls", "refusal"}
    ):
        value = {"role": "assistant", **value}
    return read(value, name)


def _read_system(system: object) -> Conversation:
    holder = system if isinstance(system, list | tuple) else [system]
    chat = new_conversation("system_prompt")
    for each in holder:
        parts = each.get("parts") if isinstance(each, Mapping) else getattr(each, "parts", None)
        chat.add({"role": "system", "content": parts or [each]})
    chat.close()
    return chat


def _take_messages(
    fields: dict[str, Any], asked: Conversation, reply: Conversation | None
) -> Conversation | None:
    """A last assistant message is the answer, as in a fine-tuning file. Returns the reply."""
    messages = asked.messages
    if system := fields.pop("system_prompt", None):
        messages = [Message(role="system", content=system), *messages]
    repeats = reply and _last_question(reply.messages) is not None
    if messages and messages[-1].role == "assistant" and not repeats:
        own = _answer(reply) if reply else fields.get("response")
        if own not in (None, _answer(asked)):
            raise InvalidRequest("ends with an answer that is not `response`: drop one", "messages")
        *messages, asked.messages[:] = *messages[:-1], messages[-1:]
        reply = reply or asked
    place = _last_question(messages)
    if (
        place is None
        and (reply or "response" in fields)
        and (asked.is_partial or any(message.role == "tool" for message in messages))
    ):
        place = sum(message.role == "system" for message in messages)
        messages = [*messages[:place], Message(role="user", content=NO_QUESTION), *messages[place:]]
    if place is None or not messages[place].content.strip():
        raise InvalidRequest("needs a last user message with text: it is the question", "messages")
    _spread(fields, messages, place)
    return reply


def _take_reply(fields: dict[str, Any], reply: Conversation) -> dict[str, Any]:
    """Sets the answer, and what led to it. Returns what the reply says of itself."""
    fields["response"] = _answer(reply)
    *before, last = reply.messages
    if (place := _last_question(before)) is not None:  # A graph's output repeats its input.
        own = {name: fields[name] for name in ("query", "history") if fields.get(name)}
        given = [each for each in fields.get("tool_turns") or () if each not in before]
        _spread(fields, [*before, *given], place)
        fields |= own
    elif before:
        fields["tool_turns"] = [*(fields.get("tool_turns") or ()), *before]
    found: dict[str, Any] = {
        "response_model": reply.model,
        "response_id": reply.id,
        "response_outcome": reply.outcome,
    }
    if "query" not in fields and reply.is_partial:
        fields["query"] = NO_QUESTION
    if last.tool_calls and not last.content.strip():
        found["response_outcome"] = "tool_call"
    elif last.tool_calls and fields.get("methods", "grounding") in ("grounding", ["grounding"]):
        found["methods"] = ["grounding"]  # Other wordings would get calls, and no rival answers.
        pending = last.model_copy(update={"content": ""})
        fields["tool_turns"] = [*(fields.get("tool_turns") or ()), pending]
    return found


def _answer(reply: Conversation) -> str:
    last = reply.messages[-1] if reply.messages else Message(role="assistant", content="")
    if last.role != "assistant":
        raise InvalidRequest(f"is a {last.role} message: give the assistant's", "response")
    if last.content.strip():
        return last.content
    if last.tool_calls:
        return tool_call_text(last.tool_calls)
    ending = f", since it was {reply.outcome.replace('_', ' ')}" if reply.outcome else ""
    raise InvalidRequest(f"has no text to check{ending}", "response")


def _spread(fields: dict[str, Any], messages: list[Message], question: int) -> None:
    fields["query"] = messages[question].content
    fields["history"] = messages[:question] or None
    fields["tool_turns"] = messages[question + 1 :] or None


def _last_question(messages: list[Message]) -> int | None:
    return max((at for at, each in enumerate(messages) if each.role == "user"), default=None)


def _has_earlier_question(fields: dict[str, Any]) -> bool:
    return _last_question(fields.get("history") or []) is not None


def _listed(context: object) -> list[Any]:
    if isinstance(context, Iterable) and not isinstance(context, str | bytes | Mapping | BaseModel):
        return list(context)
    return [context] if context else []
