"""Keeps the history's totals in step with its checks. The caller holds the write lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Table, bindparam

from .inserting import upsert
from .schema import DAY, HOUR, PER_SECOND, joined_tags, mixed_totals, totals

_FIELDS = ("project", "model", "outcome", "error")
_COUNTS = ("checks", "cost", "unpriced")


def change(
    connection: Connection,
    counted: Iterable[tuple[Mapping[str, Any], Mapping[str, str]]],
    sign: int,
) -> None:
    """Add checks, each with its tags, or with a `sign` of -1 take them away."""
    single: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0, 0])
    mixed: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0, 0])
    for check, tags in counted:
        second, fields = check["position"] // PER_SECOND, [check[name] for name in _FIELDS]
        sums = [
            single[span, second - second % span, name, value, *fields]
            for name, value in [("", ""), *tags.items()]
            for span in (HOUR, DAY)
        ]
        if len(tags) > 1:
            sums.append(mixed[second - second % DAY, joined_tags(tags), *fields])
        for counts in sums:
            counts[0] += sign
            counts[1] += sign * (check["cost"] or 0)
            counts[2] += sign * (check["cost"] is None)
    _write(connection, totals, _rows(single, "span", "start", "name", "value"), sign)
    rows = _rows(mixed, "start", "tags")
    for row in rows:
        row["digest"] = sha256(
            repr([row[name] for name in ("tags", *_FIELDS)]).encode()
        ).hexdigest()
    _write(connection, mixed_totals, rows, sign)


def _rows(sums: Mapping[tuple[Any, ...], list[float]], *first: str) -> list[dict[str, Any]]:
    names = (*first, *_FIELDS, *_COUNTS)
    return [dict(zip(names, (*key, *counts), strict=True)) for key, counts in sums.items()]


def _write(connection: Connection, table: Table, rows: list[dict[str, Any]], sign: int) -> None:
    upsert(connection, table, rows, lambda new: {n: table.c[n] + new[n] for n in _COUNTS})
    if rows and sign < 0:  # An emptied row would still hold the tags of an erased check.
        same = [column == bindparam(column.name) for column in table.primary_key]
        keys = [{column.name: row[column.name] for column in table.primary_key} for row in rows]
        connection.execute(table.delete().where(*same, table.c.checks == 0), keys)
