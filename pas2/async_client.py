"""`Client` for asyncio. Round trips run on a few threads, and waiting holds none of them."""

from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from typing import Self, Unpack

from pas2_core.jobs.batches import BatchCounts
from pas2_core.models import CheckResult, Event, Lane, Status
from pas2_core.settings import Settings

from .client.blocking import Batch, Client, Job
from .client.decisions import GuardDecision, GuardPolicy, OnFailure
from .client.guard import GuardFields
from .client.offloading import Offloader
from .client.requests import ChatObject, Question, RequestFields, build_request
from .client.stream_check import StreamCheck
from .client.streams import AsyncGuardedStream


class AsyncJob:
    """`Job`, with `await` and `async for`."""

    def __init__(self, offloader: Offloader, job: Job) -> None:
        self._offloader = offloader
        self._job = job
        self.id = job.id

    def __repr__(self) -> str:
        return f"AsyncJob({self.id!r})"

    async def status(self) -> Status:
        return await self._offloader.call(self._job.status)

    def events(self, after: int = 0, timeout: float | None = None) -> AsyncGenerator[Event, None]:
        return self._offloader.follow(self._job._events(after), timeout)

    async def result(self, timeout: float | None = None) -> CheckResult:
        [result] = [found async for found in self._offloader.follow(self._job._result(), timeout)]
        return result

    async def cancel(self) -> bool:
        return await self._offloader.call(self._job.cancel)

    async def delete(self) -> None:
        await self._offloader.call(self._job.delete)


class AsyncBatch:
    """`Batch`, with `await` and `async for`."""

    def __init__(self, offloader: Offloader, batch: Batch) -> None:
        self._offloader = offloader
        self._batch = batch
        self.id = batch.id

    def __repr__(self) -> str:
        return f"AsyncBatch({self.id!r})"

    async def counts(self) -> BatchCounts:
        return await self._offloader.call(self._batch.counts)

    async def jobs(self) -> list[AsyncJob]:
        offloader, batch = self._offloader, self._batch
        return await offloader.call(lambda: [AsyncJob(offloader, job) for job in batch.jobs()])

    def results(self, timeout: float | None = None) -> AsyncGenerator[CheckResult, None]:
        return self._offloader.follow(self._batch._results(), timeout)

    async def cancel(self) -> None:
        await self._offloader.call(self._batch.cancel)

    async def delete(self) -> None:
        await self._offloader.call(self._batch.delete)


class AsyncClient:
    """Bound to no event loop, so it may be made at import time and used after a fork."""

    def __init__(
        self,
        redis_url: str | None = None,
        *,
        settings: Settings | None = None,
        project: str | None = None,
    ) -> None:
        self._sync = Client(redis_url, settings=settings, project=project)
        self._offloader = self._sync.offloader

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._sync.close()  # Closing a socket does not wait for the server.

    async def submit(
        self,
        query: Question | None = None,
        *,
        n_paraphrases: int = 3,
        lane: Lane = "interactive",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> AsyncJob:
        job = await self._offloader.call(
            lambda: self._sync.submit(
                query,
                n_paraphrases=n_paraphrases,
                lane=lane,
                idempotency_key=idempotency_key,
                **fields,
            )
        )
        return AsyncJob(self._offloader, job)

    async def submit_many(
        self,
        queries: Iterable[Question],
        *,
        n_paraphrases: int = 3,
        lane: Lane = "bulk",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> AsyncBatch:
        batch = await self._offloader.call(
            lambda: self._sync.submit_many(
                queries,
                n_paraphrases=n_paraphrases,
                lane=lane,
                idempotency_key=idempotency_key,
                **fields,
            )
        )
        return AsyncBatch(self._offloader, batch)

    async def guard(
        self,
        query: Question | None = None,
        *,
        response: str | ChatObject | None = None,
        timeout: float | None = None,
        on_failure: OnFailure = "block",
        threshold: float | None = None,
        **fields: Unpack[GuardFields],
    ) -> GuardDecision:
        policy = GuardPolicy.of(timeout, on_failure, threshold)
        request = build_request(query, {"response": response, **fields})
        return await self._sync.guards.decide_async(request, self._sync._submitter(), policy)

    def guard_stream(
        self,
        chunks: AsyncIterable[object],
        query: Question | None = None,
        *,
        timeout: float | None = None,
        on_failure: OnFailure = "block",
        threshold: float | None = None,
        **fields: Unpack[GuardFields],
    ) -> AsyncGuardedStream:
        policy = GuardPolicy.of(timeout, on_failure, threshold)
        return AsyncGuardedStream(chunks, StreamCheck(self._sync, query, {**fields}, policy))

    async def job(self, job_id: str) -> AsyncJob:
        job = await self._offloader.call(lambda: self._sync.job(job_id))
        return AsyncJob(self._offloader, job)

    async def batch(self, batch_id: str) -> AsyncBatch:
        batch = await self._offloader.call(lambda: self._sync.batch(batch_id))
        return AsyncBatch(self._offloader, batch)

    def results(
        self, group: str = "default", *, timeout: float | None = None, redeliver_after: float = 30
    ) -> AsyncGenerator[CheckResult, None]:
        return self._offloader.follow(self._sync._feed(group, redeliver_after), timeout)
