"""Retries a call to a model, with backoff and a deadline. The SDKs' own retries are off."""

import random
import time
from dataclasses import dataclass, field, replace

from pas2_core.errors import ProviderError
from pas2_core.models import Prompt, Reply, Usage
from pas2_core.models.calls import Attempt, Gate
from pas2_core.settings import Settings

from .base import Adapter, Call, JsonMode, Received, estimated_tokens

MAX_BACKOFF = 8.0
#: Without a queue to wait in, a throttled call gets this many times the usual attempts.
THROTTLED_ATTEMPTS_FACTOR = 2
#: How often an adapter may correct the form of one call.
_MAX_RESENDS = 2


class OpenGate:
    """A `Gate` with no quota: every request goes at once."""

    patient = False

    def enter(self, model: str, tokens: int) -> int:
        return 0

    def leave(self, attempt: Attempt) -> None:
        pass

    def wait(self, seconds: float, *, throttled: bool) -> None:
        time.sleep(seconds)


@dataclass
class RetriedCall:
    """One call to a model. Its replies and errors carry the usage of all its attempts so far."""

    adapter: Adapter
    model: str
    prompt: Prompt
    gate: Gate
    settings: Settings
    attempts: int
    timeout: float | None
    _usage: Usage = field(default_factory=Usage)

    def send(self, mode: JsonMode) -> Reply:
        """Send until there is a reply, a permanent error, or no attempt or time is left.

        Time spent waiting for quota is not counted against the call's deadline.
        """
        left = self.settings.call_deadline
        failures = throttles = resends = 0
        while True:
            timeout = min(self.settings.call_timeout, self.timeout or left, left)
            received, seconds = self._attempt(Call(self.model, self.prompt, mode, timeout))
            if isinstance(received.result, Reply):
                return replace(received.result, usage=self._usage)
            if received.resend and (resends := resends + 1) <= _MAX_RESENDS:
                continue
            error = received.result
            throttled = error.code == "rate_limited"
            throttles += throttled
            failures += not throttled
            delay = (error.retry_after or 0.0) + self._backoff(throttles if throttled else failures)
            if not (throttled and self.gate.patient):
                left -= seconds + delay
                spent = (
                    throttles >= self.attempts * THROTTLED_ATTEMPTS_FACTOR
                    if throttled
                    else failures >= self.attempts
                )
                if not error.transient or spent or left <= 0:
                    error.usage = self._usage
                    raise error
            self.gate.wait(delay, throttled=throttled)

    def _backoff(self, tries: int) -> float:
        doubled = self.settings.retry_backoff * 2.0 ** min(tries - 1, 16)
        return min(doubled, MAX_BACKOFF) * random.uniform(0.5, 1.0)

    def _attempt(self, call: Call) -> tuple[Received, float]:
        """One request through the gate, and the seconds that it took."""
        reserved = self._reserved_tokens()
        booked = self.gate.enter(self.model, estimated_tokens(self.prompt) + reserved)
        attempt, started = Attempt(self.model, 0.0, booked), time.monotonic()
        try:
            received = _send(self.adapter, call)
            result = received.result
            error = result if isinstance(result, ProviderError) else None
            attempt = Attempt(
                self.model,
                seconds=time.monotonic() - started,
                booked_tokens=booked,
                usage=result.usage,
                error=error,
                requests=received.requests,
                tokens=received.tokens,
                quota_tokens=_quota_tokens(result.usage, error, reserved),
            )
            self._usage += result.usage or Usage()
        finally:
            self.gate.leave(attempt)
        return received, attempt.seconds

    def _reserved_tokens(self) -> int:
        """The output tokens that the provider's limit counts as soon as the request arrives."""
        if not self.adapter.books_max_tokens:
            return 0
        extra = self.prompt.extra_body
        most = extra.get("max_completion_tokens") or extra.get("max_tokens")
        return most if isinstance(most, int) else self.prompt.max_tokens or 0


def _send(adapter: Adapter, call: Call) -> Received:
    try:
        return adapter.send(call)
    except ProviderError as error:
        return Received(error)
    except UnicodeEncodeError:
        return Received(ProviderError("bad_request", "The prompt is not valid Unicode text."))


def _quota_tokens(usage: Usage | None, error: ProviderError | None, reserved: int) -> int | None:
    if usage is None:
        return 0 if error and error.status else None  # A rejected request uses no tokens.
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    return usage.input_tokens + max(usage.output_tokens, reserved)
