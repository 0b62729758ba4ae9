"""Counts that a worker gathers and hands to the fleet with each heartbeat.

A counter's name is its kind and its labels, joined by `|`:

    jobs|OUTCOME                     ended jobs, by verdict or `cancelled` (counted in Redis)
    checks|LANE                      jobs that a worker ended
    calls|PROVIDER|OUTCOME           requests, by `ok` or error code
    answered|MODEL                   requests that a model answered
    throttled|MODEL                  requests that a model rejected with a 429
    guard|REASON                     guards' decisions (counted by the clients)
    traces|OUTCOME                   settled traces (counted in Redis)
    tokens|PROVIDER|input or output
    cost|PROVIDER                    US dollars, of the calls whose price is known
    unpriced|PROVIDER                calls whose cost is unknown
    stage|STAGE|BOUND                stages that took at most BOUND seconds, and over the one before
    stage_seconds|STAGE              their sum
"""

import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping

from pas2_core.models import Lane, Timings
from pas2_core.models.calls import Attempt
from pas2_core.settings import provider_of

from .connection.link import Link

BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 14400, float("inf"))
#: The seconds that each `recent:` key covers, as in lua/heartbeat.lua.
_PERIOD = 10


class Counters:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: defaultdict[str, float] = defaultdict(float)

    def add(self, counts: Mapping[str, float]) -> None:
        with self._lock:
            for name, amount in counts.items():
                self._counts[name] += amount

    def take(self) -> dict[str, float]:
        with self._lock:
            counts, self._counts = self._counts, defaultdict(float)
        return counts

    def call(self, attempt: Attempt) -> None:
        provider, outcome = (
            provider_of(attempt.model),
            attempt.error.code if attempt.error else "ok",
        )
        counts = {f"calls|{provider}|{outcome}": 1.0}
        if outcome == "rate_limited":
            counts[f"throttled|{attempt.model}"] = 1
        if usage := attempt.usage:
            counts[f"answered|{attempt.model}"] = 1
            counts[f"tokens|{provider}|input"] = usage.input_tokens or 0
            counts[f"tokens|{provider}|output"] = usage.output_tokens or 0
            kind, amount = ("unpriced", 1.0) if usage.cost is None else ("cost", usage.cost)
            counts[f"{kind}|{provider}"] = amount
        self.add(counts)

    def check(self, lane: Lane, timings: Timings) -> None:
        counts = {f"checks|{lane}": 1.0}
        for stage, seconds in timings:
            counts[f"stage|{stage}|{BOUNDS[bisect_left(BOUNDS, seconds)]}"] = 1
            counts[f"stage_seconds|{stage}"] = seconds
        self.add(counts)


def last_hours(link: Link, name: str) -> Counter[str]:
    """The counts under `NAME:HOUR`, for this hour of the clock and the one before."""
    with link.redis() as redis:
        hour = redis.time()[0] // 3600
        found = [redis.hgetall(link.key(name, each)) for each in (hour - 1, hour)]
    return sum(
        (Counter({k.decode(): int(n) for k, n in each.items()}) for each in found), Counter()
    )


def last_minute(link: Link) -> dict[str, float]:
    """The fleet's counts over the last 60 seconds."""
    counts: defaultdict[str, float] = defaultdict(float)
    whole_periods = 60 // _PERIOD
    with link.redis() as redis, redis.pipeline(transaction=False) as pipe:
        period, into = divmod(redis.time()[0], _PERIOD)
        for back in range(whole_periods + 1):
            pipe.hgetall(link.key("recent", period - back))
        for back, found in enumerate(pipe.execute()):
            share = 1 - into / _PERIOD if back == whole_periods else 1
            for name, amount in found.items():
                counts[name.decode()] += float(amount) * share
    return dict(counts)
