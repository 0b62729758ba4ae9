"""Carries out one run of `pas2 batch`, from its options to its summary."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

from pas2.batch.archiving import keeps_history, wait_for_history
from pas2.batch.display import progress_display
from pas2.batch.earlier_wordings import with_earlier_wordings
from pas2.batch.items import Item, Source
from pas2.batch.journal import Journal, open_journal
from pas2.batch.messages import warning_lines
from pas2.batch.needs import Needs
from pas2.batch.output import Output
from pas2.batch.preview import Preview, preview
from pas2.batch.progress import Stop
from pas2.batch.resuming import check_setup, choose_rows, kept_methods, load_input, setup_changes
from pas2.batch.run_settings import RunSettings
from pas2.batch.runner import Runner, RunOptions
from pas2.batch.summary import Summary
from pas2.client import Client
from pas2_core.errors import SettingsError, Unavailable
from pas2_core.jobs.archive import Archive
from pas2_core.models import Method
from pas2_core.settings import Settings, needs_model, provider_of

from .session import queue
from .text import note, plain

_MAX_COMPLAINTS = 20


@dataclass
class BatchRun:
    source: Source
    #: The request fields that name models, and the others that the options give to every row.
    models: dict[str, Any]
    fields: dict[str, Any]
    #: The flags that the user typed, in their long forms.
    given: set[str]
    local: bool
    sample: int | Fraction | None
    retry_failed: bool
    paraphrases_from: Path | None
    max_cost: float | None
    redis_wait: float
    keep_history: bool
    #: Notes on how the file was read. They are printed only once the run has been accepted.
    _notes: list[str] = field(default_factory=list)
    _complaints: int = 0

    def dry_run(self) -> Preview:
        run_settings, threads = self._expected_settings(validate=True)
        needs = Needs(run_settings.fields.get("methods"))
        items = self._items(needs)
        found = preview(items, run_settings, threads, self.sample, self._complain)
        self._tell_notes()
        return found

    def run(self, path: Path) -> Summary:
        started = time.monotonic()
        with open_journal(path) as journal:
            output = Output(path, journal)
            needs = Needs(self._methods(journal))
            items = self._complain_after(self._items(needs))
            load_input(journal, items, self.source.name, self.retry_failed)
            choose_rows(journal, self.sample)
            if self.retry_failed:
                journal.retry_failed()
            stopped = None
            if journal.finished and not setup_changes(journal, self._expected_settings()[0].setup):
                note(f"Every row was done by an earlier run, which {journal.path} records.")
                if self.keep_history and not journal.value("keep_history"):
                    note("Warning: --keep-history does not archive rows that are already done.")
                journal.commit()
                output.begin()
            else:
                stopped = self._check_rows(journal, output, needs)
            journal.commit()
            output.update(last=True)
            return Summary.of(str(path), journal, stopped, time.monotonic() - started)

    def _methods(self, journal: Journal) -> list[Method] | None:
        """A resumed run keeps the methods that it began with, whatever the settings now say."""
        methods: list[Method] | None = self.fields.get("methods") or Settings.load().methods
        if journal.started and "methods" not in self.fields:
            kept = kept_methods(journal)
            if methods and sorted(methods) != kept:
                self._notes.append(
                    "This run keeps the methods that it began with, not PAS2_METHODS."
                )
            methods = self.fields["methods"] = kept
        if journal.value("rows_are_fixed"):
            self._notes.append(
                "The first release began this run, so it keeps that release's columns and methods."
            )
        return methods

    def _check_rows(self, journal: Journal, output: Output, needs: Needs) -> Stop | None:
        answered = not (needs.asking_target or needs.asking_paraphraser)
        methods = self.fields.get("methods")
        if "methods" in self.fields and methods is None:
            methods = list(get_args(Method))  # A worker of our own must be ready for the default.
        with queue(self.local, answered=answered, methods=methods, **self.models) as session:
            client = session.client
            shared = dict(session.request_fields)
            default_prompt = shared.pop("system_prompt", None)
            run_settings = replace(
                RunSettings.of(shared | self.fields, session.settings, client.fleet.profile(0)),
                default_system_prompt=default_prompt,
            )
            # Where only some rows need a key that the workers lack, those rows alone fail.
            all_ask = 0 < needs.valid == needs.unanswered
            client.validate(
                run_settings.blank_request if all_ask else run_settings.answered_request
            )
            check_setup(journal, run_settings.setup, self.retry_failed)
            archive = Archive(client.link)
            archived = keeps_history(journal, self.keep_history, archive, self._notes.append)
            options = RunOptions(self.max_cost, self.redis_wait, session.private, archived)
            runner = Runner(client, run_settings, journal, options, self._complain)
            journal.commit()
            output.begin()
            self._tell_notes()
            with _interruption() as interrupted, progress_display(runner.progress, plain) as show:
                stopped = runner.run(output, interrupted, show)
            for line in warning_lines(runner.progress):
                note(line)
            if archived and session.private:
                wait_for_history(archive, note)
            return stopped

    def _expected_settings(self, validate: bool = False) -> tuple[RunSettings, int]:
        """The settings and the worker threads that a run would get, without starting anything."""
        settings = Settings.load(**self.models)
        profile, threads = None, 0
        if self.local:
            settings = settings.keyless()
            if any(getattr(settings, name) != model for name, model in self.models.items()):
                raise SettingsError("--local takes only local:, facts and nli as models.")
        with Client(settings=settings) as client, suppress(Unavailable):
            if not self.local:
                profile = client.fleet.profile()
                threads = sum(worker.threads for worker in client.fleet.workers())
        run_settings = RunSettings.of(self.models | self.fields, settings, profile)
        if validate:
            _require_known(run_settings, settings, profile.offered_models if profile else None)
        return run_settings, threads or settings.concurrency

    def _items(self, needs: Needs) -> Iterator[Item]:
        items = self.source.items(self._notes.append, explain=True)
        if self.paraphrases_from:
            most = self.fields["n_paraphrases"] if "--n-paraphrases" in self.given else None
            most = self.fields.get("max_paraphrases") or most
            items = with_earlier_wordings(items, self.paraphrases_from, most, self._notes.append)
            self.given -= {"--n-paraphrases", "--max-paraphrases"}
        for item in items:
            needs.add(item)
            yield item
        self._notes += needs.warnings(self.given)

    def _complain_after(self, items: Iterator[Item]) -> Iterator[Item]:
        """Pass the items on, and report their faults at the end: the file may yet be rejected."""
        faults: list[tuple[int, str]] = []
        for item in items:
            if item.problem and len(faults) <= _MAX_COMPLAINTS:
                faults.append((item.line, item.problem))
            yield item
        for fault in faults:
            self._complain(*fault)

    def _complain(self, line: int, problem: str) -> None:
        self._complaints += 1
        if self._complaints <= _MAX_COMPLAINTS:
            note(f"Line {line}: {problem}")
        elif self._complaints == _MAX_COMPLAINTS + 1:
            note("More rows are invalid. Only the first are listed here.")

    def _tell_notes(self) -> None:
        while self._notes:
            note(self._notes.pop(0))


def _require_known(
    run_settings: RunSettings, settings: Settings, offered: list[str] | None
) -> None:
    """Reject, as a real run would, a model that nobody could call. No key is needed for that."""
    for model in filter(needs_model, run_settings.models.every()):
        if offered is not None and model in offered:
            continue
        settings.preset(provider_of(model))
        if not model.partition(":")[2].strip():
            raise SettingsError(f"Write the model {model!r} as provider:model.")
        if offered is not None:
            note(f"Warning: the workers do not offer {model}. Add it to their PAS2_ALLOWED_MODELS.")
        elif settings.is_application(model) and (problem := settings.why_not(model)):
            raise SettingsError(problem)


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
