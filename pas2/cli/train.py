"""`pas2 train`: trains the judge nli further on the user's labels."""

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pas2.batch.gate import FAILED_GATE
from pas2.batch.items import Source
from pas2.batch.messages import duration
from pas2.batch.reading import Dialect
from pas2.evaluation.labelled import LABEL
from pas2.training.figures import MOST_FORGOTTEN
from pas2.training.rows import labelled_rows, split
from pas2_core.detection.scorers.encoder.files import CARD, require_extra
from pas2_core.errors import SettingsError
from pas2_core.settings import Settings

from .local import fetch_models
from .render import console, json_option, print_json, table
from .text import note, plain

if TYPE_CHECKING:
    from pas2.training.run import Card

_SECONDS_BETWEEN_LINES = 20


@click.command()
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="For the new judge.",
)
@click.option("--column", metavar="NAME", help="The column of the questions.")
@click.option("--label", metavar="NAME", default=LABEL, help="The column that marks a wrong one.")
@click.option("--gold", metavar="NAME", help="The column of the right answers.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is misread.")
@click.option(
    "--false-alarm-rate",
    "rate",
    type=click.FloatRange(0.001, 0.5),
    default=0.1,
    show_default=True,
    help="A threshold is reported for this share of right answers flagged.",
)
@click.option("--seed", default=0, show_default=True)
@json_option
def train(
    files: tuple[Path, ...],
    folder: Path,
    column: str | None,
    label: str,
    gold: str | None,
    encoding: str | None,
    rate: float,
    seed: int,
    as_json: bool,
) -> None:
    """Train nli further on your own labels, for --judge nli:DIR. The same command resumes it.

    FILE is the dashboard's export, a file for `pas2 eval`, or a batch that a chat model judged.
    With no clear gain it writes no model, and exits with 3.
    """
    folder = folder.resolve()
    if math.isnan(rate):
        raise click.BadParameter("is not a number.", param_hint="--false-alarm-rate")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / CARD).exists():
        raise SettingsError(f"{folder} holds other files. Name a new folder with -o.")
    if not os.access(next(above for above in folder.parents if above.exists()), os.W_OK):
        raise SettingsError(f"{folder} cannot be written. Check the folder above it.")
    work = folder.with_name(f"{folder.name}.partial")
    if any(work.glob("[!.]*")) and not (work / "state.json").exists():
        raise SettingsError(f"{work} is needed for checkpoints, and holds other files. Move it.")
    sources = [
        Source(file, Dialect(encoding=encoding), {"query": column} if column else {})
        for file in files
    ]
    rows = split(labelled_rows(sources, label, gold, note), seed)
    require_extra("nli" if find_spec("torch") else "train", "Training")
    from pas2.training.run import Training

    settings = Settings.load()
    fetch_models(settings, ["nli"])
    note(f"Training on {len(rows.trained):,} answers, and testing on {len(rows.held_out):,}.")
    card = Training(
        rows, folder, settings, seed, rate, _track, lambda message: note(plain(message))
    ).run()
    print_json(card) if as_json else _show(card)
    if not card.improved:
        note(f"No model was written. {_advice(card)}")
        sys.exit(FAILED_GATE)
    note(plain(f"To use it: --judge nli:{folder}, or PAS2_JUDGE_MODEL=nli:{folder} for workers."))


def _track(work: Iterable[Any], label: str, total: int) -> Iterator[Any]:
    """Report progress in lines and not in a bar, since a training often runs into a log."""
    started, said = time.monotonic(), float("-inf")
    for done, item in enumerate(work, 1):
        yield item
        if done >= 3 and (now := time.monotonic()) - said > _SECONDS_BETWEEN_LINES:
            said, left = now, (now - started) / done * (total - done)
            note(f"{label}: {done:,} of {total:,}, about {duration(left)} left.")


def _show(card: "Card") -> None:
    figures = table("On the held-out rows", "Before", "After")
    for name, field in (("AUROC", "auroc"), ("Balanced accuracy", "balanced_accuracy")):
        cells = (
            "{:.2f} ({:.2f} to {:.2f})".format(
                getattr(each, field), *getattr(each, f"{field}_interval")
            )
            for each in (card.before, card.after)
        )
        figures.add_row(name, *cells)
    figures.add_row(
        f"Threshold for {card.false_alarm_rate:.0%} false alarms",
        *(
            f"{each.threshold:.3f}, catching {each.caught:.0%}"
            for each in (card.before, card.after)
        ),
    )
    general = card.general_auroc_before, card.general_auroc_after
    figures.add_row("AUROC on the general sample", *(f"{value:.2f}" for value in general))
    console().print(figures)


def _advice(card: "Card") -> str:
    if card.general_auroc_after < card.general_auroc_before - MOST_FORGOTTEN:
        return "It forgot too much of the general sample. Look for labels that are upside down."
    if min(card.before.auroc, card.before.balanced_accuracy) > 0.9:
        return "The shipped judge already agrees with these labels. Add answers that it gets wrong."
    return (
        f"There is no clear gain on {card.held_out_rows} held-out answers. Label more, mark the "
        "wrong claims and not only whole answers, and keep each answer's evidence in its row."
    )
