"""Keeps part of a worker's interpreter free while interactive checks are coming.

Python runs one thread at a time. A check passes through several threads, so in a process that bulk
work keeps busy it queues at each of them, whatever its priority. The only cure is less bulk work.
"""

import math

#: The share of a processor to aim for while interactive checks come. Below half, nothing is held.
BUSY_SHARE = 0.6
#: For this many seconds after an interactive check, more are expected.
EXPECTED_SECONDS = 15.0
#: Bulk work never stops: this many jobs a second may always start.
LEAST_RATE = 2.0
#: The averages of processor use and of bulk starts cover about this many seconds.
_AVERAGE_SECONDS = 3.0
#: Starts that were not used are kept for this many seconds, so jobs start evenly and not in bursts.
_BURST_SECONDS = 0.1


class Headroom:
    """Scales the recent rate of bulk starts by how far the process is from `BUSY_SHARE`."""

    def __init__(self, now: float, processor_time: float) -> None:
        self._now, self._processor_time = now, processor_time
        #: Averages: the share of a processor in use, and the bulk jobs started in a second.
        self._busy = self._bulk_rate = 0.0
        self._expected_until = -math.inf
        self._starts = 0.0

    def bulk_limit(self, now: float, processor_time: float) -> int | None:
        """How many bulk jobs may start now. None is no limit."""
        if (passed := now - self._now) > 0:
            kept = math.exp(-passed / _AVERAGE_SECONDS)
            busy = (processor_time - self._processor_time) / passed
            self._busy = kept * self._busy + (1 - kept) * busy
            self._bulk_rate *= kept
            self._now, self._processor_time = now, processor_time
        if now >= self._expected_until or self._busy < BUSY_SHARE / 2:
            return None
        rate = max(self._bulk_rate * BUSY_SHARE / self._busy, LEAST_RATE)
        self._starts = min(self._starts + rate * passed, 1 + rate * _BURST_SECONDS)
        return int(self._starts)

    def started(self, interactive: int, bulk: int) -> None:
        self._bulk_rate += bulk / _AVERAGE_SECONDS
        self._starts = max(self._starts - bulk, 0)
        if interactive:
            self._expected_until = self._now + EXPECTED_SECONDS
