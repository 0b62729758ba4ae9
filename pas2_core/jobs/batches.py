"""Submits, counts, cancels and deletes batches: many jobs under one id."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from pydantic import BaseModel, computed_field

from pas2_core.errors import BacklogFull, JobNotFound
from pas2_core.models import CheckRequest, Lane

from .connection.link import Link, milliseconds
from .fleet import Fleet
from .room import demand_of
from .store import JobStore, checked_id, checked_lane, new_id, not_found
from .submitting import (
    ANYBODY,
    DEFAULT_PROJECT,
    Origin,
    accepted,
    for_create,
    idempotency,
    limit_arguments,
    new_job,
)

#: Redis serves nobody else during a script, so each takes this many jobs at most.
_CHUNK = 200


class BatchCounts(BaseModel):
    """`pending` jobs are queued or running. The others are counted by how they ended."""

    total: int
    pending: int
    consistent: int = 0
    hallucination: int = 0
    refused: int = 0
    inconclusive: int = 0
    cancelled: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def succeeded(self) -> int:
        return self.consistent + self.hallucination + self.refused

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failed(self) -> int:
        return self.inconclusive

    @computed_field  # type: ignore[prop-decorator]
    @property
    def done(self) -> bool:
        return self.pending == 0


def member_ids(batch_id: str, start: int, stop: int) -> list[str]:
    """Derive jobs' ids from their batch and their places, so that no list of ids is stored."""
    return [sha256(f"{batch_id}:{i}".encode()).hexdigest()[:32] for i in range(start, stop)]


class BatchStore:
    def __init__(self, link: Link, fleet: Fleet, jobs: JobStore) -> None:
        self._link = link
        self._fleet = fleet
        self._jobs = jobs

    def submit(
        self,
        requests: Sequence[CheckRequest],
        lane: Lane,
        key: str | None = None,
        origin: Origin = ANYBODY,
    ) -> str:
        """Returns the batch's id. A repeat with the same `key` completes a batch cut short."""
        limits, fresh = self._fleet.limits(), new_id()
        arguments = limit_arguments(checked_lane(lane), limits.max_backlog, origin)
        jobs = [new_job(request, lane, origin, feed="1") for request in requests]
        reply = self._link.run(
            "batch_open",
            id=fresh,
            size=len(jobs),
            retention=milliseconds(limits.retention),
            demand=demand_of(jobs, len(jobs)),
            **arguments,
            **idempotency(key, "batch", lane, requests, origin.project),
        )
        batch_id = accepted(reply, len(jobs), lane, limits.max_backlog, origin)
        try:
            for start in range(0, len(jobs), _CHUNK):
                chunk = jobs[start : start + _CHUNK]
                job_ids = member_ids(batch_id, start, start + len(chunk))
                words: list[str | bytes] = []
                for job_id, job in zip(job_ids, chunk, strict=True):
                    job.fields["batch"] = batch_id
                    words += [for_create(job_id, job), job.stored]
                reply = self._link.run(
                    "batch_add",
                    *words,
                    id=batch_id,
                    start=start,
                    demand=demand_of(chunk, len(jobs)),
                    **arguments,
                )
                accepted(reply, len(jobs), lane, limits.max_backlog, origin)
        except BacklogFull:
            if batch_id == fresh:
                self.delete(batch_id)
            raise
        return batch_id

    def counts(self, batch_id: str, project: str | None = None) -> BatchCounts:
        """With `project`, another project's batch is not found."""
        with self._link.redis() as redis:
            record = redis.hgetall(self._link.key("batch", checked_id(batch_id, "batch")))
        owner = record.get(b"project", b"").decode() or DEFAULT_PROJECT
        if not record or project not in (None, owner):
            raise not_found(batch_id, "batch")
        return BatchCounts.model_validate({k.decode(): v.decode() for k, v in record.items()})

    def ended(self, batch_id: str, start: int, limit: int) -> list[str]:
        """Job ids in the order in which they ended. A job that was retried comes again."""
        with self._link.redis() as redis:
            key = self._link.key("batch", checked_id(batch_id, "batch"), "ended")
            return [job_id.decode() for job_id in redis.lrange(key, start, start + limit - 1)]

    def cancel(self, batch_id: str) -> None:
        for job_ids in self._chunks(batch_id):
            self._jobs.stop(job_ids, erase=False)

    def delete(self, batch_id: str, project: str | None = None) -> None:
        """Delete the batch and the history's copies, even if Redis no longer has the batch.

        With `project`, another project's batch is left as it is.
        """
        # No job has a batch's id, so this only tells the history.
        self._jobs.stop([checked_id(batch_id, "batch")], erase=True, project=project)
        try:
            self.counts(batch_id, project)
        except JobNotFound:
            return
        for job_ids in self._chunks(batch_id):
            self._jobs.stop(job_ids, erase=True, project=project)
        record = self._link.key("batch", batch_id)
        with self._link.redis() as redis:
            key = redis.hget(record, "key")
            keys = [self._link.key("key", key.decode())] if key else []
            redis.delete(record, f"{record}:ended", *keys)

    def _chunks(self, batch_id: str) -> Iterator[list[str]]:
        """The batch's job ids, last first, so that stopping a job does not let the next one in."""
        total = self.counts(batch_id).total
        for start in reversed(range(0, total, _CHUNK)):
            yield member_ids(batch_id, start, min(start + _CHUNK, total))
