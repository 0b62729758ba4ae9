"""From the steps of one traced request to the check of the answer that its user saw."""

import json
import re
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
_CONTEXT_KEYS = ("context", "contexts", "documents", "source_documents")
#: How Python prints a generator, or any other object that a tracer could not read.
_OBJECT = re.compile(r"<.* at 0x[0-9a-fA-F]+>")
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
    last = _last_speaker(own, above)
    replies = [(s, _chat(s.output, "response")) for s in own if s.kind == "model" and not s.failed]
    shown, call, reply = _answer_of(last, replies)
    searches = [span for span in own if span.kind == "retriever"]
    # A model that ended before every search only wrote the search's query.
    if not (answer := _said(shown)) or (searches and last.end < searches[0].end):
        raise NothingToCheck("no_answer")
    asked, question = _chat(call.input, "messages"), _chat(last.input, "messages")
    messages = _before_answer(asked, reply, shown)
    results = _unseen_results([s for s in own if s.kind == "tool" and s.end <= call.end], messages)
    messages += results.messages
    found = [s.output for s in spans if s.kind == "retriever" and not s.failed]
    ends = (without_nulls(parsed(end)) for end in (last.input, last.output))
    found = found or [end[key] for end in ends for key in _CONTEXT_KEYS if key in end]
    documents = [*asked.documents, *reply.documents, *results.documents]
    documents += (document for each in found for document in _documents(each))
    distinct = list({each.text: each for each in documents}.values())
    # With passages, the model's own prompt has them pasted in around the question.
    _put_question(messages, question, replace=bool(documents) and last.kind == "chain")
    context: list[Passage] | str = distinct
    reordered = len(found) > 1 or any(span.kind == "aside" for span in spans)
    if "[" in answer and (reordered or len(distinct) < len(documents)):
        context = "\n\n".join(each.text for each in distinct)  # So markers are left alone.
    with suppress(InvalidRequest):
        reply.ended(call.finish_reason, call.model)
    tags = {"service": last.service, "model": reply.model}
    return {
        "messages": messages,
        "response": answer,
        "response_model": reply.model,
        "response_outcome": reply.outcome if _said(reply) == answer else None,
        "context": context or None,
        "methods": ["grounding"],
        "metadata": {"trace_id": last.trace, "span_id": call.id},
        "tags": {k: " ".join(v.split())[:_MOST_TAG_CHARACTERS] for k, v in tags.items() if v},
    }


def parsed(value: object) -> Any:
    """Tracers keep lists and objects as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value


def _last_speaker(spans: list[Span], above: dict[str, list[Span]]) -> Span:
    """The last to end of the outermost chains and calls. A chain counts if it led to a call."""
    calls = [span for span in spans if span.kind == "model"]
    leading = {each.id for call in calls for each in above[call.id]}
    chains = {
        span.id: span
        for span in spans
        if span.kind == "chain" and span.output is not None and (span.id in leading or not calls)
    }
    if calls and not chains and not any(s.input or s.output or s.failed for s in calls):
        raise NothingToCheck("no_content")
    speakers = (*calls, *chains.values())
    outermost = [s for s in speakers if not any(each.id in chains for each in above[s.id])]
    last = max(reversed(outermost), key=lambda span: span.end, default=None)
    if last is None or last.failed or any(s.failed and s.parent is None for s in spans):
        raise NothingToCheck("no_answer")
    return last


def _answer_of(
    last: Span, replies: list[tuple[Span, Conversation]]
) -> tuple[Conversation, Span, Conversation]:
    """What was shown, and the call that wrote it, with its reply. Others may write a title."""
    shown = _chat(last.output, "response")
    if last.kind == "model" or not replies:
        return shown, last, shown
    written = f"{last.output} {_said(shown)} {as_text(parsed(last.output))}"
    texts = ((_said(reply).strip(), call, reply) for call, reply in reversed(replies))
    quoted = [each for each in texts if each[0] in written or as_text([each[0]])[2:-2] in written]
    text, call, reply = max(quoted, key=lambda each: len(each[0]), default=("", *replies[-1]))
    if not text:
        call, reply = replies[-1]
    is_unread = not _said(shown) or _OBJECT.fullmatch(_said(shown))
    return reply if is_unread or text == str(last.output).strip() else shown, call, reply


def _ancestors(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    for _ in range(64):  # Bad ids may form a circle.
        if span.parent not in by_id:
            return
        yield (span := by_id[span.parent])


def _chat(value: Any, name: str) -> Conversation:
    """Empty if it cannot be read."""
    value = parsed(value)
    if name == "messages" and isinstance(value, list):  # One odd message must not lose the rest.
        chat = new_conversation(name)
        for message in value:
            with suppress(InvalidRequest, RecursionError):
                chat.add(message)
        chat.close()
        return chat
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
    output = held.get("documents", held.get("output", output))
    for item in output if isinstance(output, list) else [output]:
        fields = without_nulls(item)
        if not item or (fields and fields.keys() <= {"id", "score", "metadata"}):
            continue
        try:
            passage = as_passage({"text": fields.get("content"), **fields} if fields else item)
        except ValueError:
            passage = as_text(item)
        passage = Passage(text=passage) if isinstance(passage, str) else passage
        if passage.text != "__REDACTED__":
            yield passage


def _unseen_results(tools: Sequence[Span], messages: list[Message]) -> Conversation:
    """The calls that `messages` lack. One that they have is marked there if it failed."""
    unmatched = [message for message in messages if message.role == "tool"]
    by_id = {message.tool_call_id: message for message in unmatched if message.tool_call_id}
    names = {
        call.get("id"): without_nulls(call.get("function")).get("name")
        for message in messages
        for call in message.tool_calls or ()
        if isinstance(call.get("id"), str)
    }
    seen = {(str(names.get(each.tool_call_id)), each.content): each for each in unmatched}
    chat = new_conversation("messages")
    for span in {each.call_id or each.id: each for each in tools}.values():  # A retry comes last.
        output = parsed(span.output)
        output = output["output"] if without_nulls(output).keys() == {"output"} else output
        inner = _chat(output, "messages").messages if isinstance(output, dict) else []
        text = "\n".join(m.content for m in inner if m.role == "tool") or chat.text_of(output)
        if known := by_id.get(span.call_id or "") or seen.get((str(span.name), text)):
            if span.failed and not known.content.startswith("Error"):
                known.content = f"Error: the call failed. {known.content}"
        elif text or span.failed:
            chat.begin("assistant")
            chat.call(span.call_id or f"span_{span.id}", span.name, span.input)
            chat.begin("tool")
            chat.result(None, text, span.failed)
    chat.close()
    return chat
