"""`pas2 batch`."""

import math
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from pas2.batch import wording
from pas2.batch.display import progress
from pas2.batch.intake import check_setup, choose_rows, take_in
from pas2.batch.items import MAPPABLE, Item, Source
from pas2.batch.journal import Journal, open_journal
from pas2.batch.output import Output, check_name
from pas2.batch.preview import preview
from pas2.batch.reading import FORMATS, Dialect, column_key
from pas2.batch.runner import Rules, Runner, Stop
from pas2.batch.summary import Summary
from pas2.batch.terms import Terms
from pas2.client import Client
from pas2_core.errors import Unavailable
from pas2_core.models import MAX_PARAPHRASES
from pas2_core.settings import Settings

from .local import local_option
from .render import json_option, print_json
from .session import queue
from .text import plain

_MODELS = ("target_model", "paraphrase_model", "judge_model", "verifier_models")
_ANSWERS = ("response", "paraphrased_responses")
_MAX_COMPLAINTS = 20


def _mapping(ctx: click.Context, _: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        field, equals, column = pair.partition("=")
        if not equals or column_key(field) not in MAPPABLE:
            fields = ", ".join(MAPPABLE)
            raise click.BadParameter(f"write FIELD=COLUMN, with a FIELD out of {fields}.")
        columns[column_key(field)] = column.strip()
    return columns


def _delimiter(ctx: click.Context, _: click.Parameter, text: str | None) -> str | None:
    text = "\t" if text in ("\\t", "tab") else text
    if text is not None and (len(text) != 1 or text in '"\r\n'):
        raise click.BadParameter("must be one character, or the word tab.")
    return text


def _number(ctx: click.Context, _: click.Parameter, number: float | None) -> float | None:
    if number is not None and math.isnan(number):
        raise click.BadParameter("is not a number.")
    return number


@click.command()
@click.argument("file", metavar="IN", type=click.Path(path_type=Path, allow_dash=True))
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A .jsonl or .csv file.")
@local_option
@json_option
@click.option("--dry-run", is_flag=True, help="Validate IN, and estimate calls, cost and time.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Check N rows, as a pilot.")
@click.option(
    "--max-cost",
    type=click.FloatRange(0),
    callback=_number,
    metavar="DOLLARS",
    help="Stop before all runs of this output together cost more.",
)
@click.option("--retry-failed", is_flag=True, help="Check the inconclusive rows again.")
@click.option("--column", metavar="NAME", help="The column of the questions.")
@click.option(
    "--map",
    "columns",
    multiple=True,
    callback=_mapping,
    metavar="FIELD=COLUMN",
    help="Read a field from this column, as in response=answer. May be repeated.",
)
@click.option("--format", "form", type=click.Choice(FORMATS), help="IN's format, if it is misread.")
@click.option("--encoding", metavar="NAME", help="IN's encoding, if it is misread.")
@click.option("--delimiter", callback=_delimiter, metavar="CHAR", help="What separates cells.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--no-header", is_flag=True, help="IN has no header. Columns are 1, 2 and so on.")
@click.option(
    "-n",
    "--n-paraphrases",
    type=click.IntRange(1, MAX_PARAPHRASES),
    default=3,
    show_default=True,
    metavar="N",
    help="Other wordings of each question.",
)
@click.option("--target-model", help="The model under test, as provider:model.")
@click.option("--paraphrase-model", help="As provider:model.")
@click.option("--judge-model", "--judge", help="provider:model, facts or nli.")
@click.option("--verifier", "verifier_models", multiple=True, help="Another model that answers.")
@click.option(
    "--redis-wait",
    type=click.FloatRange(0),
    callback=_number,
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a Redis that went away.",
)
def batch(file: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Check every question in IN, and write the results in the same order.

    IN is CSV, TSV, JSONL, JSON, XLSX, or text with a question a line. With - it is read from stdin.
    However a run stops, the same command goes on with it.
    """
    command = _Command(file, options)
    if output:
        check_name(output, file)
    if options["dry_run"]:
        sys.exit(command.dry_run(as_json))
    if output is None:
        raise click.UsageError("Name the output with -o, as in -o results.jsonl.")
    summary = command.run(output)
    if as_json:
        print_json(summary)
    else:
        click.echo(plain("\n".join(wording.summary_lines(summary))))
        if summary.done and not summary.stopped:
            click.echo(plain(f"To read the results: pas2 report {shlex.quote(str(output))}"))
    if summary.stopped == "interrupted":
        sys.exit(130)
    sys.exit(1 if summary.stopped or summary.failures else 0)


class _Command:
    def __init__(self, file: Path, options: dict[str, Any]) -> None:
        self._options = options
        dialect = Dialect(
            format=options["form"],
            encoding=options["encoding"],
            delimiter=options["delimiter"],
            sheet=options["sheet"],
            header=not options["no_header"],
        )
        question = {"query": options["column"]} if options["column"] else {}
        self._source = Source(file, dialect, options["columns"] | question)
        self._models = {name: options[name] for name in _MODELS if options[name]}
        if "verifier_models" in self._models:
            self._models["verifier_models"] = list(self._models["verifier_models"])
        self._complaints = 0
        self._answered = True

    def dry_run(self, as_json: bool) -> int:
        terms, threads = self._foresee()
        items = self._source.items(_note)
        found = preview(items, terms, threads, self._options["sample"], self._complain)
        print_json(found) if as_json else click.echo(plain("\n".join(wording.preview_lines(found))))
        return 1 if found.invalid else 0

    def run(self, path: Path) -> Summary:
        started, retry = time.monotonic(), self._options["retry_failed"]
        with open_journal(path) as journal:
            output = Output(path, journal)
            take_in(journal, self._items(), self._source.name, retry)
            choose_rows(journal, self._options["sample"])
            if retry:
                journal.retry_failed()
            stopped = None
            if journal.finished and journal.fact("setup") == self._foresee()[0].setup:
                _note(f"Every row was done by an earlier run, which {journal.path} records.")
                journal.commit()
                output.begin()
            else:
                stopped = self._check_rows(journal, output)
            journal.commit()
            output.update(last=True)
            return Summary.of(str(path), journal, stopped, time.monotonic() - started)

    def _check_rows(self, journal: Journal, output: Output) -> Stop | None:
        options = self._options
        with queue(options["local"], answered=self._answered, **self._models) as session:
            client, settings = session.client, session.settings
            terms = Terms.of(self._asked(session.request_fields), settings, client.fleet.profile(0))
            client.validate(terms.probe)
            check_setup(journal, terms.setup, options["retry_failed"])
            rules = Rules(options["max_cost"], options["redis_wait"], own_workers=session.private)
            runner = Runner(client, terms, journal, rules, self._complain)
            journal.commit()
            output.begin()
            with _interruption() as interrupted, progress(runner.tally, plain) as show:
                return runner.run(output, interrupted, show)

    def _foresee(self) -> tuple[Terms, int]:
        """The terms and the worker threads that a run would get, without starting anything."""
        settings = Settings.load(**self._models)
        profile, threads = None, 0
        if self._options["local"]:
            settings = settings.keyless()
        else:
            with Client(settings=settings) as client, suppress(Unavailable):
                profile = client.fleet.profile()
                threads = sum(worker.threads for worker in client.fleet.workers())
        terms = Terms.of(self._asked(self._models), settings, profile)
        return terms, threads or settings.concurrency

    def _asked(self, models: dict[str, Any]) -> dict[str, Any]:
        return models | {"n_paraphrases": self._options["n_paraphrases"]}

    def _items(self) -> Iterator[Item]:
        """Faults are told once the whole file has been read, as it may yet be refused for them."""
        faults: list[tuple[int, str]] = []
        for item in self._source.items(_note):
            if item.problem and len(faults) <= _MAX_COMPLAINTS:
                faults.append((item.line, item.problem))
            if not item.problem and not all(map(item.fields.get, _ANSWERS)):
                self._answered = False
            yield item
        for fault in faults:
            self._complain(*fault)

    def _complain(self, line: int, problem: str) -> None:
        self._complaints += 1
        if self._complaints <= _MAX_COMPLAINTS:
            _note(f"Line {line}: {problem}")
        elif self._complaints == _MAX_COMPLAINTS + 1:
            _note("More rows are invalid. Only the first are listed here.")


def _note(message: str) -> None:
    click.echo(" ".join(plain(message).splitlines()), err=True)


@contextmanager
def _interruption() -> Iterator[Callable[[], bool]]:
    """The first signal asks the run to stop after one more round. The second stops it at once."""
    heard: list[int] = []

    def hear(number: int, _: object) -> None:
        if heard:
            raise KeyboardInterrupt
        heard.append(number)

    before = {number: signal.signal(number, hear) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(heard)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
