"""The respond step: one model's answer to one wording."""

import logging
import time

from pas2_core.detection.claims import is_refusal
from pas2_core.errors import ProviderError
from pas2_core.models import (
    Answer,
    Chat,
    CheckRequest,
    Collected,
    Message,
    Meter,
    Notice,
    Prompt,
    Reply,
    Slot,
)
from pas2_core.settings import Settings

log = logging.getLogger(__name__)


def respond(request: CheckRequest, slot: Slot, chat: Chat, settings: Settings) -> Collected:
    """A failed call gives an answer with no text, and the cause."""
    started, meter = time.monotonic(), Meter(chat)
    prompt = Prompt(
        "target",
        _conversation(request, slot.query, settings.system_prompt),
        temperature=settings.target_temperature,
        max_tokens=settings.target_max_tokens,
        extra_body=settings.target_extra_body,
        tools=request.tools,
        request=request.model_copy(update={"query": slot.query}),
    )
    warnings = []
    try:
        reply = meter(slot.model, prompt)
        answer, warnings = _answer(slot, reply), reply.warnings
    except ProviderError as error:
        log.warning("An answer was lost: %s", error, exc_info=True)
        outcome = "filtered" if error.code == "filtered" else "failed"
        answer = Answer(query=slot.query, model=slot.model, outcome=outcome, error=Notice.of(error))
    if slot.query != request.query:
        answer.context = []  # Only the original's passages are evidence.
    seconds = time.monotonic() - started
    return Collected(answer=answer, warnings=warnings, usage=meter.usage, seconds=seconds)


def _answer(slot: Slot, reply: Reply) -> Answer:
    log.debug("%r was answered with %r", slot.query, reply.text)
    answer = Answer(
        query=slot.query,
        model=reply.model,
        text=reply.text,
        outcome=reply.outcome,
        context=reply.context,
    )
    if reply.outcome == "filtered":
        answer.text = None
        answer.error = Notice(code="filtered", message=f"{slot.model} filtered its answer.")
    elif not reply.text:
        answer.text, answer.outcome = None, "failed"
        answer.error = Notice(
            code="empty_answer",
            message=f"{slot.model} ran out of tokens before it answered (PAS2_TARGET_MAX_TOKENS).",
        )
    elif reply.outcome == "ok" and is_refusal(reply.text, slot.query):
        answer.outcome = "refused"
    return answer


def _conversation(request: CheckRequest, wording: str, default_system: str) -> list[Message]:
    """Every wording gets the same system prompt, context, history, and tool calls with results."""
    history = request.history or []
    system = request.system_prompt if request.has_system_prompt else default_system
    if request.context:
        passages = "\n\n".join(passage.text for passage in request.passages)
        wording = f"Context:\n{passages}\n\nQuestion: {wording}"
    opening = [Message(role="system", content=system)] if system else []
    return [*opening, *history, Message(role="user", content=wording), *(request.tool_turns or ())]
