"""Starts and stops a worker's own threads, on Celery's signals."""

import gc
import logging
import resource
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import signals

from pas2_core import logs
from pas2_core.errors import BacklogFull, PAS2Error, Unavailable

from . import admission, broker, upkeep, webhooks
from .celery_app import settings
from .runtime import runtime

log = logging.getLogger(__name__)


class _Lifecycle:
    def __init__(self) -> None:
        self._stopped = threading.Event()

    def set_up_logging(self, **_: Any) -> None:
        logs.configure(settings)

    def prepare(self, sender: Any, **_: Any) -> None:
        logs.configure(settings)
        self._name, self._threads = sender.hostname, sender.concurrency
        self._heart = upkeep.Heart(sender.hostname, sender.concurrency)
        self._repeat(self._heart.beat, min(1.0, settings.lease / 3))
        try:
            webhooks.require_secret()
            runtime.prepare()
        except PAS2Error as error:
            self.stop()
            log.error("%s", error)
            raise SystemExit(2) from None  # Celery would log any other exception and go on.
        _allow_many_sockets()
        # Most objects are the SDKs' own and live for ever. Scanning them cost a sixth of the CPU.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)

    def start(self, **_: Any) -> None:
        broker.hush()  # Celery has turned its warnings back on.
        with suppress(Unavailable, BacklogFull):
            runtime.fleet.publish(runtime.profile)
        with suppress(Unavailable, BacklogFull):
            self._heart.beat("ready")
        self._repeat(upkeep.renew_leases, min(2.0, settings.lease / 4))
        self._repeat(upkeep.reap, 1.0)
        self._repeat(broker.Dispatcher.send_batch, 0.25)
        for duty in (admission.run, webhooks.run):
            threading.Thread(target=duty, args=[runtime.link], daemon=True).start()
        log.info("%s is ready, with %d threads", self._name, self._threads)

    def drain(self, **_: Any) -> None:
        """Celery now waits for the running tasks. Leases are renewed until it has."""
        runtime.draining.set()

    def stop(self, **_: Any) -> None:
        runtime.draining.set()
        self._stopped.set()
        broker.Dispatcher.send_batch()
        with suppress(Unavailable, BacklogFull):
            self._heart.beat("stopped")

    def _repeat(self, duty: Callable[[], object], every: float) -> None:
        threading.Thread(
            target=upkeep.repeat, args=[duty, self._stopped, every], daemon=True
        ).start()


def _allow_many_sockets() -> None:
    """Each thread may hold a connection to each provider, and 1,024 is a common limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


_lifecycle = _Lifecycle()
signals.setup_logging.connect(_lifecycle.set_up_logging)
signals.worker_init.connect(_lifecycle.prepare)
signals.worker_ready.connect(_lifecycle.start)
signals.worker_shutting_down.connect(_lifecycle.drain)
signals.worker_shutdown.connect(_lifecycle.stop)
