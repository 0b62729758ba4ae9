"""Resumes the jobs whose worker died or whose message was lost."""

import logging

from .base import Duty, repeat

log = logging.getLogger(__name__)


class Reaper(Duty):
    def run(self) -> None:
        repeat(self._reap, until=self.runtime.stopped, every=1.0)

    def _reap(self) -> None:
        runtime = self.runtime
        workers, dispatcher = runtime.fleet_state.workers, runtime.dispatcher
        groups = {worker.group for worker in workers if worker.takes_jobs}
        if (reaped := runtime.steps.reap(dispatcher.oldest_messages(groups))) is None:
            return
        orders, gone_groups = reaped
        dispatcher.send(orders)
        if orders:
            log.warning("Resumed %d stalled jobs", len(orders))
        for group in gone_groups:
            dispatcher.discard_messages(group)
            log.warning("Stalled jobs go back to their lanes: no worker has the settings they had")
        if adopted := runtime.steps.adopt():
            dispatcher.discard_messages("")  # Jobs of format 1 had no group.
            log.info("Took over %d running jobs of format 1", adopted)
