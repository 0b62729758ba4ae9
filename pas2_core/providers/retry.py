"""The only retry loop. The SDKs' own are off."""

import random
import time
from collections.abc import Callable

from pas2_core.errors import ProviderError
from pas2_core.models import Reply
from pas2_core.models.calls import Attempt, Gate
from pas2_core.settings import Settings

MAX_BACKOFF = 8.0
#: Without a queue to wait in, a throttled call gets this many times the usual attempts.
THROTTLED_ALLOWANCE = 2

#: Makes one request within the timeout given, and says how it went. Takes the booked tokens.
Send = Callable[[float, int], tuple[Reply | None, Attempt]]


class OpenGate:
    """No quota: every request goes at once."""

    patient = False

    def enter(self, model: str, prompt_tokens: int) -> int:
        return 0

    def leave(self, attempt: Attempt) -> None:
        pass

    def wait(self, seconds: float, *, throttled: bool) -> None:
        time.sleep(seconds)


def with_retries(
    send: Send,
    model: str,
    prompt_tokens: int,
    gate: Gate,
    settings: Settings,
    attempts: int,
    timeout: float | None,
) -> Reply:
    """Send until there is a reply, a permanent error, or no attempt or time is left.

    Time spent waiting for quota is not counted against the call's deadline.
    """
    left = settings.call_deadline
    failures = throttles = 0
    while True:
        booked = gate.enter(model, prompt_tokens)
        attempt = Attempt(model, 0.0, booked)
        try:
            reply, attempt = send(min(settings.call_timeout, timeout or left, left), booked)
        finally:
            gate.leave(attempt)
        if reply is not None:
            return reply
        error = attempt.error or ProviderError("bad_reply", f"{model} sent no reply.")
        throttled = error.code == "rate_limited"
        throttles += throttled
        failures += not throttled
        backoff = settings.retry_backoff * 2 ** min((throttles if throttled else failures) - 1, 16)
        delay = (error.retry_after or 0.0) + min(backoff, MAX_BACKOFF) * random.uniform(0.5, 1.0)
        if not (throttled and gate.patient):
            left -= attempt.seconds + delay
            spent = (
                throttles >= attempts * THROTTLED_ALLOWANCE if throttled else failures >= attempts
            )
            if not error.transient or spent or left <= 0:
                raise error
        gate.wait(delay, throttled=throttled)
