"""The producers' and operators' operations on jobs: submit, read, cancel, delete and retry."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from pas2_core.errors import InvalidRequest, JobNotFound
from pas2_core.models import (
    STAGES,
    Answer,
    CheckRequest,
    CheckResult,
    Collected,
    Event,
    Lane,
    Status,
)
from pas2_core.models.progress import LANES, percent_of

from .connection.link import Link, milliseconds
from .fleet import Fleet
from .room import demand_of
from .submitting import (
    ANYBODY,
    DEFAULT_PROJECT,
    Origin,
    accepted,
    for_create,
    idempotency,
    limit_arguments,
    new_job,
    rejection,
)

_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True, slots=True)
class Peek:
    """A job's status and project, and its `CheckResult` as JSON once there is one."""

    status: Status
    result: bytes | None
    project: str


def new_id() -> str:
    return secrets.token_hex(16)


def checked_id(text: str, kind: str = "job") -> str:
    """Ids become parts of keys, so nothing else may pass for one."""
    if not isinstance(text, str) or not _ID.fullmatch(text):
        raise JobNotFound(f"That is not a {kind} id: an id is 32 hexadecimal digits.")
    return text


def not_found(job_id: str, kind: str = "job") -> JobNotFound:
    return JobNotFound(f"There is no {kind} {job_id}: it has expired, was deleted, or never was.")


def checked_lane(lane: str) -> Lane:
    if lane not in LANES:
        raise InvalidRequest("lane: must be interactive or bulk", "lane")
    return lane


class JobStore:
    def __init__(self, link: Link, fleet: Fleet) -> None:
        self._link = link
        self._fleet = fleet

    def submit(
        self,
        request: CheckRequest,
        lane: Lane = "interactive",
        idempotency_key: str | None = None,
        job_id: str | None = None,
        feed: bool = True,
        archive: bool | None = None,
        origin: Origin = ANYBODY,
        stream: Mapping[str, str] | None = None,
    ) -> str:
        """Returns the job's id. With `job_id`, a job that exists is left as it is.

        A job goes to the history if it goes to the feed, unless `archive` says otherwise.
        """
        max_backlog = self._fleet.limits().max_backlog
        job_id = checked_id(job_id) if job_id else new_id()
        hashes = idempotency(idempotency_key, "job", checked_lane(lane), [request], origin.project)
        job = new_job(
            request,
            lane,
            origin,
            key=hashes["key_hash"],
            feed="1" if feed else None,
            archive=None if archive is None else str(int(archive)),
            **{f"stream:{name}": value for name, value in (stream or {}).items()},
        )
        reply = self._link.run(
            "submit",
            id=job_id,
            job=for_create(job_id, job),
            request=job.stored,
            demand=demand_of([job]),
            **limit_arguments(lane, max_backlog, origin),
            **hashes,
        )
        return accepted(reply, 1, lane, max_backlog, origin)

    def peek(self, job_ids: Sequence[str]) -> list[Peek | None]:
        """Read these jobs in one round trip. None stands for a job that does not exist."""
        return self._peek([self._link.key("job", job_id) for job_id in job_ids])

    def peek_freed(self, job_id: str) -> Peek | None:
        """A job that was freed, and that is set aside until the history has it."""
        return self._peek([self._link.key("archive", "freed", job_id)])[0]

    def _peek(self, keys: Sequence[str]) -> list[Peek | None]:
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            for key in keys:
                pipe.hmget(key, "status", "result", "project")
            rows = pipe.execute()
        return [
            Peek(status.decode(), result, project.decode() if project else DEFAULT_PROJECT)
            if status
            else None
            for status, result, project in rows
        ]

    def lane_and_request(self, job_id: str) -> tuple[Lane, bytes]:
        """The job's lane, and its `CheckRequest` as JSON."""
        with self._link.redis() as redis:
            lane, request = redis.hmget(
                self._link.key("job", checked_id(job_id)), "lane", "request"
            )
        if request is None:
            raise not_found(job_id)
        return lane.decode(), request

    def look(self, job_id: str) -> Peek:
        if (peek := self.peek([checked_id(job_id)])[0]) is None:
            raise not_found(job_id)
        return peek

    def events(self, job_id: str, after: int = 0) -> tuple[list[Event], Status]:
        """The events whose ids are above `after`, and the status that goes with them."""
        with self._link.redis() as redis:
            record = redis.hgetall(self._link.key("job", checked_id(job_id)))
        if not record:
            raise not_found(job_id)
        result = CheckResult.model_validate_json(record[b"result"]) if b"result" in record else None

        def answer(slot: int, total: int) -> Answer | None:
            if stored := record.get(b"answer:%d" % slot):
                return Collected.model_validate_json(stored).answer
            return result.answer_of_slot(slot, total) if result else None

        events = []
        for number, line in enumerate(record[b"events"].decode().split(";")[:-1], 1):
            stage, time, *counts = line.split(",")
            if number > after and stage in STAGES:
                completed, total, slot = [*map(int, counts), None, None, None][:3]
                event = Event(
                    id=number,
                    job_id=job_id,
                    stage=stage,
                    percent=percent_of(stage, completed, total),
                    time=int(time) / 1000,
                    completed_responses=completed,
                    total_responses=total,
                    answer_index=slot,
                    answer=None if slot is None else answer(slot, total or 0),
                )
                events.append(event)
        return events, record[b"status"].decode()

    def cancel(self, job_id: str) -> Status | None:
        """Cancel a live job, and leave an ended one. Returns the status that the job had."""
        return self.stop([checked_id(job_id)], erase=False)[0]

    def delete(self, job_id: str, project: str | None = None) -> Status | None:
        """Delete the job and the history's copy, even if Redis no longer has the job.

        With `project`, another project's job is left as it is.
        """
        return self.stop([checked_id(job_id)], erase=True, project=project)[0]

    def stop(
        self, job_ids: Sequence[str], *, erase: bool, project: str | None = None
    ) -> list[Status | None]:
        retention = milliseconds(self._fleet.limits().retention)
        statuses = self._link.run(
            "cancel", *job_ids, erase=+erase, retention=retention, project=project or ""
        )
        return [status.decode() or None for status in statuses]

    def free(self, job_ids: Sequence[str]) -> None:
        """Drop ended jobs whose results the caller has taken. The history keeps its copies."""
        self._link.run("free", *job_ids, ended_by="", taken=1, unread=0)

    def retry(self, job_id: str, request: CheckRequest, origin: Origin) -> Status | None:
        """Queue a failed or cancelled job again, within a new job's limits. Returns its status."""
        with self._link.redis() as redis:
            lane, queue = redis.hmget(self._link.key("job", checked_id(job_id)), "lane", "queue")
        if lane is None:
            return None
        lane, max_backlog = lane.decode(), self._fleet.limits().max_backlog
        job = new_job(request, lane, origin)
        job.fields["queue"] = queue.decode()
        reply = self._link.run(
            "retry",
            id=job_id,
            demand=demand_of([job._replace(stored=b"")]),  # Redis holds its request already.
            **limit_arguments(lane, max_backlog, origin),
        )
        if reply[0] != b"was":
            raise rejection(reply, 1, lane, max_backlog, origin)
        return cast(Status | None, reply[1].decode() or None)
