"""`/v1/checks`."""

import logging
import re
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from pas2_core.models import ENDED, Event

from .backend import Queue
from .failures import documented
from .holding import MAX_WAIT, EventStream, hold
from .parameters import Id, IdempotencyKey, Wait
from .shapes import Check, CheckStatus, NewCheck

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1/checks", tags=["checks"])


@router.post("", status_code=202, responses=documented(409, 413, 429))
async def create_check(
    queue: Queue, body: NewCheck, response: Response, key: IdempotencyKey = None
) -> CheckStatus:
    """Submit a check. It returns at once."""
    fields = {name: value for name, value in body if name != "lane"}
    job = await queue.submit(fields, lane=body.lane, idempotency_key=key)
    log.info("Accepted in the %s lane", body.lane, extra={"job_id": job.id})
    response.headers["location"] = f"{router.prefix}/{job.id}"
    return CheckStatus(id=job.id, status=await job.status() if key else "queued")


@router.get("/{id}", responses=documented(404))
async def get_check(queue: Queue, id: Id, request: Request, wait: Wait = 0) -> Check:
    """A check's status, and its result once it has one."""
    check = await queue.check(id)
    if not wait or check.status in ENDED:
        return check
    await hold(queue, request.receive, queue.handle(id).result(), seconds=min(wait, MAX_WAIT))
    return await queue.check(id)


@router.get(
    "/{id}/events",
    response_class=Response,
    responses={
        200: {"model": Event, "description": "Each event's `data` is an `Event` as JSON"},
        204: {"description": "The check has ended, and you have all its events"},
        **documented(404),
    },
)
async def stream_events(
    queue: Queue,
    id: Id,
    last: Annotated[
        str, Header(alias="Last-Event-ID", description="Go on after the event with this id")
    ] = "",
) -> Response:
    """Progress as server-sent events, from the start until the check ends."""
    after = int(last) if re.fullmatch(r"[0-9]{1,9}", last) else 0
    unsent, status = await queue.events_so_far(id, after)
    if status in ENDED and not unsent:
        return Response(status_code=204)  # The one answer after which a browser stops asking.
    return EventStream(queue, queue.handle(id).events(after))


@router.post("/{id}/cancel", responses=documented(404))
async def cancel_check(queue: Queue, id: Id) -> CheckStatus:
    """Stop further calls. A check that has ended keeps its status and result."""
    job = queue.handle(id)
    return CheckStatus(id=id, status="cancelled" if await job.cancel() else await job.status())


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_check(queue: Queue, id: Id) -> None:
    """Cancel a check, and erase all that is stored about it."""
    await queue.erase(id)
