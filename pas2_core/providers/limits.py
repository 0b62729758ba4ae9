"""Parses providers' rate-limit headers, and the waits that their errors ask for."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from pas2_core.models.calls import Allowance

MINUTE, DAY = 60.0, 86_400.0

_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,12})?) ?(ms|milli|s|m|h)")
_UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
#: Gemini's `retryDelay` field, and the sentences of OpenAI, Groq, Gemini and Azure.
_NAMED_WAIT = re.compile(
    rf'(?:"retrydelay":\s*"|(?:try again|retry) (?:in|after) )((?:{_DURATION.pattern})+)'
)


def allowance(headers: Mapping[str, str], name: str) -> Allowance | None:
    """Read `x-ratelimit-{limit,remaining,reset}-NAME`."""
    limit = number(headers.get(f"x-ratelimit-limit-{name}"))
    remaining = number(headers.get(f"x-ratelimit-remaining-{name}"))
    if not limit or remaining is None:
        return None
    reset = _seconds(headers.get(f"x-ratelimit-reset-{name}", ""))
    # The headers do not name their window, but a minute's allowance is back within about a minute.
    return Allowance(limit, remaining, reset, DAY if reset and reset > 2 * MINUTE else MINUTE)


def allows_nothing(headers: Mapping[str, str]) -> bool:
    return any(k.startswith("x-ratelimit-limit") and number(v) == 0 for k, v in headers.items())


def retry_after(headers: Mapping[str, str], body: str = "") -> float | None:
    """The seconds that a provider asks us to wait: in a header, or else in its error."""
    if (milliseconds := number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after")
    if value is None:
        waits = (_seconds(found[1]) or 0.0 for found in _NAMED_WAIT.finditer(body.lower()))
        return max(waits, default=None)
    if (seconds := number(value)) is not None:
        return seconds
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def number(text: object) -> float | None:
    """A finite number that is not negative, or None."""
    try:
        value = float(str(text))
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None


def _seconds(duration: str) -> float | None:
    """The seconds in a duration such as `2m59.56s`."""
    return sum(float(n) * _UNITS[unit] for n, unit in _DURATION.findall(duration)) or None
