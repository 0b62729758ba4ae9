"""The whole method in this process, with no queue."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import partial
from typing import Any, Protocol, TypeVar

from pas2_core.models import (
    JUDGE,
    PARAPHRASE,
    CheckRequest,
    CheckResult,
    CheckState,
    Collected,
    Paraphrased,
    Slot,
    Step,
)
from pas2_core.pipeline.judge import Judges
from pas2_core.pipeline.paraphrase import paraphrase
from pas2_core.pipeline.planner import CLOSING_STAGES, another_round, next_steps
from pas2_core.pipeline.respond import respond
from pas2_core.providers.registry import Providers
from pas2_core.settings import Settings

log = logging.getLogger(__name__)

CALLS_AT_ONCE = 5

#: Takes a stage's name and what is known about it.
Report = Callable[..., Any]
T = TypeVar("T")


def silent(stage: str, **details: Any) -> None:
    pass


class Steps(Protocol):
    """How each kind of step is done."""

    def paraphrase(self, state: CheckState) -> Paraphrased: ...

    def collect(self, state: CheckState, slots: dict[int, Slot]) -> Iterator[tuple[int, Collected]]:
        """Each slot's number and its answer, as they arrive."""

    def judge(self, state: CheckState) -> CheckResult: ...


class Engine:
    """Asks the same planner and runs the same steps as the workers. Safe across threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.providers = Providers(settings)
        self.judges = Judges(settings)
        self.chat = self.providers.chat

    def check(self, request: CheckRequest, report: Report = silent) -> CheckResult:
        return self.run(self.begin(request), report, self)

    def begin(self, request: CheckRequest) -> CheckState:
        """Raises `InvalidRequest` for a request that these settings do not allow."""
        settings = self.settings
        request.check_size(settings.max_query_chars, settings.max_request_bytes)
        settings.refuse_functions(request.named_models)
        models = settings.models.chosen_by(request)
        return CheckState(request, models, default_methods=settings.methods)

    def run(self, state: CheckState, report: Report, steps: Steps) -> CheckResult:
        created_at, responding = time.time(), 0.0
        report("starting")
        if state.most_answers is not None:
            report("getting_responses", total=state.most_answers)
        while True:
            planned = next_steps(state)
            if planned == [PARAPHRASE]:
                _paraphrase(state, report, steps)
            elif planned != [JUDGE]:
                responding += _respond(state, planned, report, steps)
            elif wider := another_round(state, self.judges.is_clear):
                state.paraphrased = wider
            else:
                break
        for stage in CLOSING_STAGES:
            report(stage)
        result = steps.judge(state)
        result.timings.total += responding - result.timings.respond
        result.timings.respond = responding
        result.created_at, result.finished_at = created_at, time.time()
        log.info("Judging took %.2f s: %s", result.timings.judge, result.verdict)
        report("failed" if result.verdict == "inconclusive" else "complete")
        return result

    def paraphrase(self, state: CheckState) -> Paraphrased:
        return paraphrase(state.request, state.models.paraphrase, self.chat)

    def collect(self, state: CheckState, slots: dict[int, Slot]) -> Iterator[tuple[int, Collected]]:
        ask = partial(respond, state.request, chat=self.chat, settings=self.settings)
        return in_parallel({number: partial(ask, slot) for number, slot in slots.items()})

    def judge(self, state: CheckState) -> CheckResult:
        return self.judges.judge(state, self.chat)


def in_parallel(calls: Mapping[int, Callable[[], T]]) -> Iterator[tuple[int, T]]:
    """Each call's number and its result, as they arrive. They share the caller's context."""
    pool = ThreadPoolExecutor(CALLS_AT_ONCE, thread_name_prefix="pas2-respond")
    try:
        numbers = {pool.submit(copy_context().run, call): number for number, call in calls.items()}
        for future in as_completed(numbers):
            yield numbers[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _paraphrase(state: CheckState, report: Report, steps: Steps) -> None:
    report("generating_paraphrases")
    state.paraphrased = steps.paraphrase(state)
    log.info("Paraphrasing took %.2f s", state.paraphrased.seconds)
    report("paraphrases_complete", count=1 + len(state.paraphrased.paraphrases))
    report("getting_responses", total=state.most_answers)


def _respond(state: CheckState, planned: list[Step], report: Report, steps: Steps) -> float:
    """Returns the seconds that it took."""
    slots, started = state.slots(), time.monotonic()
    wanted = {step.slot: slots[step.slot] for step in planned if step.slot is not None}
    for number, collected in steps.collect(state, wanted):
        state.collected[number] = collected
        completed = len(slots) - len(state.lacking())
        report("responses_progress", completed=completed, total=state.most_answers)
    seconds = time.monotonic() - started
    log.info("Collecting %d answers took %.2f s", len(wanted), seconds)
    return seconds
