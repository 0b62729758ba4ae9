"""The projects' limits, copied into Redis for producers that cannot read the database."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from .connection.link import Link

_CACHED_SECONDS = 0.5
#: The copy outlasts the workers that renew it by this long.
_KEPT_SECONDS = 30 * 86_400


class ProjectLimits(NamedTuple):
    """A project's limits. None is no limit."""

    max_backlog: int | None = None
    daily_budget: float | None = None
    models: Sequence[str] | None = None


NO_LIMITS = ProjectLimits()
#: Limits by `Project.key`, which is what checks are filed under.
_LIMITS = TypeAdapter(dict[str, ProjectLimits])


class ProjectList:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._cached: tuple[float, dict[str, ProjectLimits]] = float("-inf"), {}

    def publish(self, limits: Mapping[str, ProjectLimits]) -> None:
        key = self._link.key("projects")
        with self._link.redis() as redis:
            if limits:
                redis.set(key, _LIMITS.dump_json(dict(limits)), ex=_KEPT_SECONDS)
            else:
                redis.delete(key)

    def find(self, name: str) -> tuple[str, ProjectLimits]:
        """The key and the limits of the project that has this name, or this key."""
        if time.monotonic() - self._cached[0] > _CACHED_SECONDS:
            with self._link.redis() as redis:
                stored = redis.get(self._link.key("projects"))
            self._cached = time.monotonic(), _LIMITS.validate_json(stored or "{}")
        known = self._cached[1].items()
        return next(
            (each for each in known if name in (each[0], each[0].partition("~")[0])),
            (name, NO_LIMITS),
        )
