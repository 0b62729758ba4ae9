"""Keeps guards' state in Redis: the counts of their decisions, and gateways' requests."""

import json
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from .connection.link import Link, milliseconds

_HOUR = 3600
#: A gateway's question is kept this long after its answer, or a part of it, has been checked.
RECALLED_SECONDS = 20


def count_decisions(
    link: Link, decisions: Sequence[tuple[str, str | None]], retention: float
) -> None:
    """Add to the fleet's counts. A decision is a reason, and a cause if the guard was undecided."""
    totals = link.key("totals")
    with link.redis() as redis, redis.pipeline(transaction=False) as pipe:
        for reason, amount in Counter(reason for reason, _ in decisions).items():
            pipe.hincrby(totals, f"guard|{reason}", amount)
        if causes := Counter(cause for _, cause in decisions if cause):
            undecided = link.key("undecided", redis.time()[0] // _HOUR)
            for cause, amount in causes.items():
                pipe.hincrby(undecided, cause, amount)
            pipe.expire(undecided, 2 * _HOUR)
        pipe.pexpire(totals, milliseconds(retention))
        pipe.execute()


class GatewayCall(NamedTuple):
    request: bytes | None
    #: What `GatewayCalls.allowed` noted of the call's answer. None too if the call's id was used
    #: twice, as the next text may then be another answer.
    answer: bytes | None


class GatewayCalls:
    """Keeps a gateway's request until its answer is reported, perhaps to another server.

    A call is found only with the token that reported it, and for the gateway's own caller, so
    that nobody reads or replaces another's by choosing the same id.
    """

    def __init__(self, link: Link, token: str, caller: str, call_id: str) -> None:
        self._link = link
        name = sha256(json.dumps([token, caller, call_id]).encode()).hexdigest()[:32]
        self._key = link.key("gateway", name)

    def remember(self, request: bytes, seconds: float) -> None:
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            pipe.hincrby(self._key, "requests", 1).hset(self._key, "request", request)
            pipe.pexpire(self._key, milliseconds(seconds)).execute()

    def recall(self) -> GatewayCall:
        with self._link.redis() as redis:
            request, answer, requests = redis.hmget(self._key, "request", "answer", "requests")
            redis.expire(self._key, RECALLED_SECONDS)
        return GatewayCall(request, answer if requests == b"1" else None)

    def allowed(self, note: bytes) -> None:
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            pipe.hset(self._key, "answer", note).expire(self._key, RECALLED_SECONDS).execute()
