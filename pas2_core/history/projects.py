"""Stores projects with their tokens and limits in the history's database."""

import json
import secrets
import threading
import time
from collections.abc import Collection
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, Row, select

from pas2_core.errors import InvalidRequest, first_problem
from pas2_core.jobs.projects import ProjectLimits
from pas2_core.jobs.submitting import DEFAULT_PROJECT, PROJECT_NAME

from .database import Database, HistoryUnavailable
from .inserting import upsert
from .schema import projects, settings

TOKEN_PREFIX = "pas2_"
#: How long a look-up waits for the database before it answers from the last copy.
_PATIENCE = 1.0
#: How long a look-up waits in a process that has no copy of the projects yet.
_FIRST_PATIENCE = 20.0
#: The prefix of the rows in the settings table that count how often a name was removed.
_REMOVALS = "removals:"
_WITH_REMOVALS = select(projects, settings.c.value.label("removals")).outerjoin(
    settings, settings.c.name == _REMOVALS + projects.c.name
)


class Project(BaseModel):
    """A limit that is null does not apply."""

    name: str
    max_backlog: int | None = Field(None, ge=1, le=10**12, description="Jobs that may wait")
    daily_budget: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="US dollars in a UTC day"
    )
    models: list[str] | None = Field(None, min_length=1, description="Those that it may use")
    created_at: float
    key: str = Field(
        "", description="What its checks are filed under. `NAME~2` if NAME was removed once"
    )

    @property
    def limits(self) -> ProjectLimits:
        return ProjectLimits(self.max_backlog, self.daily_budget, self.models)


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(24)


def _hashed(token: str) -> str:
    """A token has 192 random bits, so a slow hash would add nothing."""
    return sha256(token.encode(errors="replace")).hexdigest()


class _Reading(threading.Thread):
    """Reads the projects' table once, so that a database that hangs holds up this thread alone."""

    def __init__(self, database: Database) -> None:
        super().__init__(daemon=True)
        self._database = database
        self.began = time.monotonic()
        self.found: dict[str, Project] | None = None
        self.problem = f"The history at {database.where} does not answer."

    def run(self) -> None:
        try:
            with self._database.reading() as connection:
                rows = connection.execute(_WITH_REMOVALS)
                self.found = {row.token_hash: _project(row) for row in rows}
        except HistoryUnavailable as error:
            self.problem = str(error)


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._reading: _Reading | None = None
        self._last_copy: dict[str, Project] | None = None

    def by_token(self, token: str) -> Project | None:
        """The project with this token. It comes from the last copy while the database is away."""
        return self._by_hash().get(_hashed(token))

    def get(self, name: str) -> Project | None:
        return next((found for found in self.last_known() if found.name == name), None)

    def last_known(self) -> Collection[Project]:
        return self._by_hash().values()

    def add(self, name: str, **limits: Any) -> str:
        """Create a project. Returns its token, which cannot be read again."""
        if not PROJECT_NAME.fullmatch(name):
            raise InvalidRequest(
                "A project's name has up to 64 small letters, digits, dots, - and _, "
                "and starts with a letter or a digit.",
                "name",
            )
        token, row = new_token(), _row(name=name, created_at=time.time(), **limits)
        with self._database.writing() as connection:
            if connection.scalar(select(projects.c.name).where(projects.c.name == name)):
                raise InvalidRequest(
                    f"The project {name} exists. `pas2 projects rotate {name}` makes a new token.",
                    "name",
                )
            connection.execute(projects.insert().values(**row, token_hash=_hashed(token)))
        return token

    def change(self, name: str, **limits: Any) -> Project:
        """Set the limits that are given. None lifts one."""
        with self._database.writing() as connection:
            row = _row(**_existing(connection, name).model_dump() | limits)
            connection.execute(projects.update().where(projects.c.name == name).values(**row))
            return _existing(connection, name)

    def rotate(self, name: str) -> str:
        """Returns a new token. The old one stops working."""
        token = new_token()
        with self._database.writing() as connection:
            _existing(connection, name)
            same = projects.c.name == name
            connection.execute(projects.update().where(same).values(token_hash=_hashed(token)))
        return token

    def remove(self, name: str) -> None:
        with self._database.writing() as connection:
            _existing(connection, name)
            connection.execute(projects.delete().where(projects.c.name == name))
            if name != DEFAULT_PROJECT:
                removal = {"name": f"{_REMOVALS}{name}", "value": 1}
                upsert(connection, settings, [removal], lambda _: {"value": settings.c.value + 1})

    def list(self) -> list[Project]:
        with self._database.reading() as connection:
            return [*map(_project, connection.execute(_WITH_REMOVALS.order_by(projects.c.name)))]

    def _by_hash(self) -> dict[str, Project]:
        """The projects by their token's hash. Callers who come during a reading share it."""
        with self._lock:
            reading = self._reading
            if reading is None or not reading.is_alive():
                if reading and reading.found is not None:
                    self._last_copy = reading.found
                reading = self._reading = _Reading(self._database)
                reading.start()
            last_copy = self._last_copy
        patience = _FIRST_PATIENCE if last_copy is None else _PATIENCE
        reading.join(max(0, reading.began + patience - time.monotonic()))
        if (found := last_copy if reading.found is None else reading.found) is None:
            raise HistoryUnavailable(reading.problem)
        return found


def _existing(connection: Connection, name: str) -> Project:
    named = _WITH_REMOVALS.where(projects.c.name == name)
    if not PROJECT_NAME.fullmatch(name) or (row := connection.execute(named).first()) is None:
        raise InvalidRequest(f"There is no project {name!r}. See `pas2 projects list`.", "name")
    return _project(row)


def _project(row: Row[Any]) -> Project:
    key = f"{row.name}~{row.removals + 1:.0f}" if row.removals else row.name
    return Project.model_validate(
        row._asdict() | {"models": json.loads(row.models or "null"), "key": key}
    )


def _row(**fields: Any) -> dict[str, Any]:
    try:
        project = Project.model_validate(fields)
    except ValidationError as error:
        field, problem = first_problem(error)
        raise InvalidRequest(f"{field}: {problem}", field) from None
    return project.model_dump(exclude={"key"}) | {
        "models": project.models and json.dumps(project.models)
    }
