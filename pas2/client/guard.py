"""Runs a guard's check within its deadline, for `Client` and `AsyncClient`.

Every round trip to Redis is made on another thread, so that the caller can stop waiting for a
Redis that hangs.
"""

import asyncio
import time
from concurrent import futures
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pas2_core.errors import InvalidRequest, PAS2Error
from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.connection.watcher import Watcher
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.obstacles import of_workers
from pas2_core.jobs.store import JobStore, new_id
from pas2_core.models import CheckRequest, CheckResult
from pas2_core.pipeline.planner import planned_calls
from pas2_core.settings.judge_registry import PROVIDER_COST, cost_of_judge

from . import polls
from .decisions import (
    GuardDecision,
    GuardPolicy,
    NoWorker,
)
from .guard_cleanup import Cleanup
from .intake import Intake, Submitter
from .offloading import Offloader
from .requests import CommonFields
from .waiting import follow

#: After a timeout the guard waits this many seconds more for Redis to confirm the cancel.
_CANCEL_SECONDS = 0.05
#: For this long after it has seen a worker, a guard does not look again.
_WORKER_SEEN_SECONDS = 0.5


class GuardFields(CommonFields, total=False):
    n_paraphrases: int


def with_an_answer(request: CheckRequest) -> CheckRequest:
    if request.response is None:
        raise InvalidRequest("response: is missing: give the answer to decide on", "response")
    return request


