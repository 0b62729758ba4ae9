"""Words the reasons why jobs are not moving, for status, logs and waiting commands."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from pas2_core.models import Notice

from .fleet import Pause, Worker

#: Past this percentage of its memory, Redis could not take the answers and results of more jobs.
FULL_PERCENT = 95

NO_WORKER = Notice(code="no_worker", message="No worker is running: start `pas2 worker`.")
NO_CONTENT = (
    "Traces come with no message content, so they cannot be checked. In the application, set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or switch on its own capture."
)


def redis_full(percent: float) -> Notice:
    return Notice(
        code="redis_full",
        message=(
            f"Redis is {percent:.0f}% full, so no more jobs are started. Run `pas2 jobs free` to "
            "drop ended jobs, or raise its maxmemory."
        ),
    )


def of_redis(info: dict[str, Any]) -> Iterator[Notice]:
    """The obstacles that Redis's INFO shows: a disk that fails, or memory that is full."""
    if "err" in (info.get("aof_last_write_status"), info.get("rdb_last_bgsave_status")):
        yield Notice(
            code="redis_disk",
            message="Redis cannot write to its disk, so it refuses all work: free space there.",
        )
    if (limit := info.get("maxmemory")) and (
        used := 100 * info["used_memory"] / limit
    ) >= FULL_PERCENT:
        yield redis_full(used)


def of_workers(workers: list[Worker]) -> Iterator[Notice]:
    if not workers:
        yield NO_WORKER
    elif all(worker.state == "draining" for worker in workers):
        yield Notice(code="no_worker", message="Every worker is stopping: start `pas2 worker`.")
    elif not any(worker.takes_jobs for worker in workers):
        yield Notice(
            code="no_worker", message="No worker takes messages: restart the stalled ones."
        )


def undecided(causes: Counter[str]) -> str:
    counts = ", ".join(f"{cause} {count:,}" for cause, count in causes.most_common())
    return f"Guards that could not decide, in this hour and the last: {counts}."


def of_pauses(
    pauses: list[Pause], lane: str | None, models: Collection[str] | None, project: str | None
) -> Iterator[Notice]:
    """The pauses that hold a job of this lane, these models and this project. None matches any."""
    for pause in pauses:
        kind, _, name = pause.what.partition(":")
        wanted = {"lane": lane, "project": project}.get(kind)
        if wanted not in (None, name) or (
            kind == "model" and models is not None and name not in models
        ):
            continue
        what = f"Bulk work for {name}" if kind == "model" else f"The {name} {kind}"
        minutes = (time.time() - pause.since) // 60
        since = f" for {minutes:,.0f} min" if minutes >= 2 else ""
        yield Notice(code=pause.code, message=f"{what} has been paused{since}. {pause.message}")


def refusing(model: str) -> Notice:
    return Notice(
        code="rate_limited",
        message=f"{model} answers every call with a 429. Calls wait for its limit to clear.",
    )


def unsent_webhooks(count: int) -> Notice:
    return Notice(
        code="no_webhook_worker",
        message=f"{count:,} webhooks wait, and no worker has PAS2_WEBHOOK_ALLOW: set it on one.",
    )


def newer_format(jobs: int) -> Notice:
    return Notice(
        code="newer_format",
        message=f"{jobs:,} waiting jobs need a newer release of PAS2: upgrade the workers.",
    )
