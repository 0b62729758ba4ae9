"""What each worker does beside its tasks: heartbeat, leases and the reaper."""

import logging
import secrets
import threading
from collections.abc import Callable

from pas2_core.errors import BacklogFull, Unavailable
from pas2_core.jobs.fleet import Worker
from pas2_core.models import FORMAT_VERSION

from . import dispatch, health
from .runtime import runtime

log = logging.getLogger(__name__)

_redis_away = threading.Event()


def repeat(
    duty: Callable[[], object],
    until: threading.Event,
    every: float,
    sooner: threading.Event | None = None,
) -> None:
    """Whatever goes wrong, the next round still comes."""
    while not until.is_set():
        try:
            duty()
        except (Unavailable, BacklogFull) as error:
            if not _redis_away.is_set():
                _redis_away.set()
                log.warning("%s Work goes on when it is back.", error)
        except Exception:
            log.exception("%s failed", duty.__qualname__)
        (sooner or until).wait(every)
        if sooner:
            sooner.clear()


class Heart:
    def __init__(self, name: str, threads: int) -> None:
        self._card = Worker(name=name, state="starting", threads=threads, format=FORMAT_VERSION)
        self._id = secrets.token_hex(8)  # Two workers may have been given one name.
        self._lock = threading.Lock()

    def beat(self, state: str | None = None) -> None:
        with self._lock:
            card = self._card
            card.state = state or card.state
            card.state = "draining" if card.state == "ready" and _stopping() else card.state
            card.busy = len(runtime.claims)
            counts = runtime.counters.take()
            try:
                runtime.pulse = runtime.fleet.heartbeat(
                    self._id, None if card.state == "stopped" else card, counts
                )
            except Unavailable:
                runtime.counters.add(counts)
                raise
        if _redis_away.is_set() and runtime.pulse.memory_percent < 100:
            _redis_away.clear()
            log.info("Redis is back")
        if card.state == "ready":
            self._tend()

    def _tend(self) -> None:
        for pacer in runtime.pacers.values():
            pacer.refresh()
        health.probe_pauses()
        if runtime.fleet.my_turn("profile", 10):
            runtime.fleet.publish(runtime.profile)


def _stopping() -> bool:
    return runtime.draining.is_set()


def renew_leases() -> None:
    runtime.steps.renew(runtime.claims.copy())
    for pacer in runtime.pacers.values():
        pacer.renew_tickets()


def reap() -> None:
    orders = runtime.steps.reap(dispatch.oldest_messages())
    dispatch.send(*orders)
    if orders:
        log.warning("Resumed %d stalled jobs", len(orders))