class Guard:
    def __init__(
        self,
        intake: Intake,
        link: Link,
        store: JobStore,
        fleet: Fleet,
        watcher: Watcher,
        offloader: Offloader,
    ) -> None:
        self._intake = intake
        self._link = link
        self._store = store
        self._fleet = fleet
        self._watcher = watcher
        self._offloader = offloader
        self._worker_seen = float("-inf")
        #: Whether every worker can judge a stream in parts, which those of 0.1.0 cannot.
        self._all_stream = False
        self._cleanup = Cleanup(link, store, fleet, offloader)

    def decide(
        self, request: CheckRequest, submitter: Submitter, policy: GuardPolicy
    ) -> GuardDecision:
        started, job_id = time.monotonic(), new_id()
        poll = polls.result(self._link, self._store, job_id)

        def look() -> tuple[list[CheckResult], bool]:
            return self._offloader.start("guard", poll.look).result(deadline - time.monotonic())

        submitting = self._submit(with_an_answer(request), submitter, job_id)
        try:
            fitting = submitting.result(policy.patience)
            deadline = started + (policy.timeout or fitting)
            [result] = follow(self._watcher, replace(poll, look=look), deadline - time.monotonic())
        except InvalidRequest:
            raise
        except (TimeoutError, PAS2Error) as error:
            decision = policy.from_error(error)
            if cancelling := self._abandon(job_id, submitting, decision):
                futures.wait([cancelling], _CANCEL_SECONDS)
            return decision.about(request.response)
        except BaseException:  # The caller was interrupted.
            self._abandon(job_id, submitting, None)
            raise
        return self.counted(policy.from_result(result)).about(request.response)

    async def decide_async(
        self, request: CheckRequest, submitter: Submitter, policy: GuardPolicy, spent: float = 0.0
    ) -> GuardDecision:
        """`spent` seconds of the policy's timeout have already passed."""
        started, job_id = asyncio.get_running_loop().time() - spent, new_id()
        poll = polls.result(self._link, self._store, job_id)
        submitting = self._submit(with_an_answer(request), submitter, job_id)
        try:
            async with asyncio.timeout_at(started + policy.patience) as deadline:
                fitting = await asyncio.wrap_future(submitting)
                deadline.reschedule(started + (policy.timeout or fitting))
                [result] = [found async for found in self._offloader.follow(poll, None)]
        except InvalidRequest:
            raise
        except (TimeoutError, PAS2Error) as error:
            decision = policy.from_error(error)
            if cancelling := self._abandon(job_id, submitting, decision):
                with suppress(TimeoutError, PAS2Error):
                    confirmed = asyncio.shield(asyncio.wrap_future(cancelling))
                    await asyncio.wait_for(confirmed, _CANCEL_SECONDS)
            return decision.about(request.response)
        except BaseException:  # The caller's task was cancelled.
            self._abandon(job_id, submitting, None)
            raise
        return self.counted(policy.from_result(result)).about(request.response)

    def start_stream(
        self, first: CheckRequest, submitter: Submitter, job_id: str, policy: GuardPolicy
    ) -> float | None:
        """Gives the deadline for each part. None, and no job, for a stream to be checked whole."""

        def submit() -> float | None:
            request = self._with_methods(first)
            self._require_worker(request, submitter)
            seconds = self._fitting_timeout(request)
            if seconds == PROVIDER_COST.guard_seconds or not (
                request.has_evidence and request.methods == ["grounding"] and self._all_stream
            ):
                return None
            stream = {"text": first.response or ""}
            stream |= {} if policy.threshold is None else {"threshold": str(policy.threshold)}
            self._intake.submit(request, submitter, "interactive", job_id=job_id, stream=stream)
            return policy.timeout or seconds

        submitting = self._offloader.start("guard", submit)
        try:
            return submitting.result(policy.patience)
        except TimeoutError:
            self._abandon(job_id, submitting, None)
            raise

    def abandon(self, job_id: str, decision: GuardDecision | None) -> None:
        """Cancel a stream's job, if it has one, without waiting for that."""
        self._cleanup.add(decision, job_id)

    def counted(self, decision: GuardDecision) -> GuardDecision:
        """Have the decision counted in the metrics, without waiting for that."""
        self._cleanup.add(decision, None)
        return decision

    def _submit(
        self, request: CheckRequest, submitter: Submitter, job_id: str
    ) -> futures.Future[float]:
        """Gives the default deadline for this check."""

        def submit() -> float:
            guarded = self._with_methods(request)
            self._require_worker(guarded, submitter)
            self._intake.submit(guarded, submitter, "interactive", job_id=job_id)
            return self._fitting_timeout(guarded)

        return self._offloader.start("guard", submit)

    def _with_methods(self, request: CheckRequest) -> CheckRequest:
        """Grounding alone, which asks the target nothing, wherever there is or should be evidence.

        A question that is too long to reword holds a pasted text.
        """
        pasted = len(request.query) > self._fleet.limits().max_query_chars
        if request.methods is None and (
            request.has_evidence or request.context is not None or pasted
        ):
            return request.model_copy(update={"methods": ["grounding"]})
        return request

    def _require_worker(self, request: CheckRequest, submitter: Submitter) -> None:
        if time.monotonic() - self._worker_seen > _WORKER_SEEN_SECONDS:
            workers = self._fleet.workers()
            self._all_stream = all(worker.version != "0.1.0" for worker in workers)
            if lack := next(of_workers(workers), None):
                self._intake.validate(request, submitter)  # Bad input is never a decision.
                raise NoWorker(lack.message)
            self._worker_seen = time.monotonic()

    def _fitting_timeout(self, request: CheckRequest) -> float:
        if not (profile := self._fleet.profile()):  # The first worker is still starting.
            return PROVIDER_COST.guard_seconds
        models = profile.models.chosen_by(request)
        if any(planned_calls(request, models, profile.methods)):
            return PROVIDER_COST.guard_seconds
        return cost_of_judge(models.judge).guard_seconds

    def _abandon(
        self, job_id: str, submitting: futures.Future[Any], decision: GuardDecision | None
    ) -> futures.Future[None] | None:
        """Cancel the job. Returns that work if it is worth a short wait: Redis took the job."""
        if submitting.cancel():
            self._cleanup.add(decision, None)
        elif submitting.done() and not submitting.exception():
            return self._cleanup.add(decision, job_id)
        else:
            # A submit that is under way, or that got no reply, may still store the job.
            submitting.add_done_callback(lambda _: self._cleanup.add(decision, job_id))
        return None
