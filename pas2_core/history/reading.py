"""Reads checks from the history by their positions, which schema.py explains."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from pas2_core.models import CheckResult

from . import expiry
from .models import ClaimLabel, Label, StoredCheck
from .schema import CLAIM_MARK, PER_MILLISECOND, checks, contents, tags


def load(
    connection: Connection, positions: Sequence[int], *, with_request: bool
) -> list[StoredCheck]:
    """The checks at these positions, in order. Expired text is left out even if still stored."""
    if not positions:
        return []
    columns = [contents.c.tags, contents.c.note, contents.c.result]
    query = select(checks, *columns, *([contents.c.request] if with_request else []))
    query = query.join(contents, contents.c.position == checks.c.position)
    found = connection.execute(query.where(checks.c.position.in_(positions)))
    rows = {row.position: row for row in found}
    oldest = expiry.oldest_with_text(connection)
    loaded = {
        position: _check(rows[position], oldest) for position in positions if position in rows
    }
    if labels := {position: check.label for position, check in loaded.items() if check.label}:
        marks = select(tags).where(tags.c.position.in_(labels), tags.c.name.startswith(CLAIM_MARK))
        for mark in connection.execute(marks.order_by(tags.c.name)):
            start, end = map(int, mark.name.removeprefix(CLAIM_MARK).split("-"))
            claim = ClaimLabel(start=start, end=end, hallucinated=mark.value == "wrong")
            labels[mark.position].claims.append(claim)
    return list(loaded.values())


def _check(row: Row[Any], oldest_with_text: int) -> StoredCheck:
    result = CheckResult.model_validate_json(row.result) if row.result else None
    request = getattr(row, "request", None)
    label = None
    if row.label is not None:
        label = Label(
            hallucinated=row.label, note=row.note, sampled=row.sampled, labelled_at=row.labelled_at
        )
    overdue = row.has_text and label is None and row.position < oldest_with_text
    if overdue:
        result, request = result and expiry.without_text(result), None
    return StoredCheck(
        id=row.id,
        project=row.project,
        status=row.status,
        result=result,
        label=label,
        model=row.model,
        tags=json.loads(row.tags),
        batch=row.batch,
        finished_at=row.position // PER_MILLISECOND / 1000,
        text_expired=overdue or not row.has_text,
        request=json.loads(request) if request else None,
    )
