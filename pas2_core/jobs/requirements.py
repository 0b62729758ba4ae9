"""Works out what a job needs before admission takes it, under one worker's settings.

Jobs of one shape have the same requirements, so admit.lua is given them once for each shape. A
shape is five lines: the route, and the record's `asks`, `wordings`, `models` and `methods`.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from pas2_core.models import CheckRequest, Method, Models
from pas2_core.pipeline.planner import planned_calls, planned_steps
from pas2_core.settings import needs_model
from pas2_core.settings.judge_registry import cost_of_judge

from .fleet import Profile
from .record import read_methods
from .routes import Route

#: How many shares a worker's processor has. A job that calls no model takes more of them than one
#: that does, since it is in line for the processor all of its life.
PROCESSOR_SHARES = 32
_SHARES_WITHOUT_CALLS, _SHARES_WITH_CALLS = 4, 1


def threads_of(group: str) -> str:
    return f"*threads@{group}"


def processor_of(group: str) -> str:
    return f"*processor@{group}"


class Requirements(BaseModel):
    #: The resources to set aside: threads, the judge's processor, and calls by model.
    needs: dict[str, int] = {}
    #: The chat models that the job calls. While one is paused, a bulk job waits.
    uses: list[str] = []
    #: Values for the `JobRecord` fields of the same names.
    models: str = ""
    methods: str = "null"
    answerers: str = ""
    #: Whether only other workers can run the job.
    left_to_others: bool = False
    #: Whether the job fails, or changes its models, because no living worker offers what it needs.
    last_resort: bool = False
    #: The code with which the job must fail, if no worker can run it.
    abort: str | None = None


class _Choice(NamedTuple):
    models: Models
    methods: list[Method] | None


def requirements_of(shape: str, own: Profile, fleet: Iterable[Profile]) -> Requirements:
    """A job keeps the models that it began with, for as long as a living worker offers them."""
    try:
        route, asks, wordings, models, methods = shape.split("\n")
        request = Route.read(route).stand_in(int(asks), int(wordings))
        began_with = models and _Choice(
            Models.model_validate_json(models), read_methods(methods or "null")
        )
    except (ValueError, TypeError):
        return Requirements(needs={threads_of(own.group): 1}, abort="internal_error")

    def afresh(worker: Profile) -> _Choice:
        return _Choice(worker.models.chosen_by(request), worker.methods)

    others = list(fleet)
    if began_with and _can_run(request, began_with, own):
        return _requirements(request, began_with, own)
    if began_with and any(_can_run(request, began_with, other) for other in others):
        return Requirements(left_to_others=True)
    if _can_run(request, afresh(own), own):
        moved = {"last_resort": bool(began_with)}
        return _requirements(request, afresh(own), own).model_copy(update=moved)
    if any(_can_run(request, afresh(other), other) for other in others):
        return Requirements(left_to_others=True)
    rejected = {
        "needs": {threads_of(own.group): 1},
        "uses": [],
        "last_resort": True,
        "abort": "model_not_allowed",
    }
    return _requirements(request, afresh(own), own).model_copy(update=rejected)


def _can_run(request: CheckRequest, choice: _Choice, worker: Profile) -> bool:
    called = {call.model for call in planned_calls(request, *choice)}
    return all(map(needs_model, called)) and {*called, choice.models.judge} <= {
        *worker.offered_models
    }


def _requirements(request: CheckRequest, choice: _Choice, worker: Profile) -> Requirements:
    steps = list(planned_steps(request, *choice))
    calls = Counter(step.model for step in steps if step.model)
    stages = steps[-1].stage + 1
    needs = {threads_of(worker.group): math.ceil(len(steps) / stages), **calls}
    judges = {choice.models.judge, worker.screen if needs_model(choice.models.judge) else None}
    if not calls:
        needs[processor_of(worker.group)] = _SHARES_WITHOUT_CALLS
    elif any(cost_of_judge(judge).runs_a_model for judge in judges if judge):
        needs[processor_of(worker.group)] = _SHARES_WITH_CALLS
    return Requirements(
        needs=needs,
        uses=list(calls),
        models=choice.models.model_dump_json(),
        methods=json.dumps(choice.methods),
        answerers=" ".join([choice.models.target, *choice.models.verifiers]),
    )
