"""`/v1/batches`."""

import logging
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pas2_core.errors import InvalidRequest

from .backend import Queue
from .failures import documented
from .holding import MAX_WAIT, hold
from .parameters import Id, IdempotencyKey, Wait
from .shapes import Batch, BatchPage, NewBatch

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1/batches", tags=["batches"])


@router.post("", status_code=202, responses=documented(409, 413, 429))
async def create_batch(
    queue: Queue, body: NewBatch, response: Response, key: IdempotencyKey = None
) -> Batch:
    """Submit many checks under one id."""
    try:
        batch = await queue.submit_many(map(dict, body.checks), lane=body.lane, idempotency_key=key)
    except InvalidRequest as error:
        raise InvalidRequest(str(error), f"checks.{error.field}") from None
    size = len(body.checks)
    log.info("Accepted batch %s: %d checks in the %s lane", batch.id, size, body.lane)
    response.headers["location"] = f"{router.prefix}/{batch.id}"
    # With no key to repeat it under, nothing may fail now that the batch is accepted.
    return (
        await queue.batch_state(batch.id) if key else Batch(id=batch.id, total=size, pending=size)
    )


@router.get("/{id}", responses=documented(404))
async def get_batch(queue: Queue, id: Id, request: Request, wait: Wait = 0) -> Batch:
    """A batch's counts."""
    batch = await queue.batch_state(id)
    if not wait or batch.done:
        return batch
    await hold(queue, request.receive, queue.batch_end(id), seconds=min(wait, MAX_WAIT))
    return await queue.batch_state(id)


@router.get("/{id}/results", responses=documented(404))
async def get_batch_results(
    queue: Queue,
    id: Id,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> BatchPage:
    """A page of the checks, in the order in which they were submitted, ended or not."""
    return await queue.batch_page(id, offset, limit)


@router.post("/{id}/cancel", responses=documented(404))
async def cancel_batch(queue: Queue, id: Id) -> Batch:
    """Cancel the checks that have not ended."""
    await (await queue.batch(id)).cancel()
    return await queue.batch_state(id)


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_batch(queue: Queue, id: Id) -> None:
    """Cancel a batch, and erase all that is stored about it and its checks."""
    await (await queue.batch(id)).delete()
