"""Finds the cause of a provider's error reply, and names the setting that mends it.

A gateway passes on the errors of the provider behind it, so the signs here hold for every server.
An adapter overrides `cause` for those that only its own provider gives.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pas2_core.errors import ProviderError
from pas2_core.settings import Settings, provider_of

from .base import Exchange
from .limits import allows_nothing, retry_after
from .transport import MAX_REPLY_BYTES

_BODY_CHARACTERS = 20_000
_DETAIL_CHARACTERS = 300
#: A secret shorter than this is a placeholder, and hiding it would garble ordinary words.
_SHORTEST_SECRET = 8
#: Statuses below 500 that are worth a retry. 498 is Groq's "no capacity".
_PASSING_STATUSES = (408, 409, 425, 498)

_NO_MONEY = re.compile(
    r"insufficient[_ ](quota|funds|balance|credit)|billing_(hard_limit|not_active)|credit balance"
    r"|credits? (are|is|have been) (depleted|exhausted)"
)
_SPEND_CAP = re.compile(
    r"budget[_ ](has been )?exceeded|exceeded[_ ]?budget|blocked_api_access"
    r"|spend(ing)?[_ ](limit|cap|alert)|api usage limits"
)
_ZERO_LIMIT = re.compile(r"\blimit:? 0(?!\.?\d)")
_NOT_IN_PLAN = re.compile(r"tier_not_allowed|not available (in|on) your .{0,20}(tier|plan)")
_TOO_LONG = re.compile(
    r"context[_ ]?(length|window|size)|too (long|large)|maximum context|too many tokens"
    r"|token count .{0,40}exceeds"
)
#: A `max_tokens` that is too high is the fault of a setting, not of one prompt.
_LIMIT_TOO_HIGH = re.compile(r"max_(completion_)?tokens\W{0,3}(is )?too large")
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown)[_ ]model|no such model|not a valid model"
    r"|no healthy deployments for this model"
    r"|\bmodel\b[^\n]{0,100}(not found|not exist|been (deprecated|decommissioned|retired))"
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect|pass a valid).{0,10}api.key|api.key.(is )?(not valid|invalid|expired)"
    # A LiteLLM proxy that has no database says this of any key but its master key.
    r"|no_db_connection"
)
_FILTERED = re.compile(
    r"content[_ ]?(filter|policy)|invalid_prompt|flagged|blocked by .{0,20}guardrail"
    r"|violated guardrail"
)

_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_MODEL_SETTINGS = "PAS2_TARGET_MODEL, PAS2_PARAPHRASE_MODEL or PAS2_JUDGE_MODEL"
#: The message for each cause. `{KEY}`, `{URL}` and `{RPM}` are the provider's variables.
MESSAGES = {
    "out_of_credit": "The {provider} account is out of credit: add funds.",
    "spend_cap": "The {provider} account has reached its spending limit: raise the limit.",
    "no_quota": "The {provider} plan allows no calls to {model}: upgrade the plan, "
    f"or name another model with {_MODEL_SETTINGS}.",
    "rate_limited": "{model} is rate limited: set {RPM} to your quota.",
    "server_error": "{model} failed with HTTP {status}.",
    "bad_key": "{provider} refused the key: check {KEY}.",
    "prompt_too_long": "The prompt is too long for {model}: shorten the context or the history.",
    "unknown_model": f"{{model}} does not exist or is retired: check {_MODEL_SETTINGS}, "
    "and {URL}.",
    "filtered": "The content filter of {model} blocked the prompt.",
    "forbidden": "{provider} denied access to {model}: check {KEY}.",
    "bad_request": "{model} refused the request with HTTP {status}.",
    "timeout": "{model} did not answer in time (PAS2_CALL_TIMEOUT).",
    "connection": "The connection to {model} failed: check {URL}.",
    "proxy": "The proxy for {model} failed: check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.",
    "reply_too_large": f"{{model}} sent more than {MAX_REPLY_BYTES // 10**6} MB in one reply: "
    "limit it with PAS2_TARGET_MAX_TOKENS, and check {URL}.",
}
#: The error codes of the causes that are not codes themselves.
_CODES = {"spend_cap": "out_of_credit", "proxy": "connection"}


@dataclass(frozen=True, slots=True)
class ErrorReply:
    """An error as a provider sent it, with our secrets hidden."""

    status: int
    headers: Mapping[str, str]
    #: The body in lower case, to search for signs.
    text: str
    #: The provider's own message, in one line.
    detail: str

    @classmethod
    def of(cls, exchange: Exchange, secrets: Iterable[str] = ()) -> Self:
        body = _without_echo(exchange.body.decode(errors="replace"))[:_BODY_CHARACTERS]
        for secret in secrets:
            if len(secret) >= _SHORTEST_SECRET:
                body = body.replace(secret, "[key]")
        return cls(exchange.status, exchange.headers, body.lower(), one_line(_message(body)))


def usual_cause(reply: ErrorReply) -> str:
    status, text = reply.status, reply.text
    if status < 500 and _SPEND_CAP.search(text):
        return "spend_cap"
    if status == 402 or (status < 500 and _NO_MONEY.search(text)):
        return "out_of_credit"
    if status == 429 and (allows_nothing(reply.headers) or _ZERO_LIMIT.search(text)):
        return "no_quota"
    if status == 429 and "request too large" not in text:
        return "rate_limited"
    if status >= 500 or status in _PASSING_STATUSES:
        return "server_error"
    if _NOT_IN_PLAN.search(text):
        return "no_quota"
    if status == 401 or _BAD_KEY.search(text):
        return "bad_key"
    if status == 413 or (_TOO_LONG.search(text) and not _LIMIT_TOO_HIGH.search(text)):
        return "prompt_too_long"
    if status in (404, 410) or _NO_MODEL.search(text):
        return "unknown_model"
    if _FILTERED.search(text):
        return "filtered"
    return "forbidden" if status == 403 else "bad_request"


def likely_status(text: str) -> int:
    """The status for an error that came within a 200, and gives none of its own."""
    if re.search(r"rate.?limit", text := text.lower()):
        return 429
    return 502 if usual_cause(ErrorReply(400, {}, text, "")) == "bad_request" else 400


def failure(
    cause: str,
    model: str,
    settings: Settings,
    reply: ErrorReply | None = None,
    messages: Mapping[str, str] = MESSAGES,
) -> ProviderError:
    """The error for a cause. `reply` is None when no response came."""
    variables = {name: settings.variable_of(model, name) for name in ("KEY", "URL", "RPM")}
    message = messages[cause].format(
        model=model, provider=provider_of(model), status=reply and reply.status, **variables
    )
    code = _CODES.get(cause, cause)
    if reply is None:
        return ProviderError(code, message)
    detail = "" if cause == "bad_key" else reply.detail  # Providers quote part of a bad key.
    wait = retry_after(reply.headers, reply.text)
    return ProviderError(code, message, detail, wait, reply.status)


def one_line(text: str) -> str:
    """Somebody else's words, short and with no control characters, to quote in an error."""
    start = _COLOUR.sub("", text[:_BODY_CHARACTERS])
    printable = "".join(character if character.isprintable() else " " for character in start)
    return " ".join(printable.split())[:_DETAIL_CHARACTERS]


def _without_echo(body: str) -> str:
    """A server that validates with pydantic quotes the request as `input`. A question that says
    "flagged" or "too long" must not be taken for the server's own words."""

    def own_fields(found: dict[str, object]) -> dict[str, object]:
        return {k: v for k, v in found.items() if k != "input" or "loc" not in found}

    if '"loc"' in body:
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(body, object_hook=own_fields), ensure_ascii=False)
    return body


def _message(body: str) -> str:
    try:
        error = json.loads(body)
        error = error[0] if isinstance(error, list) else error  # Gemini's error is in a list.
        for key in ("error", "message", "detail"):  # Each may hold the next.
            error = error.get(key, error) if isinstance(error, dict) else error
        if isinstance(error, list):  # Pydantic's complaints, one for each field.
            return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error)
        return body if isinstance(error, dict) else str(error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return body
