"""Changes to how a Celery worker connects, runs and reports, each with the fault that it avoids."""

import logging
import warnings
from typing import Any, ClassVar

import celery
import kombu
from celery.concurrency import thread
from celery.events import EventDispatcher
from celery.exceptions import SecurityWarning
from celery.worker import request, state
from kombu.asynchronous import get_event_loop

log = logging.getLogger(__name__)


class Connection(kombu.Connection):  # type: ignore[misc]
    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        """kombu backs off to 30 s, so a worker would idle that long after Redis is back."""
        return super().ensure_connection(*args, **{"interval_step": 0} | options)


class Request(request.Request):  # type: ignore[misc]
    def acknowledge(self) -> None:
        """Skip the acknowledgement: `Channel` in channels.py takes messages without one."""
        self.acknowledged = True


class Task(celery.Task):  # type: ignore[misc]
    Request = f"{__name__}:Request"


class Pool(thread.TaskPool):  # type: ignore[misc]
    """Wakes the main loop when a thread is free. With prefetch off, Celery takes a second."""

    threads: ClassVar[int] = 1

    @classmethod
    def is_full(cls) -> bool:
        return len(state.reserved_requests) >= cls.threads

    def on_start(self) -> None:
        Pool.threads = self.limit

    def on_apply(self, *args: Any, **kwargs: Any) -> Any:
        applied = super().on_apply(*args, **kwargs)
        applied.f.add_done_callback(self._wake)
        return applied

    def _wake(self, _: object) -> None:
        # Several threads may finish together, so this errs toward waking.
        if len(state.reserved_requests) >= self.limit - 8 and (loop := get_event_loop()):
            loop.call_soon(lambda: None)


class Events(EventDispatcher):  # type: ignore[misc]
    """Keeps task events until `send_batch`.

    Celery publishes them almost one by one, and hoards them without limit while Redis is away.
    """

    current: ClassVar["Events | None"] = None

    def __init__(self, *args: Any, **options: Any) -> None:
        ours = {"buffer_limit": 10**9, "on_send_buffered": None, "buffer_while_offline": False}
        super().__init__(*args, **options | ours)
        if self.buffer_group:
            Events.current = self

    def _publish(self, *args: Any, **kwargs: Any) -> None:
        try:
            super()._publish(*args, **kwargs)
        except Exception as error:  # kombu passes on its own errors, redis-py's and the socket's.
            log.debug("Events for Flower were dropped: %r", error)

    @classmethod
    def send_batch(cls) -> None:
        if cls.current:
            cls.current.flush()


def hush() -> None:
    """Silence Celery's warnings about late acks, which PAS2 does not use, and running as root."""
    warnings.filterwarnings("ignore", r"\s*In Celery 5\.1 we introduced")
    warnings.filterwarnings("ignore", category=SecurityWarning)
