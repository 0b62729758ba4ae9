"""Paces the calls to one model, within its own quota and its provider's, for the whole fleet."""

import heapq
import itertools
import json
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pas2_core.errors import BacklogFull, Unavailable
from pas2_core.models import Lane
from pas2_core.models.calls import Attempt
from pas2_core.models.progress import LANES
from pas2_core.settings import Quota, provider_of

from .connection.link import Link, milliseconds
from .keys import pattern_of
from .limits import MARGIN, LearnedLimit

#: Admitted jobs may always hold this many calls between them: a few whole checks.
_LEAST_CAPACITY = 28
#: A job counts all its calls until it ends, three round trips later, and bulk gets three quarters
#: of the capacity. So it takes about five calls' time, and a margin, to keep a quota busy.
_CALLS_OF_SLACK, _SECONDS_OF_SLACK = 5, 2
#: Booked tokens are corrected once the error amounts to this much of the quota's time.
_SETTLE_SECONDS = 0.1

#: A call's place in line: its step's rank, then its job's creation time. Lower goes first.
Rank = tuple[int, int]


class Booking(NamedTuple):
    """A call's slot in the quota. `since_cut` counts calls since the learned rate was last cut."""

    tokens: int = 0
    ticket: str | None = None
    since_cut: int = 0


class Pacer:
    """Lines threads up by rank. Only the first in each lane asks Redis for a slot.

    With no quota set, and none learned from the provider, a call costs no round trip.
    """

    def __init__(self, link: Link, model: str, own: Quota, shared: Quota, lease: float) -> None:
        """`own` is the model's quota, and `shared` its provider's."""
        self._link = link
        self._names = {"model": model, "provider": provider_of(model)}
        self._own, self._shared = own, shared
        self._limits = json.dumps({"model": _for_script(own), "provider": _for_script(shared)})
        self._at_once = min(filter(None, [own.concurrency, shared.concurrency]), default=0)
        self._lease = milliseconds(lease)
        self._lock = threading.Lock()
        self._lines: dict[Lane, list[tuple[Rank, int, threading.Event]]] = {n: [] for n in LANES}
        self._arrivals = itertools.count()
        self._tickets: set[str] = set()
        self._tokens_owed = 0
        self.learned = LearnedLimit(link, model, _lowest(own.rpm, shared.rpm) / 60)
        # Running means, for booking tokens and for sizing admission.
        self._output_tokens, self._tokens, self._seconds = 200.0, 300.0, 1.0

    @property
    def rate(self) -> float | None:
        """The calls a second that the limits allow, if there are any."""
        own, shared, learned = self._own, self._shared, self.learned
        token_rate = _lowest(_lowest(own.tpm, shared.tpm) / 60, learned.token_rate)
        by_requests = _lowest(_lowest(own.rpm, shared.rpm) / 60, learned.rate)
        return (
            _lowest(by_requests, token_rate / self._tokens, self._at_once / self._seconds) or None
        )

    def capacity(self) -> float | None:
        """How many calls the admitted jobs may have between them: enough to keep the quota busy."""
        if (rate := self.rate) is None:
            return None
        return rate * (_CALLS_OF_SLACK * self._seconds + _SECONDS_OF_SLACK) + _LEAST_CAPACITY

    def enter(
        self, lane: Lane, rank: Rank, tokens: int, waiting: Callable[[float], None]
    ) -> Booking:
        """Wait for a slot. Returns the booking to hand to `leave`.

        `waiting` is told now and then how long the line ahead is, in seconds, and may raise.
        """
        if self.rate is None:
            return Booking()
        tokens += round(self._output_tokens)
        ticket = secrets.token_hex(8) if self._at_once else None
        line, place = self._lines[lane], (rank, next(self._arrivals), threading.Event())
        with self._lock:
            heapq.heappush(line, place)
        try:
            while True:
                place[2].clear()
                with self._lock:
                    ahead = sum(other < place for other in line)
                booking, seconds = (None, 1.0) if ahead else self._take(lane, tokens, ticket)
                if booking:
                    break
                waiting(ahead / (self.rate or float("inf")))
                place[2].wait(seconds)
        finally:
            with self._lock:
                line.remove(place)
                heapq.heapify(line)
                if line:
                    line[0][2].set()
        time.sleep(seconds)
        return booking

    def leave(self, booking: Booking, attempt: Attempt | None) -> None:
        """Give the ticket back, and learn from how the request went, if one was made."""
        # A lost ticket lapses with its lease, and the next 429 teaches the same lesson.
        with suppress(Unavailable, BacklogFull):
            if booking.ticket:
                self._return(booking.ticket)
            if attempt:
                self._measure(attempt)
                self.learned.note(attempt, booking.since_cut)

    def renew_tickets(self) -> None:
        if tickets := self._tickets.copy():
            self._run("quota_renew", *tickets, lease=self._lease)

    def _take(self, lane: Lane, tokens: int, ticket: str | None) -> tuple[Booking | None, float]:
        try:
            booked, microseconds, since_cut = self._run(
                "quota_take",
                limits=self._limits,
                lane=lane,
                tokens=tokens,
                ticket=ticket or "",
                lease=self._lease,
            )
        except Unavailable:
            return None, 0.25
        if booked and ticket:
            self._tickets.add(ticket)
        return Booking(tokens, ticket, since_cut) if booked else None, microseconds / 1e6

    def _return(self, ticket: str) -> None:
        self._tickets.discard(ticket)
        with self._link.redis() as redis:
            for name, quota in (("model_tickets", self._own), ("provider_tickets", self._shared)):
                if quota.concurrency:
                    redis.zrem(self._link.key(pattern_of(name).format_map(self._names)), ticket)
        with self._lock:
            for line in filter(None, self._lines.values()):
                line[0][2].set()

    def _measure(self, attempt: Attempt) -> None:
        if usage := attempt.usage:
            self._seconds += (max(attempt.seconds, 0.01) - self._seconds) * 0.2
            if attempt.quota_tokens:
                self._output_tokens += ((usage.output_tokens or 0) - self._output_tokens) * 0.2
                self._tokens += (attempt.quota_tokens - self._tokens) * 0.1
        if attempt.booked_tokens and attempt.quota_tokens is not None:
            self._settle(attempt.quota_tokens - attempt.booked_tokens)

    def _settle(self, tokens: int) -> None:
        """Correct the booked tokens by `tokens`, once the error is worth a round trip."""
        own = _lowest((self._own.tpm or 0) / 60 * MARGIN, self.learned.token_rate)
        shared = (self._shared.tpm or 0) / 60 * MARGIN
        if not (own or shared):
            return
        with self._lock:
            self._tokens_owed = owed = self._tokens_owed + tokens
            if abs(owed) / _lowest(own, shared) < _SETTLE_SECONDS:
                return
            self._tokens_owed = 0
        self._run(
            "quota_settle",
            model_delay=own and owed / own * 1000,
            provider_delay=shared and owed / shared * 1000,
        )

    def _run(self, script: str, *rest: str, **arguments: str | float) -> Any:
        return self._link.run(script, *rest, **self._names, **arguments)


def _lowest(*limits: float | None) -> float:
    """The lowest limit, or 0 if there is none. None and 0 both stand for no limit."""
    return min(filter(None, limits), default=0.0)


def _for_script(quota: Quota) -> dict[str, float]:
    return {
        "rate": (quota.rpm or 0) / 60 * MARGIN,
        "token_rate": (quota.tpm or 0) / 60 * MARGIN,
        "at_once": quota.concurrency or 0,
    }
