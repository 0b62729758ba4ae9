"""Waiting for something in Redis, written once for `Client` and `AsyncClient`.

A `Poll` looks without blocking. The two `follow` functions repeat it whenever its channel stirs.
"""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from pas2_core.errors import Unavailable
from pas2_core.jobs.watcher import LOOK_EVERY, Watcher

T = TypeVar("T")

#: How soon to look again while Redis is away.
RETRY_EVERY = 0.25


@dataclass(frozen=True, slots=True)
class Poll(Generic[T]):
    channel: str
    #: Returns what is new, and whether that is all.
    look: Callable[[], tuple[list[T], bool]]
    #: A message on the channel that is no reason to look.
    ignore: bytes | None = None
    #: Whether new items restart the timeout.
    idle_timeout: bool = False


class Countdown:
    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self.restart()

    def restart(self) -> None:
        self._until = float("inf") if self._timeout is None else time.monotonic() + self._timeout

    def next_wait(self, away: Unavailable | None) -> float:
        """Raises `TimeoutError` when the time is up."""
        left = self._until - time.monotonic()
        if left <= 0:
            cause = f" {away}" if away else ""
            raise TimeoutError(f"Still waiting after {self._timeout} s.{cause}") from away
        return min(left, RETRY_EVERY if away else LOOK_EVERY)


def attempt(poll: Poll[T]) -> tuple[list[T], bool, Unavailable | None]:
    try:
        return *poll.look(), None
    except Unavailable as away:
        return [], False, away


def follow(watcher: Watcher, poll: Poll[T], timeout: float | None) -> Iterator[T]:
    """Carries on through a Redis restart."""
    countdown, stirred = Countdown(timeout), threading.Event()
    items, done, away = attempt(poll)
    if done:  # Most results are fetched after their job has ended: that needs no subscription.
        yield from items
        return
    with watcher.watch(poll.channel, lambda message: message == poll.ignore or stirred.set()):
        while True:
            yield from items
            if done:
                return
            if not items:
                stirred.wait(countdown.next_wait(away))
            elif poll.idle_timeout:
                countdown.restart()
            stirred.clear()
            items, done, away = attempt(poll)
