"""Reads the durable feed of ended jobs: a Redis stream of their ids, with consumer groups."""

from contextlib import suppress
from typing import Any

from redis.exceptions import ResponseError

from pas2_core.errors import InvalidRequest

from .connection.link import Link, milliseconds
from .fleet import Fleet
from .store import JobStore

# Who holds an entry does not matter, only for how long, so a group needs just one consumer name.
_CONSUMER = "any"
_PAGE = 1000


class Feed:
    """One consumer group's view of the feed. An unacknowledged entry goes to the next reader."""

    def __init__(
        self, link: Link, jobs: JobStore, fleet: Fleet, group: str, redeliver_after: float
    ) -> None:
        if not isinstance(group, str) or not (0 < len(group) <= 200 and group.isprintable()):
            raise InvalidRequest("group: must be a name of 1 to 200 characters", "group")
        if not 0 <= redeliver_after < 1e9:
            raise InvalidRequest("redeliver_after: must be a number of seconds", "redeliver_after")
        self._link = link
        self._jobs = jobs
        self._group = group
        self._idle = milliseconds(redeliver_after)
        self._fleet = fleet
        self.key = link.key("feed")

    def take(self) -> tuple[bytes, bytes] | None:
        """The next entry's receipt and result. Jobs that were deleted since are skipped."""
        while entry := self._next():
            receipt, fields = entry
            peek = self._jobs.peek([fields[b"job"].decode()])[0]
            if peek and peek.result:
                return receipt, peek.result
            self.acknowledge(receipt)
        return None

    def _next(self) -> Any:
        with self._link.redis() as redis:
            try:
                return self._read(redis)
            except ResponseError as error:
                if "NOGROUP" not in str(error):
                    raise
            with suppress(ResponseError):  # Another reader made the group first.
                redis.xgroup_create(self.key, self._group, id="0", mkstream=True)
            redis.pexpire(self.key, milliseconds(self._fleet.limits().retention), nx=True)
            return self._read(redis)

    def _read(self, redis: Any) -> Any:
        if abandoned := redis.xautoclaim(self.key, self._group, _CONSUMER, self._idle, count=1)[1]:
            return abandoned[0]
        fresh = redis.xreadgroup(self._group, _CONSUMER, {self.key: ">"}, count=1)
        return fresh[0][1][0] if fresh else None

    def acknowledge(self, receipt: bytes) -> None:
        with self._link.redis() as redis:
            redis.xack(self.key, self._group, receipt)


def unread_jobs(link: Link) -> set[str]:
    """The ids of the jobs that some consumer group has yet to handle, and of all later ones."""
    key = link.key("feed")
    job_ids: set[str] = set()
    with link.redis() as redis:
        for group in redis.xinfo_groups(key) if redis.exists(key) else ():
            unhandled = redis.xpending(key, group["name"])["min"]
            start = unhandled or b"(" + group["last-delivered-id"]
            while entries := redis.xrange(key, start, count=_PAGE):
                job_ids.update(fields[b"job"].decode() for _, fields in entries)
                start = b"(" + entries[-1][0]
    return job_ids
