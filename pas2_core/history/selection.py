"""Turns a `Filter` into the SQL that selects the history's checks."""

import math
import re
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, exists, false, func, select

from . import words
from .database import is_sqlite
from .models import JUDGED, Filter
from .schema import DAY, FAULT_MARK, PER_MILLISECOND, SCREENED_MARK, checks, tags, totals

ID = re.compile(r"[0-9a-f]{32}")
#: Times are capped at this second, in the year 5138, so that a position fits in 64 bits.
_LAST_SECOND = 10**11
_OUTCOMES = {"succeeded": JUDGED, "failed": ("inconclusive",), "cancelled": ("cancelled",)}


class Selection(NamedTuple):
    """A query that has no columns yet, and the `position` column to order it by."""

    query: Select[Any]
    position: ColumnElement[int]


def position_range(chosen: Filter) -> tuple[int, int]:
    """The first position of the filter's period, and the first after it."""

    def position(second: float) -> int:
        # Rounded first, because 1700000000.123 * 1000 is a little above or below a whole number.
        return math.ceil(round(min(max(second, 0), _LAST_SECOND) * 1000, 2)) * PER_MILLISECOND

    until = _LAST_SECOND if chosen.until is None else chosen.until
    return position(chosen.since or 0), position(until)


def field_values(chosen: Filter) -> dict[str, list[str]]:
    """The values that the filter allows, in the columns that checks and totals share."""
    allowed = {
        name: [value]
        for name in ("project", "model", "error")
        if (value := getattr(chosen, name)) is not None
    }
    outcomes: list[tuple[str, ...]] = [
        *([(chosen.verdict,)] if chosen.verdict else []),
        *([_OUTCOMES[chosen.status]] if chosen.status else []),
        *([_OUTCOMES["failed"]] if chosen.error else []),
    ]
    if outcomes:
        allowed["outcome"] = [one for one in outcomes[0] if all(one in each for each in outcomes)]
    return allowed


def field_conditions(table: Table, chosen: Filter) -> list[ColumnElement[bool]]:
    return [table.c[name].in_(values) for name, values in field_values(chosen).items()]


def selection(
    connection: Connection,
    chosen: Filter,
    within: tuple[int, int] | None = None,
    before: int | None = None,
    indexed: bool = True,
) -> Selection:
    """The filter's checks, or those of them in a range of positions or before one.

    One index is walked, and the other conditions are tested on the rows that it gives. SQLite
    keeps no figures on how common a value is, so the index is chosen here, from the totals.
    Unless `indexed`, none is chosen, and the caller's ORDER BY decides.
    """
    fields, own_tags = field_values(chosen), dict(chosen.tags)
    own_tags |= {FAULT_MARK + chosen.fault: ""} if chosen.fault else {}
    own_tags |= {SCREENED_MARK: ""} if chosen.screened else {}
    search = (chosen.search or "").strip()
    labelled = chosen.label not in (None, "none")
    query: Select[Any] = select().select_from(checks)
    position: ColumnElement[int] = checks.c.position
    walked = None
    if ID.fullmatch(search):
        query = query.where((checks.c.id == search) | (checks.c.batch == search))
    elif search:
        query, position = _searched(connection, query, chosen)
    elif indexed and not labelled and chosen.batch is None:
        walked = _rarest(connection, fields, own_tags)
    if isinstance(walked, tuple):
        name, value = walked[0], own_tags.pop(walked[0])
        query = query.join(tags, tags.c.position == checks.c.position)
        query, position = query.where(tags.c.name == name, tags.c.value == value), tags.c.position

    def tested(column: ColumnElement[str]) -> ColumnElement[str]:
        # No index serves an expression, which keeps SQLite to the chosen one. PostgreSQL chooses
        # well by itself, but has no figures for an expression.
        return column + "" if is_sqlite(connection) else column

    for name, values in fields.items():
        column = checks.c[name]
        query = query.where((column if name == walked else tested(column)).in_(values))
    for name, value in own_tags.items():
        other = tags.alias()
        has_tag = other.c.position == checks.c.position, other.c.name == name
        query = query.where(exists().where(*has_tag, tested(other.c.value) == value))
    if chosen.batch is not None:
        query = query.where(checks.c.batch == chosen.batch)
    if chosen.label:
        query = query.where(checks.c.label.is_not(None) if labelled else checks.c.label.is_(None))
    if chosen.label in ("hallucinated", "correct"):
        query = query.where(checks.c.label.is_(chosen.label == "hallucinated"))
    first, end = within or position_range(chosen)
    end = end if before is None else min(end, before)
    bounded = position if indexed else position + 0
    if first > 0:
        query = query.where(bounded >= first)
    if end < position_range(Filter())[1]:
        query = query.where(bounded < end)
    return Selection(query, position)


def _searched(connection: Connection, query: Select[Any], chosen: Filter) -> Selection:
    terms = words.word_terms(chosen.search or "")
    if not terms:
        return Selection(query.where(false()), checks.c.position)
    single = {
        name: values[0]
        for name, values in field_values(chosen).items()
        if len(values) == 1 and name in words.FIELDS
    }
    terms |= words.field_terms(single, chosen.tags)
    index, position = words.index_of(connection)
    query = query.join(index, position == checks.c.position)
    return Selection(query.where(words.holds_all(connection, terms)), position)


def _rarest(
    connection: Connection, fields: dict[str, list[str]], own_tags: dict[str, str]
) -> str | tuple[str, str] | None:
    """The column, or the tag's name and value, that the fewest checks have."""
    candidates: dict[str | tuple[str, str], list[ColumnElement[bool]]] = {
        (name, value): [totals.c.name == name, totals.c.value == value]
        for name, value in own_tags.items()
    }
    for name, values in fields.items():
        if len(values) == 1:
            candidates[name] = [totals.c.name == "", totals.c[name] == values[0]]
    if len(candidates) < 2:
        return next(iter(candidates), None)
    count = select(func.coalesce(func.sum(totals.c.checks), 0)).where(totals.c.span == DAY)
    counts = select(*(count.where(*where).scalar_subquery() for where in candidates.values()))
    sizes = dict(zip(candidates, connection.execute(counts).one(), strict=True))
    return min(sizes, key=sizes.__getitem__)
