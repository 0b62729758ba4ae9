"""Requests that stay open: `?wait=` and event streams."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing, suppress
from typing import Any

from fastapi import Response
from starlette.types import Receive, Scope, Send

from pas2_core.errors import JobCancelled, JobNotFound
from pas2_core.models import Event

from .backend import Backend

#: A longer `?wait=` is answered after this many seconds.
MAX_WAIT = 300


async def hold(
    backend: Backend, receive: Receive, *work: Coroutine[Any, Any, object], seconds: float | None
) -> None:
    """Return when some `work` ends, the time is up, the client leaves, or the server stops."""
    tasks = list(map(asyncio.create_task, (*work, _left(receive), backend.stopping.wait())))
    backend.held_open += 1
    try:
        ended, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        backend.held_open -= 1
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        with suppress(JobCancelled, JobNotFound):  # The caller's next look says so.
            task.result()


async def _left(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class EventStream(Response):
    """Events have no `event:` name, so `onmessage` also gets the stages of later releases."""

    media_type = "text/event-stream"

    def __init__(self, backend: Backend, events: AsyncGenerator[Event, None]) -> None:
        self._backend = backend
        self._events = events
        self.status_code = 200
        self.background = None
        self.init_headers({"x-accel-buffering": "no"})  # Or nginx would hold the events back.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        async def relay() -> None:
            async with aclosing(self._events):
                async for event in self._events:
                    # As ASCII, since some clients also break lines at U+2028 and U+0085.
                    data = event.model_dump_json(ensure_ascii=True)
                    await write(f"id: {event.id}\ndata: {data}\n\n")

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(self._backend.keepalive)
                await write(": keep-alive\n\n")

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await hold(self._backend, receive, relay(), keep_alive(), seconds=None)
        await send({"type": "http.response.body"})
