"""Frees Redis's memory by dropping ended jobs before their retention is over."""

import re
from collections import Counter
from collections.abc import Iterator

from pydantic import BaseModel, Field

from .connection.link import Link, milliseconds
from .feed import unread_jobs

#: Redis serves nobody else during a script, so each looks at about this many jobs.
_CHUNK = 200


class Freed(BaseModel):
    """How many ended jobs were dropped, and how many were kept for each reason."""

    freed: int = 0
    webhook: int = Field(0, description="Their webhook has not been delivered")
    batch: int = Field(0, description="A `pas2 batch` has not written them to its file")
    feed: int = Field(0, description="A group that reads the feed has not handled them")


def free_ended_jobs(link: Link, older_than: float = 0, *, unread: bool = False) -> Freed:
    """Drop the jobs that ended `older_than` seconds ago or more. The history keeps its copies.

    With `unread`, also those that a group of the feed has yet to handle.
    """
    with link.redis() as redis:
        seconds, microseconds = redis.time()
    ended_by = seconds * 1000 + microseconds // 1000 - milliseconds(older_than)
    wanted = set() if unread else unread_jobs(link)
    outcomes: Counter[str] = Counter()
    for job_ids in _all_jobs(link):
        for is_unread in (False, True):
            if some := [job_id for job_id in job_ids if (job_id in wanted) == is_unread]:
                found = link.run("free", *some, ended_by=ended_by, taken=0, unread=int(is_unread))
                outcomes.update(map(bytes.decode, found))
    return Freed.model_validate(outcomes)


def _all_jobs(link: Link) -> Iterator[list[str]]:
    start, cursor = link.key("job", ""), None
    while cursor != 0:
        with link.redis() as redis:
            cursor, keys = redis.scan(cursor or 0, match=f"{start}*", count=_CHUNK)
        names = (key.decode(errors="replace").removeprefix(start) for key in keys)
        # The pattern also matches the keys of a fleet whose prefix is this one's and ":job".
        yield [name for name in names if re.fullmatch("[0-9a-f]{32}", name)]
