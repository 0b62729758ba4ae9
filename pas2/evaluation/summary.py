"""The figures that `pas2 eval` reports. A figure that the rows cannot give is null."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from pydantic import BaseModel

from pas2_core.detection.judges.panel import is_clear
from pas2_core.models import Usage
from pas2_core.settings import Settings, needs_model

from . import metrics
from .baselines import BASELINES
from .metrics import Scored
from .scoring import Outcome


class Ranking(BaseModel):
    auroc: float | None = None
    auroc_interval: tuple[float, float] | None = None
    average_precision: float | None = None


class Figures(Ranking):
    rows: int
    wrong: int
    calibration_error: float | None
    false_alarm_rate: float | None
    recall: float | None
    precision: float | None
    baselines: dict[str, Ranking]


class Screening(BaseModel):
    """The checks on which a screen spares the paid judge, and how many of them are wrong."""

    judge: str
    skipped: int
    skipped_share: float
    wrong: int
    wrong_share: float | None


class Summary(BaseModel):
    judge: str
    calibrated: bool
    rows: int
    refused: int
    inconclusive: int
    #: Why rows were inconclusive, by error code.
    errors: dict[str, int]
    without_refusals: Figures
    #: A refusal counts as flagged, with the highest score.
    with_refusals: Figures
    screen: Screening | None
    median_judge_seconds: float | None
    usage: Usage


def judged(outcomes: Sequence[Outcome], refusals: bool = False) -> list[Outcome]:
    left_out = ("inconclusive",) if refusals else ("inconclusive", "refused")
    return [outcome for outcome in outcomes if outcome.result.verdict not in left_out]


def scores(outcomes: Sequence[Outcome], baseline: str | None = None) -> list[Scored]:
    def score(outcome: Outcome) -> float:
        risk = outcome.result.hallucination_score
        return BASELINES[baseline](outcome.result) if baseline else 1.0 if risk is None else risk

    return [(score(outcome), bool(outcome.hallucinated)) for outcome in outcomes]


def summarise(outcomes: Sequence[Outcome], settings: Settings) -> Summary:
    results = [outcome.result for outcome in outcomes]
    verdicts = Counter(result.verdict for result in results)
    answered = judged(outcomes)
    seconds = [outcome.result.timings.judge for outcome in answered]
    plain = _figures(answered)
    mismatched = any(note.code == "not_calibrated" for r in results for note in r.warnings)
    calibrated = settings.calibration is not None and not mismatched
    return Summary(
        judge=settings.judge_model,
        calibrated=calibrated,
        rows=len(outcomes),
        refused=verdicts["refused"],
        inconclusive=verdicts["inconclusive"],
        errors=Counter(result.error.code for result in results if result.error),
        without_refusals=plain,
        with_refusals=_figures(judged(outcomes, refusals=True)) if verdicts["refused"] else plain,
        screen=_screening(answered, settings, calibrated),
        median_judge_seconds=median(seconds) if seconds else None,
        usage=sum((result.usage for result in results), Usage()),
    )


def _figures(outcomes: list[Outcome]) -> Figures:
    rows = scores(outcomes)
    flags = [(o.result.verdict != "consistent", bool(o.hallucinated)) for o in outcomes]
    return Figures(
        **dict(_ranking(rows)),
        rows=len(rows),
        wrong=sum(wrong for _, wrong in rows),
        calibration_error=metrics.calibration_error(rows) if rows else None,
        false_alarm_rate=metrics.share(flagged for flagged, wrong in flags if not wrong),
        recall=metrics.share(flagged for flagged, wrong in flags if wrong),
        precision=metrics.share(wrong for flagged, wrong in flags if flagged),
        baselines={name: _ranking(scores(outcomes, name)) for name in BASELINES},
    )


def _ranking(rows: list[Scored]) -> Ranking:
    if not metrics.has_both_labels(rows):
        return Ranking()
    return Ranking(
        auroc=metrics.auroc(rows),
        auroc_interval=metrics.auroc_interval(rows),
        average_precision=metrics.average_precision(rows),
    )


def _screening(outcomes: list[Outcome], settings: Settings, calibrated: bool) -> Screening | None:
    """What the screen skipped, or what a free judge would skip if it were the screen."""
    judge = settings.screen if needs_model(settings.judge_model) else settings.judge_model
    if not judge or not outcomes:
        return None
    if needs_model(settings.judge_model):
        skipped = [outcome for outcome in outcomes if outcome.result.screened]
    elif calibrated:
        return None  # A screen goes by the raw score.
    else:
        skipped = [
            outcome
            for outcome, (score, _) in zip(outcomes, scores(outcomes), strict=True)
            if is_clear(score, (answer.stance for answer in outcome.result.answers))
        ]
    wrong = [bool(outcome.hallucinated) for outcome in skipped]
    return Screening(
        judge=judge,
        skipped=len(skipped),
        skipped_share=len(skipped) / len(outcomes),
        wrong=sum(wrong),
        wrong_share=metrics.share(wrong),
    )
