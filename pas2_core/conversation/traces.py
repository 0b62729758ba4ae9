"""From the steps of one traced request to the check of the answer that its user saw."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel

from pas2_core.errors import InvalidRequest

from .builder import Conversation, as_text, without_nulls
from .fields import NO_QUESTION
from .message import Message
from .passages import Passage, as_passage
from .shapes import new_conversation, read

#: A `chain` is any of the application's own steps. What an `aside` says is never the answer.
Kind = Literal["model", "tool", "retriever", "chain", "aside", "other"]
Reason = Literal["no_content", "no_answer", "no_evidence"]

_PROBLEMS: dict[Reason, str] = {
    "no_content": "its instrumentation captured no message content",
    "no_answer": "it has no answer",
    "no_evidence": "it has no retrieved document and no tool result",
}
#: The usual keys of an application's own input and output.
_KEYS = {
    "messages": ("question", "query", "input", "user_input", "prompt", "message"),
    "response": ("answer", "output", "response", "result", "reply", "output_text", "text"),
}
_MOST_TAG_CHARACTERS = 200


class Span(BaseModel):
    """One step, from any tracer. `input` and `output` are in any shape that the reader knows."""

    trace: str
    id: str
    #: None for the trace's root.
    parent: str | None = None
    kind: Kind = "other"
    #: Any value that sorts by time within one trace.
    end: str = ""
    name: str | None = None
    input: Any = None
    output: Any = None
    failed: bool = False
    model: str | None = None
    finish_reason: str | None = None
    call_id: str | None = None
    service: str | None = None


class NothingToCheck(InvalidRequest):
    def __init__(self, reason: Reason) -> None:
        super().__init__(f"the trace cannot be checked, as {_PROBLEMS[reason]}")
        self.reason = reason


def trace_fields(spans: Sequence[Span]) -> dict[str, Any]:
    """The fields of a request. Raises `InvalidRequest`, which is mostly `NothingToCheck`."""
    by_id = {span.id: span for span in spans}
    spans = sorted(by_id.values(), key=lambda span: span.end)
    above = {span.id: [*_ancestors(span, by_id)] for span in spans}
    own = [
        s for s in spans if not any(a.kind in ("tool", "retriever", "aside") for a in above[s.id])
    ]
    calls = [span for span in own if span.kind == "model"]
    chains = [span for span in own if span.kind == "chain" and span.output is not None]
    if calls and not chains and not any(s.input or s.output or s.failed for s in calls):
        raise NothingToCheck("no_content")
    inner = {
        s.id for s in own if any(a.kind == "chain" and a.output is not None for a in above[s.id])
    }
    last = max(
        (s for s in (*calls, *chains) if s.id not in inner), key=lambda s: s.end, default=None
    )
    if last is None or last.failed or any(s.failed and s.parent is None for s in spans):
        raise NothingToCheck("no_answer")
    replies = [(call, _chat(call.output, "response")) for call in calls if not call.failed]
    shown = _chat(last.output, "response")
    if not _said(shown) and last.kind == "chain" and replies:
        shown = replies[-1][1]
    answer = _said(shown)
    searches = [span for span in own if span.kind == "retriever"]
    # A model that ended before every search only wrote the search's query.
    if not answer or (searches and last.end < searches[0].end):
        raise NothingToCheck("no_answer")
    # Later calls may have written a title, or graded the answer.
    matching = [pair for pair in replies if _said(pair[1]) and _said(pair[1]).strip() in answer]
    call, reply = (matching or replies or [(last, shown)])[-1]
    asked = _chat(call.input, "messages")
    documents = [*asked.documents, *reply.documents]
    documents += (found for s in spans if s.kind == "retriever" for found in _documents(s.output))
    messages = _before_answer(asked, reply, shown)
    messages += _unseen_results([span for span in own if span.kind == "tool"], messages)
    if documents and last.kind == "chain":  # The model's own prompt has the passages pasted in.
        _put_question(messages, _chat(last.input, "messages"), replace=True)
    _put_question(messages, _chat(last.input, "messages"), replace=False)
    with suppress(InvalidRequest):
        reply.ended(call.finish_reason, call.model)
    tags = {"service": last.service, "model": reply.model}
    return {
        "messages": messages,
        "response": answer,
        "response_model": reply.model,
        "response_outcome": reply.outcome if reply.outcome != "refused" or matching else None,
        "context": list({each.text: each for each in documents}.values()) or None,
        "methods": ["grounding"],
        "metadata": {"trace_id": last.trace, "span_id": call.id},
        "tags": {k: " ".join(v.split())[:_MOST_TAG_CHARACTERS] for k, v in tags.items() if v},
    }


def parsed(value: object) -> Any:
    """Tracers keep lists and objects as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _ancestors(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    for _ in range(64):  # Bad ids may form a circle.
        if span.parent not in by_id:
            return
        yield (span := by_id[span.parent])


def _chat(value: Any, name: str) -> Conversation:
    """Empty if it cannot be read."""
    value = parsed(value)
    usual = [found for key in _KEYS[name] if (found := without_nulls(value).get(key))]
    for each in (value, *usual[:1]) if value is not None else ():
        with suppress(InvalidRequest, RecursionError):
            return read(each, name)
    return new_conversation(name)


def _said(reply: Conversation) -> str:
    """The text that ends it, unless that only announces a tool call."""
    match reply.messages:
        case [*_, Message(role="assistant", tool_calls=None, content=text)] if text.strip():
            return text
    return ""


def _before_answer(asked: Conversation, reply: Conversation, shown: Conversation) -> list[Message]:
    messages = [*asked.messages, *reply.messages[:-1]]
    if not any(message.role == "user" for message in messages):
        messages = shown.messages[:-1] or messages
    while messages and messages[-1].role == "assistant":  # The start of the answer, given to it.
        messages.pop()
    return messages


def _put_question(messages: list[Message], asked: Conversation, replace: bool) -> None:
    """The application's own input, in place of the last user message or for lack of one."""
    question = next((m for m in reversed(asked.messages) if m.role == "user" and m.content), None)
    places = [at for at, message in enumerate(messages) if message.role == "user"]
    if not places:
        messages.insert(0, question or Message(role="user", content=NO_QUESTION))
    elif question and replace:
        messages[places[-1]] = question


def _documents(output: Any) -> Iterator[Passage]:
    output = parsed(output)
    held = without_nulls(output)
    output = held.get("documents") or held.get("output") or output
    for item in output if isinstance(output, list) else [output]:
        fields = without_nulls(item)
        if not item or (fields and fields.keys() <= {"id", "score"}):
            continue
        try:
            passage = as_passage({"text": fields.get("content"), **fields} if fields else item)
        except ValueError:
            passage = as_text(item)
        yield Passage(text=passage) if isinstance(passage, str) else passage


def _unseen_results(tools: Sequence[Span], messages: list[Message]) -> list[Message]:
    """The calls that `messages` lack. One that they have is marked there if it failed."""
    results = [message for message in messages if message.role == "tool"]
    seen: dict[str | None, Message] = {message.content: message for message in results}
    seen |= {message.tool_call_id: message for message in results if message.tool_call_id}
    chat = new_conversation("messages")
    for span in tools:
        output = parsed(span.output)
        output = output["output"] if without_nulls(output).keys() == {"output"} else output
        inner = _chat(output, "messages").messages if isinstance(output, dict) else []
        text = inner[-1].content if inner and inner[-1].role == "tool" else chat.text_of(output)
        if known := seen.get(span.call_id) or seen.get(text):
            if span.failed and not known.content.lower().startswith("error"):
                known.content = f"Error: the call failed. {known.content}"
        elif text or span.failed:
            chat.begin("assistant")
            chat.call(span.call_id or f"span_{span.id}", span.name, span.input)
            chat.begin("tool")
            chat.result(None, text, span.failed)
    chat.close()
    return chat.messages
