"""Renews the leases and quota tickets of the steps that this worker holds."""

from .base import Duty, repeat


class LeaseRenewal(Duty):
    def run(self) -> None:
        # A renewal is also how a step learns that its job was cancelled.
        every = min(0.5, self.runtime.settings.lease / 4)
        repeat(self._renew, until=self.runtime.stopped, every=every)

    def _renew(self) -> None:
        self.runtime.steps.renew(self.runtime.leases.copy())
        for pacer in self.runtime.pacers.values():
            pacer.renew_tickets()
