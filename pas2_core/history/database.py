"""Opens the history's connections and transactions, on SQLite and on PostgreSQL."""

import os
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, inspect, make_url

from pas2_core.errors import SettingsError, Unavailable

from .schema import REVISION, VERSION_TABLE

_CONNECT_SECONDS = 3
#: How long a write waits for the one before it.
_LOCK_SECONDS = 10
_READ_SECONDS = 30
#: PostgreSQL's advisory lock for writes: "pas2" in ASCII.
_WRITE_LOCK = 0x70617332
_POSTGRESQL_READ = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
    f"SET LOCAL statement_timeout = '{_READ_SECONDS}s'; SET LOCAL jit = off"
)
#: At a stricter level, a write would see the database as it was before it got the lock. The first
#: timeout ends the transaction of a process that froze while it held the lock.
_POSTGRESQL_WRITE = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;"
    "SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL jit = off;"
    f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
)


class HistoryUnavailable(Unavailable):
    """The database cannot be reached, or cannot be used."""


def own_database(data_dir: Path) -> Path:
    """The SQLite file of `pas2 up`."""
    return data_dir.expanduser().resolve() / "history.sqlite"


def own_database_url(data_dir: Path) -> str:
    return URL.create("sqlite", database=str(own_database(data_dir))).render_as_string()


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


class Database:
    """Connects on first use, and brings the schema up to date then. Safe across threads."""

    def __init__(self, url: str) -> None:
        address = _address(url)
        self._file = Path(str(address.database)) if address.drivername == "sqlite" else None
        self._engine = _sqlite_engine(address) if self._file else _postgresql_engine(address)
        #: The database's address without its password, for messages.
        self.where = str(self._file or address.set(drivername="postgresql", query={}))
        self._prepared = False
        self._preparing = threading.Lock()

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment of the database, and holds up no writer."""
        self.prepare()
        return self._transaction("BEGIN" if self._file else _POSTGRESQL_READ)

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction under the database's one write lock, so what it reads stays true."""
        self.prepare()
        return self._locked()

    def prepare(self) -> None:
        if self._prepared:
            return
        if not self._preparing.acquire(timeout=_CONNECT_SECONDS * 2):
            raise HistoryUnavailable(f"The history at {self.where} is not ready yet: try again.")
        try:
            if not self._prepared:
                if self._file:
                    with self._translating():
                        _create_private(self._file)
                self._migrate()
                self._prepared = True
        finally:
            self._preparing.release()

    def forget_old_pages(self) -> bool:
        """Empty SQLite's write-ahead log, which still holds erased text. Returns whether it did."""
        if not self._file:
            return True
        with self._translating(), closing(sqlite3.connect(self._file, timeout=0.5)) as connection:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self._transaction("BEGIN" if self._file else _POSTGRESQL_READ) as connection:
            if _revision(connection) == REVISION:
                return
        from . import migrations  # Alembic is slow to import.

        with self._locked() as connection:
            if not (self._file or _holds_any_text(connection)):
                raise HistoryUnavailable(
                    f"The history at {self.where} cannot hold every language: "
                    "create its database with ENCODING 'UTF8'."
                )
            if _revision(connection) not in (None, *migrations.revisions()):
                raise HistoryUnavailable(
                    f"The history at {self.where} was upgraded by a newer PAS2: upgrade this one."
                )
            migrations.upgrade(connection)

    def _locked(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE" if self._file else _POSTGRESQL_WRITE)

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        with self._translating(), self._engine.begin() as connection:
            connection.exec_driver_sql(opening)
            yield connection

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (exc.IntegrityError, exc.DataError):
            raise  # A fault in PAS2, whose message may quote users' text.
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error, OSError) as error:
            said = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
            raise HistoryUnavailable(
                f"The history at {self.where} cannot be used: {said}. "
                "Check the database and PAS2_DATABASE_URL."
            ) from error


def _address(url: str) -> URL:
    """Parse the URL and put in PAS2's driver, since an application's URL may name another."""
    with suppress(exc.ArgumentError, ValueError):
        address = make_url(url.strip())
        backend = address.get_backend_name()
        if backend in ("postgres", "postgresql"):
            return address.set(drivername="postgresql+psycopg")
        if backend == "sqlite" and address.database not in (None, "", ":memory:"):
            file = Path(str(address.database)).expanduser().resolve()
            return URL.create("sqlite", database=str(file))
    raise SettingsError(
        "PAS2_DATABASE_URL: must be postgresql://user:password@host/database "
        "or sqlite:////path/to/file"
    )


def _sqlite_engine(address: URL) -> Engine:
    # With no isolation level, the driver leaves it to `Database` to begin transactions.
    options = {"timeout": _LOCK_SECONDS, "isolation_level": None}
    engine = create_engine(address, connect_args=options, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA secure_delete = ON")  # Deleted text is overwritten.
        connection.execute("PRAGMA synchronous = FULL")  # Redis drops what is committed here.
        connection.execute("PRAGMA cache_size = -16000")  # In KiB.

    return engine


def _postgresql_engine(address: URL) -> Engine:
    timeouts = {"connect_timeout": _CONNECT_SECONDS, "tcp_user_timeout": _READ_SECONDS * 1000}
    options = {
        **{name: value for name, value in timeouts.items() if name not in address.query},
        # A prepared statement keeps one plan, and the best plan depends on the filter's values.
        "prepare_threshold": None,
        # `initdb` with no locale makes SQL_ASCII databases, whose text would come back as bytes.
        "client_encoding": "utf8",
    }
    try:
        return create_engine(
            address,
            connect_args=options,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_timeout=_CONNECT_SECONDS,
        )
    except ImportError:
        raise SettingsError('PAS2_DATABASE_URL: PostgreSQL needs the "server" extra.') from None


def _create_private(file: Path) -> None:
    """Create the file for its owner alone. SQLite gives its side files the same permissions."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Two processes that turn on the write-ahead log at once make one of them fail.
    with FileLock(f"{file}.lock", mode=0o600, timeout=_LOCK_SECONDS):
        with suppress(FileExistsError):
            os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
        for part in (file, Path(f"{file}-wal"), Path(f"{file}-shm")):
            with suppress(FileNotFoundError):
                if part.is_file() and part.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                    part.chmod(0o600)
        with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")


def _holds_any_text(connection: Connection) -> bool:
    """Whether PostgreSQL can store any language. SQL_ASCII can, as it keeps bytes unchanged."""
    return connection.exec_driver_sql("SHOW server_encoding").scalar() in ("UTF8", "SQL_ASCII")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
