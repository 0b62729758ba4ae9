"""Turns the planner's orders into Celery messages, which hold ids and nothing else."""

import json
import logging
import time
from collections.abc import Iterable, Sequence
from typing import Any

from celery import chord, signals
from celery.canvas import Signature
from kombu import Exchange, Queue
from kombu.transport.redis import Channel

from pas2_core.jobs.connection.link import Link
from pas2_core.jobs.steps import Order
from pas2_core.models import PARAPHRASE, Lane, Step, StepKind
from pas2_core.models.progress import LANES
from pas2_core.pipeline.planner import STEP_ORDER

from .celery_patches.chords import SEND_ERRORS

log = logging.getLogger(__name__)

_EXCHANGE = "checks.v1"


def queue_of(group: str) -> str:
    """Each group of workers has a Celery queue of its own."""
    return f"{_EXCHANGE}.{group}".removesuffix(".")


def queue_settings(group: str) -> dict[str, Any]:
    name = queue_of(group)
    own = Queue(name, Exchange(_EXCHANGE), routing_key=name)
    return {"task_queues": [own], "task_default_queue": name}


def rank_of(kind: StepKind) -> int:
    """Started work finishes first, so later steps outrank earlier ones. 0 is the highest."""
    return STEP_ORDER[::-1].index(kind)


def _priority(lane: Lane, kind: StepKind) -> int:
    return rank_of(kind) + len(STEP_ORDER) * LANES.index(lane)


@signals.before_task_publish.connect  # type: ignore[untyped-decorator]
def _note_the_time(headers: dict[str, Any], **_: Any) -> None:
    """Stamp a message, so that the reaper can tell a lost one from one that waits for a thread."""
    headers["sent"] = time.time()


class Dispatcher:
    def __init__(self, app: Any, link: Link) -> None:
        self._app = app
        self._link = link

    def send(self, orders: Sequence[Order]) -> None:
        """Send each order's steps, as a chord if another step follows them."""
        if not orders:
            return
        try:
            with self._app.one_round_trip():
                for order in orders:
                    tasks = [self._task(order, step) for step in order.steps]
                    if tasks and order.follow:
                        chord(tasks, self._task(order, order.follow), app=self._app).apply_async()
                        continue
                    for task in tasks:
                        task.apply_async()
        except SEND_ERRORS as error:
            log.warning("Tasks could not be sent (%s), so the reaper will.", type(error).__name__)

    def oldest_messages(self, groups: Iterable[str]) -> dict[str, dict[str, float]]:
        """For each group, the seconds that its oldest message of each `LANE|KIND` has waited."""
        ages: dict[str, dict[str, float]] = {group: {} for group in groups}
        lists = [(group, lane, kind) for group in ages for lane in LANES for kind in STEP_ORDER]
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            for group, lane, kind in lists:
                pipe.lindex(self._list_key(group, _priority(lane, kind)), -1)
            oldest = pipe.execute()
        for (group, lane, kind), message in zip(lists, oldest, strict=True):
            if message:
                sent = json.loads(message)["headers"].get("sent", 0)
                ages[group][f"{lane}|{kind}"] = time.time() - sent
        return ages

    def discard_messages(self, group: str) -> None:
        """Delete the waiting messages of a group that has no worker left."""
        priorities = range(len(LANES) * len(STEP_ORDER))
        with self._link.redis() as redis:
            redis.delete(*(self._list_key(group, priority) for priority in priorities))

    def _list_key(self, group: str, priority: int) -> str:
        """kombu keeps a list for each priority of a queue."""
        name = self._link.key("celery", queue_of(group))
        return f"{name}{Channel.sep}{priority}" if priority else name

    def _task(self, order: Order, step: Step) -> Signature:
        # A step that is sent again gets a new id, so that Flower keeps a row for each.
        usual_rounds = 1 if step == PARAPHRASE else 2
        again = f"-round{order.round}" if order.round > usual_rounds else ""
        return Signature(
            f"pas2.{step.kind}",
            (order.job_id,) if step.slot is None else (order.job_id, step.slot),
            immutable=True,
            app=self._app,
            task_id=f"{order.job_id}-{step.name}{again}",
            priority=_priority(order.lane, step.kind),
            queue=queue_of(order.group),
            declare=[],  # A list in Redis needs no declaring.
        )
