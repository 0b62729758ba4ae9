"""One model for every check in the process: one check at a time, and urgent checks first."""

import hashlib
import itertools
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ...ticket import ASK_SECONDS, Ticket
from .model import Model, Odds
from .windows import Window

#: Answers often repeat each other. Windows are kept by digest, so no text outlives its check.
_MOST_REMEMBERED = 4096

Read = Callable[[Window], list[Odds]]


class _Place(NamedTuple):
    """The lowest goes first."""

    bulk: bool
    arrival: int


class SharedModel:
    """Safe across threads. Each check runs the model in its own thread.

    A check keeps the model until it is done or an urgent one comes, so verdicts come one by one,
    and memory is that of two windows however many checks wait.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._changed = threading.Condition()
        self._arrivals = itertools.count()
        self._places: set[_Place] = set()
        self._remembered: OrderedDict[bytes, list[Odds]] = OrderedDict()

    @contextmanager
    def in_line(self, ticket: Ticket) -> Iterator[Read]:
        """Holds a place for one check, however many times it reads."""
        with self._changed:
            place = _Place(not ticket.urgent, next(self._arrivals))
            self._places.add(place)
        try:
            yield partial(self._read, partial(self._wait_for_turn, place, ticket))
        finally:
            with self._changed:
                self._places.remove(place)
                self._changed.notify_all()

    def _read(self, pause: Callable[[], None], window: Window) -> list[Odds]:
        digest = hashlib.sha256(ascii(window).encode()).digest()
        if not (odds := self._remembered.get(digest)):
            pause()
            odds = self._model.read(window, pause)
            with self._changed:
                self._remembered[digest] = odds
                if len(self._remembered) > _MOST_REMEMBERED:
                    self._remembered.popitem(last=False)
        return list(odds)

    def _wait_for_turn(self, place: _Place, ticket: Ticket) -> None:
        while True:
            ticket.stop_if_unwanted()
            with self._changed:
                if self._changed.wait_for(lambda: place == min(self._places), ASK_SECONDS):
                    return
