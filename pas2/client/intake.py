"""Checks that a request is allowed, and stores it as a job. Every way to start work comes here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pas2_core.errors import InvalidRequest
from pas2_core.jobs.archive import Archive
from pas2_core.jobs.batches import BatchStore
from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.projects import ProjectLimits, ProjectList
from pas2_core.jobs.store import JobStore, checked_lane
from pas2_core.jobs.submitting import Origin, rejection
from pas2_core.models import CheckRequest, Lane, Status
from pas2_core.settings import Settings

from .permissions import Permissions


class Submitter(NamedTuple):
    project: str
    traceparent: str | None
    #: The HTTP API has them from the database. Otherwise they are looked up in Redis.
    limits: ProjectLimits | None = None


class Intake:
    def __init__(
        self, link: Link, store: JobStore, batches: BatchStore, fleet: Fleet, settings: Settings
    ) -> None:
        self._store = store
        self._batches = batches
        self._fleet = fleet
        self._archive, self._projects = Archive(link), ProjectList(link)
        self._settings = settings

    def validate(self, request: CheckRequest, submitter: Submitter) -> None:
        """Raise `InvalidRequest` for what the workers or the project would not accept."""
        self._gate(submitter)[0].check(request)

    def submit(
        self,
        request: CheckRequest,
        submitter: Submitter,
        lane: Lane,
        key: str | None = None,
        job_id: str | None = None,
        *,
        feed: bool = True,
        archive: bool | None = None,
        stream: Mapping[str, str] | None = None,
    ) -> str:
        checked_lane(lane)
        permissions, origin = self._gate(submitter)
        permissions.check(request)
        return self._store.submit(request, lane, key, job_id, feed, archive, origin, stream)

    def submit_many(
        self, requests: Sequence[CheckRequest], submitter: Submitter, lane: Lane, key: str | None
    ) -> str:
        """If one request is bad, none is submitted."""
        checked_lane(lane)
        permissions, origin = self._gate(submitter)
        for index, request in enumerate(requests):
            with naming_request(index):
                permissions.check(request)
        return self._batches.submit(requests, lane, key, origin)

    def require_budget(self, submitter: Submitter) -> None:
        """Raise `BudgetSpent` ahead of a submit that would."""
        if (origin := self._gate(submitter)[1]).budget_spent:
            raise rejection([b"budget"], 1, "bulk", 0, origin)

    def retry(self, job_id: str) -> Status | None:
        """Start a failed or cancelled job afresh. Returns the status that it had."""
        [job] = self._store.peek([job_id])
        if job is None or job.status not in ("failed", "cancelled"):
            return job.status if job else None
        permissions, origin = self._gate(Submitter(job.project, None))
        _, stored = self._store.lane_and_request(job_id)
        request = CheckRequest.model_validate_json(stored, extra="ignore")
        permissions.check(request)
        return self._store.retry(job_id, request, origin)

    def _gate(self, submitter: Submitter) -> tuple[Permissions, Origin]:
        project, traceparent, limits = submitter
        if limits is None:
            project, limits = self._projects.find(project)
        budget = limits.daily_budget
        spent = budget is not None and self._archive.spent_today(project) >= budget
        origin = Origin(project, traceparent, limits.max_backlog, spent)
        return Permissions(self._fleet, self._settings, limits), origin


@contextmanager
def naming_request(index: int) -> Iterator[None]:
    """Say which of a batch's requests an `InvalidRequest` is about."""
    try:
        yield
    except InvalidRequest as error:
        field = f"{index}.{error.field}" if error.field else str(index)
        raise InvalidRequest(f"Request {index}: {error}", field) from None
