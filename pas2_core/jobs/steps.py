"""The workers' operations on job records: admit, claim, commit and reap."""

import json
import logging
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pas2_core.models import (
    FORMAT_VERSION,
    CheckRequest,
    CheckResult,
    CheckState,
    Collected,
    Lane,
    Paraphrased,
    Step,
    Usage,
)
from pas2_core.models.progress import OPENING_STAGES
from pas2_core.models.state import StreamProgress
from pas2_core.pipeline.planner import may_ask_again, next_steps, step_after
from pas2_core.settings import Settings

from .connection.link import Link, milliseconds, patiently
from .fleet import Profile
from .keeping import summary_of
from .record import JobRecord, Paid, failure_of
from .requirements import requirements_of
from .scripts import Word
from .streams import IDLE_SECONDS

log = logging.getLogger(__name__)

#: Shapes are described anew this often, so that those which no job has any more are dropped.
_SHAPES_SECONDS = 30.0
#: The fleet's clock must outlast any job that waits for a worker to come back.
_CLOCK_SECONDS = 30 * 86400


class Order(NamedTuple):
    """Steps of one job that need a message. `follow` runs once they have all ended."""

    job_id: str
    lane: Lane
    group: str
    round: int
    steps: list[Step]
    follow: Step | None


@dataclass(eq=False)
class Lease:
    """A step that this worker holds, with the job's record as it was then."""

    job_id: str
    step: Step
    #: A name for this one attempt.
    owner: str
    #: Redis's time, in milliseconds.
    taken: int
    record: JobRecord
    state: CheckState
    #: Set while the step waits for quota, which does not count against the job's deadline.
    throttled: bool = False
    #: Set once the job is cancelled or past its deadline, or another worker has the step.
    unwanted: bool = False
    _since: float = field(default_factory=time.monotonic)

    def seconds_held(self) -> float:
        return time.monotonic() - self._since


