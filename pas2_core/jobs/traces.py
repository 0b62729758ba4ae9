"""Spans wait in Redis until their trace is whole, so that any server can take it from there."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from pas2_core.conversation.traces import Span
from pas2_core.errors import BacklogFull

from .connection.link import Link, milliseconds
from .counters import last_hours

#: A trace is taken as whole when no span has come for this many seconds: with its root, and
#: without. Exporters send a batch every 5 s.
QUIET, QUIET_WITH_NO_ROOT = 6, 45
#: A trace is settled this long after its first span, however many still come.
LONGEST_WAIT = 600
#: Spans that could not be submitted are dropped after this long. So long, too, a settled trace is
#: remembered, so that a repeat of its spans starts no check.
KEPT = 3600
MAX_TRACE_SPANS, MAX_TRACE_BYTES, MAX_PROJECT_BYTES = 5000, 16_000_000, 256_000_000
#: What each span is taken to cost beside its own bytes.
_OVERHEAD = 200
_SPANS_IN_A_CALL = 1000


class Waiting(NamedTuple):
    #: That of its check.
    id: str
    #: None if its spans have expired.
    project: str | None
    spans: list[Span]
    is_too_large: bool


def check_id(project: str, trace_id: str) -> str:
    """A trace has one check in a project, whichever server submits it."""
    return sha256(f"{project}:{trace_id}".encode()).hexdigest()[:32]


class TraceBuffer:
    def __init__(self, link: Link) -> None:
        self._link = link

    def add(self, project: str, spans: Sequence[Span]) -> None:
        """A span that comes twice is kept once. Raises `BacklogFull`."""
        for start in range(0, len(spans), _SPANS_IN_A_CALL):
            words: list[str | int] = []
            for span in spans[start : start + _SPANS_IN_A_CALL]:
                stored = span.model_dump_json(exclude_defaults=True)
                quiet = QUIET if span.parent is None else QUIET_WITH_NO_ROOT
                words += check_id(project, span.trace), span.id, stored, milliseconds(quiet)
            if not self._link.run(
                "trace_add",
                *words,
                project=project,
                overhead=_OVERHEAD,
                most_spans=MAX_TRACE_SPANS,
                most_bytes=MAX_TRACE_BYTES,
                project_bytes=MAX_PROJECT_BYTES,
                longest_wait=milliseconds(LONGEST_WAIT),
                kept=milliseconds(KEPT),
            ):
                raise BacklogFull("Redis has no room for more spans: send them again later.")

    def claim(self, most: int, seconds: float) -> list[str]:
        """The ids of traces that are due. Each is due again in `seconds`, unless it is settled."""
        ids = self._link.run("trace_claim", most=most, lease=milliseconds(seconds))
        return [each.decode() for each in ids]

    def read(self, waiting_id: str) -> Waiting:
        with self._link.redis() as redis:
            found = redis.hgetall(self._link.key("trace", waiting_id))
        spans = [Span.model_validate_json(v) for k, v in found.items() if k.startswith(b"span:")]
        project = found[b"project"].decode() if found else None
        return Waiting(waiting_id, project, spans, b"too_large" in found)

    def settle(self, waiting_id: str, outcome: str, retention: float, linger: float = 0) -> None:
        """Counts it, once. With `linger`, its spans stay that long, for those that may be late."""
        self._link.run(
            "trace_settle",
            id=waiting_id,
            outcome=outcome,
            linger=milliseconds(linger),
            kept=milliseconds(min(KEPT, retention)),
            retention=milliseconds(retention),
        )

    def size(self) -> int:
        with self._link.redis() as redis:
            return int(redis.zcard(self._link.key("traces")))

    def outcomes(self) -> Counter[str]:
        return last_hours(self._link, "traced")
