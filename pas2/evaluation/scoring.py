"""Checks every labelled example in this process, for `pas2 eval` and `pas2 calibrate`."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from pas2.engine import Engine
from pas2_core.models import (
    CheckRequest,
    CheckResult,
    CheckState,
    Collected,
    Paraphrased,
    parse_request,
)
from pas2_core.pipeline.planner import planned_calls
from pas2_core.settings import Settings, needs_model

from .calls import Setting, settings_up_to
from .gold import matches_gold
from .labelled import LABEL, Example

#: Request fields that chose how the answers were made, which a saved row no longer needs.
_SPENT_FIELDS = {"n_paraphrases", "max_paraphrases"}


@dataclass(frozen=True, slots=True)
class Outcome:
    example: Example
    result: CheckResult
    #: None if there is no answer to label.
    hallucinated: bool | None
    #: A screen spared the paid judge, or the free judge would have, as a screen.
    screened: bool = False
    #: The same answers, judged under other settings of the paraphrases.
    trials: dict[Setting, CheckResult] = field(default_factory=dict)

    @property
    def was_flagged(self) -> bool:
        """Whether the row was flagged when it was picked for labelling, or else is flagged now."""
        then = self.example.flagged
        return self.result.verdict == "hallucination" if then is None else then

    def as_row(self) -> dict[str, Any]:
        """A labelled row, which another judge can be tried on with no new answers."""
        example = self.example
        labels = {
            "spans": example.spans,
            "sentences": example.sentences,
            "flagged": example.flagged,
            "weight": None if example.weight == 1 else example.weight,
        }
        return {
            "id": example.id,
            **_answered(example.request, self.result),
            LABEL: self.hallucinated,
            "gold": example.gold,
            **{name: value for name, value in labels.items() if value is not None},
            "verdict": self.result.verdict,
            "hallucination_score": self.result.hallucination_score,
        }


def _answered(request: CheckRequest, result: CheckResult) -> dict[str, Any]:
    """The request's fields, with the answers and the passages that the check got."""
    fields = request.model_dump(mode="json", exclude_defaults=True, exclude=_SPENT_FIELDS)
    original, *others = result.answers[: 1 + len(result.paraphrased_queries)]
    fields["response"] = original.text
    if original.outcome not in ("ok", "supplied", "failed"):
        fields["response_outcome"] = original.outcome
    if original.context:
        passages = (*request.passages, *original.context)
        fields["context"] = [passage.model_dump(exclude_none=True) for passage in passages]
    if others and not request.paraphrased_responses:
        fields["paraphrased_queries"] = result.paraphrased_queries
        fields["paraphrased_responses"] = [
            None if answer.outcome == "tool_call" else answer.text for answer in others
        ]
    elif not (others or request.paraphrased_responses):
        fields["methods"] = result.methods  # Else the saved row would ask for other wordings.
    return fields


def models_needed(examples: Sequence[Example], settings: Settings) -> list[str]:
    """Rows that bring their own answers need only the judge."""
    models = [settings.judge_model]
    for request in (example.request for example in examples):
        calls = planned_calls(request, settings.models.chosen_by(request), settings.methods)
        models += (call.model for call in calls)
    return list(dict.fromkeys(models))


def _state(request: CheckRequest, settings: Settings) -> CheckState:
    return CheckState(request, settings.models.chosen_by(request), default_methods=settings.methods)


def most_other_answers(examples: Sequence[Example], settings: Settings) -> int:
    """The most other answers that any row has, or will be given."""
    requests = (example.request for example in examples)
    counts = (r.paraphrase_count for r in requests if _state(r, settings).compares_answers)
    return max(counts, default=0)


def check_all(
    examples: Sequence[Example], engine: Engine, at_once: int, try_up_to: int = 0
) -> Iterator[Outcome]:
    """Check the examples in order. With `try_up_to`, judge each again with fewer answers."""
    to_try = settings_up_to(try_up_to) if try_up_to else []

    def check(example: Example) -> Outcome:
        result = engine.check(example.request)
        wrong = example.hallucinated
        if wrong is None and result.original_response:
            wrong = not matches_gold(example.request.query, result.original_response, example.gold)
        elif wrong is None and result.verdict == "refused":
            wrong = True
        trials = {}
        if result.hallucination_score is not None and result.paraphrased_queries:
            answered = _answered(example.request, result)
            trials = {setting: engine.check(_under(setting, answered)) for setting in to_try}
        return Outcome(example, result, wrong, _is_screened(example, result, engine), trials)

    pool = ThreadPoolExecutor(at_once, thread_name_prefix="pas2-eval")
    try:
        yield from pool.map(check, examples)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _is_screened(example: Example, result: CheckResult, engine: Engine) -> bool:
    judge = engine.settings.judge_model
    if needs_model(judge) or result.verdict in ("refused", "inconclusive"):
        return result.screened
    state = _state(example.request, engine.settings)
    state.paraphrased = Paraphrased(paraphrases=result.paraphrased_queries)
    state.collected = {slot: Collected(answer=answer) for slot, answer in enumerate(result.answers)}
    return engine.judges.would_skip(state, judge)


def _under(setting: Setting, answered: dict[str, Any]) -> CheckRequest:
    """A request with as many of the answers as `setting` may use, and no verifier to ask anew."""
    most = setting.max_paraphrases or setting.n_paraphrases
    lists = ("paraphrased_queries", "paraphrased_responses")
    fewer = {name: answered[name][:most] for name in lists if name in answered}
    return parse_request(answered | fewer | setting._asdict() | {"verifier_models": []})
