"""What a guard leaves for after its decision: counting it, and cancelling a job that ran late."""

import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from pas2_core.errors import PAS2Error
from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.guards import count_decisions
from pas2_core.jobs.store import JobStore

from .decisions import GuardDecision
from .offloading import Offloader

#: Through a long outage, only this many decisions are kept to be counted.
_MAX_PENDING = 100_000
#: Redis serves nobody else while it cancels, so one round trip takes this many at most.
_CHUNK = 200
_RETRY_SECONDS = 1.0

#: A decision's reason and cause, and a job to cancel.
_Work = tuple[tuple[str, str | None] | None, str | None]


class Cleanup:
    """Works in the background. While Redis is away it keeps the work, and tries every second."""

    def __init__(self, link: Link, store: JobStore, fleet: Fleet, offloader: Offloader) -> None:
        self._link = link
        self._store = store
        self._fleet = fleet
        self._offloader = offloader
        self._pending: deque[_Work] = deque(maxlen=_MAX_PENDING)
        self._retry: threading.Timer | None = None

    def add(self, decision: GuardDecision | None, job_id: str | None) -> Future[None] | None:
        """Count `decision` and cancel `job_id`. Returns the attempt, unless it has to wait."""
        self._pending.append(
            (None if decision is None else (decision.reason, decision.cause), job_id)
        )
        return None if self._retry and self._retry.is_alive() else self._start()

    def _start(self) -> Future[None] | None:
        self._retry = None
        try:
            attempt = self._offloader.start("cleanup", self._send)
        except RuntimeError:  # The interpreter is exiting, and starts no more threads.
            with suppress(PAS2Error):
                self._send()
            return None
        attempt.add_done_callback(self._retry_if_failed)
        return attempt

    def _retry_if_failed(self, attempt: Future[None]) -> None:
        failed = not attempt.cancelled() and isinstance(attempt.exception(), PAS2Error)
        if failed and not (self._retry and self._retry.is_alive()):
            self._retry = retry = threading.Timer(_RETRY_SECONDS, self._start)
            retry.daemon = True
            with suppress(RuntimeError):  # The interpreter is exiting.
                retry.start()

    def _send(self) -> None:
        while chunk := self._take():
            try:
                # Cancelling comes first, as it can safely be repeated and counting cannot.
                if job_ids := [job_id for _, job_id in chunk if job_id]:
                    self._store.stop(job_ids, erase=False)
                decisions = [decision for decision, _ in chunk if decision]
                count_decisions(self._link, decisions, self._fleet.limits().retention)
            except PAS2Error:
                self._pending.extend(chunk)
                raise

    def _take(self) -> list[_Work]:
        chunk: list[_Work] = []
        with suppress(IndexError):
            while len(chunk) < _CHUNK:
                chunk.append(self._pending.popleft())
        return chunk
