"""What a check does next. This is the only place that knows the order of the steps.

Every function is pure. The `PAS2` class, the workers, the reaper, admission and the batch estimate
all ask here.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pas2_core.models import (
    JUDGE,
    PARAPHRASE,
    Answer,
    CheckRequest,
    CheckState,
    Collected,
    Method,
    Models,
    Paraphrased,
    Step,
    StepKind,
)
from pas2_core.settings import needs_model

#: Every kind of step, in the order in which a check takes them.
STEP_ORDER: tuple[StepKind, ...] = ("paraphrase", "respond", "judge")

#: The progress that a check reports once it is sure to need no more answers.
CLOSING_STAGES = ("responses_complete", "judging")

_ANY_ANSWER = Collected(answer=Answer(query="", text="?", outcome="ok"))


def next_steps(state: CheckState) -> list[Step]:
    """The steps that can run now, side by side. The judge ends every check, even a failed one."""
    if state.failure:
        return [JUDGE]
    if state.compares_answers and state.paraphrased is None:
        return [PARAPHRASE]
    return [Step("respond", slot) for slot in state.lacking()] or [JUDGE]


def step_after(state: CheckState) -> Step | None:
    """What follows the answers that the check now waits for. None if it waits for no answer."""
    steps = next_steps(state)
    if steps[0].slot is None:
        return None
    [following] = next_steps(_after(state, steps))
    return following


def may_ask_again(state: CheckState) -> bool:
    """Whether paraphrases are left for another round. If so, `CLOSING_STAGES` are held back."""
    return bool(not state.failure and state.paraphrased and state.paraphrased.spare)


def another_round(
    state: CheckState, is_clear: Callable[[CheckState], bool] = lambda state: False
) -> Paraphrased | None:
    """The paraphrases with more of them in use, if any are spare and could change the verdict.

    The judge step takes this round, in place of judging. `is_clear` finds the answers the same.
    Each round doubles the paraphrases, so that even 20 take few rounds.
    """
    paraphrased = state.paraphrased
    if not (paraphrased and may_ask_again(state)):
        return None
    if state.answers()[0].outcome not in ("ok", "supplied", "cut_off") or is_clear(state):
        return None
    spare = max(paraphrased.spare - len(state.paraphrases), 0)
    return paraphrased.model_copy(update={"spare": spare})


class PlannedStep(NamedTuple):
    """Steps of one `stage` run side by side. `model` is None for one that calls no chat model."""

    stage: int
    kind: StepKind
    model: str | None


def planned_steps(
    request: CheckRequest, models: Models, methods: list[Method] | None = None
) -> Iterator[PlannedStep]:
    """Every step of a check in which nothing fails, and which takes every round that it may.

    `models` are those that the check uses, and `methods` is `PAS2_METHODS`.
    """
    state, stage = CheckState(request, models, default_methods=methods), 0
    while True:
        steps = next_steps(state)
        if steps == [JUDGE] and (wider := another_round(state)):
            state = replace(state, paraphrased=wider)
            continue
        slots = state.slots()
        for step in steps:
            model = slots[step.slot].model if step.slot is not None else _model_of(step, state)
            yield PlannedStep(stage, step.kind, model)
        if steps == [JUDGE]:
            return
        state, stage = _after(state, steps), stage + 1


class PlannedCall(NamedTuple):
    stage: int
    kind: StepKind
    model: str


def planned_calls(
    request: CheckRequest, models: Models, methods: list[Method] | None = None
) -> list[PlannedCall]:
    """The most calls that a check makes, retries aside. A screen may save the judge's."""
    steps = planned_steps(request, models, methods)
    return [PlannedCall(stage, kind, model) for stage, kind, model in steps if model]


def _model_of(step: Step, state: CheckState) -> str | None:
    if step == PARAPHRASE:
        return state.models.paraphrase if state.request.needs_paraphrases else None
    return state.models.judge if needs_model(state.models.judge) else None


def _after(state: CheckState, steps: list[Step]) -> CheckState:
    """The state once `steps` have ended, with made-up text in place of their output."""
    if steps == [PARAPHRASE]:
        request = state.request
        made_up = [request.query] * request.most_paraphrases
        spare = request.most_paraphrases - request.first_paraphrases
        return replace(state, paraphrased=Paraphrased(paraphrases=made_up, spare=spare))
    answers = {step.slot: _ANY_ANSWER for step in steps if step.slot is not None}
    return replace(state, collected=state.collected | answers)
