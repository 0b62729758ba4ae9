"""Reads the ended jobs and deletes that wait in Redis for the history: see lua/_archive.lua."""

import json
from collections.abc import Sequence
from itertools import starmap
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from pas2_core.models import Status

from .connection.link import Link, milliseconds

_DAY = 86_400
#: After this long with no sign of a worker that keeps the history, `lag` reports a problem.
_SILENT_SECONDS = 15


class Entry(NamedTuple):
    """An ended job. `request` and `result` are None once Redis has let its record go."""

    id: bytes
    job_id: str
    project: str
    batch: str | None
    status: Status
    ended: float
    #: From `keeping.summary_of`. A job that no worker ended has only its `tags` here.
    summary: dict[str, Any]
    request: bytes | None
    result: bytes | None
    #: The job's `Models`, as JSON, if it was ever admitted.
    models: bytes | None = None


class Erasure(NamedTuple):
    """A delete of a job or a batch. A `project` of "" may delete in any."""

    id: str
    project: str
    time: float


class Lag(BaseModel):
    """How far the history is behind."""

    waiting: int = Field(description="Ended checks that are not archived yet")
    erasures: int = Field(description="Deletes that have not reached the database yet")
    seconds: float = Field(description="How long the oldest of either has waited")
    problem: str | None = None

    def describe(self) -> str:
        behind = (
            f"{self.seconds:,.0f} s behind (checks: {self.waiting:,}, deletes: {self.erasures:,})"
            if self.waiting or self.erasures
            else "up to date"
        )
        return f"{behind}. {self.problem}" if self.problem else behind


class Archive:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._ended = link.key("archive", "ended")
        self._erasures = link.key("archive", "erasures")
        self._problem = link.key("archive", "problem")

    def lag(self) -> Lag | None:
        """How far the history is behind. None if no worker keeps a history."""
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            if (kept := redis.get(self._link.key("archive", "kept"))) is None:
                return None
            pipe.time().get(self._problem).xlen(self._ended).xrange(self._ended, count=1)
            pipe.zcard(self._erasures).zrange(self._erasures, 0, 0, withscores=True)
            clock, problem, waiting, oldest, erasures, oldest_erasure = pipe.execute()
        now = _seconds(clock)
        times = [int(fields[b"ended"]) for _, fields in oldest] + [at for _, at in oldest_erasure]
        problem = problem and problem.decode()
        if (silent := now - int(kept) / 1000) > _SILENT_SECONDS:
            problem = (
                f"No worker has kept it for {silent:,.0f} s: start one with PAS2_DATABASE_URL."
            )
        seconds = max(0, now - min(times) / 1000) if times else 0
        return Lag(waiting=waiting, erasures=erasures, seconds=seconds, problem=problem)

    def spent_today(self, project: str) -> float:
        """The cost in US dollars of the project's checks that have ended in this UTC day."""
        with self._link.redis() as redis:
            day = redis.time()[0] // _DAY
            return float(redis.hget(self._link.key("archive", "spent", day), project) or 0)

    def erase(self, ids: Sequence[str], project: str | None = None) -> None:
        """Have the history erase these jobs or batches, as soon as its database answers."""
        self._link.run("archive_erase", *ids, project=project or "")

    def deleted(self, checks: Sequence[tuple[str, str | None, str]]) -> set[str]:
        """Of checks given as (id, batch, project), the ids of those that have been deleted."""
        asked = [
            (job_id, f"{name}:{scope}")
            for job_id, batch, project in checks
            for name in filter(None, (job_id, batch))
            for scope in ("", project)
        ]
        with self._link.redis() as redis:
            times = redis.zmscore(self._erasures, [member for _, member in asked])
        return {job_id for (job_id, _), at in zip(asked, times, strict=True) if at}

    def waiting(self, job_id: str) -> list[Entry]:
        """The job's entry, if the job is still waiting to be archived."""
        with self._link.redis() as redis:
            noted = redis.hget(self._link.key("job", job_id), "archive_entry")
            entry_id = noted and noted.split()[1]
            found = redis.xrange(self._ended, entry_id, entry_id) if entry_id else []
        return self._with_records(found)

    # The methods below are for the workers that keep the history.

    def keep(self, duty: str, worker: str, lease: float) -> bool:
        """Note that the history is kept. Returns whether this worker holds the lease on `duty`."""
        return bool(
            self._link.run("archive_keep", duty=duty, worker=worker, lease=milliseconds(lease))
        )

    def report(self, problem: str | None) -> None:
        with self._link.redis() as redis:
            if problem:
                redis.set(self._problem, problem, ex=60)
            else:
                redis.delete(self._problem)

    def oldest_entries(self, count: int, max_bytes: int) -> tuple[list[Entry], bool]:
        """The oldest entries, and whether more may wait. Each stays until `settle_entries`."""
        with self._link.redis() as redis:
            found = redis.xrange(self._ended, count=count)
        size = 0
        for taken, (_, fields) in enumerate(found, 1):
            size += int(fields[b"bytes"])
            if size >= max_bytes:
                return self._with_records(found[:taken]), True
        return self._with_records(found), len(found) == count

    def settle_entries(self, entries: Sequence[Entry]) -> None:
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            pipe.xdel(self._ended, *(entry.id for entry in entries))
            pipe.delete(*map(self._freed_key, entries)).execute()

    def oldest_erasures(self, count: int) -> list[Erasure]:
        with self._link.redis() as redis:
            found = redis.zrange(self._erasures, 0, count - 1, withscores=True)
        return [
            Erasure(name, project, at / 1000)
            for member, at in found
            for name, _, project in [member.decode().partition(":")]
        ]

    def settle_erasures(self, erasures: Sequence[Erasure]) -> None:
        with self._link.redis() as redis:
            redis.zrem(self._erasures, *(f"{done.id}:{done.project}" for done in erasures))

    def queue_missed(self) -> None:
        """Queue the recent jobs that ended before any worker kept a history."""
        self._link.run("archive_missed")

    def _job_key(self, entry: Entry) -> str:
        return self._link.key("job", entry.job_id)

    def _freed_key(self, entry: Entry) -> str:
        return self._link.key("archive", "freed", entry.job_id)

    def _with_records(self, found: Sequence[tuple[bytes, dict[bytes, bytes]]]) -> list[Entry]:
        entries = {entry.id: entry for entry in starmap(_entry, found)}
        # The job's key is read before the freed key, because a record may be freed in between.
        for key_of in (self._job_key, self._freed_key):
            if not (wanting := [entry for entry in entries.values() if entry.request is None]):
                break
            with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
                for entry in wanting:
                    pipe.hmget(key_of(entry), "ended", "request", "result", "models")
                records = pipe.execute()
            for entry, (ended, request, result, models) in zip(wanting, records, strict=True):
                if ended and int(ended) == milliseconds(entry.ended):  # A retried job ends again.
                    entries[entry.id] = entry._replace(
                        request=request, result=result, models=models
                    )
        return list(entries.values())


def _entry(entry_id: bytes, stored: dict[bytes, bytes]) -> Entry:
    fields: dict[str, Any] = {name.decode(): value.decode() for name, value in stored.items()}
    return Entry(
        id=entry_id,
        job_id=fields["job"],
        project=fields["project"],
        batch=fields["batch"] or None,
        status=fields["status"],
        ended=int(fields["ended"]) / 1000,
        summary=json.loads(fields["summary"]),
        request=None,
        result=None,
    )


def _seconds(clock: tuple[int, int]) -> float:
    return clock[0] + clock[1] / 1e6
