"""`Client`, and its handles on jobs and batches."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self, Unpack

from pas2_core.errors import JobNotFound
from pas2_core.jobs.batches import BatchCounts, BatchStore, member_ids
from pas2_core.jobs.connection.link import Link, configured_url
from pas2_core.jobs.connection.watcher import Watcher
from pas2_core.jobs.feed import Feed
from pas2_core.jobs.fleet import Fleet
from pas2_core.jobs.overview import Inspector
from pas2_core.jobs.store import JobStore, not_found
from pas2_core.jobs.submitting import DEFAULT_PROJECT, checked_project
from pas2_core.models import CheckRequest, CheckResult, Event, Lane, Status
from pas2_core.settings import Settings

from . import polls
from .decisions import GuardDecision, GuardPolicy, OnFailure
from .guard import Guard, GuardFields
from .intake import Intake, Submitter, naming_request
from .offloading import Offloader
from .requests import ChatObject, Question, RequestFields, build_request, questions_in
from .stream_check import StreamCheck
from .streams import GuardedStream
from .tracing import current_traceparent
from .waiting import Poll, follow


class Job:
    """A handle on one check. It holds nothing but the id."""

    def __init__(self, client: "Client", job_id: str) -> None:
        self._client = client
        self.id = job_id

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self) -> Status:
        return self._client.store.look(self.id).status

    def events(self, after: int = 0, timeout: float | None = None) -> Iterator[Event]:
        """Progress from the start, or from after that event's id, until the job ends."""
        return follow(self._client.watcher, self._events(after), timeout)

    def result(self, timeout: float | None = None) -> CheckResult:
        """Raises `TimeoutError`, `JobCancelled` or `JobNotFound`. A failed job has a result too."""
        [result] = follow(self._client.watcher, self._result(), timeout)
        return result

    def cancel(self) -> bool:
        """Stop further calls. False if the job had already ended."""
        if (status := self._client.store.cancel(self.id)) is None:
            raise not_found(self.id)
        return status in ("queued", "running")

    def delete(self) -> None:
        """Cancel, and erase all that is stored about the job."""
        self._client.store.delete(self.id)

    def _events(self, after: int) -> Poll[Event]:
        return polls.events(self._client.link, self._client.store, self.id, after)

    def _result(self) -> Poll[CheckResult]:
        return polls.result(self._client.link, self._client.store, self.id)


class Batch:
    """A handle on many checks. They go on after their producer has exited."""

    def __init__(self, client: "Client", batch_id: str) -> None:
        self._client = client
        self.id = batch_id

    def __repr__(self) -> str:
        return f"Batch({self.id!r})"

    def counts(self) -> BatchCounts:
        return self._client.batches.counts(self.id)

    def jobs(self) -> list[Job]:
        """In the order in which they were submitted."""
        return [Job(self._client, i) for i in member_ids(self.id, 0, self.counts().total)]

    def results(self, timeout: float | None = None) -> Iterator[CheckResult]:
        """From the start, as they finish. A cancelled, deleted or expired job gives none."""
        return follow(self._client.watcher, self._results(), timeout)

    def cancel(self) -> None:
        """Cancel the jobs that have not ended."""
        self._client.batches.cancel(self.id)

    def delete(self) -> None:
        """Cancel, and erase all that is stored about the batch and its jobs."""
        with suppress(JobNotFound):
            self._client.batches.delete(self.id)

    def _results(self) -> Poll[CheckResult]:
        client = self._client
        return polls.batch_results(client.link, client.store, client.batches, self.id)


