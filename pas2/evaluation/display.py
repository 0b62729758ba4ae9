"""The figures as text for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from .fitting import CrossValidation
from .summary import Figures, Ranking, Summary


def show_summary(summary: Summary, judge: str) -> Iterator[RenderableType]:
    """`judge` is the judge's name, made safe to print."""
    calibrated = ", calibrated" if summary.calibrated else ""
    yield Text(
        f"{summary.rows} rows, judged by {judge}{calibrated}: {summary.refused} refused, "
        f"{summary.inconclusive} inconclusive."
    )
    if summary.refused:
        yield from _figures("Without refusals", summary.without_refusals, judge)
        yield from _figures("With refusals, as flagged", summary.with_refusals, judge)
    else:
        yield from _figures("All judged rows", summary.without_refusals, judge)
    yield Text()
    if screen := summary.screen:
        yield Text(
            f"As a screen, it skips {screen.skipped} paid judge calls "
            f"({_percent(screen.skipped_share)}); {screen.wrong} of those answers are wrong "
            f"({_percent(screen.wrong_share)})."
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
        f"Calibration error: {_decimal(figures.calibration_error)}."
    )


def _ranking(ranking: Ranking) -> tuple[str, str, str]:
    interval = " to ".join(map(_decimal, ranking.auroc_interval or ()))
    return _decimal(ranking.auroc), interval, _decimal(ranking.average_precision)


def _decimal(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"