class Steps:
    """Moves jobs through their steps. Methods that save paid work wait out an outage of Redis."""

    def __init__(self, link: Link, settings: Settings) -> None:
        self._link = link
        self._lease = milliseconds(settings.lease)
        self._deadline = milliseconds(settings.job_deadline)
        self._retention = milliseconds(settings.retention)
        self._shapes: dict[str, dict[str, Any]] = {}
        self._shapes_json = "{}"
        self._shapes_since = 0.0
        self._shapes_fleet: list[Profile] = []

    def admit(
        self,
        own: Profile,
        fleet: list[Profile],
        capacity: Mapping[str, float],
        limit: int,
        bulk_limit: int | None = None,
    ) -> list[Order]:
        """Admit up to `limit` jobs a lane, and no more bulk ones than `bulk_limit`.

        `fleet` is the profiles of the living workers.
        """
        if fleet != self._shapes_fleet or time.monotonic() - self._shapes_since > _SHAPES_SECONDS:
            self._shapes, self._shapes_json = {}, "{}"
            self._shapes_fleet, self._shapes_since = fleet, time.monotonic()
        while True:
            jobs, unknown = self._link.run(
                "admit",
                format=FORMAT_VERSION,
                group=own.group,
                limit=limit,
                bulk_limit=limit if bulk_limit is None else min(limit, bulk_limit),
                capacity=json.dumps(capacity),
                shapes=self._shapes_json,
                lease=self._lease,
                deadline=self._deadline,
            )
            if unknown:
                for shape in set(map(bytes.decode, unknown)):
                    found = requirements_of(shape, own, fleet)
                    self._shapes[shape] = found.model_dump(exclude_none=True)
                self._shapes_json = json.dumps(self._shapes)
            if jobs or not unknown:
                return self.resume(jobs)

    def resume(self, jobs: Iterable[tuple[bytes, list[bytes]]]) -> list[Order]:
        """Ask the planner what each job does next, and record that. Takes ids and records."""
        planned = []
        for job_id, stored in ((job_id.decode(), stored) for job_id, stored in jobs):
            try:
                record = JobRecord.read(stored)
                order = _order(record.state()) | {"id": job_id, "plan_id": record.plan_id}
                planned.append((record, order))
            except Exception:
                log.exception("The job's record cannot be read", extra={"job_id": job_id})
                self.fail(job_id)
        if not planned:
            return []
        orders = json.dumps([order for _, order in planned])
        replies = self._link.run("order", orders=orders, lease=self._lease)
        return [
            _to_send(order["id"], record, order, reply)
            for (record, order), reply in zip(planned, replies, strict=True)
            if reply
        ]

    def claim(self, job_id: str, step: Step) -> Lease | str:
        """Lease a step, or return a few words on why there is nothing to do."""
        owner = secrets.token_hex(8)
        outcome, *taken = self._save(
            "claim",
            id=job_id,
            step=step.name,
            owner=owner,
            lease=self._lease,
            stage=OPENING_STAGES.get(step.kind, ""),
            format=FORMAT_VERSION,
        )
        if not taken:
            return str(outcome.decode())
        record = JobRecord.read(taken[1])
        return Lease(job_id, step, owner, taken[0], record, record.state())

    def renew(self, leases: Iterable[Lease]) -> None:
        """Extend the leases, and mark those whose work is no longer wanted."""
        held = {lease.owner: lease for lease in leases}
        if not held:
            return
        described = [
            {"id": one.job_id, "step": one.step.name, "owner": owner, "throttled": one.throttled}
            for owner, one in held.items()
        ]
        unwanted = self._link.run(
            "renew", leases=json.dumps(described), lease=self._lease, deadline=self._deadline
        )
        for owner in unwanted:
            held[owner.decode()].unwanted = True

    def report(self, lease: Lease, *stages: str) -> None:
        self._save("report", *stages, id=lease.job_id)

    def commit_paraphrases(
        self, lease: Lease, paraphrased: Paraphrased, paid: Usage
    ) -> list[Order]:
        """Save a round of paraphrases. Returns the order for what comes next, if any."""
        lease.state.paraphrased = paraphrased
        order = _order(lease.state)
        reply = self._commit(
            "commit_paraphrases",
            lease,
            paraphrases=paraphrased.model_dump_json(exclude_defaults=True),
            paid=Paid(usage=paid).model_dump_json(),
            order=json.dumps(order),
        )
        return [_to_send(lease.job_id, lease.record, order, reply)] if reply else []

    def commit_answer(self, lease: Lease, slot: int, collected: Collected) -> bool:
        """Save an answer. Returns whether it was the last that the present order waited for."""
        answer = collected.model_dump_json(exclude_defaults=True)
        return bool(self._commit("commit_answer", lease, slot=slot, answer=answer))

    def give_up(self, lease: Lease, how: Literal["defer", "setback", "skip"], paid: Usage) -> None:
        """Let go of a step that was not done. give_up.lua says what each `how` does."""
        unused = Paid(usage=paid).model_dump_json() if paid.calls else ""
        self._commit("give_up", lease, how=how, paid=unused)

    def save_stream(self, lease: Lease, progress: StreamProgress, last_request: bytes) -> None:
        """Save a stream's progress. The step goes on to `finish` only with `last_request`."""
        text = lease.record.stream["text"]
        self._commit(
            "stream_save",
            lease,
            progress=progress.model_dump_json(exclude_defaults=True),
            seen=len(text),
            bytes=len(text.encode()),
            settled=progress.settled,
            shown=progress.shown,
            request=last_request,
            idle=milliseconds(IDLE_SECONDS),
        )

    def finish(self, lease: Lease, result: CheckResult) -> tuple[bool, bool]:
        """Save the result. Returns whether this ended the job, and whether other jobs wait."""
        ended, backlog = self._commit(
            "finish",
            lease,
            created=lease.record.created,
            status="failed" if result.verdict == "inconclusive" else "succeeded",
            verdict=result.verdict,
            error=result.error.code if result.error else "",
            result=result.model_dump_json(),
            summary=json.dumps(summary_of(lease.state.request, lease.state.models.target, result)),
            retention=self._retention,
        )
        return bool(ended), bool(backlog)

    def fail(self, job_id: str) -> None:
        """End a job as `internal_error`, with whatever can still be read of it."""
        error = failure_of("internal_error")
        try:
            state = JobRecord.read(self._stored(job_id)).state()
            request, target, result = state.request, state.models.target, state.unjudged(error)
        except Exception:  # The record may be the very thing that is broken.
            request, target = CheckRequest(query="?"), None
            result = CheckResult(verdict="inconclusive", original_query="", error=error)
        result.job_id, result.finished_at = job_id, time.time()
        self._save(
            "fail",
            id=job_id,
            result=result.model_dump_json(),
            summary=json.dumps(summary_of(request, target, result)),
            retention=self._retention,
        )

    def reap(
        self, groups: Mapping[str, Mapping[str, float]]
    ) -> tuple[list[Order], set[str]] | None:
        """Orders for the stalled jobs, and the groups that have gone. None if it is too early.

        `groups` has each living group, with the seconds that its oldest message of each
        `LANE|KIND` has waited.
        """
        ages = {
            group: {queue: milliseconds(age) for queue, age in oldest.items()}
            for group, oldest in groups.items()
        }
        reply = self._link.run(
            "reap",
            groups=json.dumps(ages),
            lease=self._lease,
            clock_kept=max(self._retention, milliseconds(_CLOCK_SECONDS)),
        )
        return (self.resume(reply[0]), set(map(bytes.decode, reply[1]))) if reply else None

    def adopt(self) -> int:
        """Send the jobs that workers of format 1 left behind back to their lanes."""
        return int(self._link.run("adopt"))

    def _stored(self, job_id: str) -> list[bytes]:
        with self._link.redis() as redis:
            fields = redis.hgetall(self._link.key("job", job_id))
        return [word for pair in fields.items() for word in pair]

    def _commit(self, script: str, lease: Lease, /, **arguments: Word) -> Any:
        return self._save(
            script,
            id=lease.job_id,
            step=lease.step.name,
            owner=lease.owner,
            plan_id=lease.record.plan_id,
            lease=self._lease,
            **arguments,
        )

    def _save(self, script: str, /, *rest: Word, **arguments: Word) -> Any:
        return patiently(lambda: self._link.run(script, *rest, **arguments))


def _order(state: CheckState) -> dict[str, Any]:
    """The planner's next steps, as lua/_orders.lua takes them. Lua has no null, so none is sent."""
    steps = next_steps(state)
    order: dict[str, Any] = {
        "steps": [step.name for step in steps],
        "slots": {step.name: str(step.slot) for step in steps if step.slot is not None},
    }
    if follow := step_after(state):
        order["follow"] = follow.name
    if (total := state.most_answers) is not None:
        order |= {
            "total": total,
            "answered": len(state.slots()),
            "held_back": int(may_ask_again(state)),
        }
    return order


def _to_send(job_id: str, record: JobRecord, order: dict[str, Any], reply: list[Any]) -> Order:
    number, unsent = reply
    steps = [Step.named(name.decode()) for name in unsent]
    follow = Step.named(order["follow"]) if "follow" in order else None
    return Order(job_id, record.lane, record.group, number, steps, follow)
