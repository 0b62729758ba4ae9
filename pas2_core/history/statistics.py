"""Counts checks in groups.

Whole days and whole hours come from the totals, and only the odd minutes at either end of the
period from the checks themselves. With several tags there are totals for whole days only. A filter
by words, label, batch, fault or screen counts the checks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import starmap
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    case,
    func,
    literal,
    select,
    union_all,
)

from pas2_core.errors import InvalidRequest
from pas2_core.intervals import share
from pas2_core.models.result import FAULTS

from .database import is_sqlite
from .models import MAX_FILTER_CHARS, TAG_NAME, Facets, Filter, Group, checked_text
from .schema import DAY, HOUR, PER_SECOND, checks, joined_tags, mixed_totals, tags, totals
from .selection import field_conditions, position_range, selection

#: Of groups other than days and hours, only the largest are given.
MAX_GROUPS = 1000
_PERIODS = {"day": (DAY, "%Y-%m-%d"), "hour": (HOUR, "%Y-%m-%dT%H:00Z")}
_COLUMNS = ("model", "project", "error")
_BY_OUTCOME = {
    "flagged": "hallucination",
    "refused": "refused",
    "failed": "inconclusive",
    "cancelled": "cancelled",
}
_COUNTS = ("checks", *_BY_OUTCOME, "unpriced")


def groups(connection: Connection, chosen: Filter, by: str | None) -> list[Group]:
    """The figures of each group of `by`. With no `by`, all checks are one group."""
    if by is None:
        return [_group(None, _sums(connection, chosen, [])[0])]
    return groups_and_total(connection, chosen, by)[0]


def groups_and_total(connection: Connection, chosen: Filter, by: str) -> tuple[list[Group], Group]:
    """The total is added up from the groups where they cover every check, to spare a query."""
    if by in _PERIODS:
        rows = _sums(connection, chosen, [by])
        found = [_group(_period_name(by, row["key0"]), row, start=row["key0"]) for row in rows]
        return found, _group(None, _added(rows))
    if by in _COLUMNS:
        rows = _sums(connection, chosen, [by], MAX_GROUPS)
        every = _added(rows) if len(rows) < MAX_GROUPS else _sums(connection, chosen, [])[0]
        return [_group(row["key0"], row) for row in rows if row["key0"]], _group(None, every)
    if by == "fault":
        every = _sums(connection, chosen, [])[0]
        total = _group(None, every)
        faults = [chosen.fault] if chosen.fault else FAULTS
        found = [_group(f, _sums(connection, replace(chosen, fault=f), [])[0]) for f in faults]
        # A check counts under each of its faults, whose rate is out of all that were judged.
        rates = ({"judged": total.judged, **dict(share(g.flagged, total.judged))} for g in found)
        found = [
            g.model_copy(update=rate) for g, rate in zip(found, rates, strict=True) if g.checks
        ]
        return sorted(found, key=lambda group: -group.checks), total
    if not (by.startswith("tag:") and TAG_NAME.fullmatch(by[4:])):
        raise InvalidRequest(
            "by: must be tag:NAME, model, project, error, fault, day or hour", "by"
        )
    checked_text(by, "by", MAX_FILTER_CHARS)
    rows = _sums(connection, chosen, [by], MAX_GROUPS)
    found = [_group(row["key0"], row) for row in rows]
    if len(rows) == MAX_GROUPS:
        rows = _sums(connection, chosen, [], having_tag=by.removeprefix("tag:"))
    every = _sums(connection, chosen, [])[0]
    untagged = {name: every[name] - tagged for name, tagged in _added(rows).items()}
    return [*found, _group(None, untagged)] if untagged["checks"] else found, _group(None, every)


def _added(rows: Sequence[Mapping[Any, Any]]) -> Mapping[Any, Any]:
    return {name: sum(row[name] for row in rows) for name in (*_COUNTS, "cost")}


def tag_groups_by_project(
    connection: Connection, chosen: Filter, name: str
) -> Iterator[tuple[str, Group]]:
    """Every value of a tag in every project, with no limit on how many."""
    for row in _sums(connection, chosen, ["project", f"tag:{name}"]):
        yield row["key0"], _group(row["key1"], row)


def facets(connection: Connection, chosen: Filter) -> Facets:
    def keys(by: str) -> list[str]:
        return [str(group.key) for group in groups(connection, period, by)]

    period = Filter(project=chosen.project, since=chosen.since, until=chosen.until)
    return Facets(
        tags=tag_names(connection, period), models=keys("model"), projects=keys("project")
    )


def tag_names(connection: Connection, chosen: Filter) -> list[str]:
    """The tag names in use on the days that the period touches, commonest first."""
    first, end = (position // PER_SECOND for position in position_range(chosen))
    query = select(totals.c.name).where(
        totals.c.span == DAY,
        totals.c.name > "",
        totals.c.start > first - DAY,
        totals.c.start <= end,
        *field_conditions(totals, chosen),
    )
    query = query.group_by(totals.c.name).order_by(func.sum(totals.c.checks).desc(), totals.c.name)
    return list(connection.scalars(query.limit(MAX_GROUPS)))


def _sums(
    connection: Connection,
    chosen: Filter,
    keys: Sequence[str],
    limit: int | None = None,
    having_tag: str | None = None,
) -> Sequence[Mapping[Any, Any]]:
    """A row for each combination of `keys`: in their order, or with a `limit` largest first."""
    tag = having_tag or next((key[4:] for key in keys if key.startswith("tag:")), None)
    one_tag = len({*chosen.tags, *([tag] if tag else [])}) <= 1
    spans = [
        *([DAY] if "hour" not in keys else []),
        *([HOUR] if one_tag else []),
    ]
    if chosen.search or chosen.label or chosen.batch is not None or chosen.fault or chosen.screened:
        spans = []

    def part(span: int | None, within: tuple[int, int]) -> Select[Any]:
        if span is None:
            return _from_checks(connection, chosen, keys, tag, within)
        if one_tag:
            return _from_totals(chosen, keys, tag, span, within)
        return _from_mixed_totals(connection, chosen, keys, tag, within)

    parts = union_all(*starmap(part, _split(*position_range(chosen), spans))).subquery()
    grouped = [parts.c[f"key{number}"] for number in range(len(keys))]
    sums = {name: parts.c[name] for name in ("checks", "cost", "unpriced")} | {
        name: case((parts.c.outcome == outcome, parts.c.checks), else_=0)
        for name, outcome in _BY_OUTCOME.items()
    }
    query = select(
        *grouped, *(func.coalesce(func.sum(value), 0).label(name) for name, value in sums.items())
    ).group_by(*grouped)
    if limit:
        query = query.order_by(func.sum(parts.c.checks).desc()).limit(limit)
    return connection.execute(query.order_by(*grouped)).mappings().all()


def _split(
    first: int, end: int, spans: Sequence[int]
) -> Iterator[tuple[int | None, tuple[int, int]]]:
    """Cover a range of positions with the longest spans that fit. None stands for no span."""
    if not spans:
        yield None, (first, end)
        return
    size = spans[0] * PER_SECOND
    whole_first, whole_end = first + -first % size, end - end % size
    if whole_first >= whole_end:
        yield from _split(first, end, spans[1:])
        return
    yield spans[0], (whole_first, whole_end)
    for edge in ((first, whole_first), (whole_end, end)):
        if edge[0] < edge[1]:
            yield from _split(*edge, spans[1:])


def _from_totals(
    chosen: Filter, keys: Sequence[str], tag: str | None, span: int, within: tuple[int, int]
) -> Select[Any]:
    name = tag or next(iter(chosen.tags), "")
    query = _counts_in(totals, chosen, keys, totals.c.value, within)
    query = query.where(totals.c.span == span, totals.c.name == name)
    return query.where(totals.c.value == chosen.tags[name]) if chosen.tags else query


def _from_mixed_totals(
    connection: Connection,
    chosen: Filter,
    keys: Sequence[str],
    tag: str | None,
    within: tuple[int, int],
) -> Select[Any]:
    find, joined = func.instr if is_sqlite(connection) else func.strpos, mixed_totals.c.tags
    opening = f"\n{tag}:"
    rest = func.substr(joined, find(joined, opening) + func.length(opening))
    value = func.substr(rest, 1, find(rest, "\n") - 1)
    wanted = [joined_tags({name: given}) for name, given in chosen.tags.items()]
    return _counts_in(mixed_totals, chosen, keys, value, within).where(
        *(find(joined, text) > 0 for text in (*wanted, *([opening] if tag else [])))
    )


def _counts_in(
    table: Table,
    chosen: Filter,
    keys: Sequence[str],
    tag_value: ColumnElement[str],
    within: tuple[int, int],
) -> Select[Any]:
    return select(
        *_key_columns(keys, table.c, table.c.start, tag_value),
        *table.c["outcome", "checks", "cost", "unpriced"],
    ).where(
        table.c.start >= within[0] // PER_SECOND,
        table.c.start < within[1] // PER_SECOND,
        *field_conditions(table, chosen),
    )


def _from_checks(
    connection: Connection,
    chosen: Filter,
    keys: Sequence[str],
    tag: str | None,
    within: tuple[int, int],
) -> Select[Any]:
    query, grouping = selection(connection, chosen, within).query, tags.alias()
    if tag:
        # An outer join is always the inner loop, so the filter's own index is the one walked.
        same = (grouping.c.position == checks.c.position) & (grouping.c.name == tag)
        query = query.outerjoin(grouping, same).where(func.coalesce(grouping.c.name, "") != "")
    return query.add_columns(
        *_key_columns(keys, checks.c, checks.c.position // PER_SECOND, grouping.c.value),
        checks.c.outcome,
        literal(1).label("checks"),
        checks.c.cost,
        case((checks.c.cost.is_(None), 1), else_=0).label("unpriced"),
    )


def _key_columns(
    keys: Sequence[str], columns: Any, second: ColumnElement[int], tag_value: ColumnElement[str]
) -> Iterator[ColumnElement[Any]]:
    for number, key in enumerate(keys):
        value: ColumnElement[Any]
        if key in _PERIODS:
            value = second - second % _PERIODS[key][0]
        else:
            value = columns[key] if key in _COLUMNS else tag_value
        yield value.label(f"key{number}")


def _period_name(by: str, start: int) -> str:
    return datetime.fromtimestamp(start, UTC).strftime(_PERIODS[by][1])


def _group(key: str | None, sums: Mapping[Any, Any], start: float | None = None) -> Group:
    counts = {name: int(sums[name]) for name in _COUNTS}
    judged = counts["checks"] - counts["failed"] - counts["cancelled"]
    return Group(
        key=key,
        start=start,
        judged=judged,
        cost=max(0.0, round(sums["cost"], 12)),  # Erasing subtracts, which leaves rounding errors.
        **counts,
        **share(counts["flagged"], judged).model_dump(),
    )
