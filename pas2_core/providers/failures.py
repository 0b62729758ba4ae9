"""From an HTTP error to its cause, and from rate-limit headers to numbers."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from pas2_core.errors import ProviderError
from pas2_core.models.calls import Allowance
from pas2_core.settings import provider_of, variable

from .base import Exchange

_NO_MONEY = re.compile(
    r"insufficient[_ ](quota|funds|balance|credit)|billing_(hard_limit|not_active)|credit balance"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|too (long|large)|maximum context|too many tokens"
)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown)[_ ]model|no such model"
    r"|\bmodel\b[^\n]{0,100}(not found|not exist|been (deprecated|decommissioned|retired))"
)
_BAD_KEY = re.compile(
    r"(invalid|incorrect).{0,10}api.key|api.key.(is )?(not valid|invalid|expired)"
)
_FILTERED = re.compile(r"content[_ ](filter|policy)|invalid_prompt|flagged")
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h)")
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def failure_of(model: str, exchange: Exchange, key: str | None) -> ProviderError:
    """Name the cause of an error response, and the setting that mends it."""
    status, provider = exchange.status, provider_of(model)
    body = exchange.body[:20_000].decode(errors="replace")
    if key:
        body = body.replace(key, "[key]")
    said = body.lower()
    if status == 402 or (status < 500 and _NO_MONEY.search(said)):
        code, message = "out_of_credit", f"The {provider} account is out of credit: add funds."
    elif status == 429 and "request too large" not in said:
        code = "rate_limited"
        message = f"{model} is rate limited: set {variable(provider, 'RPM')} to your quota."
    elif status >= 500 or status in (408, 409, 425):
        code, message = "server_error", f"{model} failed with HTTP {status}."
    elif status == 401 or _BAD_KEY.search(said):
        code, message = "bad_key", f"{provider} refused the key: check {variable(provider, 'KEY')}."
        body = ""  # Providers quote part of the key here.
    elif status == 413 or _TOO_LONG.search(said):
        code = "prompt_too_long"
        message = f"The prompt is too long for {model}: shorten the context or the history."
    elif status in (404, 410) or _NO_MODEL.search(said):
        code = "unknown_model"
        message = (
            f"{model} does not exist or is retired: check PAS2_TARGET_MODEL, "
            f"PAS2_PARAPHRASE_MODEL, PAS2_JUDGE_MODEL and {variable(provider, 'URL')}."
        )
    elif _FILTERED.search(said):
        code, message = "filtered", f"The content filter of {model} blocked the prompt."
    elif status == 403:
        code = "forbidden"
        message = f"{provider} denied access to {model}: check {variable(provider, 'KEY')}."
    else:
        code, message = "bad_request", f"{model} refused the request with HTTP {status}."
    return ProviderError(code, message, _detail(body), retry_after(exchange.headers), status)


def no_response(model: str, *, timed_out: bool) -> ProviderError:
    if timed_out:
        return ProviderError("timeout", f"{model} did not answer in time (PAS2_CALL_TIMEOUT).")
    where = variable(provider_of(model), "URL")
    return ProviderError("connection", f"The connection to {model} failed: check {where}.")


def _detail(body: str) -> str:
    try:
        said = json.loads(body)
        said = said.get("error", said)
        body = str(said["message"] if isinstance(said, dict) else said)
    except (ValueError, KeyError, AttributeError, RecursionError):
        pass
    return " ".join(body.encode(errors="replace").decode().split())[:300]


def retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after")
    if value is None or (seconds := _number(value)) is not None:
        return None if value is None else seconds
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def allowance(headers: Mapping[str, str], *names: str) -> Allowance | None:
    """Read `x-ratelimit-{limit,remaining,reset}-NAME` for the first name that is there."""
    for name in names:
        if not (limit := _number(headers.get(f"x-ratelimit-limit-{name}"))):
            continue
        if (remaining := _number(headers.get(f"x-ratelimit-remaining-{name}"))) is not None:
            parts = _DURATION.findall(headers.get(f"x-ratelimit-reset-{name}", ""))
            return Allowance(limit, remaining, sum(float(n) * _UNITS[u] for n, u in parts) or None)
    return None


def _number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None
