"""What `guard_stream` returns, for `Client` and for `AsyncClient`."""

import asyncio
import inspect
import threading
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable
from contextlib import suppress
from contextvars import copy_context
from queue import SimpleQueue
from typing import Self

from .decisions import GuardDecision
from .stream_check import Chunk, End, Output, StreamCheck


def _start(work: Callable[..., object], *arguments: object) -> None:
    run = copy_context().run
    threading.Thread(target=run, args=[work, *arguments], name="pas2-stream", daemon=True).start()


class _Outcome:
    """Shared with the generator, which must not hold its stream: dropping that then cancels."""

    decision: GuardDecision | None = None


class GuardedStream:
    """The checked text. `decision` is None until it has ended. `close` cancels the work."""

    def __init__(self, chunks: Iterable[object], check: StreamCheck) -> None:
        self._outcome = _Outcome()
        self._texts = _checked(chunks, check, self._outcome)

    @property
    def decision(self) -> GuardDecision | None:
        return self._outcome.decision

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        return next(self._texts)

    def close(self) -> None:
        self._texts.close()


class AsyncGuardedStream:
    """`GuardedStream`, with `async for` and `aclose`."""

    def __init__(self, chunks: AsyncIterable[object], check: StreamCheck) -> None:
        self._outcome = _Outcome()
        self._texts = _checked_async(chunks, check, self._outcome)

    @property
    def decision(self) -> GuardDecision | None:
        return self._outcome.decision

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        return await anext(self._texts)

    async def aclose(self) -> None:
        await self._texts.aclose()


def _checked(
    chunks: Iterable[object], check: StreamCheck, outcome: _Outcome
) -> Generator[str, None, None]:
    outputs: SimpleQueue[Output] = SimpleQueue()
    left = threading.Event()

    def read_source() -> None:
        try:
            for chunk in chunks:
                if left.is_set():
                    getattr(chunks, "close", lambda: None)()
                    return
                check.inbox.put(Chunk(chunk))
            check.inbox.put(End())
        except BaseException as error:
            check.inbox.put(End(error))

    _start(read_source)
    _start(check.run, outputs.put)
    try:
        while isinstance(output := outputs.get(), str):
            if output:
                yield output
        outcome.decision = _decision(output)
    finally:
        left.set()
        check.inbox.put(End(GeneratorExit()))


async def _checked_async(
    chunks: AsyncIterable[object], check: StreamCheck, outcome: _Outcome
) -> AsyncGenerator[str, None]:
    outputs: asyncio.Queue[Output] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def emit(output: Output) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(outputs.put_nowait, output)

    async def read_source() -> None:
        try:
            async for chunk in chunks:
                check.inbox.put(Chunk(chunk))
            check.inbox.put(End())
        except Exception as error:
            check.inbox.put(End(error))

    reading = asyncio.create_task(read_source())
    _start(check.run, emit)
    try:
        while isinstance(output := await outputs.get(), str):
            if output:
                yield output
        outcome.decision = _decision(output)
    finally:
        check.inbox.put(End(GeneratorExit()))
        if reading.cancel():
            await asyncio.wait([reading])
            close = getattr(chunks, "aclose", None) or getattr(chunks, "close", None)
            if close and inspect.isawaitable(closing := close()):
                await closing


def _decision(output: GuardDecision | BaseException) -> GuardDecision:
    if isinstance(output, BaseException):
        raise output
    return output
