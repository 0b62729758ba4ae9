"""Builds the arguments of the scripts that accept new jobs, and interprets their replies."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pas2_core.errors import (
    BacklogFull,
    IdempotencyConflict,
    InvalidRequest,
    JobNotFound,
    PAS2Error,
)
from pas2_core.models import CheckRequest, Lane

from .room import NewJob, no_room, supplied_bytes
from .routes import queue_fields

DEFAULT_PROJECT = "default"
#: A project's name becomes part of a queue's name, so its characters are limited.
PROJECT_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")


class BudgetSpent(BacklogFull):
    """The project has spent its budget for the day."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Whose new jobs these are. The limits are the project's, and None is no limit."""

    project: str = DEFAULT_PROJECT
    #: The caller's W3C `traceparent`.
    trace: str | None = None
    max_backlog: int | None = None
    #: The script rejects for the budget, so a repeat under an idempotency key still gets its job.
    budget_spent: bool = False


ANYBODY = Origin()


def checked_project(name: str) -> str:
    if not isinstance(name, str) or not PROJECT_NAME.fullmatch(name):
        raise InvalidRequest(
            "project: a name has up to 64 small letters, digits, dots, - and _", "project"
        )
    return name


def new_job(request: CheckRequest, lane: Lane, origin: Origin, **others: str | None) -> NewJob:
    """A new job's record. `others` are more fields of `JobRecord`, and None is left out."""
    fields = others | queue_fields(request, lane, origin.project)
    fields["project"] = None if origin.project == DEFAULT_PROJECT else origin.project
    fields["trace"] = origin.trace
    fields["webhook"] = "pending" if request.callback_url else None
    stored = request.stored()
    if supplied := supplied_bytes(request, stored):
        fields["supplied"] = str(supplied)
    return NewJob(request, stored, {name: value for name, value in fields.items() if value})


def for_create(job_id: str, job: NewJob) -> str:
    """The job as `create` in lua/_intake.lua takes it."""
    return json.dumps({"id": job_id, "fields": job.fields})


def limit_arguments(lane: Lane, max_backlog: int, origin: Origin) -> dict[str, str | int]:
    """What `rejection` in lua/_intake.lua reads."""
    return {
        "lane": lane,
        "max_backlog": max_backlog,
        "project": origin.project,
        "project_backlog": "" if origin.max_backlog is None else origin.max_backlog,
        "budget_spent": int(origin.budget_spent),
    }


def idempotency(
    key: str | None, kind: str, lane: Lane, requests: Sequence[CheckRequest], project: str
) -> dict[str, str]:
    """Hashes of an idempotency key and of its requests. The key itself may be a user's text."""
    if key is None:
        return {"key_hash": "", "digest": ""}
    if not isinstance(key, str) or not 0 < len(key) <= 1000:
        raise InvalidRequest("idempotency_key: must have 1 to 1,000 characters", "idempotency_key")
    digest = sha256(lane.encode())
    for request in requests:
        digest.update(request.identity())
    owner = kind if project == DEFAULT_PROJECT else f"{kind}@{project}"
    name = sha256(f"{owner}:{key}".encode(errors="surrogatepass"))
    return {"key_hash": name.hexdigest()[:32], "digest": digest.hexdigest()[:32]}


def accepted(reply: list[Any], count: int, lane: Lane, max_backlog: int, origin: Origin) -> str:
    """The id that a script gave for `count` new jobs, or its rejection as an error."""
    match reply:
        case [b"accepted", bytes(found)]:
            return found.decode()
    raise rejection(reply, count, lane, max_backlog, origin)


def rejection(
    reply: list[Any], count: int, lane: Lane, max_backlog: int, origin: Origin
) -> PAS2Error:
    match reply:
        case [b"conflict", _]:
            return IdempotencyConflict(
                "This idempotency key belongs to another request: use a new one."
            )
        case [b"memory", percent, unfinished, bytes_each, is_a_guess]:
            return no_room(count, percent, unfinished, bytes_each, bool(is_a_guess))
        case [b"backlog"]:
            return BacklogFull(
                f"The {lane} lane holds at most {max_backlog:,} waiting jobs: try again later, "
                "add workers, or raise PAS2_MAX_BACKLOG."
            )
        case [b"project_backlog"]:
            return BacklogFull(
                f"The project {origin.project} may have {origin.max_backlog:,} waiting jobs: "
                "try again later, or raise that with `pas2 projects set`."
            )
        case [b"budget"]:
            return BudgetSpent(
                f"The project {origin.project} has spent its daily budget: wait for 00:00 UTC, "
                "or raise it with `pas2 projects set`."
            )
    return JobNotFound("The batch was deleted while it was being submitted.")
