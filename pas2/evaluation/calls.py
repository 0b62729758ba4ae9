"""Measures quality against calls: how each number of paraphrases does on the same answers."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from pas2_core.models import CheckResult

from . import metrics

#: The numbers of paraphrases to try, beside the most that the rows allow.
_FIXED = (1, 2, 3, 5, 10)
_LONGEST_ADAPTIVE = 3
#: Every check makes one call for the paraphrases, and one for the original answer.
_CALLS_OF_EVERY_CHECK = 2


class Setting(NamedTuple):
    n_paraphrases: int
    max_paraphrases: int | None = None


class Trial(NamedTuple):
    """One row under one setting."""

    result: CheckResult
    wrong: bool
    weight: float


class CallsPoint(BaseModel):
    n_paraphrases: int
    max_paraphrases: int | None
    #: The mean number of calls, for a check that is given no answers.
    calls: float
    other_answers: float
    auroc: float | None
    balanced_accuracy: float | None

    @property
    def label(self) -> str:
        return f"{self.n_paraphrases}" + (
            f" up to {self.max_paraphrases}" if self.max_paraphrases else ""
        )


def settings_up_to(most: int) -> list[Setting]:
    """Fixed numbers of other answers, then starting low and asking for more while unclear."""
    fixed = sorted({n for n in _FIXED if n < most} | {most})
    limits = [n for n in fixed if n >= min(_LONGEST_ADAPTIVE, most) and n > 1]
    return [*map(Setting, fixed), *(Setting(1, limit) for limit in limits)]


def calls_point(setting: Setting, trials: Sequence[Trial]) -> CallsPoint:
    """A setting's figures. All settings use the same rows, so a row with no score counts as 0."""
    weights = [trial.weight for trial in trials]
    rows = [(trial.result.hallucination_score or 0.0, trial.wrong) for trial in trials]
    verdicts = [(float(t.result.verdict == "hallucination"), t.wrong) for t in trials]
    others = fmean([len(trial.result.answers) - 1 for trial in trials], weights)
    judge_calls = fmean([trial.result.usage.calls for trial in trials], weights)
    ranked = metrics.has_both_labels(rows)
    return CallsPoint(
        **setting._asdict(),
        calls=_CALLS_OF_EVERY_CHECK + others + judge_calls,
        other_answers=others,
        auroc=metrics.auroc(rows, weights) if ranked else None,
        # The AUROC of a yes or a no is its balanced accuracy.
        balanced_accuracy=metrics.auroc(verdicts, weights) if ranked else None,
    )
