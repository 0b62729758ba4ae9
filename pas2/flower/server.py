"""Starts Flower's web application with PAS2's additions."""

import asyncio
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from flower import command, urls
from flower.app import Flower
from flower.options import options
from flower.views import BaseHandler
from tornado.web import authenticated

from pas2.client import Client
from pas2_core.errors import Unavailable

from .broker_page import BrokerPage
from .failures import Failure, FailureLog, cause_of, failure_of, job_of

log = logging.getLogger(__name__)

#: Seconds between two readings of the failures that Flower lacks.
_RECALL_EVERY = 30
#: Broker connections: two for each thread that Flower may have, opened only as needed.
_CONNECTIONS = 64
#: Read-only, since Flower's controls do not do what they say here: threads cannot be terminated,
#: the pool cannot grow, and a revoked task is sent again. `pas2 jobs cancel` stops a job.
_OPTIONS = (
    "--read_only",
    "--max_tasks=20000",
    "--purge_offline_workers=300",
    "--logging=warning",
    "--tasks_columns=name,uuid,state,result,received,runtime,worker",
)


def _template(name: str) -> str:
    """A template's absolute path, since Flower looks for a relative one among its own."""
    return str(Path(__file__).with_name(name))


class _TaskPage(BaseHandler):  # type: ignore[misc]
    """Shows a task with a link to its job. For a job's id or an unknown task, shows the job."""

    @authenticated
    def get(self, task_id: str) -> None:
        known, job_id = self.application.events.state.tasks, job_of(task_id)
        if task_id in known:
            task = self.format_task(known[task_id])
            self.render(_template("task.html"), job_id=job_id, task=task, read_only=True)
        else:
            tasks = [self.format_task(task) for id, task in known.items() if job_of(id) == job_id]
            tasks.sort(key=lambda task: task.received or task.timestamp)
            self.render(_template("job.html"), job_id=job_id, tasks=tasks)


class _FailureKeeper:
    """Saves and restores Flower's failures, on its event loop, which alone may touch its state."""

    def __init__(self, app: Flower, failures: FailureLog) -> None:
        self._loop = app.io_loop
        self._state = app.events.state
        self._failures = failures
        self._state.event_callback = self._on_event

    def _on_event(self, _: Any, event: dict[str, Any]) -> None:
        """Note a failure. Flower's state has yet to take the event, so the task is read later."""
        if event["type"] != "task-failed":
            return
        event["result"] = cause_of(
            event.get("exception") or ""
        )  # Flower shows and searches `result`.
        if not event.get("recalled"):
            self._loop.add_callback(self._keep, event["uuid"])

    async def _keep(self, task_id: str) -> None:
        try:
            await asyncio.to_thread(self._failures.add, failure_of(self._state.tasks[task_id]))
        except Unavailable as error:
            log.warning("The failure of %s could not be saved: %s", task_id, error)

    async def recall_forever(self) -> None:
        while True:
            with suppress(Unavailable):
                self._recall(await asyncio.to_thread(self._failures.read))
            await asyncio.sleep(_RECALL_EVERY)

    def _recall(self, failures: list[Failure]) -> None:
        shown = {job_of(id) for id, task in self._state.tasks.items() if task.state == "FAILURE"}
        for failure in failures:
            if job_of(failure["uuid"]) not in shown and failure["uuid"] not in self._state.tasks:
                # With a time of receipt, the event would count as a heartbeat of its worker.
                event = {"type": "task-failed", "local_received": 0, "clock": 0, "recalled": True}
                self._state.event(failure | event)


def run(celery_app: Any, client: Client, arguments: Sequence[str]) -> None:
    """Serves until SIGTERM or Ctrl-C. `arguments` are Flower's own options."""
    command.apply_env_options()
    command.apply_options(sys.argv[0], [*_OPTIONS, *arguments])
    command.extract_settings()
    command.setup_logging()
    # The inspector warns four times when no worker is up yet, as at each start of `pas2 up`.
    logging.getLogger("flower.inspector").setLevel(logging.ERROR)
    # A worker's page asks eight questions at once, and each holds one connection while it waits
    # for a second. With the workers' small pool, they would wait for each other for ever.
    celery_app.conf.broker_pool_limit = _CONNECTIONS
    app = Flower(capp=celery_app, options=options, **urls.settings)
    prefix = f"/{options.url_prefix.strip('/')}" if options.url_prefix else ""
    pages = [
        (prefix + "/task/([0-9a-f]{32}(?:-.+)?)", _TaskPage),
        (prefix + "/broker", BrokerPage, {"link": client.link}),
    ]
    app.add_handlers(".*", pages)
    app.io_loop.add_callback(_FailureKeeper(app, FailureLog(client)).recall_forever)
    signal.signal(signal.SIGTERM, command.sigterm_handler)
    app.start_http_server()
    try:
        with suppress(KeyboardInterrupt):
            app.start()
    finally:
        app.stop()
