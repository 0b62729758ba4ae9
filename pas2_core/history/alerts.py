"""Notices when a tag's flagged rate rises above its level, and when it recovers.

A tag's state and the message about its change are written in one transaction, so each change gives
one message however many workers look.
"""

import json
import secrets
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from pas2_core.intervals import chance_of_at_least
from pas2_core.settings.history import EVERY_TAG

from . import statistics
from .database import Database
from .models import Filter, Group
from .schema import HOUR, alert_messages, alerts

#: The p-value below which an alert fires. Tags are tested so often that 5% would fire daily.
CHANCE = 0.001
#: A recovery needs enough checks to expect a flagged one at the level, or else this many.
_ENOUGH_TO_RECOVER = 20


class Message(NamedTuple):
    id: str
    body: str
    tries: int


class _Change(NamedTuple):
    project: str
    name: str
    group: Group
    level: float
    firing: bool


def is_firing(group: Group, level: float, was_firing: bool) -> bool:
    """Whether a tag is firing. Above its level but within chance, it keeps its state: no
    flapping."""
    if not was_firing:
        return chance_of_at_least(group.flagged, group.judged, level) < CHANCE
    enough = group.judged >= min(1 / level, _ENOUGH_TO_RECOVER)
    return not (enough and group.flagged <= level * group.judged)


class Alerts:
    """`levels` are by `NAME:VALUE`, `NAME` or `EVERY_TAG`, and the most exact one applies."""

    def __init__(self, database: Database, levels: Mapping[str, float], window: float) -> None:
        self._database = database
        self._levels = levels
        self._window = window

    def look(self) -> None:
        with self._database.reading() as connection:
            if not any(self._changes(connection, self._window_start())):
                return
        with self._database.writing() as connection:  # Another worker may have been quicker.
            since = self._window_start()
            for change in [*self._changes(connection, since)]:
                _record(connection, change, since)

    def claim(self, lease: float) -> Message | None:
        """Lease the oldest message, if it is due, so that a recovery never overtakes its alert."""
        oldest = select(alert_messages).order_by(alert_messages.c.number).limit(1)
        with self._database.reading() as connection:
            row = connection.execute(oldest).first()
        if row is None or row.due_at > time.time():
            return None
        unclaimed = (alert_messages.c.id == row.id) & (alert_messages.c.tries == row.tries)
        claim = alert_messages.update().where(unclaimed)
        with self._database.writing() as connection:
            won = connection.execute(claim.values(tries=row.tries + 1, due_at=time.time() + lease))
        return Message(row.id, row.body, row.tries + 1) if won.rowcount else None

    def settle(self, message: Message, again_in: float | None) -> None:
        same = alert_messages.c.id == message.id
        with self._database.writing() as connection:
            if again_in is None:
                connection.execute(alert_messages.delete().where(same))
            else:
                due_at = time.time() + again_in
                connection.execute(alert_messages.update().where(same).values(due_at=due_at))

    def _window_start(self) -> float:
        """A long window starts on the hour, so that the totals alone answer for it."""
        start = time.time() - self._window
        return start - start % HOUR if self._window >= HOUR else start

    def _changes(self, connection: Connection, since: float) -> Iterator[_Change]:
        recent = Filter(since=since)
        firing = {tuple(row) for row in connection.execute(select(alerts))}
        names = {tag.partition(":")[0] for tag in self._levels}
        if EVERY_TAG in names:
            names = set(statistics.tag_names(connection, recent))
        for name in sorted(names):
            for project, group in statistics.tag_groups_by_project(connection, recent, name):
                tags = (f"{name}:{group.key}", name, EVERY_TAG)
                level = next((self._levels[tag] for tag in tags if tag in self._levels), None)
                was_firing = (project, name, group.key) in firing
                if level and is_firing(group, level, was_firing) != was_firing:
                    yield _Change(project, name, group, level, not was_firing)


def _record(connection: Connection, change: _Change, since: float) -> None:
    tag = {"project": change.project, "name": change.name, "value": change.group.key}
    if change.firing:
        connection.execute(alerts.insert().values(**tag))
    else:
        connection.execute(alerts.delete().filter_by(**tag))
    now = time.time()
    body = {
        "type": "alert.firing" if change.firing else "alert.recovered",
        "timestamp": datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds"),
        "data": {
            "project": change.project,
            "tag": change.name,
            "value": change.group.key,
            "level": change.level,
            **change.group.model_dump(include={"judged", "flagged", "rate", "low", "high"}),
            "since": since,
            "until": now,
        },
    }
    message = {"id": f"alert-{secrets.token_hex(16)}", "body": json.dumps(body)}
    connection.execute(alert_messages.insert().values(**message, tries=0, due_at=0))
