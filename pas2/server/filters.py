"""The query parameters that choose checks from the history."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Query

from pas2_core.errors import InvalidRequest
from pas2_core.history import Filter
from pas2_core.history.models import LabelChoice
from pas2_core.models import Verdict

from .view import CallersView

#: No project can have this name.
_NO_PROJECT = "-"
_TIME = "Unix seconds, or an ISO 8601 date or time, in UTC unless it says otherwise"


async def _filter(
    view: CallersView,
    verdict: Verdict | None = None,
    tag: Annotated[list[str] | None, Query(description="`NAME:VALUE`. All must match")] = None,
    since: Annotated[str | None, Query(description=f"Ended at or after this: {_TIME}")] = None,
    until: Annotated[str | None, Query(description="Ended before this")] = None,
    model: Annotated[str | None, Query(description="Whose answer was checked")] = None,
    error: Annotated[str | None, Query(description="The code of a failure")] = None,
    fault: Annotated[str | None, Query(description="Flagged, with a claim that has it")] = None,
    screened: Annotated[bool, Query(description="Only those that a screen settled")] = False,
    label: LabelChoice | None = None,
    q: Annotated[str | None, Query(description="Words of a question or answer, or an id")] = None,
    batch: Annotated[str | None, Query(description="A batch's id")] = None,
    project: Annotated[str | None, Query(description="One of those that the token sees")] = None,
) -> Filter:
    if project and not view.caller.sees(project):
        project = _NO_PROJECT
    return Filter(
        project=project or view.caller.scope,
        verdict=verdict,
        tags=_tags(tag or []),
        since=_time(since, "since"),
        until=_time(until, "until"),
        model=model or None,
        error=error or None,
        fault=fault or None,
        screened=screened,
        label=label,
        search=q or None,
        batch=batch or None,
    )


def _tags(given: list[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for pair in filter(None, given):
        name, colon, value = pair.partition(":")
        if not colon:
            raise InvalidRequest("tag: must be NAME:VALUE", "tag")
        if tags.setdefault(name, value) != value:
            raise InvalidRequest("tag: a check has one value for each name, so give one", "tag")
    return tags


def _time(text: str | None, name: str) -> float | None:
    if not text:
        return None
    try:
        return float(text)
    except ValueError:
        pass
    try:
        # A + that was not escaped in the address arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d)([.\d]*) (?=\d\d:?\d\d$)", r"\1+", text))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InvalidRequest(f"{name}: must be {_TIME}", name) from None


CallersFilter = Annotated[Filter, Depends(_filter)]
