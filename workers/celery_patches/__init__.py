"""Where PAS2 changes how Celery and kombu behave. Each change names the fault that it avoids."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import celery

from pas2_core.jobs.connection.address import Address

from . import broker, channels
from .chords import RecordBackend

_batching: ContextVar[Any] = ContextVar("batching", default=None)


class _App(celery.Celery):  # type: ignore[misc]
    """An app that ignores `CELERY_BROKER_URL` and its like, which a host project may set."""

    backend_cls = RecordBackend

    def __init__(self, address: Address, **options: Any) -> None:
        self._url, self._tls = channels.kombu_url(address), address.tls
        super().__init__("pas2", broker=self._url, **options)

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._url, **options | {"ssl": self._tls})

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self._url, **options | {"ssl": self._tls})

    @contextmanager
    def one_round_trip(self) -> Iterator[None]:
        """Send this thread's tasks in one batch. A chord takes no producer, so one is set here."""
        with self.producer_or_acquire() as producer, producer.batch():
            outside = _batching.set(producer)
            try:
                yield
            finally:
                _batching.reset(outside)

    def producer_or_acquire(self, producer: Any = None) -> Any:
        return super().producer_or_acquire(producer or _batching.get())


def new_app(address: Address) -> Any:
    channels.install(address)
    broker.hush()
    app = _App(
        address,
        task_cls=broker.Task,
        loader="app",  # Otherwise CELERY_LOADER would choose the loader.
        fixups=[],  # Otherwise DJANGO_SETTINGS_MODULE would load the host's project.
    )
    # A pool of threads: calls only wait on the network, gevent stalls, and asyncio has no pool.
    app.conf.worker_pool = broker.Pool
    app.on_after_configure.connect(_use_our_classes, weak=False)
    return app


def _use_our_classes(sender: Any, **_: Any) -> None:
    sender.events.dispatcher_cls = broker.Events
    sender.amqp.Connection = broker.Connection
