"""Learns a model's rate limit from its provider's 429s and rate-limit headers."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from pas2_core.models.calls import Attempt

from .connection.link import Link, milliseconds
from .counters import last_minute
from .keys import pattern_of

#: The share of a known limit to use. Requests arrive a little unevenly, however evenly they leave.
MARGIN = 0.97
#: Each 429 adds 1 to the pressure, and each request takes a tenth off. It takes three close
#: together to set a limit, so that stray ones do not, and then two in ten calls to lower it.
_PRESSURE_TO_SET, _PRESSURE_TO_LOWER, _PRESSURE_KEPT = 2.7, 1.35, 0.9
#: Rate-limit headers set the pace once less than this share of the allowance is left.
_RUNNING_LOW = 0.25
#: Calls a second to assume until Redis has said what the fleet knows.
_UNTIL_KNOWN = 4.0
_MINUTE = 60


class Found(NamedTuple):
    """Requests and tokens a second. 0 is no limit. `refusing` says that nothing gets through."""

    rate: float
    token_rate: float
    refusing: bool


class LearnedLimit:
    """One worker's part in learning a model's rate limit. lua/quota_slow.lua has the method."""

    def __init__(self, link: Link, model: str, set_rate: float) -> None:
        """`set_rate` is the operator's quota in requests a second, or 0."""
        self._link = link
        self._model = model
        self._set_rate = set_rate
        self.rate = self.token_rate = 0.0
        self._lock = threading.Lock()
        self._pressure = 0.0
        self._told_headers = 0.0
        #: The seconds in which the model answered, over the minute up to its last answer.
        self._answered: deque[int] = deque()
        #: When the present run of 429s without an answer began, and when its last 429 came.
        self._first_throttled = self._last_throttled = float("-inf")

    def refused_for(self) -> float:
        """For how many seconds this worker has had only 429s from the model."""
        now = time.monotonic()
        return now - self._first_throttled if self._is_throttled(now) else 0.0

    def take_over(self, found: Found) -> None:
        self.rate, self.token_rate = found.rate, found.token_rate

    def note(self, attempt: Attempt, since_cut: int) -> None:
        """Learn from a request's outcome. `since_cut` is the call's `Booking.since_cut`."""
        now = time.monotonic()
        throttled = attempt.error is not None and attempt.error.code == "rate_limited"
        with self._lock:
            self._pressure = self._pressure * _PRESSURE_KEPT + throttled
            enough = _PRESSURE_TO_LOWER if self.rate else _PRESSURE_TO_SET
            if slow_down := throttled and (since_cut == 1 or self._pressure >= enough):
                self._pressure = 0.0
                self.rate = self.rate or _UNTIL_KNOWN  # Other threads must stop at once.
            if throttled:
                self._first_throttled = self._first_throttled if self._is_throttled(now) else now
                self._last_throttled = now
            elif attempt.usage:
                self._note_answer(int(now))
        stated = self._heed_headers(attempt)
        if slow_down:
            self._slow_down(attempt, since_cut, stated)

    def _is_throttled(self, now: float) -> bool:
        # A provider may ask for a whole minute's wait between two calls.
        return now - self._last_throttled < 1.5 * _MINUTE

    def _note_answer(self, second: int) -> None:
        self._last_throttled = float("-inf")
        if not self._answered or self._answered[-1] != second:
            self._answered.append(second)
            while second - self._answered[0] > _MINUTE:
                self._answered.popleft()

    def _heed_headers(self, attempt: Attempt) -> float:
        """Share a low allowance with the fleet. Returns its requests a second, or 0.

        A day's allowance is not paced: what is left of it may all be used now.
        """
        low = {
            name: allowance.limit / allowance.window * MARGIN
            for name, allowance in (("rate", attempt.requests), ("token_rate", attempt.tokens))
            if allowance
            and allowance.window <= _MINUTE
            and allowance.remaining < allowance.limit * _RUNNING_LOW
        }
        if low and time.monotonic() - self._told_headers > 1:
            self._told_headers = time.monotonic()
            key = _key(self._link, "stated", self._model)
            with self._link.redis() as redis, redis.pipeline() as pipe:
                pipe.hset(key, mapping=low).expire(key, _MINUTE).execute()
            self._refresh()
        return low.get("rate", 0.0)

    def _slow_down(self, attempt: Attempt, since_cut: int, stated: float) -> None:
        recent = last_minute(self._link) if since_cut == 1 else {}
        with self._lock:
            busy_for = time.monotonic() - self._answered[0] if self._answered else _MINUTE
        self._link.run(
            "quota_slow",
            model=self._model,
            sent_ago=milliseconds(attempt.seconds),
            since_cut=since_cut,
            retry_after=milliseconds((attempt.error and attempt.error.retry_after) or 0),
            known=stated or self._set_rate,
            answered=recent.get(f"answered|{self._model}", 0),
            busy_for=milliseconds(max(busy_for, 1)),
        )
        self._refresh()

    def _refresh(self) -> None:
        self.take_over(found_limits(self._link, [self._model])[self._model])


def found_limits(link: Link, models: Sequence[str]) -> dict[str, Found]:
    """What the fleet has learned of each model, in one round trip."""
    with link.redis() as redis, redis.pipeline(transaction=False) as pipe:
        for model in models:
            pipe.hmget(_key(link, "learned", model), "rate", "refusals", "booked")
            pipe.hmget(_key(link, "stated", model), "rate", "token_rate")
        rows = pipe.execute()
    return {
        model: Found(
            rate=min((float(rate) for rate in (learned, stated) if rate), default=0.0),
            token_rate=float(tokens or 0),
            refusing=int(rejections or 0) > 1 and int(booked or 0) <= 1,
        )
        for model, (learned, rejections, booked), (stated, tokens) in zip(
            models, rows[::2], rows[1::2], strict=True
        )
    }


def _key(link: Link, name: str, model: str) -> str:
    return link.key(pattern_of(name).format(model=model))
