"""Keeps the failed tasks that Flower should show, though it missed or has dropped them.

Flower holds only its newest tasks, in memory. Redis has a list of the failures that Flower heard,
and for the time while it was down, the workers' own list of causes.
"""

import json
import re
from typing import Any

from pas2.client import Client
from pas2_core.jobs.connection.link import milliseconds

#: As many as `pas2 jobs list --status failed` can show.
MAX_FAILURES = 1000
#: Stands for the worker of a failure that is known only from the job's record.
UNKNOWN_WORKER = "unknown"

#: A failed task as Celery's events describe it. It holds ids and codes, and no user's text.
Failure = dict[str, Any]
_KEPT_FIELDS = ("uuid", "name", "args", "exception", "received", "timestamp")


def job_of(task_id: str) -> str:
    return task_id.partition("-")[0]


def cause_of(exception: str) -> str:
    """The error's code, if the exception is that of a check that ended as inconclusive."""
    found = re.fullmatch(r"CheckFailed\('(\w+)'\)", exception)
    return found[1] if found else exception


def failure_of(task: Any) -> Failure:
    return {name: getattr(task, name) for name in _KEPT_FIELDS} | {"hostname": task.worker.hostname}


class FailureLog:
    """The failures kept in Redis. Its methods block, and raise `Unavailable` if Redis is away."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._key = client.link.key("flower", "failures")
        self._causes = client.link.key("causes")

    def add(self, failure: Failure) -> None:
        retention = milliseconds(self._client.fleet.limits().retention)
        with self._client.link.redis() as redis, redis.pipeline() as pipe:
            pipe.lpush(self._key, json.dumps(failure))
            pipe.ltrim(self._key, 0, MAX_FAILURES - 1)
            pipe.pexpire(self._key, retention)
            pipe.execute()

    def read(self) -> list[Failure]:
        with self._client.link.redis() as redis:
            heard = [json.loads(entry) for entry in redis.lrange(self._key, 0, -1)]
            ended = [entry.decode().split(" ") for entry in redis.lrange(self._causes, 0, -1)]
        causes = {job_id: (code, int(time) / 1000) for job_id, code, time in reversed(ended)}
        for job in self._client.inspector.jobs("failed", MAX_FAILURES):
            causes[job.id] = job.error or "", job.ended or job.created
        known = {job_of(failure["uuid"]) for failure in heard}
        return heard + [_unheard(job, *cause) for job, cause in causes.items() if job not in known]


def _unheard(job_id: str, code: str, time: float) -> Failure:
    return {
        "uuid": f"{job_id}-judge",
        "name": "pas2.judge",
        "args": repr([job_id]),
        "exception": f"CheckFailed({code!r})",
        "received": time,
        "timestamp": time,
        "hostname": UNKNOWN_WORKER,
    }
