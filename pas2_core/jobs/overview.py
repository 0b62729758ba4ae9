"""Reads the state of the whole queue for operators and metrics, without any user's text."""

from collections.abc import Collection, Sequence
from typing import Any

from pydantic import BaseModel
from redis.exceptions import ResponseError

from pas2_core import VERSION
from pas2_core.models import FORMAT_VERSION, Lane, Notice, Status
from pas2_core.models.progress import LANES
from pas2_core.settings import needs_model, provider_of

from . import obstacles
from .archive import Archive, Lag
from .connection.link import Link
from .counters import last_hours, last_minute
from .fleet import Fleet, Pause, Quota, Worker
from .limits import found_limits
from .profile import differing_settings
from .webhooks import Outbox

_FIELDS = ("status", "lane", "outcome", "error", "created", "ended", "webhook")


class JobSummary(BaseModel):
    """`outcome` is the verdict, and `error` the code of a failure. Times are Unix times."""

    id: str
    status: Status
    lane: str
    outcome: str | None = None
    error: str | None = None
    created: float
    ended: float | None = None
    webhook: str | None = None


class LaneState(BaseModel):
    waiting: int = 0
    running: int = 0
    oldest_wait: float = 0.0
    #: How many of the waiting jobs only a later release can run.
    newer_format: int = 0
    checks_per_minute: float = 0.0


class ProviderState(BaseModel):
    """Use is over the last minute. `learned_rpm` comes from 429s and rate-limit headers."""

    quota: Quota
    learned_rpm: float | None = None
    requests_per_minute: float = 0.0
    tokens_per_minute: float = 0.0
    errors_per_minute: float = 0.0


class ModelState(BaseModel):
    """The same for one model. `quota` is its own, which holds beside its provider's."""

    quota: Quota
    learned_rpm: float | None = None
    answers_per_minute: float = 0.0
    throttled_per_minute: float = 0.0


class Overview(BaseModel):
    version: str = VERSION
    workers: list[Worker]
    lanes: dict[str, LaneState]
    providers: dict[str, ProviderState]
    models: dict[str, ModelState]
    pauses: list[Pause]
    #: Whatever holds work back now.
    obstacles: list[Notice]
    #: Guards that could not decide, by cause, in this hour of the clock and the one before.
    undecided_guards: dict[str, int] = {}
    #: Settled traces by outcome, in this hour of the clock and the one before.
    traces: dict[str, int] = {}
    #: The variables on which the workers disagree.
    differing_settings: list[str]
    recent_failures: list[JobSummary]
    #: How far the history is behind. None if no worker keeps one.
    history: Lag | None = None


