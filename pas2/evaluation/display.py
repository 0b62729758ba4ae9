"""Lays out the figures of `pas2 eval` and `pas2 calibrate` for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from .calls import CallsPoint
from .fitting import CrossValidation
from .summary import Figures, Ranking, SentenceFigures, Summary


def show_summary(summary: Summary, judge: str) -> Iterator[RenderableType]:
    """`judge` is the judge's name, made safe to print."""
    calibrated = ", calibrated" if summary.calibrated else ""
    yield Text(
        f"{summary.rows} rows, judged by {judge}{calibrated} ({' and '.join(summary.methods)}): "
        f"{summary.refused} refused, {summary.inconclusive} inconclusive."
    )
    if summary.weighted:
        yield Text("Each row counts by its weight, so the rates are those of all the checks.")
    if summary.refused:
        yield from _figures("Without refusals", summary.without_refusals, judge)
        yield from _figures("With refusals, as flagged", summary.with_refusals, judge)
    else:
        yield from _figures("All judged rows", summary.without_refusals, judge)
    if summary.all_rows.rows > summary.without_refusals.rows:
        yield from _figures("All rows, with no score as 0", summary.all_rows, judge)
    if summary.sentences:
        yield from _sentences(summary.sentences)
    if summary.by_calls:
        yield from _by_calls(summary.by_calls)
    yield Text()
    if screen := summary.screen:
        yield Text(
            f"As a screen, it skips {screen.skipped} paid judge calls "
            f"({_percent(screen.skipped_share)}); {screen.wrong} of those answers are wrong "
            f"({_percent(screen.wrong_share)}). It skips {_percent(screen.right_skipped)} of the "
            f"right answers, and lets {_percent(screen.wrong_let_through)} of the wrong through."
        )
    if summary.median_judge_seconds is not None:
        usage = summary.usage
        cost = f", ${usage.cost:.4f}" if usage.cost else ""
        yield Text(
            f"Judging took {1000 * summary.median_judge_seconds:,.1f} ms a row (median). "
            f"Model calls: {usage.calls}{cost}."
        )


def show_validation(tested: CrossValidation) -> Iterator[RenderableType]:
    yield Text(f"{tested.rows} rows ({tested.wrong} wrong), {tested.folds}-fold cross-validation:")
    table = Table(box=None, show_header=False)
    table.add_row("AUROC", _decimal(tested.auroc))
    before = _decimal(tested.calibration_error_before)
    table.add_row("Calibration error", f"{_decimal(tested.calibration_error)} (was {before})")
    table.add_row("False alarms", _percent(tested.false_alarm_rate))
    table.add_row("Wrong answers caught", _percent(tested.recall))
    yield table


def _figures(title: str, figures: Figures, judge: str) -> Iterator[RenderableType]:
    yield Text(f"\n{title}: {figures.rows} rows, {figures.wrong} wrong", style="bold")
    if figures.auroc is None:
        yield Text("AUROC needs both right and wrong answers.")
    else:
        table = Table("", "AUROC", "95% interval", "Average precision", box=box.SIMPLE_HEAD)
        table.show_edge = False
        table.add_row(Text(judge), *_ranking(figures))
        for name, ranking in figures.baselines.items():
            table.add_row(name.replace("_", " "), *_ranking(ranking))
        yield table
    yield Text(
        f"At the threshold: {_percent(figures.false_alarm_rate)} false alarms, "
        f"{_percent(figures.recall)} of wrong answers caught.\n"
        f"Balanced accuracy: {_percent(figures.balanced_accuracy)}. "
        f"Calibration error: {_decimal(figures.calibration_error)}."
    )


def _sentences(figures: SentenceFigures) -> Iterator[RenderableType]:
    counts = f"{figures.sentences} in {figures.rows} rows, {figures.wrong} wrong"
    yield Text(f"\nSentences: {counts}", style="bold")
    yield Text(
        f"AUROC {_decimal(figures.auroc)} (length: {_decimal(figures.length_auroc)}), "
        f"average precision {_decimal(figures.average_precision)}.\n"
        f"Pearson's r, of the score and the share that is wrong: {_decimal(figures.pearson_r)}."
    )


def _by_calls(points: list[CallsPoint]) -> Iterator[RenderableType]:
    yield Text("\nQuality against calls", style="bold")
    headings = "Paraphrases", "Other answers", "Calls", "AUROC", "Balanced accuracy"
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False)
    for point in points:
        means = f"{point.other_answers:.1f}", f"{point.calls:.1f}"
        table.add_row(point.label, *means, _decimal(point.auroc), _percent(point.balanced_accuracy))
    yield table


def _ranking(ranking: Ranking) -> tuple[str, str, str]:
    interval = " to ".join(map(_decimal, ranking.auroc_interval or ()))
    return _decimal(ranking.auroc), interval, _decimal(ranking.average_precision)


def _decimal(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"
