"""Tracks what an output's runs have spent, and whether another row fits under the limit."""

from pydantic import BaseModel

from pas2_core.models import CheckResult

#: Rows that may be under way before any has shown what a row really costs.
_FIRST_ROWS = 4
#: How much dearer than its estimate a row is taken to be, until one has been measured.
_UNMEASURED = 3.0
#: How much dearer than the dearest measured row the next is taken to be.
_MARGIN = 1.25


class Spending(BaseModel):
    """US dollars, over every run. The journal keeps it."""

    known: float = 0.0
    #: Rows whose cost nobody reported.
    unknown_rows: int = 0
    #: Rows of unknown cost that had no price either, and so no estimate.
    unpriced_rows: int = 0
    #: The estimated cost of rows that reported none, and of jobs that were lost with Redis.
    presumed: float = 0.0
    measured_rows: int = 0
    #: The highest ratio of a row's cost to its estimate.
    dearest: float = 0.0

    @property
    def cost(self) -> float | None:
        return None if self.unknown_rows else self.known

    def expected(self, estimate: float) -> float:
        return estimate * (self.dearest if self.measured_rows else 1.0)

    def add(self, result: CheckResult, estimate: float) -> None:
        if (cost := result.usage.cost) is None:
            self.unknown_rows += 1
            self.unpriced_rows += not estimate
            self.presumed += self.expected(estimate)
            return
        self.known += cost
        # A check that ended early says too little about one that goes all the way.
        whole = result.verdict in ("consistent", "hallucination") and not result.screened
        if estimate and (whole or cost > self.expected(estimate)):
            self.measured_rows += 1
            self.dearest = max(self.dearest, cost / estimate)

    def lose(self, estimate: float) -> None:
        """Count a job that ended with no result, and may have made its calls."""
        self.presumed += self.expected(estimate)

    def allows(
        self, limit: float, estimate: float, pending_cost: float, jobs: int, ended: int
    ) -> bool:
        """Whether another row fits. `pending_cost` is the estimate for the unfinished `jobs`."""
        if not estimate:
            return True
        left = limit - self.known - self.presumed - self.unpriced_rows * self.expected(estimate)
        if not jobs:
            return self.expected(estimate) <= left
        # Each row that has ended allows one more in flight, as an estimate can be far too low.
        if jobs >= _FIRST_ROWS + ended:
            return False
        margin = _MARGIN if self.measured_rows else _UNMEASURED
        return self.expected(pending_cost + estimate) * margin <= left
