"""Defines the history's tables. A change here needs a file in migrations/versions/.

A check's `position` is its end time in milliseconds times `PER_MILLISECOND`, plus a number that
makes it unique. One integer is thus the primary key, the order of a list, its cursor, and the last
column of every index that a list walks.
"""

from collections.abc import Mapping

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    column,
    table,
    text,
)

#: The newest migration.
REVISION = "0001"
VERSION_TABLE = "pas2_schema_version"
PER_MILLISECOND = 4096
PER_SECOND = 1000 * PER_MILLISECOND
HOUR, DAY = 3600, 86_400

#: Only a column declared INTEGER is SQLite's own row key.
_Position = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()

#: Written out, because SQLite uses a partial index only for a query that repeats its condition.
UNLABELLED_TEXT = "has_text AND label IS NULL"


def _partial_index(name: str, on: str, where: str) -> Index:
    return Index(name, on, sqlite_where=text(where), postgresql_where=text(where))


#: A row for each check, with the columns that filters read. It is narrow, so a scan is quick.
checks = Table(
    "pas2_checks",
    metadata,
    Column("position", _Position, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("project", Text, nullable=False),
    Column("batch", Text),
    Column("status", Text, nullable=False),
    Column("outcome", Text, nullable=False),  # The verdict, or "cancelled".
    Column("error", Text, nullable=False),  # The error's code, or "".
    Column("model", Text, nullable=False),
    Column("cost", Double),
    Column("has_text", Boolean, nullable=False),
    Column("label", Boolean),  # Whether the answer was hallucinated.
    Column("sampled", Boolean),
    Column("labelled_at", Double),
    Index("pas2_checks_id", "id", unique=True),
    Index("pas2_checks_project", "project", "position"),
    Index("pas2_checks_outcome", "outcome", "position"),
    Index("pas2_checks_model", "model", "position"),
    Index("pas2_checks_error", "error", "position"),
    _partial_index("pas2_checks_batch", "batch", "batch IS NOT NULL"),
    _partial_index("pas2_checks_labelled", "position", "label IS NOT NULL"),
    _partial_index("pas2_checks_expiring", "position", UNLABELLED_TEXT),
    _partial_index("pas2_checks_reviewable", "id", UNLABELLED_TEXT),
)

#: All of the users' text. `tags`, `result` and `request` are JSON.
contents = Table(
    "pas2_contents",
    metadata,
    Column("position", _Position, primary_key=True, autoincrement=False),
    Column("tags", Text, nullable=False),
    Column("note", Text),
    Column("result", Text),
    Column("request", Text),
)

#: The `tags` table also holds PAS2's marks on a check. Their names begin with a colon, which no
#: tag's does, and they are not counted in the totals.
FAULT_MARK, CLAIM_MARK, SCREENED_MARK = ":fault:", ":claim:", ":screened"
tags = Table(
    "pas2_tags",
    metadata,
    Column("position", BigInteger, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Index("pas2_tags_value", "name", "value", "position"),
    sqlite_with_rowid=False,
)

#: Counts for each hour and each day, changed in the same transaction as the checks. A check is
#: counted once under each of its tags, and once under the empty tag name.
totals = Table(
    "pas2_totals",
    metadata,
    Column("span", Integer, primary_key=True),  # HOUR or DAY.
    Column("name", Text, primary_key=True),
    Column("start", BigInteger, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("project", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("error", Text, primary_key=True),
    Column("checks", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Column("unpriced", Integer, nullable=False),
    Index("pas2_totals_value", "span", "name", "value", "start"),
    sqlite_with_rowid=False,
)

#: Counts for each day and each whole set of two or more tags, for figures that involve several.
mixed_totals = Table(
    "pas2_mixed_totals",
    metadata,
    Column("start", BigInteger, primary_key=True),
    # Of tags, project, model, outcome and error, which are too long for a key.
    Column("digest", Text, primary_key=True),
    Column("tags", Text, nullable=False),  # See `joined_tags`.
    Column("project", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("error", Text, nullable=False),
    Column("checks", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Column("unpriced", Integer, nullable=False),
    sqlite_with_rowid=False,
)


def joined_tags(own: Mapping[str, str]) -> str:
    """Tags as `NAME:VALUE` lines, for search. No tag holds a line break, and no name a colon."""
    return "\n" + "".join(f"{name}:{value}\n" for name, value in sorted(own.items()))


#: The search index (see words.py): an FTS5 table in SQLite, an integer array in PostgreSQL.
#: FTS5 takes a search in a hidden column that has the table's name.
sqlite_words = table("pas2_words", column("rowid"), column("terms"), column("pas2_words"))
postgresql_words = table("pas2_words", column("position"), column("terms"))

#: Recent deletes, so that a worker that read a check before its delete cannot write it back.
erasures = Table(
    "pas2_erasures",
    metadata,
    Column("id", Text, primary_key=True),  # A check's id or a batch's.
    Column("project", Text, primary_key=True),  # "" stands for any project.
    Column("erased_at", Double, nullable=False),
    Index("pas2_erasures_time", "erased_at"),
)

projects = Table(
    "pas2_projects",
    metadata,
    Column("name", Text, primary_key=True),
    Column("token_hash", Text, nullable=False),
    Column("max_backlog", BigInteger),
    Column("daily_budget", Double),
    Column("models", Text),  # A JSON array.
    Column("created_at", Double, nullable=False),
)

#: The tags whose flagged rate is above its level now.
alerts = Table(
    "pas2_alerts",
    metadata,
    Column("project", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, primary_key=True),
)

#: Alerts and recoveries that their receiver has yet to accept.
alert_messages = Table(
    "pas2_alert_messages",
    metadata,
    Column("number", _Position, primary_key=True),
    Column("id", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
)

#: The workers' settings that readers need too.
settings = Table(
    "pas2_settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Double, nullable=False),
)
