"""`pas2 eval` and `pas2 calibrate`: how far a judge can be trusted on your own answers."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import click
from rich.console import Console, RenderableType
from rich.progress import track

from pas2.batch.items import Source
from pas2.batch.reading import Dialect
from pas2.engine import Engine
from pas2.evaluation import fitting
from pas2.evaluation.display import show_summary, show_validation
from pas2.evaluation.labelled import LABEL, Example, read_examples
from pas2.evaluation.plot import plot_curves, require_plotting
from pas2.evaluation.scoring import Outcome, check_all, models_needed, most_other_answers
from pas2.evaluation.summary import judged, scores, summarise, weights
from pas2_core.errors import SettingsError
from pas2_core.models import MAX_PARAPHRASES, Method
from pas2_core.settings import Settings, needs_model

from .local import fetch_models, local_option
from .text import note, plain

_FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = [
    click.argument("file", type=click.Path(path_type=Path, allow_dash=True)),
    click.option("--judge", "--judge-model", metavar="SPEC", help="facts, nli or provider:model."),
    local_option,
    click.option(
        "-n",
        "--n-paraphrases",
        "others",
        type=click.IntRange(1, MAX_PARAPHRASES),
        help="Other answers a row.  [default: all that it has, or 3 new ones]",
    ),
    click.option(
        "--max-paraphrases",
        "most",
        type=click.IntRange(1, MAX_PARAPHRASES),
        help="Start with -n other answers, or 1, and use up to this many while they are unclear.",
    ),
    click.option(
        "--method",
        "methods",
        type=click.Choice(get_args(Method)),
        multiple=True,
        help="May be given twice.  [default: consistency, and grounding where there is evidence]",
    ),
    click.option("--column", metavar="NAME", help="The column of the questions."),
    click.option(
        "--label", metavar="NAME", default=LABEL, help="The column that marks a wrong one."
    ),
    click.option("--gold", metavar="NAME", help="The column of the right answers."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, if it is misread."),
    click.option("--concurrency", type=click.IntRange(1, 64), default=4, help="Rows at once."),
    click.option("--save", type=_FILE, help="Keep the answers, labels and scores as JSONL."),
    click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON."),
]


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command("eval")
@_with_options
@click.option("--plot", type=_FILE, help="Draw the curves into a PNG, SVG or PDF file.")
@click.option(
    "--calls/--no-calls",
    default=None,
    help="Judge each row again with fewer other answers, to give quality against calls.  "
    "[default: under --plot, unless the judge is paid]",
)
def evaluate(plot: Path | None, calls: bool | None, as_json: bool, **options: Any) -> None:
    """Measure a judge on labelled answers, or on questions with gold answers."""
    run = _Run(**options)
    run.require_writable(plot)
    if plot:
        require_plotting(plot)
    settings = run.settings()
    examples = run.examples()
    others = 0 if run.most else most_other_answers(examples, settings)
    if calls and not others:
        note("--calls is left out: it needs consistency, and no --max-paraphrases.")
    if calls is None:
        calls = bool(plot) and others > 1 and not needs_model(settings.judge_model)
    outcomes = run.check(examples, settings, others if calls else 0)
    summary = summarise(outcomes, settings)
    if as_json:
        click.echo(summary.model_dump_json(indent=2))
    else:
        _print(show_summary(summary, plain(summary.judge)))
    if plot:
        with _writing(plot):
            if not plot_curves(outcomes, summary, plot):
                note("Nothing was plotted: curves need both right and wrong answers.")
    _exit_if_unchecked(outcomes)


@click.command()
@_with_options
@click.option("-o", "--output", type=_FILE, default="calibration.json", show_default=True)
@click.option(
    "--false-alarm-rate",
    "rate",
    type=click.FloatRange(0.001, 0.5),
    default=0.1,
    show_default=True,
    help="The share of right answers that may be flagged.",
)
def calibrate(output: Path, rate: float, as_json: bool, **options: Any) -> None:
    """Fit probabilities and a threshold to your labels, for PAS2_CALIBRATION."""
    if math.isnan(rate):
        raise click.BadParameter("is not a number.", param_hint="--false-alarm-rate")
    run = _Run(**options)
    run.require_writable(output)
    # The fit is of the judge's own scores, on every row.
    settings = run.settings().model_copy(update={"calibration": None, "screen": None})
    examples = run.examples()
    fitting.require_unflagged([bool(example.flagged) for example in examples])
    if all(example.hallucinated is not None for example in examples):
        labels = [bool(example.hallucinated) for example in examples]
        fitting.require_enough(labels, rate, [example.weight for example in examples])
    outcomes = run.check(examples, settings)
    if 2 * len(judged(outcomes, refusals=True)) < len(outcomes):
        _exit_if_unchecked(outcomes)  # Too few rows were judged to stand for the file.
    answered = judged(outcomes)
    rows, counts = scores(answered), weights(answered)
    fitting.require_unflagged([outcome.was_flagged for outcome in answered])
    fitting.require_enough([wrong for _, wrong in rows], rate, counts)
    fitting.require_signal(rows, counts)
    fitted = fitting.fit(rows, settings.judge_model, rate, counts)
    tested = fitting.cross_validate(rows, rate, counts)
    with _writing(output):
        fitted.save(output)
    if as_json:
        parts = {"calibration": fitted.model_dump(), "cross_validation": tested.model_dump()}
        click.echo(json.dumps({"path": str(output), **parts}, indent=2))
    else:
        _print(show_validation(tested))
        click.echo(f"A probability above {fitted.threshold:.3f} is a hallucination.")
        click.echo(plain(f"To use it, give the workers PAS2_CALIBRATION={output.resolve()}"))
    _exit_if_unchecked(outcomes)


@dataclass(frozen=True, slots=True)
class _Run:
    """A run of `pas2 eval` or `pas2 calibrate`, with the options that both share."""

    file: Path
    judge: str | None
    local: bool
    others: int | None
    most: int | None
    methods: tuple[Method, ...]
    column: str | None
    label: str
    gold: str | None
    encoding: str | None
    concurrency: int
    save: Path | None

    def require_writable(self, output: Path | None) -> None:
        """Raise, before anything is paid for, if an output cannot be written or is in use."""
        taken = [self.file]
        for path in filter(None, (self.save, output)):
            if any(path.resolve() == other.resolve() for other in taken):
                raise SettingsError(f"{path} would be overwritten while in use. Name another file.")
            if not os.access(path if path.exists() else path.parent, os.W_OK):
                raise SettingsError(f"{path} cannot be written. Check its folder.")
            taken.append(path)

    def settings(self) -> Settings:
        settings = Settings.load(judge_model=self.judge)
        settings = settings.keyless() if self.local else settings
        if self.judge and settings.judge_model != self.judge:
            raise SettingsError(f"--local uses no paid model. Leave it out to use {self.judge}.")
        return settings

    def examples(self) -> list[Example]:
        columns = {"query": self.column} if self.column else {}
        source = Source(self.file, Dialect(encoding=self.encoding), columns)
        overrides: dict[str, Any] = {"methods": sorted(set(self.methods))} if self.methods else {}
        if self.most:
            if self.others and self.others > self.most:
                raise SettingsError("--max-paraphrases is below -n, which is where a check starts.")
            overrides |= {"n_paraphrases": self.others or 1, "max_paraphrases": self.most}
        others = self.most or self.others
        return read_examples(source, others, self.label, self.gold, note, overrides)

    def check(
        self, examples: list[Example], settings: Settings, try_up_to: int = 0
    ) -> list[Outcome]:
        models = models_needed(examples, settings)
        settings.require(models)
        engine = Engine(settings)
        fetch_models(settings, models)
        local = [model for model in models if model.startswith("local:")]
        engine.providers.warm(local)
        engine.judges.warm(settings.judge_model)
        # Threads only slow down work that waits for no provider.
        remote = any(needs_model(model) and model not in local for model in models)
        checked = check_all(examples, engine, self.concurrency if remote else 1, try_up_to)
        console = Console(stderr=True)
        shown = track(
            checked,
            "Checking",
            len(examples),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        outcomes = []
        with (
            _writing(self.save),
            self.save.open("w", encoding="utf-8") if self.save else nullcontext() as saved,
        ):
            for outcome in shown:
                outcomes.append(outcome)
                if saved and outcome.result.original_response:
                    print(json.dumps(outcome.as_row(), ensure_ascii=False), file=saved, flush=True)
        return outcomes


@contextmanager
def _writing(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if path is None:
            raise
        raise SettingsError(f"{path} cannot be written: {error.strerror}.") from error


def _exit_if_unchecked(outcomes: list[Outcome]) -> None:
    failed = [(o.example.id, o.result.error) for o in outcomes if o.result.error]
    if failed:
        row, error = failed[0]
        note(f"{len(failed)} of {len(outcomes)} rows were not judged. Row {row}: {error.message}")
        raise SystemExit(1)


def _print(parts: Iterable[RenderableType]) -> None:
    console = Console(highlight=False)
    for part in parts:
        console.print(part)
