"""Estimates the Redis memory that new jobs will take. lua/_room.lua decides whether they fit."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pas2_core.errors import BacklogFull
from pas2_core.models import CheckRequest

#: Until a job of its route has ended, each answer that a model has yet to give is taken to add this
#: many bytes to the result. That is what an answer of about 2 KB adds, with its claims and quotes.
_BYTES_PER_ANSWER = 8000
#: The bytes that a short answer adds. A large batch is rejected only if these would not fit.
_BYTES_PER_SHORT_ANSWER, _LARGE_BATCH = 400, 1000
_BYTES_OF_ANY_RESULT = 1000
#: The result size for a waiting job of which nothing is known: a check with three paraphrases.
_USUAL_GUESS = _BYTES_OF_ANY_RESULT + 4 * _BYTES_PER_SHORT_ANSWER
#: A result holds these fields about this many times: as themselves, in `answers`, and in claims.
_COPIED_FIELDS = {"query", "response", "paraphrased_queries", "paraphrased_responses"}
_COPIES = 4
#: The text of a smaller request is simply part of a result's usual size.
_SMALL_REQUEST = 500


class NewJob(NamedTuple):
    request: CheckRequest
    #: The request as it is stored, and the record's other fields.
    stored: bytes
    fields: dict[str, str]


def supplied_bytes(request: CheckRequest, stored: bytes) -> int:
    """How many bytes of the result will be copies of the request's own text."""
    if len(stored) < _SMALL_REQUEST:
        return 0
    copied, metadata = (
        len(request.model_dump_json(include=fields, exclude_defaults=True).encode())
        for fields in (_COPIED_FIELDS, {"metadata"})
    )
    return _COPIES * copied + metadata


def demand_of(jobs: Iterable[NewJob], batch_size: int = 1) -> str:
    """JSON with these sums for each queue's new jobs.

    count, wordings   how many there are, and how many wordings they start with
    requests          the bytes of their requests
    supplied          the bytes of their results that come from those requests
    guess             the other bytes of their results, if there are no recent ones to go by
    """
    per_answer = _BYTES_PER_ANSWER if batch_size < _LARGE_BATCH else _BYTES_PER_SHORT_ANSWER
    queues: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for request, stored, fields in jobs:
        asks = int(fields["asks"])
        if request.methods == ["grounding"]:
            asks = int(request.response is None)
        sums = queues[fields["queue"]]
        sums["count"] += 1
        sums["wordings"] += int(fields["wordings"])
        sums["requests"] += len(stored)
        sums["supplied"] += int(fields.get("supplied", 0))
        sums["guess"] += _BYTES_OF_ANY_RESULT + asks * per_answer
    return json.dumps({"queues": queues, "usual_guess": _USUAL_GUESS})


def no_room(
    count: int, percent: int, unfinished: int, bytes_each: int, is_a_guess: bool
) -> BacklogFull:
    these = "another check" if count == 1 else f"{count:,} more checks"
    guess = " (a guess, until one like it has ended)" if is_a_guess else ""
    remedies = ["wait for those"] if unfinished else []
    remedies += ["submit fewer at once"] if count > 1 else []
    remedies += ["run `pas2 jobs free` to drop ended jobs", "or raise its maxmemory"]
    advice = ", ".join(remedies)
    return BacklogFull(
        f"Redis has no room to finish {these}, at about {bytes_each / 1000:,.0f} KB each{guess}: "
        f"{percent}% of its maxmemory is in use, and {unfinished:,} checks have yet to end. "
        f"{advice[0].upper()}{advice[1:]}."
    )
