"""Rows through the queue: a bounded window of jobs, each written to the journal first."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pas2.client import Client
from pas2_core.errors import BacklogFull, Unavailable
from pas2_core.jobs.store import new_id
from pas2_core.models import ENDED, CheckRequest, CheckResult

from .budget import Spending
from .errors import BatchError
from .items import Item
from .journal import Flight, Journal
from .output import Output
from .results import INVALID_ROW, ResultRow, unchecked
from .terms import Terms

Stop = Literal["interrupted", "max_cost"]

#: Jobs kept waiting in the lane at least, so that no worker idles between two rounds.
_SPARE_JOBS = 32
_MAX_JOBS = 10_000
_MAX_BYTES = 64 << 20
_CHUNK = 200
_ROUND_SECONDS = 0.1
_FLEET_SECONDS = 1.0
#: Causes of a pause that waiting does not cure.
_NEEDS_SETTINGS = ("bad_key", "missing_key", "unknown_model")


@dataclass
class Tally:
    """Where the runs of an output stand. `obstacle` says why this one is not moving."""

    rows: int
    verdicts: Counter[str]
    spending: Spending
    checked_now: int = 0
    obstacle: str | None = None

    @classmethod
    def of(cls, journal: Journal) -> "Tally":
        spending = Spending.model_validate(journal.fact("spending") or {})
        return cls(journal.chosen, journal.verdicts(), spending)

    @property
    def done(self) -> int:
        return self.verdicts.total()


@dataclass
class _Window:
    """The jobs that the journal has no result of, by id. Some may not have reached Redis yet."""

    flights: dict[str, Flight]
    unsent: dict[str, CheckRequest] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def drop(self, job_id: str) -> None:
        del self.flights[job_id]
        self.sizes.pop(job_id, None)


@dataclass(frozen=True, slots=True)
class Rules:
    max_cost: float | None
    #: Seconds for which Redis may be away.
    patience: float
    #: Whether the workers end with this command, so that nobody can give them other settings.
    own_workers: bool


class Runner:
    def __init__(
        self,
        client: Client,
        terms: Terms,
        journal: Journal,
        rules: Rules,
        complain: Callable[[int, str], None],
    ) -> None:
        """`complain` hears the line and the fault of each row that only the terms make invalid."""
        self._client = client
        self._terms = terms
        self._journal = journal
        self._rules = rules
        self._complain = complain
        self.tally = Tally.of(journal)
        self._window = _Window({flight.job_id: flight for flight in journal.flights()})
        self._cursor = 0
        self._over_budget = False
        self._looked = -math.inf
        self._require_prices()

    def run(
        self, output: Output, interrupted: Callable[[], bool], watch: Callable[[], None]
    ) -> Stop | None:
        """Returns why it stopped early, if it did. `watch` is called after every round."""
        reached = time.monotonic()
        while True:
            stopping = interrupted()
            try:
                self._round(stopping)
                reached = time.monotonic()
            except (Unavailable, BacklogFull) as error:
                self.tally.obstacle = str(error)
                self._looked = -math.inf
                if isinstance(error, BacklogFull):
                    reached = time.monotonic()
                elif time.monotonic() - reached >= self._rules.patience:
                    raise BatchError(f"{error} Run the same command to go on.") from error
            output.update()
            watch()
            if self._journal.finished:
                return None
            if stopping:
                return "interrupted"
            if self._over_budget and not self._window.flights:
                return "max_cost"
            if self._window.flights or self.tally.obstacle:
                # Every job is asked after in each round, so a wide window gets slower rounds.
                time.sleep(_ROUND_SECONDS + len(self._window.flights) / 5000)

    def _require_prices(self) -> None:
        unpriced = [model for model, price in self._terms.prices.items() if price is None]
        if self._rules.max_cost is None or not unpriced:
            return
        for item in self._journal.waiting():
            try:
                request = self._terms.request(item)
            except ValueError:
                continue
            if self._terms.cost(request) is None:
                raise BatchError(
                    f"--max-cost needs a price, and that of {' and '.join(unpriced)} is unknown. "
                    "Give the workers dollars per million tokens in and out, as in "
                    f"""PAS2_PRICES='{{"{unpriced[0]}": [0.5, 1.5]}}'."""
                )

    def _round(self, stopping: bool) -> None:
        statuses = self._collect()
        self._release()
        if stopping or self._journal.finished:
            return
        # The lane holds about as much as the workers have, so the window follows their capacity.
        wanted = max(_SPARE_JOBS, statuses["running"] + 2 * statuses["ended"])
        self._launch(wanted - statuses["queued"] - len(self._window.unsent))
        self._send()
        self._look_at_fleet()

    def _collect(self) -> Counter[str]:
        statuses: Counter[str] = Counter()
        window = self._window
        sent = [flight for flight in window.flights.values() if flight.job_id not in window.unsent]
        for start in range(0, len(sent), _CHUNK):
            flights = sent[start : start + _CHUNK]
            peeks = self._client.store.peek([flight.job_id for flight in flights])
            before = len(window.flights)
            for flight, peek in zip(flights, peeks, strict=True):
                if peek is None:
                    self._lose(flight)
                elif peek.status in ENDED:
                    self._land(flight, peek.result)
                    statuses["ended"] += 1
                else:
                    statuses[peek.status] += 1
            if len(window.flights) < before:
                self._journal.remember("spending", self.tally.spending.model_dump())
                self._journal.commit()
        return statuses

    def _lose(self, flight: Flight) -> None:
        self._journal.forget(flight.job_id)
        self._window.drop(flight.job_id)
        self.tally.spending.lose(flight.estimate)
        self._cursor = min(self._cursor, flight.number - 1)

    def _land(self, flight: Flight, stored: bytes | None) -> None:
        item = self._journal.item(flight.number)
        assert item is not None
        if stored:
            result = CheckResult.model_validate_json(stored)
            self.tally.spending.add(result, flight.estimate)
        else:
            result = unchecked(item.fields["query"], "cancelled", "Somebody cancelled the job.")
            self.tally.spending.lose(flight.estimate)
        self._settle(item, result)
        self._window.drop(flight.job_id)
        self.tally.checked_now += 1

    def _settle(self, item: Item, result: CheckResult) -> None:
        self._journal.settle(item.number, ResultRow.of(result, item.id, item.input))
        self.tally.verdicts[result.verdict] += 1

    def _release(self) -> None:
        """Redis need not keep what the journal has."""
        landed = self._journal.landed()
        for start in range(0, len(landed), _CHUNK):
            self._client.store.stop(landed[start : start + _CHUNK], erase=True)
        for job_id in landed:
            self._journal.forget(job_id)

    def _launch(self, room: int) -> None:
        window = self._window
        room = min(room, _MAX_JOBS - len(window.flights))
        size = sum(window.sizes.values())
        in_flight = sum(flight.estimate for flight in window.flights.values())
        self._over_budget = False
        for seen, item in enumerate(self._journal.waiting(self._cursor)):
            if room <= 0 or size >= _MAX_BYTES or seen >= _MAX_JOBS:
                break
            request = self._checkable(item)
            if isinstance(request, CheckResult):
                self._settle(item, request)
            else:
                flight = Flight(new_id(), item.number, self._terms.cost(request) or 0.0)
                if not self._affordable(flight.estimate, in_flight):
                    self._over_budget = True
                    break
                self._journal.launch(flight)
                window.flights[flight.job_id] = flight
                window.unsent[flight.job_id] = request
                window.sizes[flight.job_id] = len(request.stored())
                size += window.sizes[flight.job_id]
                room, in_flight = room - 1, in_flight + flight.estimate
            self._cursor = item.number
        self._journal.commit()

    def _checkable(self, item: Item) -> CheckRequest | CheckResult:
        """The row's request, or the result that says why it has none."""
        try:
            return self._terms.request(item)
        except ValueError as error:
            if not item.problem:
                self._complain(item.line, str(error))
            return unchecked(item.fields["query"], INVALID_ROW, f"Line {item.line}: {error}")

    def _affordable(self, estimate: float, in_flight: float) -> bool:
        jobs, ended = len(self._window.flights), self.tally.checked_now
        limit = self._rules.max_cost
        return limit is None or self.tally.spending.allows(limit, estimate, in_flight, jobs, ended)

    def _send(self) -> None:
        for job_id, request in list(self._window.unsent.items()):
            self._client.store.submit(request, "bulk", job_id=job_id, feed=False)
            del self._window.unsent[job_id]

    def _look_at_fleet(self) -> None:
        if time.monotonic() - self._looked < _FLEET_SECONDS:
            return
        fleet = self._client.fleet
        self._client.validate(self._terms.probe)  # Raises once no worker offers this run's models.
        mine = {"lane:bulk", *(f"model:{model}" for model in self._terms.models.every())}
        obstacles = []
        for pause in fleet.pauses():
            if pause.what in mine:
                if self._rules.own_workers and pause.code in _NEEDS_SETTINGS:
                    raise BatchError(f"{pause.message} Then run the command again to go on.")
                obstacles.append(f"Paused. {pause.message}")
        if not fleet.workers():
            obstacles.insert(0, "No worker is running. The run goes on when one starts.")
        self.tally.obstacle = obstacles[0] if obstacles else None
        self._looked = time.monotonic()
