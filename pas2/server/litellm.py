"""The guard as LiteLLM's generic guardrail.

LiteLLM calls twice for each completion: with the conversation before it asks the model, and with
the answer afterwards. Only `litellm_call_id` joins the two, so the first is kept in Redis.
"""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any, Literal, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pas2.client.decisions import GuardDecision, GuardPolicy
from pas2_core.errors import InvalidRequest, PAS2Error, first_problem
from pas2_core.jobs.guards import GatewayCall, GatewayCalls
from pas2_core.models import Notice, parse_request

from .access import LITELLM_PATH
from .failures import documented
from .guard import decide
from .view import CallersView, View

log = logging.getLogger(__name__)
router = APIRouter(tags=["guard"])

T = TypeVar("T")

_OPTIONS = "additional_provider_specific_params"
#: The request fields that the gateway's call fills, which its configuration therefore cannot.
_FROM_THE_CALL = ("query", "messages", "history", "system_prompt", "tool_turns", "response")
_FLAGGED = "PAS2 withheld this answer, since it may be a hallucination."
_UNCHECKED = "PAS2 withheld this answer, since it could not be checked."


class GuardrailCall(BaseModel):
    """What LiteLLM sends. Its other fields are ignored."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"input_type": "request", "litellm_call_id": "1", "texts": ["Who wrote Dune?"]}
            ]
        }
    )

    input_type: Literal["request", "response"]
    litellm_call_id: str | None = None
    texts: list[str] | None = Field(None, fail_fast=True)
    structured_messages: list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    request_data: dict[str, Any] | None = None
    model: str | None = None
    additional_provider_specific_params: dict[str, Any] | None = Field(
        None, description="`timeout`, `on_failure`, `threshold` and request fields for the guard"
    )

    def conversation(self) -> dict[str, Any]:
        """As request fields. A call that is not a chat has only texts."""
        if self.structured_messages:
            return {"messages": self.structured_messages, "tools": self.tools}
        return {"query": "\n".join(self.texts or ())}


class GuardrailReply(BaseModel):
    action: Literal["NONE", "BLOCKED", "GUARDRAIL_INTERVENED"]
    texts: list[str] | None = None
    blocked_reason: str | None = None


@router.post(LITELLM_PATH, response_model_exclude_none=True, responses=documented(413))
async def litellm_guardrail(
    view: CallersView, call: GuardrailCall, http: Request
) -> GuardrailReply:
    """LiteLLM's generic guardrail protocol. It takes the token as `x-api-key`."""
    policy, fields = _options(call.additional_provider_specific_params or {})
    if call.input_type == "request":
        await _remember(view, http, call, policy)
        return GuardrailReply(action="NONE")
    decision = await _decision(view, http, call, policy, fields)
    if decision is None or decision.allowed:
        return GuardrailReply(action="NONE")
    if decision.text:
        others = [""] * (len(call.texts or ()) - 1)
        return GuardrailReply(action="GUARDRAIL_INTERVENED", texts=[decision.text, *others])
    # The gateway shows this to its user, so it must not quote the answer that it withholds.
    why = _FLAGGED if decision.reason == "flagged" else _UNCHECKED
    check = f", check {decision.result.job_id}" if decision.result else ""
    return GuardrailReply(action="BLOCKED", blocked_reason=f"{why} ({decision.reason}{check})")


def _options(given: dict[str, Any]) -> tuple[GuardPolicy, dict[str, Any]]:
    """A mistake in the gateway's configuration is an error, and not a failure to allow."""
    fields = {name: value for name, value in given.items() if name not in GuardPolicy.model_fields}
    if filled := next((name for name in _FROM_THE_CALL if name in fields), None):
        raise _bad_option(filled, "comes from the call, so leave it out")
    try:
        parse_request({**fields, "query": "?", "response": "?"}).stored()
        return GuardPolicy.model_validate(given), fields
    except ValidationError as error:
        raise _bad_option(*first_problem(error)) from None
    except InvalidRequest as error:
        raise InvalidRequest(f"{_OPTIONS}.{error}", f"{_OPTIONS}.{error.field}") from None


