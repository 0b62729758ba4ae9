"""Fitting a judge's probabilities and threshold to labels, and testing the fit on unseen rows."""

import math
import random
from collections.abc import Sequence

from pydantic import BaseModel

from pas2_core.detection.calibration import Calibration, log_odds, logistic
from pas2_core.errors import PAS2Error

from . import metrics
from .metrics import Scored

FOLDS = 5
#: Of right answers, and of wrong ones.
FEWEST = 10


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


def require_enough(labels: Sequence[bool], false_alarm_rate: float) -> None:
    wrong, right = sum(labels), len(labels) - sum(labels)
    needed = max(FEWEST, math.ceil(1 / false_alarm_rate) - 1)
    if wrong < FEWEST or right < needed:
        raise TooFewLabels(
            f"A false-alarm rate of {false_alarm_rate:g} needs at least {needed} right answers and "
            f"{FEWEST} wrong ones, and there are {right} and {wrong}. Label more rows."
        )


def fit(rows: Sequence[Scored], judge: str, false_alarm_rate: float) -> Calibration:
    slope, intercept = _platt(rows)
    fitted = Calibration(
        judge=judge,
        slope=slope,
        intercept=intercept,
        threshold=1,
        false_alarm_rate=false_alarm_rate,
        rows=len(rows),
    )
    # The conformal rank: a new right answer lies above it no more often than the rate allows.
    right = sorted(fitted.probability(score) for score, wrong in rows if not wrong)
    rank = math.ceil((len(right) + 1) * (1 - false_alarm_rate) - 1e-9)
    fitted.threshold = right[min(rank, len(right)) - 1]
    return fitted


def cross_validate(rows: Sequence[Scored], false_alarm_rate: float) -> CrossValidation:
    shuffled = random.Random(0).sample(list(rows), len(rows))
    shuffled.sort(key=lambda row: row[1])  # Dealt in turn, each fold gets its share of each label.
    predicted: list[Scored] = []
    flags = []
    for fold in range(FOLDS):
        seen = [row for place, row in enumerate(shuffled) if place % FOLDS != fold]
        fitted = fit(seen, "", false_alarm_rate)
        for score, wrong in shuffled[fold::FOLDS]:
            predicted.append((fitted.probability(score), wrong))
            flags.append((fitted.probability(score) > fitted.threshold, wrong))
    return CrossValidation(
        rows=len(rows),
        wrong=sum(wrong for _, wrong in rows),
        auroc=metrics.auroc(predicted),
        calibration_error_before=metrics.calibration_error(rows),
        calibration_error=metrics.calibration_error(predicted),
        false_alarm_rate=metrics.share(flagged for flagged, wrong in flags if not wrong),
        recall=metrics.share(flagged for flagged, wrong in flags if wrong),
    )


def _platt(rows: Sequence[Scored]) -> tuple[float, float]:
    """Logistic regression on the scores' log-odds, by Newton's method.

    Platt's softened labels keep the slope finite when the scores separate the rows perfectly.
    """
    wrong = sum(label for _, label in rows)
    targets = {True: (wrong + 1) / (wrong + 2), False: 1 / (len(rows) - wrong + 2)}
    points = [(log_odds(score), targets[label]) for score, label in rows]
    slope = intercept = 0.0
    for _ in range(100):
        error = error_x = weight = weight_x = weight_xx = 0.0
        for x, target in points:
            p = logistic(slope * x + intercept)
            w = p * (1 - p)
            error, error_x = error + p - target, error_x + (p - target) * x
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
