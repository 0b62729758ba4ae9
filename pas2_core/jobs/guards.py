"""What guards keep in Redis beside their jobs: counts of decisions, and gateways' requests."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from .connection.link import Link, milliseconds

_HOUR = 3600
#: A gateway's question is kept this long after its answer, or a part of it, has been checked.
RECALLED_SECONDS = 20


def count_decisions(
    link: Link, decisions: Sequence[tuple[str, str | None]], retention: float
) -> None:
    """Each is a reason, and the cause if the guard could not decide."""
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


def undecided_guards(link: Link) -> Counter[str]:
    """By cause, in this hour of the clock and the one before."""
    with link.redis() as redis:
        hour = redis.time()[0] // _HOUR
        found = [redis.hgetall(link.key("undecided", each)) for each in (hour - 1, hour)]
    return sum(
        (Counter({k.decode(): int(n) for k, n in each.items()}) for each in found), Counter()
    )


class GatewayCalls:
    """A gateway reports a call's request first and its answer later, perhaps to another server.

    A call is found only with the token that reported it, so callers cannot read or replace each
    other's by choosing the same id.
    """

    def __init__(self, link: Link) -> None:
        self._link = link

    def remember(self, token: str, call_id: str, request: bytes, seconds: float) -> None:
        with self._link.redis() as redis:
            redis.set(self._key(token, call_id), request, px=milliseconds(seconds))

    def recall(self, token: str, call_id: str) -> bytes | None:
        with self._link.redis() as redis:
            request: bytes | None = redis.get(key := self._key(token, call_id))
            redis.expire(key, RECALLED_SECONDS)
        return request

    def _key(self, token: str, call_id: str) -> str:
        owner = sha256(token.encode()).digest()
        name = sha256(owner + call_id.encode(errors="surrogatepass"))
        return self._link.key("gateway", name.hexdigest()[:32])
