"""Counts that a worker gathers and hands to the fleet with each heartbeat.

A counter's name is its kind and its labels, joined by `|`:

    jobs|OUTCOME                     ended jobs, by verdict or `cancelled` (counted in Redis)
    checks|LANE                      jobs that a worker ended
    calls|PROVIDER|OUTCOME           requests, by `ok` or error code
    tokens|PROVIDER|input or output
    cost|PROVIDER                    US dollars, of the calls whose price is known
    unpriced|PROVIDER                calls whose cost is unknown
    stage|STAGE|BOUND                stages that took at most BOUND seconds, and over the one before
    stage_seconds|STAGE              their sum
"""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

from pas2_core.models import Lane, Timings
from pas2_core.models.calls import Attempt

BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 14400, float("inf"))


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

    def call(self, provider: str, attempt: Attempt) -> None:
        counts = {f"calls|{provider}|{attempt.error.code if attempt.error else 'ok'}": 1.0}
        if usage := attempt.usage:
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
