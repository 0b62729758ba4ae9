"""Tells apart one job that always gets a 429 and a model that throttles every job."""

import threading
import time
from collections import Counter
from dataclasses import dataclass

from pas2_core.models.calls import Attempt

#: After so many strikes, a job's 429s no longer slow the model's other calls.
_SINGLED_OUT = 2
#: After this many 429s, over at least this many seconds, a singled-out job's call fails.
_OUT, _OUT_SECONDS = 6, 10.0
_MOST_JOBS = 10_000


@dataclass
class _Record:
    since: float
    #: How many calls the model had answered at the job's last 429.
    answered: int
    rejections: int = 0
    strikes: int = 0


class Strikes:
    """A strike is a 429 for a job, when the model has answered another since the job's last one.

    Any answer to the job clears its strikes. They are kept if it goes back to its lane.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answered: Counter[str] = Counter()
        self._records: dict[tuple[str, str], _Record] = {}

    def note(self, job_id: str, attempt: Attempt) -> bool:
        """Count an attempt. Returns whether it was a 429 for a job that is singled out."""
        key = job_id, attempt.model
        with self._lock:
            if attempt.error is None:
                self._answered[attempt.model] += 1
                self._records.pop(key, None)
            if attempt.error is None or attempt.error.code != "rate_limited":
                return False
            answered = self._answered[attempt.model]
            record = self._records.setdefault(key, _Record(time.monotonic(), answered))
            record.rejections += 1
            record.strikes += answered > record.answered
            record.answered = answered
            if len(self._records) > _MOST_JOBS:
                del self._records[next(iter(self._records))]
            return record.strikes >= _SINGLED_OUT

    def gives_way(self, job_id: str, model: str) -> bool:
        """Whether the job keeps getting 429s, and no other job has been answered since."""
        record = self._records.get((job_id, model))
        return bool(record and record.rejections > 1 and record.answered == self._answered[model])

    def is_out(self, job_id: str, model: str) -> bool:
        """Whether the job's call should fail. Once the job is singled out, every 429 counts."""
        record = self._records.get((job_id, model))
        if not record or record.strikes < _SINGLED_OUT:
            return False
        return record.rejections >= _OUT and time.monotonic() - record.since > _OUT_SECONDS
