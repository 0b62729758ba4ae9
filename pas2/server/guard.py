"""`/v1/guard`."""

import time

from fastapi import APIRouter, Request

from pas2.client.decisions import GuardDecision, GuardPolicy
from pas2_core.models import CheckRequest

from .failures import documented
from .shapes import NewGuard, request_in
from .view import CallersView, View

router = APIRouter(tags=["guard"])


@router.post("/v1/guard", responses=documented(413))
async def guard_answer(view: CallersView, body: NewGuard, http: Request) -> GuardDecision:
    """Decide within `timeout` seconds whether `response` may be shown.

    A timeout, an outage and an inconclusive check are decisions too, settled by `on_failure`.
    """
    return await decide(view, http, request_in(body), body)


async def decide(
    view: View, http: Request, request: CheckRequest, policy: GuardPolicy
) -> GuardDecision:
    """The deadline counts from when the HTTP request arrived."""
    spent = time.monotonic() - http.state.arrived
    return await view.service.client.guards.decide_async(request, view.submitter, policy, spent)
