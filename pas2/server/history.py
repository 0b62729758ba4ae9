"""The routes that read the history: lists, statistics, labels and the review queue."""

from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from pas2_core.errors import JobNotFound
from pas2_core.history import Facets, HistoryUnavailable, Label, Page
from pas2_core.history.models import LabelChanged
from pas2_core.jobs.submitting import DEFAULT_PROJECT
from pas2_core.models import ENDED

from .failures import HttpError, documented
from .filters import CallersFilter
from .parameters import Id
from .shapes import Identity, NewLabel, Review, Statistics
from .view import CallersView

router = APIRouter(prefix="/v1", tags=["history"], responses=documented(401, 409))

#: Labels are read from the database this many at a time.
_EXPORT_CHUNK = 200
_PROJECTS_SECONDS = 1.0


@router.get("/checks")
async def list_checks(
    view: CallersView,
    chosen: CallersFilter,
    cursor: Annotated[str | None, Query(description="The last page's `next_cursor`")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Page:
    """Ended checks, newest first."""
    return await view.ask_history(lambda history: history.list(chosen, cursor or None, limit))


@router.get("/stats")
async def get_statistics(
    view: CallersView,
    chosen: CallersFilter,
    by: Annotated[
        str, Query(description="`tag:NAME`, `model`, `project`, `error`, `fault`, `day` or `hour`")
    ] = "day",
) -> Statistics:
    """Volume, cost and the flagged rate with its 95% interval, in groups and in total."""
    groups, total = await view.ask_history(lambda history: history.stats_and_total(chosen, by))
    return Statistics(groups=groups, total=total)


@router.get("/tags")
async def get_tags(view: CallersView, chosen: CallersFilter) -> Facets:
    """The tags' names, the models and the projects that checks can be grouped by."""
    return await view.ask_history(lambda history: history.facets(chosen))


@router.get("/review")
async def get_review_queue(
    view: CallersView, chosen: CallersFilter, limit: Annotated[int, Query(ge=1, le=100)] = 20
) -> Review:
    """Checks to label: flagged ones, mixed with a random sample of the rest.

    Label them with `sampled` true. The figures count only such labels.
    """
    return await view.ask_history(
        lambda history: Review(
            checks=history.review_queue(chosen, limit), figures=history.review_figures(chosen)
        )
    )


@router.put("/checks/{id}/label", responses=documented(404, 413))
async def label_check(view: CallersView, id: Id, body: NewLabel) -> Label:
    """Say whether an ended check's original answer was a hallucination."""
    view.history()
    if (await view.check(id)).status not in ENDED:
        raise HttpError(409, "not_ended", "This check has not ended: label it once it has.")
    try:
        return await view.ask_history(
            lambda history: history.label(id, project=view.caller.scope, **dict(body))
        )
    except LabelChanged as error:
        raise HttpError(409, "label_changed", str(error)) from None


@router.delete("/checks/{id}/label", status_code=204, responses=documented(404))
async def remove_label(view: CallersView, id: Id) -> None:
    """Take a label back. A check with none is left as it is."""
    view.history()
    await view.check(id)
    with suppress(JobNotFound):  # It has not been archived yet, so it has no label.
        await view.ask_history(lambda history: history.unlabel(id, view.caller.scope))


@router.get(
    "/labels",
    response_class=Response,
    responses={200: {"content": {"application/jsonl": {}}, "description": "One check a line"}},
)
async def export_labels(view: CallersView, chosen: CallersFilter) -> Response:
    """The labelled checks, as a file for `pas2 eval` and `pas2 calibrate`."""
    lines = view.history().export_labels(chosen)

    async def next_chunk() -> bytes:
        return await view.ask_history(lambda _: b"".join(islice(lines, _EXPORT_CHUNK)))

    async def chunks(chunk: bytes) -> AsyncIterator[bytes]:
        while chunk:
            yield chunk
            chunk = await next_chunk()

    # The first chunk is read before the reply starts, so that an outage still gets its 503.
    return StreamingResponse(
        chunks(await next_chunk()),
        media_type="application/jsonl",
        headers={"content-disposition": 'attachment; filename="labels.jsonl"'},
    )


@router.get("/me")
async def get_identity(view: CallersView) -> Identity:
    """What this token sees."""
    caller, history = view.caller, view.service.history
    projects = [caller.project]
    if history and caller.sees_every_project:
        with suppress(TimeoutError, HistoryUnavailable):
            added = await view.service.ask_projects(history.projects.list, _PROJECTS_SECONDS)
            projects = list(dict.fromkeys([DEFAULT_PROJECT, *(project.key for project in added)]))
    return Identity(
        project=caller.scope,
        projects=projects,
        history=history is not None,
        can_list=history is not None and bool(caller.token),
    )
