"""Fitting a judge's probabilities and threshold to labels, and testing the fit on unseen rows."""

import math
import random
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, cycle

from pydantic import BaseModel

from pas2_core.detection.calibration import Calibration, log_odds, logistic
from pas2_core.errors import PAS2Error

from . import metrics
from .metrics import Scored, Weights

FOLDS = 5
#: The fewest right answers, and the fewest wrong ones, that a fit needs.
FEWEST = 10
_SAMPLE = "Label more rows, with a random sample of the checks that were not flagged."


class TooFewLabels(PAS2Error, ValueError):
    """The rows cannot support a calibration."""


class CrossValidation(BaseModel):
    """Each row is scored by a fit that did not see it."""

    folds: int = FOLDS
    rows: int
    wrong: int
    auroc: float
    calibration_error_before: float
    calibration_error: float
    false_alarm_rate: float | None
    recall: float | None


def require_enough(
    labels: Sequence[bool], false_alarm_rate: float, weights: Weights = None
) -> None:
    wrong, right = sum(labels), len(labels) - sum(labels)
    needed = max(FEWEST, math.ceil(1 / false_alarm_rate) - 1)
    wants = (
        f"A false-alarm rate of {false_alarm_rate:g} needs at least {needed} right answers and "
        f"{FEWEST} wrong ones"
    )
    if labels and not (wrong and right):
        raise TooFewLabels(
            f"Every row is labelled {'wrong' if wrong else 'right'}, and a threshold can only be "
            f"fitted between both kinds. {wants}. {_SAMPLE}"
        )
    if wrong < FEWEST or right < needed:
        raise TooFewLabels(f"{wants}, and there are {right} and {wrong}. {_SAMPLE}")
    counts = [weight for label, weight in metrics.weighted(labels, weights) if not label]
    # Kish's effective sample size, which is the number of rows when they weigh the same.
    if (worth := round(sum(counts) ** 2 / sum(n * n for n in counts))) < needed:
        raise TooFewLabels(
            f"{wants}, but a few rows stand for most checks, so the {right} right answers are "
            f"worth only {worth}. {_SAMPLE}"
        )


def require_unflagged(flags: Sequence[bool]) -> None:
    if flags and all(flags):
        raise TooFewLabels(
            "Every row was flagged, so the rows say nothing of the answers that pass, and a "
            f"threshold fitted to them would let most wrong answers through. {_SAMPLE}"
        )


def require_signal(rows: Sequence[Scored], weights: Weights = None) -> None:
    counts = [weight for _, weight in metrics.weighted(rows, weights)]
    low, high = metrics.auroc_interval(rows, counts)
    if low <= 0.5:
        raise TooFewLabels(
            f"On these rows the judge is no better than chance (AUROC {low:.2f} to {high:.2f}), so "
            "no calibration was written. Try another judge or method, or label more rows."
        )


def fit(
    rows: Sequence[Scored], judge: str, false_alarm_rate: float, weights: Weights = None
) -> Calibration:
    counts = [weight for _, weight in metrics.weighted(rows, weights)]
    slope, intercept = _platt(rows, counts)
    fitted = Calibration(
        judge=judge,
        slope=slope,
        intercept=intercept,
        threshold=1,
        false_alarm_rate=false_alarm_rate,
        rows=len(rows),
    )
    # The conformal rank: a new right answer lies above it no more often than the rate allows.
    right = sorted(
        (fitted.probability(score), weight)
        for (score, wrong), weight in zip(rows, counts, strict=True)
        if not wrong
    )
    reached = list(accumulate(weight for _, weight in right))
    wanted = reached[-1] * (1 + 1 / len(right)) * (1 - false_alarm_rate - 1e-9)
    fitted.threshold = right[min(bisect_left(reached, wanted), len(right) - 1)][0]
    return fitted


def cross_validate(
    rows: Sequence[Scored], false_alarm_rate: float, weights: Weights = None
) -> CrossValidation:
    shuffled = random.Random(0).sample(list(metrics.weighted(rows, weights)), len(rows))
    # Sorted by label and dealt like cards, so that each fold gets its share of each label.
    shuffled.sort(key=lambda item: item[0][1])
    dealt, counts = [row for row, _ in shuffled], [weight for _, weight in shuffled]
    fits = []
    for fold in range(FOLDS):
        seen = [place for place in range(len(dealt)) if place % FOLDS != fold]
        fits.append(fit([dealt[i] for i in seen], "", false_alarm_rate, [counts[i] for i in seen]))
    predicted: list[Scored] = []
    flags: dict[bool, list[tuple[bool, float]]] = {False: [], True: []}
    for ((score, wrong), weight), fitted in zip(shuffled, cycle(fits)):
        predicted.append((fitted.probability(score), wrong))
        flags[wrong].append((fitted.probability(score) > fitted.threshold, weight))
    return CrossValidation(
        rows=len(rows),
        wrong=len(flags[True]),
        auroc=metrics.auroc(predicted, counts),
        calibration_error_before=metrics.calibration_error(dealt, counts),
        calibration_error=metrics.calibration_error(predicted, counts),
        false_alarm_rate=metrics.share(flags[False]),
        recall=metrics.share(flags[True]),
    )


def _platt(rows: Sequence[Scored], weights: Sequence[float]) -> tuple[float, float]:
    """Logistic regression on the scores' log-odds, by Newton's method.

    Platt's softened labels keep the slope finite when the scores separate the rows perfectly.
    """
    scale = len(rows) / sum(weights)
    counted = [(*row, scale * weight) for row, weight in zip(rows, weights, strict=True)]
    wrong = sum(count for _, label, count in counted if label)
    targets = {True: (wrong + 1) / (wrong + 2), False: 1 / (len(rows) - wrong + 2)}
    points = [(log_odds(score), targets[label], count) for score, label, count in counted]
    slope = intercept = 0.0
    for _ in range(100):
        error = error_x = weight = weight_x = weight_xx = 0.0
        for x, target, count in points:
            p = logistic(slope * x + intercept)
            w, miss = count * p * (1 - p), count * (p - target)
            error, error_x = error + miss, error_x + miss * x
            weight, weight_x, weight_xx = weight + w, weight_x + w * x, weight_xx + w * x * x
        if (determinant := weight * weight_xx - weight_x**2) < 1e-9:
            break  # Every score is the same.
        tilt = (weight * error_x - weight_x * error) / determinant
        shift = (weight_xx * error - weight_x * error_x) / determinant
        damping = max(1, abs(tilt), abs(shift))
        slope, intercept = slope - tilt / damping, intercept - shift / damping
        if abs(tilt) + abs(shift) < 1e-9:
            break
    if slope <= 0:  # The scores say nothing, or say it backwards: only the base rate is left.
        return 0.0, math.log((wrong + 1) / (len(rows) - wrong + 1))
    return slope, intercept
