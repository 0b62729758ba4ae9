"""Builds the inputs of a user's application, a service or a function, and reads its reply."""

from collections.abc import Collection, Mapping
from typing import Any

from pas2_core.conversation import as_passage
from pas2_core.errors import ProviderError
from pas2_core.models import Notice, Passage, Reply
from pas2_core.settings import Settings

from .base import Call
from .failures import one_line
from .prices import billed
from .wire import Tokens, bad_reply, valid_unicode, wire_messages, without_thinking

_KEYS_SHOWN = 20
_LEVELS_SHOWN = 4
#: A request's fields, each with its name in a warning and the placeholder that would carry it.
_PARTS = {
    "history": ("history", "history"),
    "system_prompt": ("system prompt", "system_prompt"),
    "context": ("context", "context"),
    "tool_turns": ("tool calls and their results", "messages"),
    "tools": ("tools", "tools"),
}
_IN_MESSAGES = ("history", "system_prompt", "tool_turns")
_SAMPLING = ("target_temperature", "target_max_tokens", "target_extra_body")


def inputs_of(
    call: Call, taken: Collection[str], advice: str, settings: Settings
) -> tuple[dict[str, Any], list[Notice]]:
    """The values, by name, that the application takes, and a warning for each that it does not.

    `advice` says how to make it take one, with `%s` for the value's name.
    """
    request = call.prompt.request
    if request is None:
        message = f"{call.model} can only answer. Paraphrase and judge with a chat model."
        raise ProviderError("not_a_chat_model", message)
    # The operator's settings count as meant for the application if no other model answers.
    alone = {settings.target_model, *settings.verifier_models} == {call.model}
    meant = settings.model_fields_set if alone else set()
    if "system_prompt" in meant and not request.has_system_prompt:
        request = request.model_copy(update={"system_prompt": settings.system_prompt})
    inputs = {
        "query": request.query,
        "history": wire_messages(request.history or []),
        "context": [passage.text for passage in request.passages],
        "system_prompt": request.system_prompt,
        "messages": wire_messages(request.conversation),
        "tools": request.tools,
    }
    carried = {*taken, *(_IN_MESSAGES if "messages" in taken else ())}
    messages = [
        f"{call.model} is not sent the {words}: {advice % placeholder}."
        for name, (words, placeholder) in _PARTS.items()
        if name not in carried and getattr(request, name)
    ] + [
        f"{call.model} is not sent PAS2_{name.upper()}, which is for chat models: unset it."
        for name in _SAMPLING
        if name in meant
    ]
    warnings = [Notice(code="not_sent", message=message) for message in messages]
    return {name: inputs[name] for name in taken}, warnings


def unread_lists(call: Call, returned: object, advice: str) -> list[Notice]:
    """Warn if a reply has no `context` but may have its passages under another name."""
    if not isinstance(returned, Mapping) or "context" in returned:
        return []
    lists = {k: v for k, v in returned.items() if isinstance(v, list | tuple) and v}
    message = f"{call.model} returned no `context`, and {outline(lists)} is not read. {advice}"
    return [Notice(code="context_not_read", message=message)] if lists else []


def reply_of(
    call: Call, answer: object, context: object, advice: Mapping[str, str], settings: Settings
) -> Reply:
    """Build the `Reply`. `advice` says what to do if `answer` or `context` has the wrong form."""
    if not isinstance(answer, str | int | float):
        raise misfit(call, f"an answer that is not text but {outline(answer)}", advice["answer"])
    if not (text := without_thinking(valid_unicode(str(answer)))):
        raise bad_reply(call.model, "with no text")
    try:
        passages = _passages(context)
    except ValueError:
        what = f"passages that have no `text`: {outline(context)}"
        raise misfit(call, what, advice["context"]) from None
    if (size := sum(len(p.text.encode()) for p in passages)) > settings.max_request_bytes:
        raise ProviderError(
            "reply_too_large",
            f"{call.model} returned {size:,} bytes of passages, and the limit is "
            f"{settings.max_request_bytes:,}. Return fewer, or raise PAS2_MAX_REQUEST_BYTES.",
        )
    return Reply(text, "ok", call.model, billed(call.model, Tokens(None, None), settings), passages)


def misfit(call: Call, what: str, advice: str) -> ProviderError:
    return ProviderError("unexpected_reply", f"{call.model} returned {what}. {advice}")


def outline(value: object) -> str:
    """A value's keys, and none of its text."""
    return one_line(_outline(value, _LEVELS_SHOWN) or type(value).__name__.removesuffix("Type"))


def _outline(value: object, levels: int) -> str:
    if levels and isinstance(value, Mapping):
        inner = ((key, _outline(value[key], levels - 1)) for key in list(value)[:_KEYS_SHOWN])
        return "{" + ", ".join(f"{k}: {keys}" if keys else str(k) for k, keys in inner) + "}"
    if levels and isinstance(value, list | tuple):
        return f"[{_outline(value[0], levels - 1) or '...'}]" if value else "[]"
    return ""


def _passages(context: object) -> list[Passage]:
    items = context if isinstance(context, list | tuple) else [context]
    found = (as_passage(item) for item in items if item is not None)
    passages = (Passage(text=valid_unicode(p)) if isinstance(p, str) else p for p in found)
    return [
        Passage(id=passage.id and valid_unicode(passage.id), text=valid_unicode(passage.text))
        for passage in passages
        if passage.text.strip()
    ]
