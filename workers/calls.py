"""Makes a step's calls to models, within the fleet's quota and around providers that are down."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from pas2_core.errors import ProviderError, Unavailable
from pas2_core.jobs.quota import Booking
from pas2_core.jobs.steps import Lease
from pas2_core.models import Notice, Prompt, Reply, Usage
from pas2_core.models.calls import Attempt

from .dispatch import rank_of
from .health import SHORT_TIMEOUT, may_be_general
from .runtime import Runtime

log = logging.getLogger(__name__)

#: A bulk step that is throttled for longer than this gives its thread to other work.
_LONGEST_WAIT = 8.0
#: After a longer wait than this, a step asks whether its job was cancelled before it calls.
_STALE_SECONDS = 0.2
#: How long after PAS2_THROTTLE_PATIENCE an interactive call gives up, if no pause has come.
_PATIENCE_FACTOR = 1.15
#: The rank of a call that waits for others to show whether the model answers at all.
_LAST = 9


class Deferred(Exception):
    """The step cannot go on now. Its job returns to its lane, and keeps what it has."""

    def __init__(self, why: str, *, setback: bool = False) -> None:
        super().__init__(why)
        self.why = why
        self.setback = setback


@dataclass
class _Throttling:
    """The 429s that one call has had."""

    last: ProviderError | None = None
    since: float | None = None

    def add(self, error: ProviderError) -> None:
        self.last = error
        self.since = self.since or time.monotonic()

    def seconds(self) -> float:
        return time.monotonic() - self.since if self.since else 0.0


class StepChat:
    """The `Chat` that a step is given, and the `Gate` of its retry loop."""

    patient = True

    def __init__(self, runtime: Runtime, lease: Lease) -> None:
        self._runtime = runtime
        self._health, self._strikes = runtime.health, runtime.strikes
        self._lease = lease
        self._bulk = lease.record.lane == "bulk"
        #: What the step's calls have been billed for so far.
        self.paid = Usage()
        self._model = ""
        self._booking = Booking()
        self._asked_if_wanted = time.monotonic()
        self._throttling = _Throttling()

    def __call__(self, model: str, prompt: Prompt) -> Reply:
        """Call the model. An interactive check fails fast, a bulk one only by its own fault."""
        chat, health = self._runtime.providers.chat, self._health
        self._model, self._throttling = model, _Throttling()
        try:
            if health.pause_of(model):
                reply = chat(model, prompt, self, 1, SHORT_TIMEOUT)
            else:
                reply = chat(model, prompt, self)
        except ProviderError as error:
            if self._strikes.is_out(self._lease.job_id, model):
                raise
            reply = self._after_failure(model, prompt, error)
        health.note_answer(model, prompt.role)
        return reply

    def _after_failure(self, model: str, prompt: Prompt, error: ProviderError) -> Reply:
        """Find out whether the question or the model is at fault."""
        health = self._health
        alike = health.keeps_failing(model, prompt.role, self._lease.job_id, error)
        suspected = error.code if alike else None
        if not (alike or may_be_general(error)):
            raise error
        if self._is_surely_general(error):
            # The provider's own words may quote the question, so the pause omits them.
            health.pause(model, Notice(code=error.code, message=error.message))
        elif not self._bulk:
            health.examine_later(model, suspected=suspected)
        elif health.examine(model, self, suspected=suspected):
            if not error.transient:
                raise error
            return self._once_more(model, prompt)
        if self._bulk:
            raise Deferred(error.code, setback=True) from None
        raise error

    def _is_surely_general(self, error: ProviderError) -> bool:
        """Whether to pause the model without a probe."""
        # A 400 or a 422 that sounds like the account's fault may only be quoting the question.
        if error.code not in error.ACCOUNT or error.status in (400, 422):
            return False
        # A probe is so cheap that it can pass on credit which is too low for any real question.
        if error.code == "out_of_credit":
            return True
        # A job that has paused the model before may itself be the cause, so now a probe decides.
        return not self._lease.record.setbacks

    def _once_more(self, model: str, prompt: Prompt) -> Reply:
        """Retry after a probe has passed: the provider may have recovered, or fail only in part."""
        try:
            return self._runtime.providers.chat(model, prompt, self, 2)
        except ProviderError as error:
            if error.transient and not self._health.examine(model, self):
                raise Deferred(error.code, setback=True) from None
            raise

    def require_wanted(self) -> None:
        if self._lease.unwanted:
            raise Deferred("no longer wanted")

    def enter(self, model: str, tokens: int) -> int:
        lease, pacer = self._lease, self._runtime.pacers[model]
        self._booking = Booking()
        self._stop_if_due()
        if self._is_paused_by_429s():  # The line is stuck, so an interactive call tries once.
            return 0
        try:
            gives_way = self._bulk and self._strikes.gives_way(lease.job_id, model)
            rank = (_LAST if gives_way else rank_of(lease.step.kind), lease.record.created)
            self._booking = pacer.enter(lease.record.lane, rank, tokens, self._in_line)
            if time.monotonic() - self._asked_if_wanted > _STALE_SECONDS:
                with suppress(Unavailable):
                    self._runtime.steps.renew([lease])
                self._asked_if_wanted = time.monotonic()
            self._stop_if_due()
        except Deferred:
            pacer.leave(self._booking, None)
            raise
        finally:
            lease.throttled = False
        return self._booking.tokens

    def leave(self, attempt: Attempt) -> None:
        # The 429s of a job that is singled out say nothing of the model's limit.
        singled_out = self._bulk and self._strikes.note(self._lease.job_id, attempt)
        self._runtime.pacers[attempt.model].leave(self._booking, None if singled_out else attempt)
        self._runtime.counters.call(attempt)
        self.paid += attempt.usage or Usage()
        self._asked_if_wanted = 0.0
        if not (error := attempt.error):
            return
        if error.code == "timeout":
            # Probe now: retries would take as long again.
            self._health.examine_later(attempt.model)
        elif error.code == "rate_limited":
            self._throttling.add(error)
            if (error.retry_after or 0) > self._runtime.settings.throttle_patience:
                self._health.examine_later(attempt.model, suspected=error.code)

    def wait(self, seconds: float, *, throttled: bool) -> None:
        if throttled and self._strikes.is_out(self._lease.job_id, self._model):
            raise ProviderError(
                "rate_limited",
                f"{self._model} answers other jobs, and this one only with 429s. "
                "It may be too large for the quota.",
            )
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if throttled:
                self._in_line(0.0)
            else:
                self._stop_if_due(waiting=True)
            self._runtime.draining.wait(min(left, 0.5))

    def _in_line(self, seconds_ahead: float) -> None:
        """Called while the step waits for quota. It raises if that wait should end."""
        self._lease.throttled = True
        self._stop_if_due(waiting=True)
        patience = self._runtime.settings.throttle_patience
        only_429s_for = self._runtime.pacers[self._model].learned.refused_for()
        if only_429s_for > patience:
            self._health.examine_later(self._model, suspected="rate_limited")
        throttling = self._throttling
        throttled_for = throttling.seconds()
        if self._bulk:
            if max(seconds_ahead, throttled_for) > _LONGEST_WAIT:
                raise Deferred("quota")
        elif pause := self._health.pause_of(self._model):
            if pause.code == "rate_limited":
                raise throttling.last or ProviderError(pause.code, pause.message)
        elif throttling.last and max(throttled_for, only_429s_for) > patience * _PATIENCE_FACTOR:
            raise throttling.last  # Small probes pass, so no pause will end this call's wait.

    def _is_paused_by_429s(self) -> bool:
        pause = self._health.pause_of(self._model)
        return pause is not None and pause.code == "rate_limited"

    def _stop_if_due(self, *, waiting: bool = False) -> None:
        self.require_wanted()
        if waiting and self._runtime.draining.is_set():
            raise Deferred("the worker is stopping")
        if self._bulk and self._health.pause_of(self._model):
            raise Deferred("the model is paused")
