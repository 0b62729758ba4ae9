"""Writes requests and reads replies in the chat-completions format that providers share.

Replies are read from their JSON, not through the SDKs' models, which reject some replies that are
usable and accept some that are not.
"""

import json
import re
from collections import deque
from typing import Any, NamedTuple

from pas2_core.conversation import tool_call_text
from pas2_core.errors import ProviderError
from pas2_core.models import Message, Prompt
from pas2_core.models.chat import Outcome

from .base import JsonMode

_TAGS = "think|thinking|thought"
_LEADING_THINKING = re.compile(rf"\A(?:\s*<({_TAGS})>.*?(?:</\1>|\Z))+", re.DOTALL | re.IGNORECASE)
_THINKING_TAG = re.compile(rf"<(/?)(?:{_TAGS})>", re.IGNORECASE)
_QUOTES = ("`", '"', "'")
_ENDINGS: dict[str, Outcome] = {
    "content_filter": "filtered",
    "refusal": "filtered",
    "length": "cut_off",
    "model_length": "cut_off",
}


class Tokens(NamedTuple):
    """A call's billed tokens. `output` includes thinking, and `cached` is a part of `input`."""

    input: int | None
    output: int | None
    cached: int = 0


def request_body(name: str, prompt: Prompt, mode: JsonMode, limit_field: str) -> dict[str, Any]:
    """`limit_field` is this model's name for `max_tokens`. Reasoning models reject the sampling
    fields, so none is sent unless it was set."""
    body: dict[str, Any] = {"model": name, "messages": wire_messages(prompt.messages)}
    if prompt.tools:
        body["tools"] = prompt.tools
    if prompt.temperature is not None:
        body["temperature"] = prompt.temperature
    if prompt.max_tokens is not None:
        body[limit_field] = prompt.max_tokens
    if mode == "json_schema":
        schema = {"name": prompt.role, "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": mode, "json_schema": schema}
    elif mode == "json_object":
        body["response_format"] = {"type": mode}
    return body | prompt.extra_body


def wire_messages(messages: list[Message]) -> list[dict[str, Any]]:
    """Providers want an id on each tool call and its result, which older logs do not have."""
    turns = []
    unanswered: deque[Any] = deque()
    for place, message in enumerate(messages):
        turn: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.tool_calls:
            turn["content"] = message.content or None
            turn["tool_calls"] = [
                {"id": f"call_{place}_{number}", "type": "function"} | _wire_call(call)
                for number, call in enumerate(message.tool_calls)
            ]
            unanswered = deque(call["id"] for call in turn["tool_calls"])
        elif message.role == "tool":
            next_id = unanswered.popleft() if unanswered else f"call_{place}"
            turn["tool_call_id"] = message.tool_call_id or next_id
        turns.append(turn)
    return turns


def _wire_call(call: dict[str, Any]) -> dict[str, Any]:
    """Some SDKs and logs keep the arguments as an object, where providers want JSON text."""
    call = {key: value for key, value in call.items() if value is not None}
    function = call.get("function")
    if isinstance(function, dict) and not isinstance(arguments := function.get("arguments"), str):
        call["function"] = function | {"arguments": json.dumps(arguments or {}, ensure_ascii=False)}
    return call


def read_answer(model: str, completion: Any) -> tuple[str, Outcome]:
    """The answer's text and outcome. A completion with no answer is a transient `bad_reply`."""
    try:
        choice = completion["choices"][0]
        message = choice.get("message") or {}
        text, refusal = text_of(message.get("content")), text_of(message.get("refusal"))
    except (LookupError, TypeError, AttributeError):
        raise bad_reply(model, "with no choices") from None
    # Gemini adds its reason, as in `content_filter: RECITATION`.
    finish = str(choice.get("finish_reason")).partition(":")[0].strip().lower()
    if refusal and not text:
        return refusal, "refused"
    if (calls := _tool_calls(message)) and _ENDINGS.get(finish) != "filtered":
        return valid_unicode(tool_call_text(calls)), "tool_call"
    if finish in _ENDINGS:
        return text, _ENDINGS[finish]
    if finish == "error":
        raise bad_reply(model, "that ended in an error")
    if not text:
        raise bad_reply(model, "with no text")
    return text, "ok"


def read_tokens(usage: object) -> Tokens:
    def count(holder: object, name: str) -> int | None:
        value = holder.get(name) if isinstance(holder, dict) else None
        return value if type(value) is int and 0 <= value < 2**31 else None

    sent, written = count(usage, "prompt_tokens"), count(usage, "completion_tokens")
    total = count(usage, "total_tokens")
    if sent is not None and total is not None and total >= sent:
        written = max(written or 0, total - sent)  # Gemini has its thinking only in the total.
    details = usage.get("prompt_tokens_details") if isinstance(usage, dict) else None
    return Tokens(sent, written, min(count(details, "cached_tokens") or 0, sent or 0))


def read_json(model: str, body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise bad_reply(model, "that is not JSON") from None


def bad_reply(model: str, how: str) -> ProviderError:
    return ProviderError("bad_reply", f"{model} sent a reply {how}.")


def without_thinking(text: str) -> str:
    """Strip a leading block of thinking. Further on, the same tags are part of the answer."""
    if leading := _LEADING_THINKING.match(text):
        return text[leading.end() :].strip()
    # Some chat templates open the block in the prompt, so that the reply has only its end.
    if (tag := _THINKING_TAG.search(text)) and tag[1]:
        before, after = text[: tag.start()], text[tag.end() :]
        quoted = before.endswith(_QUOTES) and after.startswith(before[-1])
        mid_sentence = before.endswith(" ") and after[:1] in " .,"
        if not (quoted or mid_sentence or before.lstrip().startswith(("{", "```"))):
            return after.strip()
    return text.strip()


def text_of(content: object) -> str:
    """The words of a message's content, which may be a list of parts."""
    if isinstance(content, list):
        content = "".join(map(_part_text, content))
    return without_thinking(valid_unicode(content)) if isinstance(content, str) else ""


def valid_unicode(text: str) -> str:
    """JSON can spell half a surrogate pair, which nothing downstream could store."""
    return text.encode(errors="replace").decode()


def _part_text(part: object) -> str:
    if isinstance(part, dict) and part.get("type", "text") in ("text", "output_text"):
        part = part.get("text")
    return part if isinstance(part, str) else ""


def _tool_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    calls = message.get("tool_calls") or [message.get("function_call")]
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
