"""Keeps the history: archives ended checks, applies deletes, and removes text that has expired."""

import logging
import secrets
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from pas2_core.errors import BacklogFull, SettingsError, Unavailable
from pas2_core.jobs.archive import Archive
from pas2_core.settings import Settings

from ..runtime import Runtime
from .base import Duty, repeat

if TYPE_CHECKING:
    from pas2_core.history.archiver import Archiver
    from pas2_core.history.store import History

log = logging.getLogger(__name__)

#: How long after a worker's death another takes over its duty.
_DUTY_LEASE_SECONDS = 2.0
_ARCHIVE_EVERY = 0.25
#: How long a worker that is stopping goes on archiving.
_LAST_ROUND_SECONDS = 5.0


def open_history(settings: Settings) -> "History | None":
    """The history at `PAS2_DATABASE_URL`. Without that variable: None, and no SQL is imported."""
    if not settings.database_url:
        return None
    try:
        from pas2_core.history import History
    except ImportError:
        raise SettingsError('PAS2_DATABASE_URL: a history needs the "server" extra.') from None
    return History(settings.database_url.get_secret_value())


class Turns:
    """Leases each of the history's duties to one worker at a time."""

    def __init__(self, runtime: Runtime) -> None:
        self._archive = Archive(runtime.link)
        self._worker = secrets.token_hex(8)

    def is_mine(self, duty: str, seconds: float = _DUTY_LEASE_SECONDS) -> bool:
        return self._archive.keep(duty, self._worker, seconds)


class Archiving(Duty):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        settings = runtime.settings
        self._archive, self._duty_leases = Archive(runtime.link), Turns(runtime)
        self._archiver: Archiver | None = None
        self._problem: str | None = None
        self._finished = threading.Event()
        self._finished.set()
        if history := open_history(settings):
            from pas2_core.history import archiver

            retention = settings.text_retention or settings.retention
            self._archiver = archiver.Archiver(self._archive, history, retention)
            with suppress(Unavailable, BacklogFull):  # So that the first job to end is queued.
                self._duty_leases.is_mine("start")
                self._archive.queue_missed()

    def run(self) -> None:
        if not self._archiver:
            return
        self._finished.clear()
        repeat(self._work, until=self.runtime.stopped, every=_ARCHIVE_EVERY)
        with suppress(Unavailable, BacklogFull):
            while not self._problem and self._archiver.move_some():
                pass
        self._finished.set()

    def stop(self) -> None:
        """Wait for a last round. What is still queued then stays in Redis for the next worker."""
        self._finished.wait(_LAST_ROUND_SECONDS)

    def _work(self) -> None:
        from pas2_core.history import HistoryUnavailable

        assert self._archiver
        try:
            while not self.runtime.stopped.is_set() and self._duty_leases.is_mine("archive"):
                more = self._archiver.step()
                self._report(None)
                if not more:
                    break
        except HistoryUnavailable as error:
            self._report(str(error))
            # Let the duty's lease lapse, in case another worker can reach the database.
            self.runtime.stopped.wait(_DUTY_LEASE_SECONDS + 2 * _ARCHIVE_EVERY)

    def _report(self, problem: str | None) -> None:
        if problem and not self._problem:
            log.warning("%s Checks go on, and are archived when it is back.", problem)
        elif self._problem and not problem:
            log.info("The history is back")
        self._problem = problem
        self._archive.report(problem)
