"""A guarded stream is one job. Its client adds text, and each addition sends it to its lane."""

from typing import NamedTuple

from pydantic import BaseModel

from pas2_core.errors import JobCancelled
from pas2_core.models import CheckResult
from pas2_core.models.request import ResponseOutcome

from .connection.link import Link
from .store import not_found

#: A stream that gets no text for so many seconds has lost its client, and is erased.
IDLE_SECONDS = 3600


class StreamEnd(BaseModel):
    model: str | None = None
    outcome: ResponseOutcome | None = None


class StreamState(NamedTuple):
    #: How many characters a worker has looked at, and how many of those it has judged.
    seen: int
    settled: int
    #: What the reader may see.
    shown: str
    result: CheckResult | None


def add_text(link: Link, job_id: str, before: int, text: str, end: StreamEnd | None) -> None:
    """`before` is the number of bytes sent so far, which makes a repeat harmless."""
    ending = end.model_dump_json() if end else ""
    link.run("stream_add", id=job_id, before=before, text=text, ending=ending)


def stream_state(link: Link, job_id: str) -> StreamState:
    """Raises `JobCancelled` or `JobNotFound`."""
    with link.redis() as redis:
        names = "status", "seen", "settled", "shown", "result"
        status, seen, settled, shown, result = redis.hmget(link.key("job", job_id), names)
    if status is None:
        raise not_found(job_id)
    if status == b"cancelled":
        raise JobCancelled(f"The job {job_id} was cancelled.")
    ended = CheckResult.model_validate_json(result) if result else None
    return StreamState(int(seen or 0), int(settled or 0), (shown or b"").decode(), ended)
