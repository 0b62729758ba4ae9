"""The adapter for `python:MODULE:FUNCTION`, the user's own plain or async function."""

import asyncio
import contextvars
import inspect
import os
import pkgutil
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from pas2_core.errors import ProviderError, SettingsError
from pas2_core.providers.applications import inputs_of, misfit, outline, reply_of, unread_lists
from pas2_core.providers.base import Adapter, Call, Diagnosis, Exchange, Received
from pas2_core.providers.failures import ErrorReply, failure, one_line, usual_cause
from pas2_core.providers.prices import billed
from pas2_core.providers.wire import Tokens
from pas2_core.settings import Settings
from pas2_core.settings.applications import PLACEHOLDERS

Target = Callable[..., Any]

_ADVICE = {
    "answer": 'Return the answer as a string, or {"answer": ..., "context": [...]}.',
    "context": 'Return texts, {"id", "text"} objects or LangChain documents as the context.',
    "unread": "Return its passages as `context`, or an empty list if it has none.",
}


class Function(Adapter):
    def __init__(
        self, provider: str, settings: Settings, given: Mapping[str, Target] | None = None
    ) -> None:
        """`given` has functions by model name, which then need no import."""
        super().__init__(provider, settings)
        self._functions = dict(given or {})

    def load(self, model: str) -> None:
        if model not in self._functions:
            if problem := self.settings.why_not(model):
                raise SettingsError(problem)
            self._functions[model] = _imported(model)

    def send(self, call: Call) -> Received:
        try:
            self.load(call.model)
        except SettingsError as error:
            raise ProviderError("unknown_model", str(error)) from error
        function = self._functions[call.model]
        taken = ["query", *_keywords(function)]
        inputs, unsent = inputs_of(call, taken, "give it a parameter `%s`", self.settings)
        query = inputs.pop("query")
        future = _start(lambda: function(query, **inputs), call.timeout)
        if not wait([future], call.timeout).done:
            raise failure("timeout", call.model, self.settings)
        if raised := future.exception():
            raise self._failure(call.model, raised) from raised
        try:
            answer, context = _parts(call, future.result())
            reply = reply_of(call, answer, context, _ADVICE, self.settings)
            unread = unread_lists(call, future.result(), _ADVICE["unread"])
            return Received(replace(reply, warnings=unsent + unread))
        except ProviderError as error:
            error.usage = billed(call.model, Tokens(None, None), self.settings)
            raise

    def _failure(self, model: str, raised: BaseException) -> ProviderError:
        """An exception counts as a server's fault, unless it carries an HTTP status of its own,
        as the errors of the providers' SDKs and of HTTP libraries do."""
        if isinstance(raised, TimeoutError):
            return failure("timeout", model, self.settings)
        response = getattr(raised, "response", None)
        status = getattr(raised, "status_code", None) or getattr(response, "status_code", None)
        if not isinstance(status, int):
            message = f"{model} raised {type(raised).__name__}."
            return ProviderError("server_error", message, one_line(str(raised)))
        headers = {k.lower(): v for k, v in getattr(response, "headers", {}).items()}
        reply = ErrorReply.of(Exchange(status, str(raised).encode(errors="replace"), headers))
        error = failure(usual_cause(reply), model, self.settings, reply)
        error.message = f"{model} raised {type(raised).__name__}, with HTTP {status}."
        return error

    def diagnose(self, model: str) -> Diagnosis:
        self.load(model)
        return Diagnosis("ok", "It can be imported. It was not called.")


def name_of(function: Target) -> str:
    """The model name for a function that is given as an object."""
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"python:{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"


def _imported(model: str) -> Target:
    name = model.partition(":")[2]
    if not all(name.partition(":")):
        raise SettingsError(f"Write {model!r} as python:MODULE:FUNCTION.")
    # Neither the `pas2` command nor its workers have the working folder on their path. It goes
    # last, so that no file there can stand in for a library.
    if (folder := os.getcwd()) not in sys.path:
        sys.path.append(folder)
    try:
        function = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise SettingsError(
            f"{model} cannot be imported from {folder} or the installed packages "
            f"({type(error).__name__}: {one_line(str(error))})."
        ) from error
    if not callable(function):
        raise SettingsError(f"{model} is not a function.")
    return function  # type: ignore[no-any-return]


def _keywords(function: Target) -> list[str]:
    """The parts of a request that the function asks for, by its parameters after the first."""
    with suppress(ValueError, TypeError):  # Some callables have no signature.
        names = list(inspect.signature(function).parameters)[1:]
        return [name for name in names if name in PLACEHOLDERS and name != "query"]
    return []


def _parts(call: Call, returned: object) -> tuple[object, object]:
    if not isinstance(returned, Mapping):
        return returned, None
    if "answer" not in returned:
        raise misfit(call, f"no `answer`, but {outline(returned)}", _ADVICE["answer"])
    return returned["answer"], returned.get("context")


def _start(call: Callable[[], Any], timeout: float) -> Future[Any]:
    """Run on a thread of its own, so that a function that hangs cannot hold up its check."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            result = call()
            if inspect.isawaitable(result):
                awaited = _awaited(result, timeout)
                result = asyncio.run_coroutine_threadsafe(awaited, _loop()).result()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


async def _awaited(result: Awaitable[Any], timeout: float) -> Any:
    try:
        async with asyncio.timeout(timeout):
            return await result
    except SystemExit as error:  # SystemExit would stop the loop that every call shares.
        raise RuntimeError("the function called sys.exit") from error


_loop_lock = threading.Lock()


def _loop() -> asyncio.AbstractEventLoop:
    """The process's one event loop. An async client that the user keeps is tied to its loop."""
    with _loop_lock:
        return _loop_of(os.getpid())


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="pas2-async-target", daemon=True).start()
    return loop
