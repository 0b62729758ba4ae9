"""The journal of a batch run: an SQLite file of its rows and results, which the output copies."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from pas2_core.models import Notice

from .errors import BatchError
from .items import Item
from .results import ResultRow
from .run_settings import METHODS

JOURNAL_VERSION = 1
#: The version of the input and output columns' names. A journal of format 1 has none.
_COLUMN_NAMES_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"PAS2")
_WARNINGS = TypeAdapter(tuple[Notice, ...])


class PendingJob(NamedTuple):
    """A job that may be in Redis, and the dollars that it was estimated to cost."""

    job_id: str
    number: int
    estimate: float


class Journal:
    """Reads and writes a run's journal. A change is saved only by `commit`."""

    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path = path
        self._db = db

    def commit(self) -> None:
        self._db.commit()

    def value(self, name: str) -> Any:
        text = self._one("SELECT json FROM facts WHERE name = ?", name)
        return text and json.loads(text)

    def set_value(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def started(self) -> bool:
        """Whether the run has any result or job, which starting afresh would lose."""
        return bool(self._one("SELECT EXISTS (SELECT 1 FROM results UNION ALL SELECT 1 FROM jobs)"))

    def clear(self) -> None:
        for table in ("items", "item_warnings", "chosen", "due", "facts"):
            self._db.execute(f"DELETE FROM {table}")
        self.set_value("column_names", _COLUMN_NAMES_VERSION)

    # The input

    def put(self, item: Item) -> None:
        fields, given = (json.dumps(part, ensure_ascii=False) for part in (item.fields, item.input))
        self._db.execute(
            "REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)",
            (item.number, item.line, item.id, fields, given, item.problem),
        )
        self._db.execute("DELETE FROM item_warnings WHERE number = ?", (item.number,))
        if item.warnings:
            stored = _WARNINGS.dump_json(item.warnings).decode()
            self._db.execute("INSERT INTO item_warnings VALUES (?, ?)", (item.number, stored))

    def item(self, number: int) -> Item | None:
        query = (
            "SELECT line, id, fields, input, problem, json "
            "FROM items LEFT JOIN item_warnings USING (number) WHERE number = ?"
        )
        if (row := self._db.execute(query, (number,)).fetchone()) is None:
            return None
        line, row_id, fields, given, problem, stored = row
        warnings = _WARNINGS.validate_json(stored) if stored else ()
        return Item(number, line, row_id, json.loads(fields), json.loads(given), problem, warnings)

    @property
    def size(self) -> int:
        return int(self._one("SELECT ifnull(max(number), 0) FROM items"))

    def checkable(self) -> Iterator[int]:
        return (
            row[0] for row in self._db.execute("SELECT number FROM items WHERE problem IS NULL")
        )

    # What is to be done

    @property
    def chosen(self) -> int:
        return int(self._one("SELECT count(*) FROM chosen"))

    def choose(self, numbers: Iterable[int]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO chosen VALUES (?)", ((n,) for n in numbers))
        self._db.execute(
            "INSERT OR IGNORE INTO due SELECT number FROM chosen "
            "WHERE number NOT IN (SELECT number FROM results)"
        )

    def retry_failed(self) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO due SELECT number FROM results WHERE verdict = 'inconclusive'"
        )

    def first_retry(self) -> int | None:
        """The first row whose result is about to be replaced."""
        query = "SELECT min(number) FROM due CROSS JOIN results USING (number)"
        return self._one(query)  # type: ignore[no-any-return]

    @property
    def finished(self) -> bool:
        return not self._one("SELECT EXISTS (SELECT 1 FROM due)")

    def is_due(self, number: int) -> bool:
        return bool(self._one("SELECT 1 FROM due WHERE number = ?", number))

    def waiting(self, after: int = 0) -> Iterator[Item]:
        """The rows that are due and have no job. The journal may change during the iteration."""
        query = (
            "SELECT number FROM due WHERE number > ? "
            "AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.number = due.number) "
            "ORDER BY number LIMIT 1"
        )
        while (after := self._one(query, after)) and (item := self.item(after)):
            yield item

    # Jobs

    def add_job(self, job: PendingJob) -> None:
        self._db.execute("REPLACE INTO jobs VALUES (?, ?, ?)", job)

    def pending_jobs(self) -> list[PendingJob]:
        rows = self._db.execute("SELECT * FROM jobs WHERE number IS NOT NULL ORDER BY number")
        return [PendingJob(*row) for row in rows]

    def recorded_jobs(self) -> list[str]:
        """Jobs whose results are in the journal, and which Redis need not keep."""
        return [row[0] for row in self._db.execute("SELECT job_id FROM jobs WHERE number IS NULL")]

    def remove_job(self, job_id: str) -> None:
        self._db.execute("DELETE FROM jobs WHERE job_id = ?", (job_id,))

    # Results

    def save_result(self, number: int, row: ResultRow) -> None:
        self._db.execute(
            "REPLACE INTO results VALUES (?, ?, ?, ?)",
            (number, row.verdict, row.error and row.error.code, row.as_line()),
        )
        self._db.execute("DELETE FROM due WHERE number = ?", (number,))
        self._db.execute("UPDATE jobs SET number = NULL WHERE number = ?", (number,))

    def error_code(self, number: int) -> str | None:
        query = "SELECT error_code FROM results WHERE number = ?"
        return self._one(query, number)  # type: ignore[no-any-return]

    def verdicts(self) -> Counter[str]:
        """Counts by verdict of the rows that are finished and not due for a retry."""
        query = "SELECT verdict, count(*) FROM results WHERE number NOT IN due GROUP BY verdict"
        return Counter(dict(self._db.execute(query).fetchall()))

    def failures(self) -> dict[str, int]:
        """Inconclusive rows by error code, the commonest first."""
        query = (
            "SELECT ifnull(error_code, 'unknown'), count(*) FROM results "
            "WHERE verdict = 'inconclusive' AND number NOT IN due GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return dict(self._db.execute(query).fetchall())

    def first_errors(self) -> dict[str, str]:
        """By error code, the message of the first inconclusive row that has it."""
        query = (
            "SELECT error_code, line FROM results WHERE number IN (SELECT min(number) FROM results "
            "WHERE verdict = 'inconclusive' AND error_code IS NOT NULL AND number NOT IN due "
            "GROUP BY error_code) ORDER BY number"
        )
        return {
            code: json.loads(line)["error"]["message"] for code, line in self._db.execute(query)
        }

    def lines(self, after: int = 0) -> Iterator[tuple[int, bytes]]:
        """Results in input order, up to the first chosen row that has none."""
        query = (
            "SELECT number, line FROM chosen LEFT JOIN results USING (number) "
            "WHERE number > ? ORDER BY number"
        )
        for number, line in self._db.execute(query, (after,)):
            if line is None:
                return
            yield number, line

    def _one(self, query: str, *arguments: object) -> Any:
        row = self._db.execute(query, arguments).fetchone()
        return row and row[0]


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """The journal of an output file, locked. It is removed again if no row was ever started."""
    target = output.resolve() if output.is_symlink() else output
    path = target.with_name(target.name + ".journal")
    unused = False
    try:
        with closing(sqlite3.connect(path, timeout=1)) as db:
            _prepare(db, path)
            journal = Journal(path, db)
            _migrate(journal)
            try:
                yield journal
            finally:
                db.rollback()
                unused = not journal.started
    except sqlite3.Error as error:
        if (explained := _explained(error, output, path)) is None:
            raise
        raise explained from error
    finally:
        if unused:
            path.unlink(missing_ok=True)


def _migrate(journal: Journal) -> None:
    """Let a run of format 1 go on with the methods, columns and stored rows that it began with."""
    if journal.started and not journal.value("column_names"):
        journal.set_value("setup", {METHODS: "consistency"} | (journal.value("setup") or {}))
        lacking = ["claims", "methods", "tags", "request", "created_at", "finished_at"]
        journal.set_value("columns_left_out", lacking)
        journal.set_value("rows_are_fixed", True)
        journal.set_value("column_names", _COLUMN_NAMES_VERSION)


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    # The lock keeps a second run out, and dies with this process. With it, a write-ahead log
    # needs no shared memory, which a network drive cannot give.
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    db.execute("BEGIN EXCLUSIVE")
    [owner] = db.execute("PRAGMA application_id").fetchone()
    [version] = db.execute("PRAGMA user_version").fetchone()
    if owner != _APPLICATION_ID:
        if owner or db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise _foreign(path)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {JOURNAL_VERSION}")
    elif version > JOURNAL_VERSION:
        raise BatchError(f"{path} was written by a newer PAS2. Upgrade to go on with this run.")
    db.commit()
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = FULL")  # Redis drops a job once its result is here.
    db.execute(f"PRAGMA journal_size_limit = {8 << 20}")
    db.executescript(files(__package__).joinpath("journal.sql").read_text("utf-8"))


def _foreign(path: Path) -> BatchError:
    return BatchError(f"{path} is not a PAS2 journal. Move it away, or choose another output.")


def _explained(error: sqlite3.Error, output: Path, path: Path) -> BatchError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return BatchError(f"Another run is writing {output}. Wait for it, or stop it.")
        case sqlite3.SQLITE_NOTADB:
            return _foreign(path)
        case sqlite3.SQLITE_CORRUPT:
            return BatchError(f"{path} is damaged. {output} is untouched. Choose another output.")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return BatchError(
                f"{path} cannot be written: {error}. "
                "Free some disk space, and run the same command to go on."
            )
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return BatchError(f"{path} cannot be written. Check its folder and its permissions.")
    return None
