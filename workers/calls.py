"""A step's calls to models: through the fleet's quota, and around providers that are down."""

import time
from contextlib import suppress

from pas2_core.errors import ProviderError, Unavailable
from pas2_core.jobs.steps import Claim
from pas2_core.models import Prompt, Reply
from pas2_core.models.calls import Attempt
from pas2_core.settings import provider_of

from . import health
from .dispatch import STAGE_RANK
from .runtime import runtime

#: A bulk step that is throttled for longer than this gives its thread to other work.
_LONGEST_WAIT = 8.0


class Deferred(Exception):
    """The step cannot go on now. Its job returns to its lane, and keeps what it has."""

    def __init__(self, why: str, *, setback: bool = False) -> None:
        super().__init__(why)
        self.why = why
        self.setback = setback


class StepChat:
    """The `Chat` that a stage is given, and the `Gate` of its retry loop."""

    patient = True

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._bulk = claim.lane == "bulk"
        self._model = ""
        self._ticket: str | None = None
        self._looked = time.monotonic()
        self._first_429 = float("inf")

    def __call__(self, model: str, prompt: Prompt) -> Reply:
        """An interactive check fails fast. A bulk check fails only by its own fault."""
        chat, self._model = runtime.providers.chat, model
        if provider_of(model) not in runtime.pacers:
            raise Deferred("the models have changed")  # Admission gives it the present ones.
        try:
            if health.is_paused(model):
                return chat(model, prompt, self, 1, health.SHORT_TIMEOUT)
            return chat(model, prompt, self)
        except ProviderError as error:
            if not health.may_be_general(error):
                raise
            if self._is_surely_general(error):
                health.pause(model, error)
            elif not self._bulk:
                health.examine_later(model)
            elif health.examine(model, self):
                if not error.transient:
                    raise
                return self._once_more(model, prompt)
            if self._bulk:
                raise Deferred(error.code, setback=True) from None
            raise

    def _is_surely_general(self, error: ProviderError) -> bool:
        """Otherwise a probe decides. A 400 may only be quoting the question, and a job that is set
        back twice may itself be the cause, unless that is money: a probe costs too little."""
        if error.code not in error.ACCOUNT or error.status in (400, 422):
            return False
        return error.code == "out_of_credit" or not self._claim.setbacks

    def _once_more(self, model: str, prompt: Prompt) -> Reply:
        """The provider answers a probe. It may have just recovered, or be failing only in part."""
        try:
            return runtime.providers.chat(model, prompt, self, 2)
        except ProviderError as error:
            if error.transient and not health.examine(model, self):
                raise Deferred(error.code, setback=True) from None
            raise

    def enter(self, model: str, prompt_tokens: int) -> int:
        claim, pacer = self._claim, runtime.pacers[provider_of(model)]
        rank = (STAGE_RANK[claim.step.partition("-")[0]], claim.created)
        self._check()
        try:
            booked, self._ticket = pacer.enter(claim.lane, rank, prompt_tokens, self._queueing)
            if time.monotonic() - self._looked > 0.2:
                with suppress(Unavailable):
                    runtime.steps.renew([claim])  # Was the job cancelled while we waited?
                self._looked = time.monotonic()
            self._check()
        except Deferred:
            pacer.leave(self._ticket, None)
            raise
        finally:
            claim.throttled = False
        return booked

    def leave(self, attempt: Attempt) -> None:
        provider, ticket, self._ticket = provider_of(attempt.model), self._ticket, None
        runtime.pacers[provider].leave(ticket, attempt)
        runtime.counters.call(provider, attempt)
        self._looked = 0.0
        if attempt.error and attempt.error.code == "timeout":
            health.examine_later(attempt.model)  # Its retries would take as long again.

    def wait(self, seconds: float, *, throttled: bool) -> None:
        until = time.monotonic() + seconds
        self._claim.throttled = throttled
        if throttled:
            self._first_429 = min(self._first_429, time.monotonic())
        while (left := until - time.monotonic()) > 0:
            self._check(waiting=True)
            runtime.draining.wait(min(left, 0.5))
        if throttled:
            self._queueing(0.0)

    def _queueing(self, seconds_ahead: float) -> None:
        self._claim.throttled = True
        self._check(waiting=True)
        if self._bulk and max(seconds_ahead, time.monotonic() - self._first_429) > _LONGEST_WAIT:
            raise Deferred("quota")

    def _check(self, *, waiting: bool = False) -> None:
        if self._claim.unwanted:
            raise Deferred("no longer wanted")
        if waiting and runtime.draining.is_set():
            raise Deferred("the worker is stopping")
        if self._bulk and health.is_paused(self._model):
            raise Deferred("the model is paused")
