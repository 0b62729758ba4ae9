"""Moves jobs from their lanes into Celery, no faster than threads and quota can serve them."""

import logging
import threading
import time

from pas2_core.jobs.connection.watcher import Watcher
from pas2_core.jobs.obstacles import FULL_PERCENT, redis_full
from pas2_core.jobs.requirements import PROCESSOR_SHARES, processor_of, threads_of
from pas2_core.settings import provider_of

from ..headroom import Headroom
from .base import Duty, repeat

log = logging.getLogger(__name__)

#: The most jobs to admit in a round. It is small, so that interactive jobs never wait for long.
_AT_ONCE = 16
#: A local model serves one call at a time in each worker. This many calls keep it busy.
_LOCAL_CALLS = 18
#: After bulk jobs were admitted, a few more may end in this time and be replaced together.
_GATHER_SECONDS = 0.02


class Admission(Duty):
    _redis_is_full = False

    def run(self) -> None:
        runtime = self.runtime
        self._submitted = threading.Event()
        self._headroom = Headroom(time.monotonic(), time.process_time())
        # Local models use the processor outside the interpreter, and put interactive work first.
        models = filter(None, [*runtime.profile.offered_models, runtime.profile.screen])
        self._runs_models = any(provider_of(model) in ("local", "nli") for model in models)
        with Watcher(runtime.link).watch(runtime.link.key("wake"), self._woken):
            repeat(self._admit, until=runtime.draining, every=0.5, sooner=runtime.room_made)

    def _woken(self, message: bytes) -> None:
        if message == b"resumed":
            self.runtime.health.pauses.clear()  # The next heartbeat restores pauses that hold.
        self._submitted.set()
        self.runtime.room_made.set()

    def _admit(self) -> None:
        runtime = self.runtime
        if self._waits_for_memory():
            return
        self._submitted.clear()
        bulk_limit = self._bulk_limit()
        orders = runtime.steps.admit(
            runtime.profile, runtime.profiles, self._capacity(), _AT_ONCE, bulk_limit
        )
        runtime.dispatcher.send(orders)
        bulk = sum(order.lane == "bulk" for order in orders)
        self._headroom.started(len(orders) - bulk, bulk)
        if len(orders) >= _AT_ONCE:
            runtime.room_made.set()
        elif bulk == bulk_limit:  # More may start in a moment, though no job ends to say so.
            self._submitted.wait(_GATHER_SECONDS)
            runtime.room_made.set()
        elif bulk:
            self._submitted.wait(_GATHER_SECONDS)

    def _bulk_limit(self) -> int | None:
        if self._runs_models:
            return None
        return self._headroom.bulk_limit(time.monotonic(), time.process_time())

    def _waits_for_memory(self) -> bool:
        percent = self.runtime.fleet_state.memory_percent
        was_full, self._redis_is_full = self._redis_is_full, percent >= FULL_PERCENT
        if self._redis_is_full and not was_full:
            log.warning("%s", redis_full(percent).message)
        elif was_full and not self._redis_is_full:
            log.info("Redis has room again, so jobs are started again")
        return self._redis_is_full

    def _capacity(self) -> dict[str, float]:
        """How much there is of each resource: the group's threads and processors, and quotas."""
        runtime, group = self.runtime, self.runtime.profile.group
        ready = [w for w in runtime.fleet_state.workers if w.state == "ready" and w.group == group]
        capacity: dict[str, float] = {
            threads_of(group): sum(worker.threads for worker in ready),
            processor_of(group): PROCESSOR_SHARES * len(ready),
        }
        for model, pacer in runtime.pacers.items():
            is_local = provider_of(model) == "local"
            if calls := _LOCAL_CALLS * len(ready) if is_local else pacer.capacity():
                capacity[model] = calls
        return capacity
