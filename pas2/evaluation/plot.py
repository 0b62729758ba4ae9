"""Draws the ROC, precision and calibration curves, and quality against calls, as one picture."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pas2_core.errors import SettingsError

from . import metrics
from .calls import CallsPoint
from .scoring import Outcome
from .summary import Summary, judged, scores, weights

SUFFIXES = (".png", ".svg", ".pdf")
_COLOURS = ("#0b62a4", "#999999", "#d9822b")


def require_plotting(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"--plot: the name must end in {', '.join(SUFFIXES)}.")
    if find_spec("matplotlib") is None:
        raise SettingsError('--plot needs the "plot" extra: pip install "pas2[plot]"')


def plot_curves(outcomes: Sequence[Outcome], summary: Summary, path: Path) -> bool:
    """Draw the curves of the rows that are not refusals. False if there is no curve to draw."""
    from matplotlib.figure import Figure

    answered = judged(outcomes)
    if not metrics.has_both_labels(own := scores(answered)):
        return False
    series = {summary.judge.replace("$", r"\$"): own}
    for name in summary.without_refusals.baselines:
        series[name.replace("_", " ")] = scores(answered, name)
    counts = weights(answered)
    points = [point for point in summary.by_calls if point.auroc is not None]
    panels = 4 if points else 3
    figure = Figure(figsize=(3.7 * panels, 3.9), layout="constrained")
    roc, precision, calibration, *last = figure.subplots(1, panels)
    if points:
        _plot_calls(last[0], points)
    for (name, rows), colour in zip(series.items(), _COLOURS, strict=False):
        label = f"{name} ({metrics.auroc(rows, counts):.2f})"
        roc.plot(*zip(*metrics.roc_curve(rows, counts), strict=True), color=colour, label=label)
        curve = metrics.precision_curve(rows, counts)
        precision.step(*zip((0, curve[0][1]), *curve, strict=True), color=colour)
    means, shares, sizes = zip(*metrics.reliability(own, counts), strict=True)
    calibration.scatter(means, shares, [15 + 500 * n / sum(sizes) for n in sizes], _COLOURS[0])
    roc.legend(loc="lower right", title="AUROC", frameon=False)
    roc.set(title="ROC", xlabel="Right answers flagged", ylabel="Wrong answers flagged")
    precision.set(title="Precision", xlabel="Wrong answers flagged", ylabel="Flags that are due")
    calibration.set(title="Calibration (area: rows)", xlabel="Score", ylabel="Share that is wrong")
    for axes in (roc, precision, calibration):
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        axes.spines[["top", "right"]].set_visible(False)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], color="#cccccc", linestyle=":", zorder=0)
    figure.savefig(path, dpi=110)
    return True


def _plot_calls(axes: Any, points: list[CallsPoint]) -> None:
    for name, adaptive, colour in (("fixed", False, _COLOURS[0]), ("as needed", True, _COLOURS[2])):
        if line := [point for point in points if bool(point.max_paraphrases) == adaptive]:
            calls, qualities = [p.calls for p in line], [p.auroc for p in line]
            axes.plot(calls, qualities, "o-", color=colour, label=name)
        for point in line:
            offset = (4, 6 if adaptive else -12)
            place = point.calls, point.auroc
            axes.annotate(point.label, place, offset, textcoords="offset points", color=colour)
    axes.margins(0.2, 0.3)
    axes.legend(title="Paraphrases", frameon=False)
    axes.set(title="Quality against calls", xlabel="Calls a check", ylabel="AUROC")
    axes.spines[["top", "right"]].set_visible(False)
