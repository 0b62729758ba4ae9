"""The job record, field by field. It is the Redis hash `job:ID`, and the truth about a job.

Times are Redis's own, in milliseconds. A reader ignores fields that it does not know.
"""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field, TypeAdapter

from pas2_core.models import (
    CheckRequest,
    CheckState,
    Collected,
    Lane,
    Method,
    Models,
    Notice,
    Paraphrased,
    Status,
    Usage,
)

#: Why a job is ended without a verdict, by its `abort` code.
ABORTS = {
    "deadline": "The check ran past its deadline (PAS2_JOB_DEADLINE).",
    "worker_crashed": "Four workers died while they ran this check: look at their memory and logs.",
    "model_not_allowed": (
        "The check needs a model that no worker offers: see their PAS2_ALLOWED_MODELS and keys."
    ),
    "internal_error": "The check met a fault in PAS2. The worker's log has the trace.",
}
#: The fields that come once for each answer, step or attempt, as `answer:2` does.
_NUMBERED = ("answer", "owner", "unused", "stream")

read_methods = TypeAdapter[list[Method] | None](list[Method] | None).validate_json


class Paid(BaseModel):
    """What the record needs to know of work that it does not use."""

    usage: Usage = Field(default_factory=Usage)


class JobRecord(BaseModel):
    # Fields that the producer writes.

    #: The record's format. A worker leaves a newer one alone, and raises an older one to its own.
    version: int
    status: Status
    lane: Lane
    #: The `CheckRequest`, as JSON.
    request: str
    #: The name of the queue that the job waits in, or last waited in: see lua/_queues.lua.
    queue: str
    #: The job's place in its queue: when it was submitted, in microseconds.
    place: float
    created: int
    #: How many answers the request leaves to the target, and how many wordings it has, the
    #: question's own included. With the route, they let admission size a job without reading it.
    asks: int
    wordings: int
    #: About how many bytes of the result will be copies of a large request's own text.
    supplied: int = 0
    #: The bytes that the result is expected to take in Redis, if Redis has a maxmemory.
    reserved: int | None = None
    #: Progress so far: see lua/_events.lua.
    events: str
    #: The hash of the job's idempotency key.
    key: str | None = None
    batch: str | None = None
    #: Whether the result goes to the feed.
    feed: bool = False
    #: Whether the result goes to the history. With None, `feed` decides.
    archive: bool | None = None
    project: str = "default"
    #: The caller's W3C `traceparent`.
    trace: str | None = None
    #: For a request with a `callback_url`: "pending", and then how the last delivery went.
    webhook: str | None = None

    #: `stream:NAME`: a guarded stream's `text` so far, its `threshold` and `end`, and a worker's
    #: `progress`. Beside them are `seen`, `settled` and `shown`: see streams.py.
    stream: dict[str, str] = {}

    # Fields that admission writes.

    #: When the job was first admitted.
    admitted: int | None = None
    #: The group of workers that runs the job's steps: see `Profile.group`.
    group: str = ""
    #: The job's `Models`, as JSON. The job keeps them while a living worker offers them.
    models: str | None = None
    #: `PAS2_METHODS` of the worker that chose the job's models, as JSON.
    methods: str = "null"
    #: The models that give the job's answers. When they change, the answers so far are set aside.
    answerers: str | None = None

    # Fields that the planner's orders and the steps write. All but `round` go when the job ends.

    #: How many orders the job has had. A step that is sent again gets a new task id from this.
    round: int = 0
    #: The paraphrase step's output: `Paraphrased`, as JSON.
    plan: str | None = None
    #: Changes with the wordings or the models, so that an answer to earlier ones is rejected.
    plan_id: str = ""
    #: The slots whose answers the present order waits for, as in ",0,2,".
    lacking: str | None = None
    #: The step that is due once no answer is lacking.
    follow: str | None = None
    #: How many answers the job has once the present order is done, and after every round.
    answered: int | None = None
    total: int | None = None
    #: The planner's `may_ask_again`, when it made the present order.
    held_back: bool = False
    #: `answer:SLOT`: a respond step's output, `Collected`, as JSON.
    answer: dict[int, str] = {}
    #: `owner:STEP`: the attempt that holds the step's lease.
    owner: dict[str, str] = {}
    #: `unused:ATTEMPT`: JSON with the `usage` of work that was paid for and is not used.
    unused: dict[str, str] = {}

    # Fields that faults write.

    #: Why the job must end without a verdict: a code of `ABORTS`.
    abort: str | None = None
    #: How many workers died while they held a step of the job, and when the last was noticed.
    crashes: int = 0
    crashed: int | None = None
    #: How often the job went back to its lane because a provider failed.
    setbacks: int = 0

    # Fields that are written when the job ends.

    ended: int | None = None
    #: The verdict, or "cancelled".
    outcome: str | None = None
    #: The `CheckResult`, as JSON, and the code of its error.
    result: str | None = None
    error: str | None = None
    webhook_tries: int = 0
    #: The job's entry in the history's queue: see lua/_archive.lua.
    archive_entry: str | None = None

    @classmethod
    def read(cls, flat: Sequence[bytes]) -> Self:
        """Build a record from the flat list of names and values that `HGETALL` gives a script."""
        numbered: dict[str, dict[str, str]] = {name: {} for name in _NUMBERED}
        fields: dict[str, object] = dict(numbered)
        for name, value in zip(flat[::2], flat[1::2], strict=True):
            kind, colon, which = name.decode().partition(":")
            if not colon:
                fields[kind] = value.decode()
            elif kind in numbered:
                numbered[kind][which] = value.decode()
        return cls.model_validate(fields)

    def state(self) -> CheckState:
        """The check's state, for the planner. The job must have been admitted."""
        paid = (Paid.model_validate_json(work).usage for work in self.unused.values())
        return CheckState(
            request=CheckRequest.model_validate_json(self.request, extra="ignore"),
            models=Models.model_validate_json(self.models or ""),
            paraphrased=Paraphrased.model_validate_json(self.plan) if self.plan else None,
            collected={slot: Collected.model_validate_json(a) for slot, a in self.answer.items()},
            default_methods=read_methods(self.methods),
            unused=sum(paid, Usage()),
            failure=failure_of(self.abort) if self.abort else None,
        )


def failure_of(code: str) -> Notice:
    return Notice(code=code, message=ABORTS.get(code, code))
