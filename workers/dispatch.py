"""Turns a job's next steps into Celery messages, which hold ids and nothing else."""

import json
import logging
import time

from celery import chord
from celery.canvas import Signature
from redis import RedisError

from pas2_core.jobs.steps import Order
from pas2_core.models.progress import LANES, Lane

from .celery_app import app, link, publisher

log = logging.getLogger(__name__)

#: Started work finishes first, so later stages outrank earlier ones. 0 is the highest.
STAGE_RANK = {"judge": 0, "respond": 1, "paraphrase": 2}


def send(*orders: Order | None) -> None:
    try:
        with publisher.together():
            for order in orders:
                if order and order.steps and order.steps[0].startswith("respond"):
                    header = [_task(order, step) for step in order.steps]
                    chord(header, _task(order, "judge"), app=app).apply_async()
                elif order and order.steps:
                    _task(order, order.steps[0]).apply_async()
    except RedisError as error:
        log.warning("Tasks could not be sent (%s), so the reaper will.", type(error).__name__)


def _task(order: Order, step: str) -> Signature:
    stage, _, slot = step.partition("-")
    # A step that is sent again gets a new id, so that Flower keeps a row for each.
    usual_round = 1 if stage == "paraphrase" else 2
    again = "" if order.round == usual_round else f"-round{order.round}"
    return Signature(
        f"pas2.{stage}",
        (order.job_id, int(slot)) if slot else (order.job_id,),
        immutable=True,
        app=app,
        task_id=f"{order.job_id}-{step}{again}",
        priority=_priority(order.lane, stage),
    )


def _priority(lane: Lane, stage: str) -> int:
    return STAGE_RANK[stage] + len(STAGE_RANK) * LANES.index(lane)


def oldest_messages() -> dict[str, float]:
    """Seconds that the oldest message of each `LANE|STAGE` has waited for a thread."""
    queues = [(lane, stage) for lane in LANES for stage in STAGE_RANK]
    with link.redis() as redis, redis.pipeline(transaction=False) as pipe:
        for lane, stage in queues:
            pipe.lindex(publisher.queue_key(_priority(lane, stage)), -1)
        oldest = pipe.execute()
    return {
        "|".join(queue): time.time() - json.loads(message)["headers"].get("sent", 0)
        for queue, message in zip(queues, oldest, strict=True)
        if message
    }