def _bad_option(name: str, problem: str) -> InvalidRequest:
    return InvalidRequest(f"{_OPTIONS}.{name}: {problem}", f"{_OPTIONS}.{name}")


async def _remember(view: View, http: Request, call: GuardrailCall, policy: GuardPolicy) -> None:
    """If this fails, the call for the answer finds no question, and `on_failure` settles it."""
    conversation = json.dumps(call.conversation(), ensure_ascii=False).encode(errors="replace")

    def store(calls: GatewayCalls) -> None:
        limits = view.service.client.fleet.limits()
        lasts = min(view.service.settings.gateway_call_retention, limits.retention)
        # Texts that are too long to check are mostly for embeddings, which no answer follows.
        fits = call.structured_messages or len(conversation) <= limits.max_request_bytes
        calls.remember(conversation if fits else b"", lasts)

    try:
        await _in_redis(view, http, call, policy, store)
    except (TimeoutError, PAS2Error) as error:
        log.warning("A gateway's question was not kept: %s", str(error) or "Redis did not answer.")


async def _decision(
    view: View,
    http: Request,
    call: GuardrailCall,
    policy: GuardPolicy,
    fields: dict[str, Any],
) -> GuardDecision | None:
    """None if the call shows its user no answer."""
    counted = view.service.client.guards.counted
    texts = [*dict.fromkeys(text for text in call.texts or () if text.strip())]

    async def note_allowed() -> None:
        note = _note_of(texts[0]) if texts else b"-"
        with suppress(TimeoutError, PAS2Error):
            await _in_redis(view, http, call, policy, lambda calls: calls.allowed(note))

    if not texts:
        if call.tool_calls:
            await note_allowed()
        return None
    try:
        known = await _in_redis(view, http, call, policy, GatewayCalls.recall)
        if not (known and known.request):
            log.warning(
                "A gateway's answer came without its question, so it was not checked. The "
                "guardrail needs `mode: [pre_call, post_call]`, and the same token for both."
            )
            unknown = Notice(code="no_question", message="Its question is not known.")
            return counted(policy.failed("inconclusive", unknown))
        if _is_reasoning(call, texts, known):
            return None
        reply = {"role": "assistant", "content": "\n\n".join(texts), "tool_calls": call.tool_calls}
        asked = json.loads(known.request) | {"response_model": call.model or None}
        decision = await decide(
            view, http, parse_request(asked | fields | {"response": reply}), policy
        )
        if decision.allowed:
            await note_allowed()
        return decision
    except InvalidRequest as error:
        if error.field in (call.additional_provider_specific_params or ()):
            raise InvalidRequest(f"{_OPTIONS}.{error}", f"{_OPTIONS}.{error.field}") from None
        # What the gateway's user sent, such as a request that is too large, is not an error.
        log.warning("A gateway's call cannot be checked: %r", str(error))
        return counted(
            policy.failed("inconclusive", Notice(code="invalid_request", message=str(error)))
        )
    except (TimeoutError, PAS2Error) as error:
        return counted(policy.from_error(error))


def _is_reasoning(call: GuardrailCall, texts: list[str], known: GatewayCall) -> bool:
    """A summary comes after the answer, with only texts and a model. A stream extends its text."""
    if not (known.answer and call.model) or call.tool_calls:
        return False
    length = int(known.answer.partition(b" ")[0].strip(b"-") or 0)
    return all(_note_of(text[:length]) != known.answer for text in texts)


def _note_of(text: str) -> bytes:
    return b"%d %b" % (len(text), sha256(text.encode(errors="replace")).digest())


async def _in_redis(
    view: View,
    http: Request,
    call: GuardrailCall,
    policy: GuardPolicy,
    action: Callable[[GatewayCalls], T],
) -> T | None:
    """Within the guard's deadline. None for a call with no id."""
    if not call.litellm_call_id:
        return None
    client, caller = view.service.client, (call.request_data or {}).get("user_api_key_hash")
    calls = GatewayCalls(client.link, view.caller.token, str(caller), call.litellm_call_id)
    async with asyncio.timeout(http.state.arrived + policy.patience - time.monotonic()):
        return await asyncio.wrap_future(client.offloader.start("guard", lambda: action(calls)))
