"""Starts and stops a worker's duties, on Celery's signals."""

import gc
import logging
import resource
import threading
from contextlib import suppress
from typing import Any

from celery import signals

from pas2_core import logs
from pas2_core.errors import PAS2Error
from pas2_core.jobs.connection.permissions import require_permissions
from pas2_core.settings.unknown import unknown_variables

from .celery_patches import broker
from .duties import DUTIES
from .duties.base import Duty, repeat
from .duties.heartbeat import Heartbeat
from .runtime import Runtime

log = logging.getLogger(__name__)

#: How often task events go to Flower.
_EVENTS_EVERY = 0.25


class Lifecycle:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._duties: list[Duty] = []
        self._heartbeat: Heartbeat | None = None

    def connect(self) -> None:
        signals.setup_logging.connect(self._set_up_logging, weak=False)
        signals.worker_init.connect(self._prepare, weak=False)
        signals.worker_ready.connect(self._start, weak=False)
        signals.worker_shutting_down.connect(self._drain, weak=False)
        signals.worker_shutdown.connect(self._stop, weak=False)

    def _set_up_logging(self, **_: Any) -> None:
        logs.configure(self._runtime.settings)

    def _prepare(self, sender: Any, **_: Any) -> None:
        runtime = self._runtime
        self._set_up_logging()
        self._name, self._threads = sender.hostname, sender.concurrency
        for warning in unknown_variables(runtime.settings):
            log.warning("%s", warning)
        try:
            runtime.settings.require(runtime.settings.needed_models)
            require_permissions(runtime.link)
            self._heartbeat = Heartbeat(runtime, self._name, self._threads)
            _in_background(self._heartbeat.run)
            self._duties = [duty(runtime) for duty in DUTIES]
            runtime.prepare()
        except Exception as error:  # Celery would log the error and go on.
            self._stop()
            if isinstance(error, PAS2Error):
                log.error("%s", error)
                raise SystemExit(2) from None
            log.exception("The worker could not start")
            raise SystemExit(1) from None
        _allow_many_sockets()
        # Most objects are the libraries' and live for ever. Scanning them cost a sixth of the CPU.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)

    def _start(self, **_: Any) -> None:
        broker.hush()  # Celery has turned its warnings back on.
        assert self._heartbeat
        self._heartbeat.beat("ready")
        _in_background(repeat, broker.Events.send_batch, self._runtime.stopped, _EVENTS_EVERY)
        for duty in self._duties:
            _in_background(duty.run)
        log.info("%s is ready, with %d threads", self._name, self._threads)

    def _drain(self, **_: Any) -> None:
        """Stop taking work. Leases are still renewed while Celery waits for the running tasks."""
        self._runtime.draining.set()

    def _stop(self, **_: Any) -> None:
        self._runtime.draining.set()
        self._runtime.stopped.set()
        broker.Events.send_batch()
        for duty in self._duties:
            duty.stop()
        if self._heartbeat:
            self._heartbeat.beat("stopped")


def _in_background(work: Any, *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _allow_many_sockets() -> None:
    """Raise the limit on open files, often 1,024: each thread may connect to each provider."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
