"""Removes users' text from checks whose time is up."""

import time

from sqlalchemy import Connection, bindparam, select, text

from pas2_core.models import Answer, CheckResult, Notice

from . import words
from .inserting import upsert
from .schema import PER_SECOND, UNLABELLED_TEXT, checks, contents, settings

TEXT_EXPIRED = Notice(
    code="text_expired",
    message="The text of this check has expired. Its verdict, scores and tags are kept.",
)
#: A result's fields that hold no users' text. Any field that is not listed here expires.
_KEPT = (
    "verdict",
    "hallucination_detected",
    "hallucination_score",
    "confidence_score",
    "methods",
    "judge",
    "judge_version",
    "screened",
    "usage",
    "timings",
    "job_id",
    "tags",
    "created_at",
    "finished_at",
)
_TEXT_RETENTION = "text_retention"


def without_text(result: CheckResult) -> CheckResult:
    answers = [
        Answer(
            query="",
            model=answer.model,
            text=answer.text and "",
            outcome=answer.outcome,
            stance=answer.stance,
            error=_code_alone(answer.error),
        )
        for answer in result.answers
    ]
    return CheckResult(
        **{name: getattr(result, name) for name in _KEPT},
        original_query="",
        original_response=result.original_response and "",
        answers=answers,
        error=_code_alone(result.error),
        warnings=[TEXT_EXPIRED],
    )


def _code_alone(error: Notice | None) -> Notice | None:
    """The error without its message, since a provider's message may quote the question."""
    return error and Notice(code=error.code, message="")


def set_retention(connection: Connection, seconds: float) -> None:
    row = {"name": _TEXT_RETENTION, "value": seconds}
    upsert(connection, settings, [row], lambda new: {"value": new.value})


def oldest_with_text(connection: Connection) -> int:
    """The position below which an unlabelled check's text has expired, removed yet or not."""
    seconds = connection.scalar(select(settings.c.value).where(settings.c.name == _TEXT_RETENTION))
    return max(0, int((time.time() - seconds) * PER_SECOND)) if seconds else 0


def due(connection: Connection, limit: int) -> list[int]:
    """The positions of checks whose text is to go."""
    expired = checks.c.position < oldest_with_text(connection)
    found = select(checks.c.position).where(text(UNLABELLED_TEXT), expired)
    return list(connection.scalars(found.order_by(checks.c.position).limit(limit)))


def remove_text(connection: Connection, positions: list[int]) -> None:
    stored = select(contents.c.position, contents.c.result)
    rows = [
        {
            "at": position,
            "result": result
            and without_text(CheckResult.model_validate_json(result)).model_dump_json(
                exclude_defaults=True
            ),
        }
        for position, result in connection.execute(stored.where(contents.c.position.in_(positions)))
    ]
    if rows:
        emptied = contents.update().where(contents.c.position == bindparam("at"))
        connection.execute(emptied.values(request=None), rows)
        connection.execute(
            checks.update().where(checks.c.position.in_(positions)).values(has_text=False)
        )
        words.remove(connection, positions)
