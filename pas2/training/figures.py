"""How a judge does on rows that it was not trained on, and whether training has helped."""

import random
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean, quantiles

from pydantic import BaseModel, Field

from pas2.evaluation.metrics import Scored, auroc, share
from pas2_core.detection.case import THRESHOLD

_DRAWS = 500
#: A gain is clear if it shows in this share of the bootstrap's draws.
_CLEAR = 0.9
#: The most AUROC that may be lost, on the general sample or on the team's own rows.
MOST_FORGOTTEN = 0.02


class Figures(BaseModel):
    """Intervals are at 95%. Balanced accuracy is at the judge's own threshold."""

    auroc: float
    auroc_interval: tuple[float, float]
    balanced_accuracy: float
    balanced_accuracy_interval: tuple[float, float]
    threshold: float = Field(description="The lowest that keeps to the false-alarm rate")
    caught: float = Field(description="The share of wrong answers above that threshold")


def balanced_accuracy(rows: Sequence[Scored]) -> float:
    return fmean(
        fmean((score > THRESHOLD) == wrong for score, label in rows if label == wrong)
        for wrong in (False, True)
    )


def figures_of(
    rows: Sequence[Scored], false_alarm_rate: float, weights: Sequence[float]
) -> Figures:
    """The threshold is for live traffic, so there each row counts for its `weights` checks."""

    def interval(values: list[float]) -> tuple[float, float]:
        cuts = quantiles(values, n=40, method="inclusive")
        return cuts[0], cuts[-1]

    weighted = sorted(zip(rows, weights, strict=True), reverse=True)
    right = [(score, weight) for (score, wrong), weight in weighted if not wrong]
    alarms = list(accumulate(weight for _, weight in right))
    threshold = right[bisect(alarms, false_alarm_rate * alarms[-1])][0]
    caught = share((score > threshold, weight) for (score, wrong), weight in weighted if wrong)
    drawn = _draws(rows)
    return Figures(
        auroc=auroc(rows),
        auroc_interval=interval([*map(auroc, drawn)]),
        balanced_accuracy=balanced_accuracy(rows),
        balanced_accuracy_interval=interval([*map(balanced_accuracy, drawn)]),
        threshold=threshold,
        caught=caught or 0,
    )


def has_clear_gain(before: Sequence[Scored], after: Sequence[Scored]) -> bool:
    """Whether one figure clearly rose and neither fell much, on the same rows in one order."""
    pairs = list(zip(_draws(before), _draws(after), strict=True))
    measures = (auroc, balanced_accuracy)
    return any(
        fmean(measure(new) > measure(old) + 1e-9 for old, new in pairs) >= _CLEAR
        for measure in measures
    ) and all(measure(after) >= measure(before) - MOST_FORGOTTEN for measure in measures)


def _draws(rows: Sequence[Scored]) -> list[list[Scored]]:
    """Seeded, so that rows with the same labels are drawn at the same places."""
    chance = random.Random(0)
    kinds = [[row for row in rows if row[1] == wrong] for wrong in (False, True)]
    return [
        [row for kind in kinds for row in chance.choices(kind, k=len(kind))] for _ in range(_DRAWS)
    ]
