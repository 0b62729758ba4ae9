"""Moves ended jobs and deletes from Redis to the database, and removes text that has expired.

Each job or delete is taken off Redis only after its transaction has committed, and writing it twice
changes nothing. So whenever a worker or the database dies, every check is archived exactly once.
"""

import logging
import time
from collections.abc import Sequence

from pas2_core.jobs.archive import Archive, Entry

from .database import HistoryUnavailable
from .entries import ended_check
from .models import JUDGED
from .store import History
from .writing import CHUNK

log = logging.getLogger(__name__)

#: The most bytes of requests and results to hold in memory at once.
_MAX_BYTES = 8_000_000
#: Expired text is looked for this many times in a retention, and at least once a minute.
_EXPIRIES_IN_RETENTION = 20
_LONGEST_EXPIRY_GAP = 60.0
#: Scrubbing rewrites SQLite's whole search index, so it waits this long between rounds.
_LONGEST_SCRUB_GAP, _SCRUB_GAP_AFTER_DELETES = 3600.0, 20.0


class Archiver:
    def __init__(self, archive: Archive, history: History, text_retention: float) -> None:
        self._archive = archive
        self._history = history
        self._text_retention = text_retention
        self._expiry_gap = min(text_retention / _EXPIRIES_IN_RETENTION, _LONGEST_EXPIRY_GAP)
        self._expiry_due = 0.0
        self._scrub_gap = min(text_retention / _EXPIRIES_IN_RETENTION, _LONGEST_SCRUB_GAP)
        self._scrub_due = self._scrubbed = 0.0

    def step(self) -> bool:
        """Do a bounded amount of work. Returns whether more is waiting."""
        more = False
        if time.monotonic() >= self._expiry_due:
            more = self._history.expire_text(self._text_retention)
            if not more:
                self._history.forget_old_erasures()
                self._history.database.forget_old_pages()
                self._expiry_due = time.monotonic() + self._expiry_gap
        if time.monotonic() >= self._scrub_due and not self._history.scrub_some():
            self._scrubbed = time.monotonic()
            self._scrub_due = self._scrubbed + self._scrub_gap
        return self.move_some() or more

    def move_some(self) -> bool:
        """Move one chunk of deletes and one of ended jobs. Returns whether more is waiting."""
        archive = self._archive
        if erasures := archive.oldest_erasures(CHUNK):
            self._history.apply(erasures)
            archive.settle_erasures(erasures)
            self._scrub_due = min(self._scrub_due, self._scrubbed + _SCRUB_GAP_AFTER_DELETES)
        entries, more = archive.oldest_entries(CHUNK, _MAX_BYTES)
        if entries:
            # A record that is gone has expired or been deleted. Only an expired one is archived.
            gone = [(e.job_id, e.batch, e.project) for e in entries if e.request is None]
            deleted = archive.deleted(gone) if gone else set()
            self._add([entry for entry in entries if entry.job_id not in deleted])
            archive.settle_entries(entries)
        return more or len(erasures) == CHUNK

    def _add(self, entries: Sequence[Entry]) -> None:
        """Store checks. One that fails is stored with only its verdict, so it holds up no
        others."""
        try:
            self._history.add([*map(ended_check, entries)])
        except HistoryUnavailable:
            raise
        except Exception as error:
            if half := len(entries) // 2:
                self._add(entries[:half])
                self._add(entries[half:])
                return
            self._history.add([ended_check(_reduced(entries[0]))])
            log.warning(  # The error's own message may quote users' text.
                "Archived with little but its verdict (%s)",
                type(error).__name__,
                extra={"job_id": entries[0].job_id},
            )


def _reduced(entry: Entry) -> Entry:
    verdict = entry.summary.get("verdict")
    summary = {"verdict": verdict} if verdict in JUDGED else {}
    return entry._replace(request=None, result=None, summary=summary)
