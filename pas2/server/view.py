"""The checks and batches that one request's caller may see and change.

Another project's check or batch raises `JobNotFound`, with the words of one that never was. A check
is looked for in Redis first, and in the history once Redis has let it go.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request

from pas2.client import polls
from pas2.client.intake import Submitter
from pas2.client.tracing import valid_traceparent
from pas2.client.waiting import Poll
from pas2_core.errors import JobNotFound
from pas2_core.history import Filter, History, HistoryUnavailable, StoredCheck
from pas2_core.jobs.batches import member_ids
from pas2_core.jobs.store import Peek, checked_id, not_found
from pas2_core.models import ENDED, CheckRequest, CheckResult, Event, Lane, Status
from pas2_core.pipeline.planner import planned_calls

from .callers import Caller
from .failures import HttpError
from .service import Service, TheService
from .shapes import Batch, BatchCheck, BatchPage, Check, Details

T = TypeVar("T")

#: Seconds to wait for the database where an answer can do without it.
_PATIENCE = 2.0


class View:
    def __init__(self, service: Service, caller: Caller, traceparent: str | None) -> None:
        self.service = service
        self.caller = caller
        self.submitter = Submitter(caller.project, valid_traceparent(traceparent), caller.limits)
        self._scope = caller.scope
        self._call = service.call
        self._client = service.client
        self._store = service.client.store
        self._batches = service.client.batches

    def history(self) -> History:
        """For lists, statistics and labels, which a caller with no token may not have."""
        if not self.caller.token:
            raise HttpError(
                401,
                "token_needed",
                "Lists, statistics and labels need a token. Open the link that `pas2 up` printed, "
                "or send a project's token as `Authorization: Bearer TOKEN`.",
            )
        if self.service.history is None:
            raise HttpError(
                409,
                "no_history",
                "This server keeps no history: give it and the workers a PAS2_DATABASE_URL, "
                "or run `pas2 up`.",
            )
        return self.service.history

    async def ask_history(self, question: Callable[[History], T]) -> T:
        history = self.history()
        return await self.service.ask_history(lambda: question(history))

    async def submit(self, request: CheckRequest, lane: Lane, key: str | None) -> str:
        intake = self._client.intake
        return await self._call(lambda: intake.submit(request, self.submitter, lane, key))

    async def check(self, job_id: str) -> Check:
        def read() -> Check | None:
            peek = self._peek(job_id, or_freed=True)
            return Check(**_fields(job_id, peek)) if peek else None

        return await self._call(read) or Check(**dict(await self._archived(job_id)))

    async def details(self, job_id: str) -> Details:
        def read() -> Details | None:
            if (peek := self._peek(job_id)) is None:
                return None
            lane, stored = self._store.lane_and_request(job_id)
            waiting = None if peek.status in ENDED else self._why_it_waits(lane, stored, peek)
            request = json.loads(stored)
            return Details(project=peek.project, request=request, label=None, waiting=waiting)

        if details := await self._call(read):
            with suppress(JobNotFound, HistoryUnavailable, TimeoutError):
                details.label = (await self._archived(job_id, _PATIENCE)).label
        else:
            details = Details(**dict(await self._archived(job_id)), waiting=None)
        if details.request:  # Such an address often holds a secret.
            details.request.pop("callback_url", None)
        return details

    def _why_it_waits(self, lane: Lane, stored: bytes, peek: Peek) -> str | None:
        """It blocks."""
        models = None
        if profile := self._client.fleet.profile():
            request = CheckRequest.model_validate_json(stored, extra="ignore")
            calls = planned_calls(request, profile.models.chosen_by(request), profile.methods)
            models = {call.model for call in calls}
        obstacles = self._client.inspector.obstacles(lane, models, peek.project)
        return " ".join(obstacle.message for obstacle in obstacles) or None

    def check_end(self, job_id: str) -> Poll[CheckResult]:
        """Only for a check that `check` has found."""
        return polls.result(self._client.link, self._store, job_id)

    async def events(self, job_id: str, after: int) -> Poll[Event] | None:
        """None if the check has ended, and the caller has all its events."""
        link = self._client.link
        if await self._call(lambda: self._peek(job_id)):
            unsent, status = await self._call(lambda: self._store.events(job_id, after))
            if status in ENDED and not unsent:
                return None
            return polls.events(link, self._store, job_id, after)
        stored = await self._archived(job_id)
        stage = "complete" if stored.status == "succeeded" else stored.status
        last = Event(id=1, job_id=job_id, stage=stage, percent=100, time=stored.finished_at)
        return None if after else Poll(link.key("job", job_id), lambda: ([last], True))

    async def cancel(self, job_id: str) -> Status:
        """Returns the status that the check has now."""
        status = await self._call(lambda: self._peek(job_id) and self._store.cancel(job_id))
        if not status:
            return (await self._archived(job_id)).status
        return status if status in ENDED else "cancelled"

    async def delete(self, job_id: str) -> None:
        """Redis keeps a note of it, so that a worker erases the history's copy if this cannot."""
        if not await self._call(lambda: self._peek(job_id, or_freed=True)):
            with suppress(HistoryUnavailable, TimeoutError):  # It may be there, so take the note.
                await self._archived(job_id, _PATIENCE)
        await self._call(lambda: self._store.delete(job_id, self._scope))
        await self._erase_archived(job_id)

    async def submit_many(
        self, requests: Sequence[CheckRequest], lane: Lane, key: str | None
    ) -> str:
        intake = self._client.intake
        return await self._call(lambda: intake.submit_many(requests, self.submitter, lane, key))

    async def batch(self, batch_id: str) -> Batch:
        counts = await self._call(lambda: self._batches.counts(batch_id, self._scope))
        return Batch(id=batch_id, **dict(counts))

    def batch_end(self, batch_id: str) -> Poll[None]:
        """Only for a batch that `batch` has found."""
        return polls.batch_end(self._client.link, self._batches, batch_id)

    async def batch_page(self, batch_id: str, offset: int, limit: int) -> BatchPage:
        total = (await self.batch(batch_id)).total
        stop = min(offset + limit, total)
        job_ids = member_ids(batch_id, offset, stop)

        def read() -> dict[str, dict[str, Any]]:
            peeks = zip(job_ids, self._store.peek(job_ids), strict=True)
            return {job_id: _fields(job_id, peek) for job_id, peek in peeks if peek}

        found = await self._call(read)
        missing = [job_id for job_id in job_ids if job_id not in found]
        if missing and (history := self.service.history):
            stored = await self.service.ask_history(lambda: history.get_many(missing, self._scope))
            found |= {job_id: dict(check) for job_id, check in stored.items()}
        checks = [
            BatchCheck(index=index, **found[job_id])
            for index, job_id in enumerate(job_ids, offset)
            if job_id in found
        ]
        return BatchPage(checks=checks, next_offset=stop if stop < total else None)

    async def cancel_batch(self, batch_id: str) -> None:
        await self.batch(batch_id)
        await self._call(lambda: self._batches.cancel(batch_id))

    async def delete_batch(self, batch_id: str) -> None:
        try:
            await self.batch(batch_id)
        except JobNotFound:
            if not await self._may_be_archived(checked_id(batch_id, "batch")):
                raise
        await self._call(lambda: self._batches.delete(batch_id, self._scope))
        await self._erase_archived(batch_id)

    def _peek(self, job_id: str, *, or_freed: bool = False) -> Peek | None:
        """None if Redis has no such job. It blocks."""
        [peek] = self._store.peek([checked_id(job_id)])
        if peek is None and or_freed:
            peek = self._store.peek_freed(job_id)
        if peek and not self.caller.sees(peek.project):
            raise not_found(job_id)
        return peek

    async def _archived(self, job_id: str, within: float | None = None) -> StoredCheck:
        stored = None
        if history := self.service.history:
            stored = await self.service.ask_history(
                lambda: history.get(job_id, self._scope), within
            )
        if stored is None:
            raise not_found(job_id)
        return stored

    async def _may_be_archived(self, batch_id: str) -> bool:
        if (history := self.service.history) is None:
            return False
        members = Filter(project=self._scope, batch=batch_id)
        with suppress(HistoryUnavailable, TimeoutError):
            page = await self.service.ask_history(lambda: history.list(members, None, 1), _PATIENCE)
            return bool(page.checks)
        return True

    async def _erase_archived(self, erased_id: str) -> None:
        if history := self.service.history:
            with suppress(HistoryUnavailable, TimeoutError):
                await self.service.ask_history(
                    lambda: history.erase([erased_id], self._scope), _PATIENCE
                )


def _fields(job_id: str, peek: Peek) -> dict[str, Any]:
    result = CheckResult.model_validate_json(peek.result) if peek.result else None
    return {"id": job_id, "status": peek.status, "result": result}


async def _view(service: TheService, request: Request) -> View:
    return View(service, request.state.caller, request.headers.get("traceparent"))


CallersView = Annotated[View, Depends(_view)]
