"""Tells the fleet that this worker lives, and hears what the others know."""

import logging
import secrets
import threading
import time
from collections import Counter
from contextlib import suppress

from pas2_core import VERSION
from pas2_core.errors import BacklogFull, Unavailable
from pas2_core.jobs.counters import last_hours
from pas2_core.jobs.fleet import Worker
from pas2_core.jobs.limits import found_limits
from pas2_core.jobs.obstacles import undecided
from pas2_core.jobs.profile import differing_settings
from pas2_core.models import FORMAT_VERSION

from ..celery_patches.broker import Pool
from ..celery_patches.channels import Channel
from ..runtime import Runtime
from .base import Duty, repeat

log = logging.getLogger(__name__)

_PUBLISH_EVERY = 10.0
#: A worker that asks for no message this long is stalled. Celery's reconnect wait is shorter.
_STALLED_SECONDS = 15.0
#: An outage of Redis that lasts is logged this often.
_LOG_EVERY = 60.0


class Heartbeat(Duty):
    """Starts before the other duties, so that a worker is seen while it loads its model."""

    def __init__(self, runtime: Runtime, name: str, threads: int) -> None:
        super().__init__(runtime)
        self._card = Worker(
            name=name,
            state="starting",
            threads=threads,
            format=FORMAT_VERSION,
            group=runtime.profile.group,
            profile=runtime.profile.digest,
            started=time.time(),
            version=VERSION,
        )
        self._id = secrets.token_hex(8)  # Two workers may have been given one name.
        self._lock = threading.Lock()
        self._published = -_PUBLISH_EVERY
        self._outage_logged: float | None = None
        self._excused = 0.0
        self._undecided: Counter[str] = Counter()

    def run(self) -> None:
        repeat(
            self.beat, until=self.runtime.stopped, every=min(1.0, self.runtime.settings.lease / 3)
        )

    def beat(self, state: str | None = None) -> None:
        """Send one heartbeat. `state` changes the worker's state, to "ready" or "stopped"."""
        with self._lock:
            try:
                self._beat(state)
            except (Unavailable, BacklogFull) as error:
                now = time.monotonic()
                if self._outage_logged is None or now - self._outage_logged >= _LOG_EVERY:
                    self._outage_logged = now
                    log.warning("%s Work goes on when it is back.", error)
                self._published = -_PUBLISH_EVERY  # Redis may come back empty.
            else:
                if self._outage_logged is not None:
                    self._outage_logged = None
                    log.info("Redis is back")

    def _beat(self, state: str | None) -> None:
        runtime, card = self.runtime, self._card
        card.state = state or card.state
        card.busy = len(runtime.leases)
        if card.state in ("ready", "stalled"):
            card.state = (
                "draining" if runtime.draining.is_set() else self._working_state(state == "ready")
            )
        if publishing := state == "ready" or time.monotonic() - self._published >= _PUBLISH_EVERY:
            with suppress(BacklogFull):
                runtime.fleet.publish_own(runtime.profile)
            self._published = time.monotonic()
        counts = runtime.counters.take()
        try:
            fleet = runtime.fleet.heartbeat(self._id, None if state == "stopped" else card, counts)
        except Unavailable:
            runtime.counters.add(counts)
            raise
        runtime.fleet_state, runtime.health.pauses = fleet, fleet.pauses
        if card.state == "ready":
            with suppress(BacklogFull):  # Admission reports a Redis that is full.
                self._follow_the_fleet(publishing)

    def _working_state(self, just_started: bool) -> str:
        """A worker with free threads asks Redis for messages, unless its consumer hangs."""
        now = time.monotonic()
        if just_started or self._outage_logged is not None or Pool.is_full():
            self._excused = now
        if now - max(self._excused, Channel.last_asked) < _STALLED_SECONDS:
            return "ready"
        if self._card.state == "ready":
            log.warning("This worker takes no messages, so it is given no more jobs. Restart it.")
        return "stalled"

    def _log_undecided_guards(self) -> None:
        causes, logged = last_hours(self.runtime.link, "undecided"), self._undecided
        self._undecided = causes
        if causes - logged:
            log.warning("%s", undecided(causes))

    def _follow_the_fleet(self, publishing: bool) -> None:
        runtime = self.runtime
        takers = [worker for worker in runtime.fleet_state.workers if worker.takes_jobs]
        profiles = runtime.fleet.profiles(takers)
        if changed := profiles != runtime.profiles:
            runtime.profiles = profiles
            if differing := differing_settings(profiles):
                log.warning("The workers' settings differ: %s", ", ".join(differing))
        for model, found in found_limits(runtime.link, list(runtime.pacers)).items():
            runtime.pacers[model].learned.take_over(found)
        all_known = all(worker.profile for worker in takers)
        offered = {model for profile in profiles for model in profile.offered_models}
        runtime.health.probe_pauses(offered if all_known else None)
        if publishing:
            self._log_undecided_guards()
        if profiles and (publishing or changed):
            runtime.fleet.publish(profiles[0].with_offers_of(profiles[1:]))
