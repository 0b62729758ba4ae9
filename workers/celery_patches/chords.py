"""A result backend that counts a chord by the job's record.

Celery's Redis backend keeps a count of its own, at the price of six round trips a check. That count
also goes wrong when the reaper sends a part of the header again, and the record's does not.
"""

import logging
from typing import Any

from celery.backends.base import DisabledBackend
from kombu.exceptions import KombuError
from redis import RedisError

log = logging.getLogger(__name__)

#: What sending a task raises while Redis is away. The reaper then sends it from the job's record.
SEND_ERRORS = (KombuError, RedisError, OSError)


class LastOfChord(str):
    """The outcome code of the task that saved the last answer which its chord waited for."""


class RecordBackend(DisabledBackend):  # type: ignore[misc]
    """Sends a chord's body after its last answer. It stores no results, as nobody reads them."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.thread_safe = True  # Otherwise Celery makes one for each thread.

    def ensure_chords_allowed(self) -> None:
        pass

    def apply_chord(self, *_: Any, **__: Any) -> None:
        """Do nothing: the job's record already says what the chord's body waits for."""

    def on_chord_part_return(self, request: Any, state: str, result: object, **_: Any) -> None:
        if isinstance(result, LastOfChord):
            try:
                self.app.signature(request.chord).apply_async()
            except SEND_ERRORS:
                log.debug("A chord's body could not be sent, so the reaper will send it")
