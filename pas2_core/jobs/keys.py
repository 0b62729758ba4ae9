"""Every Redis key and channel, by the name that scripts and `Link.key` use for it.

Each starts with `PAS2_PREFIX` and a colon. `{id}` is filled in from a script's arguments.
"""

from typing import NamedTuple

from pas2_core.models import FORMAT_VERSION


class Key(NamedTuple):
    pattern: str
    holds: str


KEYS = {
    "job": Key("job:{id}", "A job's record: see record.py. Also the channel of its progress"),
    "batch": Key("batch:{id}", "A batch's counts and project. Also the channel of its progress"),
    "batch_ended": Key("batch:{id}:ended", "A batch's job ids, in the order in which they ended"),
    "key": Key("key:{hash}", "The id and the digest that an idempotency key stands for"),
    "queue": Key("queue:{name}", "Waiting jobs' ids, by their `place`: see lua/_queues.lua"),
    "queues": Key("queues", "The names of the queues that hold a job"),
    "turns": Key("turns", "When each project last had a job admitted, by lane"),
    "wake": Key("wake", "A channel that tells admission to look again"),
    "admitted": Key("admitted", "For each running job, the resources that are set aside for it"),
    "load": Key("load", "The sum of those, by resource and lane"),
    "steps": Key(f"steps:{FORMAT_VERSION}", "`JOB:STEP` of ordered and claimed steps, by due time"),
    "deadlines": Key(f"deadlines:{FORMAT_VERSION}", "Running jobs, by their deadline"),
    "steps_v1": Key("steps:1", "The same two, for jobs that a worker of format 1 admitted"),
    "deadlines_v1": Key("deadlines:1", "See `steps_v1`"),
    "clock": Key("clock", "When the reaper last ran, and for how long no worker was up"),
    "feed": Key("feed", "A stream of ended jobs' ids. Also the channel that announces them"),
    "webhooks": Key("webhooks", "Jobs whose result is to be posted, by due time. Also a channel"),
    "ended": Key("ended", "The last jobs that succeeded or were cancelled"),
    "failed": Key("failed", "The last jobs that failed"),
    "causes": Key("causes", "The same as `ID CODE TIME`, which outlasts a batch's freed jobs"),
    "sizes": Key("sizes", "The size of recent results, by route: see lua/_sizes.lua"),
    "reserved": Key("reserved", "The bytes that unfinished jobs' results are expected to take"),
    "worker": Key("worker:{id}", "A worker's card, which lapses with its heartbeat"),
    "workers": Key("workers", "The ids of the workers that may have a card"),
    "profile": Key("profile", "What producers may ask for. `profile:DIGEST` is one worker's part"),
    "pauses": Key("pauses", "Each paused lane, model or project"),
    "turn": Key("turn:{duty}", "Says that some worker has done a periodic duty"),
    "totals": Key("totals", "The fleet's counters: see counters.py"),
    "recent": Key("recent:{period}", "The same, for each ten seconds of the last minute"),
    "provider_pace": Key(
        "quota:{provider}", "When a provider can take its next request and tokens"
    ),
    "provider_tickets": Key("quota:{provider}:calls", "Its calls in flight, if those are limited"),
    "model_pace": Key("pace:{model}", "The same for one model"),
    "model_tickets": Key("calls:{model}", "Its calls in flight, if those are limited"),
    "learned": Key("learned:{model}", "A model's limit, as its 429s have shown it"),
    "stated": Key("stated:{model}", "A model's limit, as its rate-limit headers give it"),
    "gateway": Key("gateway:{hash}", "A question that a gateway has reported, until its answer"),
    "undecided": Key("undecided:{hour}", "The guards that could not decide, by cause"),
    "trace": Key("trace:{id}", "A trace's spans, until it is whole: see traces.py"),
    "traces": Key("traces", "The ids of those, by when each is due"),
    "trace_bytes": Key("trace_bytes", "The size of each, and the sum for each project"),
    "settled": Key("settled:{id}", "Says that a trace or a job takes no more spans"),
    "traced": Key("traced:{hour}", "The traces that were settled, by outcome"),
    "erased": Key("erased", "How many deletes may still have their text in Redis's own files"),
    "projects": Key("projects", "The projects' limits: see projects.py"),
    "nothing": Key("nothing", "Never exists: see `even_when_full` in lua/_base.lua"),
}


def pattern_of(name: str) -> str:
    """A key's pattern. The history's keys, `archive_*`, are described in lua/_archive.lua."""
    return name.replace("_", ":", 1) if name.startswith("archive_") else KEYS[name].pattern
