"""The figures that `pas2 eval` reports. A figure that the rows cannot give is null."""

from collections import Counter
from collections.abc import Sequence
from statistics import StatisticsError, correlation, fmean, median

from pydantic import BaseModel

from pas2_core.models import Method, Usage
from pas2_core.settings import Settings, needs_model

from . import metrics
from .baselines import BASELINES
from .calls import CallsPoint, Trial, calls_point
from .metrics import Scored
from .scoring import Outcome
from .sentences import score_sentences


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
    balanced_accuracy: float | None
    baselines: dict[str, Ranking]


class SentenceFigures(BaseModel):
    """Of the rows that say where they are wrong. A sentence or a row with no score counts as 0."""

    rows: int
    sentences: int
    wrong: int
    auroc: float | None
    average_precision: float | None
    #: The AUROC of a sentence's length.
    length_auroc: float | None
    #: The correlation of `hallucination_score` with the share of an answer's sentences that are
    #: wrong.
    pearson_r: float | None


class Screening(BaseModel):
    """The checks on which a screen spares the paid judge, and how many of them are wrong."""

    judge: str
    skipped: int
    skipped_share: float
    wrong: int
    wrong_share: float | None
    #: The shares of all right answers, and of all wrong ones, that the screen passes.
    right_skipped: float | None
    wrong_let_through: float | None


class Summary(BaseModel):
    judge: str
    calibrated: bool
    methods: list[Method]
    #: Whether rows count by their `weight` column.
    weighted: bool
    rows: int
    refused: int
    inconclusive: int
    #: Why rows were inconclusive, by error code.
    errors: dict[str, int]
    without_refusals: Figures
    #: The figures if a refusal counts as flagged, with the highest score.
    with_refusals: Figures
    #: The figures if a row with no score counts as 0, and as not flagged.
    all_rows: Figures
    sentences: SentenceFigures | None
    #: Quality against calls, if it was asked for.
    by_calls: list[CallsPoint]
    screen: Screening | None
    median_judge_seconds: float | None
    usage: Usage


def judged(outcomes: Sequence[Outcome], refusals: bool = False) -> list[Outcome]:
    left_out = ("inconclusive",) if refusals else ("inconclusive", "refused")
    return [outcome for outcome in outcomes if outcome.result.verdict not in left_out]


def weights(outcomes: Sequence[Outcome]) -> list[float]:
    return [outcome.example.weight for outcome in outcomes]


def scores(
    outcomes: Sequence[Outcome], baseline: str | None = None, unscored: float = 0.0
) -> list[Scored]:
    def score(outcome: Outcome) -> float:
        if baseline:
            return BASELINES[baseline](outcome.result)
        risk = outcome.result.hallucination_score
        return unscored if risk is None else risk

    return [(score(outcome), bool(outcome.hallucinated)) for outcome in outcomes]


def summarise(outcomes: Sequence[Outcome], settings: Settings) -> Summary:
    results = [outcome.result for outcome in outcomes]
    verdicts = Counter(result.verdict for result in results)
    answered = judged(outcomes)
    seconds = [outcome.result.timings.judge for outcome in answered]
    labelled = [outcome for outcome in outcomes if outcome.hallucinated is not None]
    plain = _figures(answered)
    mismatched = any(note.code == "not_calibrated" for r in results for note in r.warnings)
    calibrated = settings.calibration is not None and not mismatched
    return Summary(
        judge=settings.judge_model,
        calibrated=calibrated,
        methods=sorted({method for result in results for method in result.methods}),
        weighted=len(set(weights(outcomes))) > 1,
        rows=len(outcomes),
        refused=verdicts["refused"],
        inconclusive=verdicts["inconclusive"],
        errors=Counter(result.error.code for result in results if result.error),
        without_refusals=plain,
        with_refusals=(
            _figures(judged(outcomes, refusals=True), unscored=1) if verdicts["refused"] else plain
        ),
        all_rows=_figures(labelled) if len(labelled) > len(answered) else plain,
        sentences=_sentence_figures(outcomes),
        by_calls=_by_calls(outcomes),
        screen=_screening(answered, settings),
        median_judge_seconds=median(seconds) if seconds else None,
        usage=sum((r.usage for o in outcomes for r in (o.result, *o.trials.values())), Usage()),
    )


