"""Measures how well scores tell wrong answers from right ones. A true label means wrong.

These are scikit-learn's definitions. They are short, and that library would add 150 MB.
`weights` say how many checks each row stands for, and are all 1 if left out.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from statistics import quantiles
from typing import TypeVar

Scored = tuple[float, bool]
Weights = Iterable[float] | None
_Row = TypeVar("_Row")

_BINS = 10
#: The bootstrap draws at most about this many rows in all, and from 200 to 1,000 samples.
_DRAWS = 2_000_000


def weighted(rows: Iterable[_Row], weights: Weights) -> Iterator[tuple[_Row, float]]:
    return zip(rows, repeat(1.0) if weights is None else weights, strict=weights is not None)


def has_both_labels(rows: Iterable[Scored]) -> bool:
    return len({wrong for _, wrong in rows}) == 2


def _flagged(rows: Iterable[Scored], weights: Weights) -> list[tuple[float, float]]:
    """The right and the wrong answers that are flagged as the threshold falls past each score."""
    totals: dict[Scored, float] = defaultdict(float)
    for row, weight in weighted(rows, weights):
        totals[row] += weight
    steps = [(0.0, 0.0)]
    for score in sorted({score for score, _ in totals}, reverse=True):
        right, wrong = steps[-1]
        steps.append((right + totals[score, False], wrong + totals[score, True]))
    return steps


def roc_curve(rows: Iterable[Scored], weights: Weights = None) -> list[tuple[float, float]]:
    """The points (false-alarm rate, recall) as the threshold falls."""
    steps = _flagged(rows, weights)
    return [(right / steps[-1][0], wrong / steps[-1][1]) for right, wrong in steps]


def precision_curve(rows: Iterable[Scored], weights: Weights = None) -> list[tuple[float, float]]:
    """The points (recall, precision) as the threshold falls."""
    steps = _flagged(rows, weights)[1:]
    return [(wrong / steps[-1][1], wrong / (right + wrong)) for right, wrong in steps]


def auroc(rows: Iterable[Scored], weights: Weights = None) -> float:
    curve = roc_curve(rows, weights)
    return sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(curve))


def auroc_interval(rows: Sequence[Scored], weights: Weights = None) -> tuple[float, float]:
    """The AUROC's 95% interval, from a seeded bootstrap that keeps the number of wrong answers."""
    rng = random.Random(0)
    every = list(weighted(rows, weights))
    groups = [[item for item in every if item[0][1] is label] for label in (False, True)]
    samples = []
    for _ in range(min(max(_DRAWS // len(rows), 200), 1000)):
        drawn = [item for group in groups for item in rng.choices(group, k=len(group))]
        samples.append(auroc((row for row, _ in drawn), (weight for _, weight in drawn)))
    cuts = quantiles(samples, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def average_precision(rows: Iterable[Scored], weights: Weights = None) -> float:
    curve = [(0.0, 1.0), *precision_curve(rows, weights)]
    return sum((recall - before) * exact for (before, _), (recall, exact) in pairwise(curve))


def reliability(
    rows: Iterable[Scored], weights: Weights = None
) -> list[tuple[float, float, float]]:
    """For each tenth of the scale that has rows: the mean score, the share wrong, and the rows."""
    bins: dict[int, tuple[float, float, float]] = {}
    for (score, wrong), weight in weighted(rows, weights):
        place = min(int(score * _BINS), _BINS - 1)
        scores, wrongs, size = bins.get(place, (0, 0, 0))
        bins[place] = scores + weight * score, wrongs + weight * wrong, size + weight
    return [(scores / n, wrongs / n, n) for _, (scores, wrongs, n) in sorted(bins.items())]


def calibration_error(rows: Iterable[Scored], weights: Weights = None) -> float:
    """The mean gap between a score and the share of such answers that are wrong."""
    bins = reliability(rows, weights)
    return sum(abs(score - share) * n for score, share, n in bins) / sum(n for *_, n in bins)


def share(flags: Iterable[tuple[bool, float]]) -> float | None:
    """The weighted share of the flags that are true. None when there is nothing to count."""
    counted = list(flags)
    total = sum(weight for _, weight in counted)
    return sum(weight for flag, weight in counted if flag) / total if counted else None
