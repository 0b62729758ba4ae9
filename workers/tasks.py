"""The three steps as Celery tasks. They take ids and return outcome codes, never users' text."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from pas2_core.detection.ticket import Ticket
from pas2_core.jobs.scripts import ScriptError
from pas2_core.jobs.steps import Lease
from pas2_core.logs import current_job
from pas2_core.models import JUDGE, PARAPHRASE, CheckResult, Step, StepKind, Usage
from pas2_core.pipeline.paraphrase import paraphrase
from pas2_core.pipeline.planner import CLOSING_STAGES, another_round, may_ask_again, next_steps
from pas2_core.pipeline.respond import respond
from pas2_core.settings.judge_registry import cost_of_judge

from .calls import Deferred, StepChat
from .celery_patches.chords import LastOfChord
from .runtime import Runtime

log = logging.getLogger(__name__)


class CheckFailed(Exception):
    """The job ended as inconclusive. Raised so that Flower shows a failure, with its code."""


def register(app: Any, runtime: Runtime) -> None:
    def paraphrase_task(job_id: str) -> str:
        return run_step(runtime, job_id, PARAPHRASE)

    def respond_task(job_id: str, slot: int) -> str:
        return run_step(runtime, job_id, Step("respond", slot))

    def judge_task(job_id: str) -> str:
        return run_step(runtime, job_id, JUDGE)

    app.task(paraphrase_task, name="pas2.paraphrase", shared=False)
    app.task(respond_task, name="pas2.respond", shared=False)
    app.task(judge_task, name="pas2.judge", shared=False, throws=(CheckFailed,))


def run_step(runtime: Runtime, job_id: str, step: Step) -> str:
    """Do a step's work under a lease, if it still needs doing."""
    current_job.set(job_id)
    lease = None
    try:
        taken = runtime.steps.claim(job_id, step)
        if isinstance(taken, str):
            return taken
        runtime.leases.add(lease := taken)
        return _do(runtime, lease)
    except CheckFailed:
        raise
    except Exception as error:
        # A script's error quotes no user's text, so it can be logged in full.
        cause = f" {error}" if isinstance(error, ScriptError) else ""
        log.exception("The step %s failed, so the job ends as internal_error.%s", step.name, cause)
        runtime.steps.fail(job_id)
        if step == JUDGE:
            raise CheckFailed("internal_error") from None
        return "internal_error"
    finally:
        runtime.leases.discard(lease)


def _do(runtime: Runtime, lease: Lease) -> str:
    if lease.step not in next_steps(lease.state):
        runtime.steps.give_up(lease, "skip", Usage())
        return "not due"
    chat = StepChat(runtime, lease)
    try:
        return _WORK[lease.step.kind](runtime, lease, chat)
    except Deferred as deferred:
        runtime.steps.give_up(lease, "setback" if deferred.setback else "defer", chat.paid)
        return f"deferred: {deferred.why}"


def _paraphrase(runtime: Runtime, lease: Lease, chat: StepChat) -> str:
    state = lease.state
    paraphrased = paraphrase(state.request, state.models.paraphrase, chat)
    paraphrased.usage = chat.paid
    runtime.dispatcher.send(runtime.steps.commit_paraphrases(lease, paraphrased, chat.paid))
    return paraphrased.warnings[0].code if paraphrased.warnings else "ok"


def _respond(runtime: Runtime, lease: Lease, chat: StepChat) -> str:
    state, slot = lease.state, lease.step.slot
    assert slot is not None
    collected = respond(state.request, state.slots()[slot], chat, runtime.settings)
    collected.usage = chat.paid
    was_last = runtime.steps.commit_answer(lease, slot, collected)
    answer = collected.answer
    outcome = f"lost: {answer.error.code}" if answer.error else answer.outcome
    return LastOfChord(outcome) if was_last else outcome


def _judge(runtime: Runtime, lease: Lease, chat: StepChat) -> str:
    state, interactive = lease.state, lease.record.lane == "interactive"
    if state.failure:
        return _finish(runtime, lease, state.unjudged(state.failure))
    ticket = Ticket(urgent=interactive, require_wanted=chat.require_wanted)
    if lease.record.stream:
        if last := runtime.streams.judge(lease, runtime.judges, chat, ticket):
            return _finish(runtime, lease, last)
        runtime.room_made.set()
        return "waits for more text"
    if wider := another_round(state, runtime.judges.is_clear):
        runtime.dispatcher.send(runtime.steps.commit_paraphrases(lease, wider, Usage()))
        return "another round"
    if may_ask_again(state):
        runtime.steps.report(lease, *CLOSING_STAGES)
    in_python = cost_of_judge(state.models.judge).holds_interpreter and not interactive
    with runtime.bulk_judging if in_python else nullcontext():
        result = runtime.judges.judge(state, chat, ticket)
    result.usage = state.usage + chat.paid  # `paid` includes probes and failed attempts.
    return _finish(runtime, lease, result)


def _finish(runtime: Runtime, lease: Lease, result: CheckResult) -> str:
    record, timings = lease.record, result.timings
    timings.waiting = max((record.admitted or 0) - record.created, 0) / 1000
    timings.total = max(lease.taken - record.created, 0) / 1000 + lease.seconds_held()
    result.job_id, result.created_at = lease.job_id, record.created / 1000
    result.finished_at = result.created_at + timings.total
    ended, backlog = runtime.steps.finish(lease, result)
    if backlog:
        runtime.room_made.set()
    if not ended:
        return "no longer wanted"
    runtime.counters.check(record.lane, timings)
    for listener in runtime.result_listeners:
        listener(result, lease)
    if result.error:
        log.warning("Failed after %.2f s: %s", timings.total, result.error.code)
        raise CheckFailed(result.error.code)
    log.info("Checked in %.2f s: %s", timings.total, result.verdict)
    return result.verdict


_WORK: dict[StepKind, Callable[[Runtime, Lease, StepChat], str]] = {
    "paraphrase": _paraphrase,
    "respond": _respond,
    "judge": _judge,
}
