"""Runs a batch's rows through the queue, in a bounded window of jobs that the journal records."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from pas2.client import Client
from pas2.client.intake import Submitter
from pas2_core.errors import BacklogFull, Unavailable
from pas2_core.jobs.store import new_id
from pas2_core.models import ENDED, CheckRequest, CheckResult

from .errors import BatchError
from .estimate import cost_of
from .items import Item
from .journal import Journal, PendingJob
from .output import Output
from .progress import Progress, Stop
from .results import INVALID_ROW, ResultRow, unchecked
from .run_settings import RunSettings

#: The fewest jobs to keep waiting in the lane, so that no worker idles between two rounds.
_SPARE_JOBS = 32
_MAX_JOBS = 10_000
_MAX_BYTES = 64 << 20
_CHUNK = 200
_ROUND_SECONDS = 0.1
_FLEET_SECONDS = 1.0
#: Causes of a pause that waiting does not cure.
_NEEDS_SETTINGS = ("bad_key", "missing_key", "unknown_model")


@dataclass
class _Window:
    """The jobs that the journal has no result of, by id. Some may not have reached Redis yet."""

    jobs: dict[str, PendingJob]
    unsent: dict[str, CheckRequest] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def drop(self, job_id: str) -> None:
        del self.jobs[job_id]
        self.sizes.pop(job_id, None)


@dataclass(frozen=True, slots=True)
class RunOptions:
    max_cost: float | None
    #: Seconds for which Redis may be away.
    redis_wait: float
    #: Whether the workers end with this command, so that nobody can give them other settings.
    own_workers: bool
    keep_history: bool = False


class Runner:
    def __init__(
        self,
        client: Client,
        run_settings: RunSettings,
        journal: Journal,
        options: RunOptions,
        complain: Callable[[int, str], None],
    ) -> None:
        """`complain` is called with the line and the fault of each row that breaks a limit."""
        self._client = client
        self._run_settings = run_settings
        self._journal = journal
        self._options = options
        self._complain = complain
        self.progress = Progress.of(journal)
        self._window = _Window({job.job_id: job for job in journal.pending_jobs()})
        self._cursor = 0
        self._called_models: set[str] = set()
        self._over_budget = False
        self._looked = -math.inf
        self._require_prices()

    def run(
        self, output: Output, interrupted: Callable[[], bool], watch: Callable[[], None]
    ) -> Stop | None:
        """Check the rows, and return why the run stopped early, if so. `watch` runs each round."""
        reached = time.monotonic()
        while True:
            stopping = interrupted()
            try:
                self._round(stopping)
                reached = time.monotonic()
            except (Unavailable, BacklogFull) as error:
                self.progress.obstacle = str(error)
                self._looked = -math.inf
                if isinstance(error, BacklogFull):
                    reached = time.monotonic()
                elif time.monotonic() - reached >= self._options.redis_wait:
                    raise BatchError(f"{error} Run the same command to go on.") from error
            output.update()
            watch()
            if self._journal.finished:
                return None
            if stopping:
                return "interrupted"
            if self._over_budget and not self._window.jobs:
                return "max_cost"
            if self._window.jobs or self.progress.obstacle:
                # Every job is asked after in each round, so a wide window gets slower rounds.
                time.sleep(_ROUND_SECONDS + len(self._window.jobs) / 5000)

    def _require_prices(self) -> None:
        unpriced = [model for model, price in self._run_settings.prices.items() if price is None]
        if self._options.max_cost is None or not unpriced:
            return
        for item in self._journal.waiting():
            try:
                request = self._run_settings.request(item)
            except ValueError:
                continue
            if self._run_settings.cost(request) is None:
                raise BatchError(
                    f"--max-cost needs a price, and that of {' and '.join(unpriced)} is unknown. "
                    "Give the workers dollars per million tokens in and out, as in "
                    f"""PAS2_PRICES='{{"{unpriced[0]}": [0.5, 1.5]}}'."""
                )

    def _round(self, stopping: bool) -> None:
        statuses = self._collect()
        self._free_jobs()
        if stopping or self._journal.finished:
            return
        # The lane holds about as much as the workers have, so the window follows their capacity.
        wanted = max(_SPARE_JOBS, statuses["running"] + 2 * statuses["ended"])
        self._add_jobs(wanted - statuses["queued"] - len(self._window.unsent))
        self._send()
        self._look_at_fleet()

    def _collect(self) -> Counter[str]:
        statuses: Counter[str] = Counter()
        window = self._window
        sent = [job for job in window.jobs.values() if job.job_id not in window.unsent]
        for start in range(0, len(sent), _CHUNK):
            jobs = sent[start : start + _CHUNK]
            peeks = self._client.store.peek([job.job_id for job in jobs])
            before = len(window.jobs)
            for job, peek in zip(jobs, peeks, strict=True):
                if peek is None:
                    self._requeue(job)
                elif peek.status in ENDED:
                    self._record(job, peek.result)
                    statuses["ended"] += 1
                else:
                    statuses[peek.status] += 1
            if len(window.jobs) < before:
                self._journal.set_value("spending", self.progress.spending.model_dump())
                self._journal.commit()
        return statuses

    def _requeue(self, job: PendingJob) -> None:
        self._journal.remove_job(job.job_id)
        self._window.drop(job.job_id)
        self.progress.spending.lose(job.estimate)
        self._cursor = min(self._cursor, job.number - 1)

    def _record(self, job: PendingJob, stored: bytes | None) -> None:
        item = self._journal.item(job.number)
        assert item is not None
        if stored:
            result = CheckResult.model_validate_json(stored)
            self.progress.spending.add(result, job.estimate)
            self.progress.count_warnings(result.warnings)
        else:
            result = unchecked(item.fields["query"], "cancelled", "Somebody cancelled the job.")
            self.progress.spending.lose(job.estimate)
        self._save_result(item, result)
        self._window.drop(job.job_id)
        self.progress.checked_now += 1

    def _save_result(self, item: Item, result: CheckResult) -> None:
        result.warnings = [*item.warnings, *result.warnings]
        row = ResultRow.of(result, item.id, item.input, self._run_settings.fields_of(item))
        self._journal.save_result(item.number, row)
        self.progress.verdicts[result.verdict] += 1

    def _free_jobs(self) -> None:
        """Drop from Redis the jobs whose results the journal has."""
        recorded = self._journal.recorded_jobs()
        for start in range(0, len(recorded), _CHUNK):
            self._client.store.free(recorded[start : start + _CHUNK])
        for job_id in recorded:
            self._journal.remove_job(job_id)

    def _add_jobs(self, room: int) -> None:
        window = self._window
        room = min(room, _MAX_JOBS - len(window.jobs))
        size = sum(window.sizes.values())
        pending_cost = sum(job.estimate for job in window.jobs.values())
        self._over_budget = False
        for seen, item in enumerate(self._journal.waiting(self._cursor)):
            if room <= 0 or size >= _MAX_BYTES or seen >= _MAX_JOBS:
                break
            request = self._checkable(item)
            if isinstance(request, CheckResult):
                self._save_result(item, request)
            else:
                calls = self._run_settings.calls(request)
                self._called_models.update(call.model for call in calls)
                estimate = cost_of(calls, self._run_settings.prices) or 0.0
                job = PendingJob(new_id(), item.number, estimate)
                if not self._affordable(job.estimate, pending_cost):
                    self._over_budget = True
                    break
                self._journal.add_job(job)
                window.jobs[job.job_id] = job
                window.unsent[job.job_id] = request
                window.sizes[job.job_id] = len(request.stored())
                size += window.sizes[job.job_id]
                room, pending_cost = room - 1, pending_cost + job.estimate
            self._cursor = item.number
        self._journal.commit()

    def _checkable(self, item: Item) -> CheckRequest | CheckResult:
        """The row's request, or the result that says why it has none."""
        try:
            return self._run_settings.request(item)
        except ValueError as error:
            if not item.problem:
                self._complain(item.line, str(error))
            return unchecked(item.fields["query"], INVALID_ROW, f"Line {item.line}: {error}")

    def _affordable(self, estimate: float, pending_cost: float) -> bool:
        jobs, ended = len(self._window.jobs), self.progress.checked_now
        limit = self._options.max_cost
        return limit is None or self.progress.spending.allows(
            limit, estimate, pending_cost, jobs, ended
        )

    def _send(self) -> None:
        archive = self._options.keep_history or None
        for job_id, request in list(self._window.unsent.items()):
            self._client.intake.submit(
                request,
                Submitter(self._client.project, None),
                "bulk",
                None,
                job_id,
                feed=False,
                archive=archive,
            )
            del self._window.unsent[job_id]

    def _look_at_fleet(self) -> None:
        if time.monotonic() - self._looked < _FLEET_SECONDS:
            return
        # This raises once no worker offers this run's models.
        self._client.validate(self._run_settings.answered_request)
        models = self._called_models or self._run_settings.models.every()
        obstacles = self._client.inspector.obstacles("bulk", models)
        for obstacle in obstacles:
            if self._options.own_workers and obstacle.code in _NEEDS_SETTINGS:
                raise BatchError(f"{obstacle.message} Then run the command again to go on.")
        self.progress.obstacle = obstacles[0].message if obstacles else None
        self._looked = time.monotonic()
