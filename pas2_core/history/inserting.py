"""Writes many rows in one statement, in each database's quickest way."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    Table,
    TableClause,
    cast,
    exc,
    func,
    literal,
    literal_column,
)
from sqlalchemy.dialects import postgresql, sqlite

from .database import is_sqlite

Rows = Sequence[Mapping[str, Any]]


def insert(connection: Connection, table: TableClause, rows: Rows) -> None:
    if rows and is_sqlite(connection):
        connection.execute(table.insert(), rows)
    elif rows:
        _copy(connection, table, rows)


def upsert(
    connection: Connection, table: Table, rows: Rows, changes: Callable[[Any], Mapping[str, Any]]
) -> None:
    """Where a row's key is taken, `changes` gets its columns and says what to set instead."""
    if rows:
        statement, parameters = _statement(connection, table, rows)
        statement = statement.on_conflict_do_update(
            index_elements=table.primary_key, set_=changes(statement.excluded)
        )
        connection.execute(statement, parameters)


def _copy(connection: Connection, table: TableClause, rows: Rows) -> None:
    """Insert with COPY, with which PostgreSQL stores the first rows while the rest are sent."""
    names = list(rows[0])
    statement = f"COPY {table.name} ({', '.join(names)}) FROM STDIN"
    error_kind = connection.dialect.loaded_dbapi.Error
    try:
        with closing(connection.connection.cursor()) as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row([row[name] for name in names])
    except error_kind as error:  # COPY bypasses SQLAlchemy, which has not wrapped the error.
        raise exc.DBAPIError.instance(statement, None, error, error_kind) from error


def _statement(
    connection: Connection, table: TableClause, rows: Rows
) -> tuple[sqlite.Insert | postgresql.Insert, Rows | None]:
    if is_sqlite(connection):
        return sqlite.insert(table), rows
    # PostgreSQL would parse and plan a statement for each row.
    document = cast(literal(json.dumps(rows, ensure_ascii=False)), JSON)
    records = func.json_populate_recordset(literal_column(f"NULL::{table.name}"), document)
    names = list(rows[0])
    return postgresql.insert(table).from_select(names, records.table_valued(*names).select()), None
