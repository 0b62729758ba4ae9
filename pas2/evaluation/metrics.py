"""How well scores tell wrong answers from right ones. A label is true for a wrong answer.

These are scikit-learn's definitions. They are few and short, and it would add 150 MB to an install.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean, quantiles

Scored = tuple[float, bool]

_BINS = 10
#: The bootstrap draws at most about this many rows in all, and from 200 to 1,000 samples.
_DRAWS = 2_000_000


def has_both_labels(rows: Iterable[Scored]) -> bool:
    return len({wrong for _, wrong in rows}) == 2


def _flagged(rows: Iterable[Scored]) -> list[tuple[int, int]]:
    """The right and the wrong answers that are flagged as the threshold falls past each score."""
    counts = Counter(rows)
    steps = [(0, 0)]
    for score in sorted({score for score, _ in counts}, reverse=True):
        right, wrong = steps[-1]
        steps.append((right + counts[score, False], wrong + counts[score, True]))
    return steps


def roc_curve(rows: Iterable[Scored]) -> list[tuple[float, float]]:
    """False alarms and recall."""
    steps = _flagged(rows)
    return [(right / steps[-1][0], wrong / steps[-1][1]) for right, wrong in steps]


def precision_curve(rows: Iterable[Scored]) -> list[tuple[float, float]]:
    """Recall and precision."""
    steps = _flagged(rows)[1:]
    return [(wrong / steps[-1][1], wrong / (right + wrong)) for right, wrong in steps]


def auroc(rows: Iterable[Scored]) -> float:
    return sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(roc_curve(rows)))


def auroc_interval(rows: Sequence[Scored]) -> tuple[float, float]:
    """95%, from a seeded bootstrap that keeps the number of wrong answers."""
    rng = random.Random(0)
    groups = [[row for row in rows if row[1] is label] for label in (False, True)]
    samples = [
        auroc(row for group in groups for row in rng.choices(group, k=len(group)))
        for _ in range(min(max(_DRAWS // len(rows), 200), 1000))
    ]
    cuts = quantiles(samples, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def average_precision(rows: Iterable[Scored]) -> float:
    curve = [(0.0, 1.0), *precision_curve(rows)]
    return sum((recall - before) * exact for (before, _), (recall, exact) in pairwise(curve))


def reliability(rows: Iterable[Scored]) -> list[tuple[float, float, int]]:
    """For each tenth of the scale that has rows: the mean score, the share wrong, and the rows."""
    bins: dict[int, list[Scored]] = {}
    for row in rows:
        bins.setdefault(min(int(row[0] * _BINS), _BINS - 1), []).append(row)
    return [
        (fmean(score for score, _ in group), fmean(wrong for _, wrong in group), len(group))
        for _, group in sorted(bins.items())
    ]


def calibration_error(rows: Sequence[Scored]) -> float:
    """The mean gap between a score and the share of such answers that are wrong."""
    return sum(abs(score - share) * size for score, share, size in reliability(rows)) / len(rows)


def share(flags: Iterable[bool]) -> float | None:
    """None when there is nothing to count."""
    counted = list(flags)
    return fmean(counted) if counted else None
