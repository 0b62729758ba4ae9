"""`Client` for asyncio. Round trips run on a few threads, and waiting holds none of them."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from typing import Self, TypeVar, Unpack

from pas2_core.jobs.batches import BatchCounts
from pas2_core.jobs.store import checked_id
from pas2_core.models import CheckResult, Event, Lane, Status
from pas2_core.settings import Settings

from . import polls
from .client import Batch, Client, Job, Question, RequestFields
from .waiting import Countdown, Poll, attempt

T = TypeVar("T")

_THREADS = 8


class AsyncJob:
    """`Job`, with `await` and `async for`."""

    def __init__(self, client: "AsyncClient", job_id: str) -> None:
        self._client = client
        self._job = Job(client.sync, checked_id(job_id))
        self.id = job_id

    def __repr__(self) -> str:
        return f"AsyncJob({self.id!r})"

    async def status(self) -> Status:
        return await self._client.call(self._job.status)

    def events(self, after: int = 0, timeout: float | None = None) -> AsyncGenerator[Event, None]:
        sync = self._client.sync
        return self._client.follow(polls.events(sync.link, sync.store, self.id, after), timeout)

    async def result(self, timeout: float | None = None) -> CheckResult:
        sync = self._client.sync
        poll = polls.result(sync.link, sync.store, self.id)
        [result] = [found async for found in self._client.follow(poll, timeout)]
        return result

    async def cancel(self) -> bool:
        return await self._client.call(self._job.cancel)

    async def delete(self) -> None:
        await self._client.call(self._job.delete)


class AsyncBatch:
    """`Batch`, with `await` and `async for`."""

    def __init__(self, client: "AsyncClient", batch_id: str) -> None:
        self._client = client
        self._batch = Batch(client.sync, batch_id)
        self.id = batch_id

    def __repr__(self) -> str:
        return f"AsyncBatch({self.id!r})"

    async def counts(self) -> BatchCounts:
        return await self._client.call(self._batch.counts)

    async def jobs(self) -> list[AsyncJob]:
        client = self._client
        return await client.call(lambda: [AsyncJob(client, job.id) for job in self._batch.jobs()])

    def results(self, timeout: float | None = None) -> AsyncGenerator[CheckResult, None]:
        sync = self._client.sync
        poll = polls.batch_results(sync.link, sync.store, sync.batches, self.id)
        return self._client.follow(poll, timeout)

    async def cancel(self) -> None:
        await self._client.call(self._batch.cancel)

    async def delete(self) -> None:
        await self._client.call(self._batch.delete)


class AsyncClient:
    """Bound to no event loop, so it may be made at import time and used after a fork."""

    def __init__(self, redis_url: str | None = None, *, settings: Settings | None = None) -> None:
        self.sync = Client(redis_url, settings=settings)
        self._threads: dict[int, ThreadPoolExecutor] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.call(self.sync.close)
        self._threads.pop(os.getpid()).shutdown(wait=False)

    async def submit(
        self,
        query: Question,
        *,
        n_paraphrases: int = 3,
        lane: Lane = "interactive",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> AsyncJob:
        job = await self.call(
            lambda: self.sync.submit(
                query,
                n_paraphrases=n_paraphrases,
                lane=lane,
                idempotency_key=idempotency_key,
                **fields,
            )
        )
        return AsyncJob(self, job.id)

    async def submit_many(
        self,
        queries: Iterable[Question],
        *,
        n_paraphrases: int = 3,
        lane: Lane = "bulk",
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> AsyncBatch:
        batch = await self.call(
            lambda: self.sync.submit_many(
                queries,
                n_paraphrases=n_paraphrases,
                lane=lane,
                idempotency_key=idempotency_key,
                **fields,
            )
        )
        return AsyncBatch(self, batch.id)

    async def job(self, job_id: str) -> AsyncJob:
        await self.call(lambda: self.sync.job(job_id))
        return AsyncJob(self, job_id)

    async def batch(self, batch_id: str) -> AsyncBatch:
        await self.call(lambda: self.sync.batch(batch_id))
        return AsyncBatch(self, batch_id)

    async def results(
        self, group: str = "default", *, timeout: float | None = None, redeliver_after: float = 30
    ) -> AsyncGenerator[CheckResult, None]:
        results = self.follow(self.sync.feed(group, redeliver_after), timeout)
        with suppress(TimeoutError):
            async with aclosing(results):
                async for result in results:
                    yield result

    async def call(self, action: Callable[[], T]) -> T:
        """Run something that talks to Redis, off the event loop."""
        threads = self._threads.get(os.getpid()) or self._threads.setdefault(
            os.getpid(), ThreadPoolExecutor(_THREADS, thread_name_prefix="pas2")
        )
        return await asyncio.get_running_loop().run_in_executor(threads, action)

    async def follow(self, poll: Poll[T], timeout: float | None) -> AsyncGenerator[T, None]:
        """As `waiting.follow`."""
        countdown, stirred, loop = Countdown(timeout), asyncio.Event(), asyncio.get_running_loop()

        def stir(message: bytes) -> None:
            if message != poll.ignore:
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(stirred.set)

        with self.sync.watcher.watch(poll.channel, stir):
            while True:
                stirred.clear()
                items, done, away = await self.call(lambda: attempt(poll))
                for item in items:
                    yield item
                if done:
                    return
                if not items:
                    alarm = loop.call_later(countdown.next_wait(away), stirred.set)
                    try:
                        await stirred.wait()
                    finally:
                        alarm.cancel()
                elif poll.idle_timeout:
                    countdown.restart()
