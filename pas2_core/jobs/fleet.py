"""Publishes and reads the workers' shared state: who is up, their profile, and pauses."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel
from redis.exceptions import ResponseError

from pas2_core.settings import Quota, Settings

from .connection.link import Link, milliseconds
from .profile import Limits, Profile

__all__ = ["Fleet", "FleetState", "Limits", "Pause", "Profile", "Quota", "Worker"]

_PROFILE_SECONDS = 5.0
_OWN_PROFILE_SECONDS = 600.0


class Worker(BaseModel):
    """A worker's card. `profile` is the digest of its profile, and `started` a Unix time."""

    name: str
    state: str  # starting, ready, stalled or draining
    threads: int
    busy: int = 0
    format: int
    group: str = ""
    profile: str = ""
    started: float = 0.0
    #: The worker's release of PAS2. Workers before 0.3.0 do not send it.
    version: str = "0.1.0"

    @property
    def takes_jobs(self) -> bool:
        """Whether the worker takes jobs now, or will once it has started."""
        return self.state in ("starting", "ready")


class Pause(BaseModel):
    """`what` is `lane:NAME`, `project:NAME` or `model:PROVIDER:NAME`.

    `checked` is the time of the last probe.
    """

    what: str
    code: str
    message: str
    since: float
    checked: float


@dataclass(frozen=True, slots=True)
class FleetState:
    """The fleet as of one heartbeat."""

    workers: list[Worker]
    pauses: dict[str, Pause]
    memory_percent: int


class Fleet:
    def __init__(self, link: Link, settings: Settings) -> None:
        self._link = link
        self._settings = settings
        self._cached: tuple[float, Profile | None, Limits] | None = None
        self._by_digest: dict[str, Profile] = {}

    def profile(self, max_age: float = _PROFILE_SECONDS) -> Profile | None:
        """The newest worker's profile, with all that others offer. None until a worker has run."""
        return self._read_profile(max_age)[0]

    def limits(self) -> Limits:
        return self._read_profile(_PROFILE_SECONDS)[1]

    def _read_profile(self, max_age: float) -> tuple[Profile | None, Limits]:
        cached = self._cached
        if cached is None or time.monotonic() - cached[0] >= (max_age if cached[1] else 0):
            with self._link.redis() as redis:
                stored = redis.get(self._link.key("profile"))
            profile = Profile.model_validate_json(stored) if stored else None
            limits = Limits.of(self._settings)
            if profile:
                own = limits.model_dump(include=self._settings.model_fields_set)
                limits = profile.limits.model_copy(update=own)
            cached = self._cached = (time.monotonic(), profile, limits)
        return cached[1], cached[2]

    def profiles(self, workers: Iterable[Worker]) -> list[Profile]:
        """The different profiles among these workers, the newest worker's first."""
        newest_first = sorted(workers, key=lambda worker: -worker.started)
        digests = list(dict.fromkeys(worker.profile for worker in newest_first if worker.profile))
        known = {digest: found for digest in digests if (found := self._by_digest.get(digest))}
        if unknown := [digest for digest in digests if digest not in known]:
            with self._link.redis() as redis:
                stored = redis.mget([self._link.key("profile", digest) for digest in unknown])
            for digest, text in zip(unknown, stored, strict=True):
                if text:
                    known[digest] = Profile.model_validate_json(text)
        self._by_digest = known
        return [known[digest] for digest in digests if digest in known]

    def publish_own(self, profile: Profile) -> None:
        """Publish one worker's profile for the other workers. It lapses unless it is renewed."""
        self._store(self._link.key("profile", profile.digest), profile, _OWN_PROFILE_SECONDS)

    def publish(self, profile: Profile) -> None:
        """Publish the fleet's profile for producers, who apply it even while no worker is up."""
        self._store(self._link.key("profile"), profile, max(self._settings.retention, 60))

    def _store(self, key: str, profile: Profile, seconds: float) -> None:
        with self._link.redis() as redis:
            redis.set(key, profile.model_dump_json(), px=milliseconds(seconds))

    def heartbeat(
        self, worker_id: str, card: Worker | None, counts: Mapping[str, float]
    ) -> FleetState:
        """Renew the worker's card and add its counts. With no `card`, the worker signs off."""
        cards, pauses, memory = self._link.run(
            "heartbeat",
            id=worker_id,
            card=card.model_dump_json() if card else "",
            lease=milliseconds(max(self._settings.lease, 3)),
            retention=milliseconds(self._settings.retention),
            counts=json.dumps(counts),
        )
        paused = map(Pause.model_validate_json, pauses)
        return FleetState(
            list(map(Worker.model_validate_json, cards)), {p.what: p for p in paused}, memory
        )

    def workers(self) -> list[Worker]:
        with self._link.redis() as redis:
            names = sorted(redis.smembers(self._link.key("workers")))
            keys = [self._link.key("worker", name.decode()) for name in names]
            cards = redis.mget(keys) if keys else []
        return [Worker.model_validate_json(card) for card in cards if card]

    def pauses(self) -> list[Pause]:
        with self._link.redis() as redis:
            found = redis.hvals(self._link.key("pauses"))
        return sorted(map(Pause.model_validate_json, found), key=lambda pause: pause.what)

    def pause(self, what: str, code: str, message: str, since: float | None = None) -> Pause:
        now = time.time()
        pause = Pause(what=what, code=code, message=message, since=since or now, checked=now)
        with self._link.redis() as redis:
            redis.hset(self._link.key("pauses"), what, pause.model_dump_json())
        return pause

    def resume(self, what: str) -> bool:
        """End the pause on `what`. Returns whether there was one."""
        with self._link.redis() as redis:
            was = redis.hdel(self._link.key("pauses"), what)
            with suppress(ResponseError):  # An ACL may forbid PUBLISH, and workers also poll.
                redis.publish(self._link.key("wake"), "resumed")
        return bool(was)

    def my_turn(self, duty: str, seconds: float) -> bool:
        """True for one caller in the fleet in each period of `seconds`."""
        with self._link.redis() as redis:
            return bool(
                redis.set(self._link.key("turn", duty), 1, nx=True, px=milliseconds(seconds))
            )
