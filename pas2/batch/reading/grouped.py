"""Files that spread one check over several rows: traces, and one passage a row."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, replace
from itertools import chain, groupby
from typing import Any

from pas2_core.columns import column_key, field_value
from pas2_core.conversation.shapes.runs import spans_in
from pas2_core.conversation.traces import Span, trace_fields
from pas2_core.errors import InvalidRequest
from pas2_core.models import parse_request

from .rows import Row

#: Columns of open-rag-eval, whose rows with one `query_id` each hold one passage.
_PASSAGE_COLUMNS = {"query_id", "passage_id", "passage"}
_EXPORTS = {"resourceSpans", "resource_spans"}
#: What a trace's row holds that its check is made from.
_TRACE_COLUMNS = {"input", "output", "inputs", "outputs", "observations", "child_runs"}


def grouped_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """The first row that can be read says whether it is such a file."""
    first: list[Row] = []
    for row in rows:
        first.append(row)
        if not row.problem:
            break
    if not any(_EXPORTS & row.values.keys() or _pieces(row)[0][0] for row in first[-1:]):
        yield from chain(first, rows)
        return
    with closing(sqlite3.connect("")) as spool:  # On disk, as a trace's rows may lie far apart.
        spool.execute("CREATE TABLE pieces (key, piece)")
        spool.executemany(
            "INSERT INTO pieces VALUES (?, ?)",
            (
                (json.dumps(key or number), json.dumps(piece))
                for number, row in enumerate(chain(first, rows))
                for key, piece in _pieces(row)
            ),
        )
        ordered = spool.execute(
            "SELECT key, piece FROM pieces ORDER BY min(rowid) OVER (PARTITION BY key), rowid"
        )
        for _, pieces in groupby(ordered, lambda found: found[0]):
            yield from map(_joined, _distinct([json.loads(piece) for _, piece in pieces]))


def _distinct(pieces: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """A span that comes again with other content begins another trace under the same id."""
    start = 0
    seen: dict[str, Any] = {}
    for place, piece in enumerate(pieces):
        if (span := piece.get("span")) and seen.setdefault(span["id"], span) != span:
            yield pieces[start:place]
            start, seen = place, {span["id"]: span}
    yield pieces[start:]


def _pieces(row: Row) -> list[tuple[str | None, dict[str, Any]]]:
    """Each with the key that it shares with the rest of its check, if it is not whole."""
    if row.problem:
        return [(None, asdict(row))]
    cells = {column_key(name): value for name, value in row.values.items()}
    if cells.keys() >= _PASSAGE_COLUMNS and cells["query_id"] not in ("", None):
        key = f"{cells['query_id']} {cells.get('query_run')}"
        return [(key, asdict(replace(row, values=cells)))]
    try:
        spans = list(spans_in(row.values))
    except InvalidRequest as error:
        return [(f"line {row.line}", asdict(Row(row.line, problem=str(error))))]
    if not spans:
        return [] if _EXPORTS & row.values.keys() else [(None, asdict(row))]
    is_export = bool(row.values.keys() & {*_EXPORTS, "attributes"})
    own = asdict(Row(row.line, {} if is_export else row.values))
    return [
        (
            span.trace or f"line {row.line}",
            (own if not at else {"line": row.line}) | {"span": span.model_dump()},
        )
        for at, span in enumerate(spans)
    ]


def _joined(pieces: list[dict[str, Any]]) -> Row:
    spans = [Span(**piece.pop("span")) for piece in pieces if "span" in piece]
    rows = [Row(**piece) for piece in pieces]
    first = rows[0]
    if first.values.keys() >= _PASSAGE_COLUMNS:
        values = {k: v for row in rows[::-1] for k, v in row.values.items() if v not in ("", None)}
        for name in values.keys() & {"query", "generated_answer", "response"}:
            if any(row.values.get(name) not in ("", None, values[name]) for row in rows):
                return Row(first.line, values, f"rows with this query_id differ in their {name}")
        context = [
            {"id": str(r.values["passage_id"]), "text": r.values["passage"] or ""} for r in rows
        ]
        kept = {k: values.get(k, v) for k, v in first.values.items() if not k.startswith("passage")}
        return Row(
            first.line,
            {"id": kept["query_id"], **kept, "context": context},
            all_text=first.all_text,
        )
    if not spans or (len(spans) == 1 and "run_type" in first.values):
        return first  # A lone run has its evidence among its inputs, if anywhere.
    root = next((r for r, s in zip(rows, spans, strict=True) if s.parent is None), first)
    values = {k: v for k, v in root.values.items() if k not in _TRACE_COLUMNS}
    values["id"] = spans[0].trace or None
    try:
        fields = trace_fields(spans)
        if not fields["context"] and values.get("context"):
            fields["context"] = field_value("context", values.pop("context"))
        request = parse_request(fields)
    except InvalidRequest as error:
        return Row(first.line, values, str(error), fields={"query": ""})
    return Row(first.line, values, fields=request.model_dump(exclude_defaults=True))
