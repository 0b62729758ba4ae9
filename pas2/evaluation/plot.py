"""The ROC, precision and calibration curves as one picture."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from pas2_core.errors import SettingsError

from . import metrics
from .baselines import BASELINES
from .scoring import Outcome
from .summary import judged, scores

SUFFIXES = (".png", ".svg", ".pdf")
_COLOURS = ("#0b62a4", "#999999", "#d9822b")


def require_plotting(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"--plot: the name must end in {', '.join(SUFFIXES)}.")
    if find_spec("matplotlib") is None:
        raise SettingsError('--plot needs the "plot" extra: pip install ".[plot]"')


def plot_curves(outcomes: Sequence[Outcome], judge: str, path: Path) -> bool:
    """Without refusals. False if there is no curve to draw."""
    from matplotlib.figure import Figure

    answered = judged(outcomes)
    if not metrics.has_both_labels(own := scores(answered)):
        return False
    series = {judge.replace("$", r"\$"): own}
    series |= {name.replace("_", " "): scores(answered, name) for name in BASELINES}
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    roc, precision, calibration = figure.subplots(1, 3)
    for (name, rows), colour in zip(series.items(), _COLOURS, strict=True):
        label = f"{name} ({metrics.auroc(rows):.2f})"
        roc.plot(*zip(*metrics.roc_curve(rows), strict=True), color=colour, label=label)
        curve = metrics.precision_curve(rows)
        precision.step(*zip((0, curve[0][1]), *curve, strict=True), color=colour)
    means, shares, sizes = zip(*metrics.reliability(own), strict=True)
    calibration.scatter(means, shares, [15 + 500 * n / len(own) for n in sizes], _COLOURS[0])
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
