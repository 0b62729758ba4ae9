"""Turns what Redis holds of an ended job into a check for the history."""

import json
import logging
from contextlib import suppress
from typing import Any

from pas2_core.jobs.archive import Entry
from pas2_core.jobs.keeping import summary_of
from pas2_core.models import CheckRequest, CheckResult

from .models import EndedCheck

log = logging.getLogger(__name__)


def ended_check(entry: Entry) -> EndedCheck:
    """The entry as a check, with its text only if the job's record is still there and readable."""
    summary = _summary(entry)
    check = EndedCheck(
        id=entry.job_id,
        project=entry.project,
        status=entry.status,
        finished_at=entry.ended,
        batch=entry.batch,
        model=summary.get("model"),
        tags=summary.get("tags"),
    )
    if entry.request:
        try:
            check.result = CheckResult.model_validate_json(entry.result) if entry.result else None
            check.request = json.loads(entry.request)
        except ValueError:
            log.warning("Archived without its unreadable text", extra={"job_id": entry.job_id})
        else:
            return check
    check.text_expired = True
    if entry.status != "cancelled":
        fields = {"verdict": "inconclusive", "original_query": "", "job_id": entry.job_id}
        check.result = CheckResult.model_validate(fields | summary)
    return check


def _summary(entry: Entry) -> dict[str, Any]:
    if entry.request and "verdict" not in entry.summary:
        with suppress(ValueError):  # `ended_check` reports a record that is unreadable.
            return summary_of(
                CheckRequest.model_validate_json(entry.request, extra="ignore"),
                json.loads(entry.models or "{}").get("target"),
                CheckResult.model_validate_json(entry.result) if entry.result else None,
            )
    return entry.summary