class Client:
    """Safe across threads and forks. It connects on first use, with 9 connections at most.

    Its attributes and `validate` serve PAS2's own commands, and may change in any release.
    """

    def __init__(
        self,
        redis_url: str | None = None,
        *,
        settings: Settings | None = None,
        project: str | None = None,
    ) -> None:
        """Its checks go to `project`. It can read every project's, as Redis's URL allows."""
        self.project = DEFAULT_PROJECT if project is None else checked_project(project)
        self.settings = settings or Settings.load()
        self.link = Link(redis_url or configured_url(self.settings), self.settings.prefix)
        self.fleet = Fleet(self.link, self.settings)
        self.store = JobStore(self.link, self.fleet)
        self.batches = BatchStore(self.link, self.fleet, self.store)
        self.inspector = Inspector(self.link, self.fleet)
        self.watcher = Watcher(self.link)
        self.offloader = Offloader(self.watcher)
        self.intake = Intake(self.link, self.store, self.batches, self.fleet, self.settings)
        self.guards = Guard(
            self.intake, self.link, self.store, self.fleet, self.watcher, self.offloader
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the connections. The client connects again if it is used again."""
        self.offloader.close()
        self.watcher.close()
        self.link.close()

    def submit(
        self,
        query: Question | None = None,
        *,
        n_paraphrases: int = 3,
        lane: Lane = "interactive",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> Job:
        """Raises `ValueError`, `IdempotencyConflict`, `BacklogFull` or `Unavailable`."""
        request = build_request(query, {"n_paraphrases": n_paraphrases, **fields})
        return Job(self, self.intake.submit(request, self._submitter(), lane, idempotency_key))

    def submit_many(
        self,
        queries: Iterable[Question],
        *,
        n_paraphrases: int = 3,
        lane: Lane = "bulk",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> Batch:
        """`queries` may be a DataFrame, and `fields` are defaults for every request.

        If one request is bad, none is submitted.
        """
        requests = []
        for index, query in enumerate(questions_in(queries, fields.get("metadata"))):
            with naming_request(index):
                requests.append(build_request(query, {"n_paraphrases": n_paraphrases, **fields}))
        return Batch(
            self, self.intake.submit_many(requests, self._submitter(), lane, idempotency_key)
        )

    def guard(
        self,
        query: Question | None = None,
        *,
        response: str | ChatObject | None = None,
        timeout: float | None = None,
        on_failure: OnFailure = "block",
        threshold: float | None = None,
        **fields: Unpack[GuardFields],
    ) -> GuardDecision:
        """Decide whether `response` may be shown, within `timeout` seconds or what fits the judge.

        Only bad input raises. `on_failure` settles a timeout, an outage and an inconclusive check.
        """
        policy = GuardPolicy.of(timeout, on_failure, threshold)
        request = build_request(query, {"response": response, **fields})
        return self.guards.decide(request, self._submitter(), policy)

    def guard_stream(
        self,
        chunks: Iterable[object],
        query: Question | None = None,
        *,
        timeout: float | None = None,
        on_failure: OnFailure = "block",
        threshold: float | None = None,
        **fields: Unpack[GuardFields],
    ) -> GuardedStream:
        """Pass on a reply's text, each sentence once it is checked.

        `chunks` are strings or an SDK's stream events. `timeout` is for each sentence.
        """
        policy = GuardPolicy.of(timeout, on_failure, threshold)
        return GuardedStream(chunks, StreamCheck(self, query, {**fields}, policy))

    def _submitter(self) -> Submitter:
        return Submitter(self.project, current_traceparent())

    def job(self, job_id: str) -> Job:
        """Raises `JobNotFound`."""
        self.store.look(job_id)
        return Job(self, job_id)

    def batch(self, batch_id: str) -> Batch:
        """Raises `JobNotFound`."""
        self.batches.counts(batch_id)
        return Batch(self, batch_id)

    def results(
        self, group: str = "default", *, timeout: float | None = None, redeliver_after: float = 30
    ) -> Iterator[CheckResult]:
        """Every ended job's result, at least once for each group. A group's readers share them.

        A result counts as handled when the loop comes back for the next one. If that does not
        happen within `redeliver_after` seconds, another reader gets it. With `timeout`, the loop
        ends once nothing has come for that long, or raises `Unavailable` if Redis is away then.
        """
        return follow(self.watcher, self._feed(group, redeliver_after), timeout)

    def _feed(self, group: str, redeliver_after: float) -> Poll[CheckResult]:
        return polls.feed(Feed(self.link, self.store, self.fleet, group, redeliver_after))

    def validate(self, request: CheckRequest) -> None:
        """Raise `InvalidRequest` for what the workers would not accept. They check again."""
        self.intake.validate(request, self._submitter())