def _figures(outcomes: list[Outcome], unscored: float = 0.0) -> Figures:
    """A row with no score takes `unscored`, and counts as flagged if that is 1."""
    rows, counts = scores(outcomes, unscored=unscored), weights(outcomes)
    flagging = ("hallucination", "refused") if unscored else ("hallucination",)
    flags = [
        (o.result.verdict in flagging, bool(o.hallucinated), o.example.weight) for o in outcomes
    ]
    alarms = metrics.share((flagged, n) for flagged, wrong, n in flags if not wrong)
    recall = metrics.share((flagged, n) for flagged, wrong, n in flags if wrong)
    # There is no overlap to measure where the other answers were not asked.
    compared = any(len(outcome.result.answers) > 1 for outcome in outcomes)
    baselines = list(BASELINES) if compared or not outcomes else ["length"]
    return Figures(
        **dict(_ranking(rows, counts)),
        rows=len(rows),
        wrong=sum(wrong for _, wrong in rows),
        calibration_error=metrics.calibration_error(rows, counts) if rows else None,
        false_alarm_rate=alarms,
        recall=recall,
        precision=metrics.share((wrong, n) for flagged, wrong, n in flags if flagged),
        balanced_accuracy=None if alarms is None or recall is None else (recall + 1 - alarms) / 2,
        baselines={name: _ranking(scores(outcomes, name), counts) for name in baselines},
    )


def _ranking(rows: list[Scored], counts: list[float]) -> Ranking:
    if not metrics.has_both_labels(rows):
        return Ranking()
    return Ranking(
        auroc=metrics.auroc(rows, counts),
        auroc_interval=metrics.auroc_interval(rows, counts),
        average_precision=metrics.average_precision(rows, counts),
    )


def _sentence_figures(outcomes: Sequence[Outcome]) -> SentenceFigures | None:
    if all(outcome.example.spans is None for outcome in outcomes):
        return None
    # A right answer needs no spans to say that every sentence is right.
    marked = [o for o in outcomes if o.example.spans is not None or o.hallucinated is False]
    answers = [(o, found) for o in marked if (found := score_sentences(o.example, o.result))]
    every = [sentence for _, found in answers for sentence in found]
    counts = [outcome.example.weight for outcome, found in answers for _ in found]
    rows = [(sentence.score, sentence.wrong) for sentence in every]
    lengths = [(float(sentence.length), sentence.wrong) for sentence in every]
    ranked = metrics.has_both_labels(rows)
    try:
        pearson_r = correlation(
            [outcome.result.hallucination_score or 0.0 for outcome, _ in answers],
            [fmean(sentence.wrong for sentence in found) for _, found in answers],
        )
    except StatisticsError:  # One row, or a constant.
        pearson_r = None
    return SentenceFigures(
        rows=len(answers),
        sentences=len(every),
        wrong=sum(sentence.wrong for sentence in every),
        auroc=metrics.auroc(rows, counts) if ranked else None,
        average_precision=metrics.average_precision(rows, counts) if ranked else None,
        length_auroc=metrics.auroc(lengths, counts) if ranked else None,
        pearson_r=pearson_r,
    )


def _by_calls(outcomes: Sequence[Outcome]) -> list[CallsPoint]:
    tried = [outcome for outcome in outcomes if outcome.trials]
    return [
        calls_point(
            setting,
            [Trial(o.trials[setting], bool(o.hallucinated), o.example.weight) for o in tried],
        )
        for setting in (tried[0].trials if tried else ())
    ]


def _screening(outcomes: list[Outcome], settings: Settings) -> Screening | None:
    """What the screen skipped, or what a free judge would skip if it were the screen."""
    judge = settings.screen if needs_model(settings.judge_model) else settings.judge_model
    if not judge or not outcomes:
        return None
    skipped = [outcome for outcome in outcomes if outcome.screened]
    wrong = [(bool(outcome.hallucinated), outcome.example.weight) for outcome in skipped]

    def share_skipped(label: bool) -> float | None:
        own = (o for o in outcomes if bool(o.hallucinated) is label)
        return metrics.share((o.screened, o.example.weight) for o in own)

    return Screening(
        judge=judge,
        skipped=len(skipped),
        skipped_share=sum(weights(skipped)) / sum(weights(outcomes)),
        wrong=sum(label for label, _ in wrong),
        wrong_share=metrics.share(wrong),
        right_skipped=share_skipped(False),
        wrong_let_through=share_skipped(True),
    )