class Inspector:
    def __init__(self, link: Link, fleet: Fleet) -> None:
        self._link = link
        self._fleet = fleet

    def overview(self) -> Overview:
        recent, lanes = last_minute(self._link), self.lanes()
        for lane, state in lanes.items():
            state.checks_per_minute = round(recent.get(f"checks|{lane}", 0.0), 1)

        def total(start: str) -> float:
            return round(sum(n for name, n in recent.items() if name.startswith(start)), 1)

        profile = self._fleet.profile(max_age=0)
        own_quotas = profile.model_quotas if profile else {}
        models = {
            model: ModelState(
                quota=own_quotas.get(model, Quota()),
                learned_rpm=round(found.rate * 60) or None,
                answers_per_minute=round(recent.get(f"answered|{model}", 0.0), 1),
                throttled_per_minute=round(recent.get(f"throttled|{model}", 0.0), 1),
            )
            for model, found in found_limits(self._link, self._chat_models()).items()
        }

        def learned_rpm(provider: str) -> float | None:
            own = (state for model, state in models.items() if provider_of(model) == provider)
            return sum(state.learned_rpm or 0 for state in own) or None

        providers = {
            name: ProviderState(
                quota=quota,
                learned_rpm=learned_rpm(name),
                requests_per_minute=total(f"calls|{name}|"),
                tokens_per_minute=total(f"tokens|{name}|"),
                errors_per_minute=round(total(f"calls|{name}|") - total(f"calls|{name}|ok"), 1),
            )
            for name, quota in (profile.quotas if profile else {}).items()
        }
        return Overview(
            workers=self._fleet.workers(),
            lanes=lanes,
            providers=providers,
            models=models,
            pauses=self._fleet.pauses(),
            obstacles=self.obstacles(),
            undecided_guards=last_hours(self._link, "undecided"),
            traces=last_hours(self._link, "traced"),
            differing_settings=self.differing_settings(),
            recent_failures=self.jobs("failed", 5),
            history=Archive(self._link).lag(),
        )

    def obstacles(
        self,
        lane: Lane | None = None,
        models: Collection[str] | None = None,
        project: str | None = None,
    ) -> list[Notice]:
        """Why a job of this lane, models and project would wait, root cause first. None is any."""
        of_redis = list(obstacles.of_redis(self.server()))
        # Workers cannot send heartbeats to a Redis that rejects every write.
        unheard = any(obstacle.code == "redis_disk" for obstacle in of_redis)
        pauses = self._fleet.pauses()
        paused = {pause.what for pause in pauses}
        limits = found_limits(self._link, self._chat_models())
        newer = sum(state.newer_format for state in self.lanes().values()) if lane is None else 0
        unsent = self._unsendable_webhooks() if lane is None else 0
        return [
            *of_redis,
            *(() if unheard else obstacles.of_workers(self._fleet.workers())),
            *obstacles.of_pauses(pauses, lane, models, project),
            *(
                obstacles.refusing(model)
                for model, found in limits.items()
                if found.refusing and f"model:{model}" not in paused
                if models is None or model in models
            ),
            *([obstacles.newer_format(newer)] if newer else ()),
            *([obstacles.unsent_webhooks(unsent)] if unsent else ()),
        ]

    def _unsendable_webhooks(self) -> int:
        profile = self._fleet.profile()
        return Outbox(self._link).size() if profile and not profile.webhook_allow else 0

    def differing_settings(self) -> list[str]:
        """The variables on which the living workers disagree."""
        return differing_settings(self._fleet.profiles(self._fleet.workers()))

    def _chat_models(self) -> list[str]:
        profile = self._fleet.profile()
        return list(filter(needs_model, profile.offered_models)) if profile else []

    def lanes(self) -> dict[str, LaneState]:
        lanes: dict[str, LaneState] = {lane: LaneState() for lane in LANES}
        with self._link.redis() as redis:
            seconds, microseconds = redis.time()
            for name in map(bytes.decode, redis.smembers(self._link.key("queues"))):
                version, lane = name.split("|")[:2]
                key, state = self._link.key("queue", name), lanes.setdefault(lane, LaneState())
                waiting = redis.zcard(key)
                state.waiting += waiting
                state.newer_format += waiting if int(version) > FORMAT_VERSION else 0
                for _, place in redis.zrange(key, 0, 0, withscores=True):
                    waited = seconds + (microseconds - place) / 1e6
                    state.oldest_wait = round(max(state.oldest_wait, waited), 3)
            for held in redis.hvals(self._link.key("admitted")):
                lanes["bulk" if b"|bulk" in held else "interactive"].running += 1
        return lanes

    def totals(self) -> dict[str, float]:
        """The fleet's counters, named as counters.py says."""
        with self._link.redis() as redis:
            found = redis.hgetall(self._link.key("totals"))
        return {name.decode(): float(amount) for name, amount in found.items()}

    def jobs(self, status: Status | None, limit: int, lane: Lane | None = None) -> list[JobSummary]:
        """Live jobs, the last 1,000 that failed and the last 1,000 others. Newest first."""
        key, ids = self._link.key, []
        with self._link.redis() as redis:
            if status in (None, "running"):
                ids += redis.hkeys(key("admitted"))
            if status in (None, "queued", "running"):
                for name in redis.smembers(key("queues")):
                    ids += redis.zrange(key("queue", name.decode()), 0, limit - 1)
            if status in (None, "failed"):
                ids += redis.lrange(key("failed"), 0, -1 if lane else 2 * limit)
            if status in (None, "succeeded", "cancelled"):
                ids += redis.lrange(key("ended"), 0, -1)
        found = [
            job
            for job in self.summaries([job_id.decode() for job_id in set(ids)])
            if status in (None, job.status) and lane in (None, job.lane)
        ]
        return sorted(found, key=lambda job: job.ended or job.created, reverse=True)[:limit]

    def summaries(self, job_ids: Sequence[str]) -> list[JobSummary]:
        """A summary of each of these jobs that exists."""
        with self._link.redis() as redis, redis.pipeline(transaction=False) as pipe:
            for job_id in job_ids:
                pipe.hmget(self._link.key("job", job_id), _FIELDS)
            rows = pipe.execute()
        summaries = []
        for job_id, row in zip(job_ids, rows, strict=True):
            if job := {name: v.decode() for name, v in zip(_FIELDS, row, strict=True) if v}:
                times = {name: int(job[name]) / 1000 for name in job.keys() & {"created", "ended"}}
                summaries.append(JobSummary.model_validate({"id": job_id, **job, **times}))
        return summaries

    def server(self) -> dict[str, Any]:
        """Redis's INFO, or nothing if this user may not see it."""
        with self._link.redis() as redis:
            redis.ping()
            try:
                return dict(redis.info())
            except ResponseError:
                return {}
