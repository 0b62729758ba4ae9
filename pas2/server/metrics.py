"""The whole fleet's state, from Redis, in Prometheus's text format. Any server gives the same."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.utils import floatToGoString

from pas2.client import Client
from pas2.client.decisions import REASONS
from pas2_core.conversation.traces import Reason
from pas2_core.jobs.counters import BOUNDS
from pas2_core.jobs.traces import TraceBuffer
from pas2_core.jobs.webhooks import Outbox
from pas2_core.models import Timings, Verdict
from pas2_core.models.progress import LANES

#: Amounts by their labels' values, joined by `|` as in counters.py.
Series = Mapping[str, float]


class _Snapshot:
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = list(families)

    def collect(self) -> list[Metric]:
        return self._families


def render(client: Client, open_requests: int) -> bytes:
    about = "Event streams and waiting requests on this server alone"
    own = _gauge("http_held_requests", about, "", {"": open_requests})
    return generate_latest(_Snapshot([*_state(client), *_totals(client), own]))


def _state(client: Client) -> Iterator[Metric]:
    lanes, workers = client.inspector.lanes(), client.fleet.workers()
    for name, about, field in (
        ("backlog_jobs", "Jobs that wait in a lane", "waiting"),
        ("oldest_wait_seconds", "How long a lane's first job has waited", "oldest_wait"),
        ("running_jobs", "Jobs that workers have admitted", "running"),
    ):
        yield _gauge(name, about, "lane", {lane: getattr(lanes[lane], field) for lane in lanes})
    states = Counter({"starting": 0, "ready": 0, "stalled": 0, "draining": 0})
    states.update(worker.state for worker in workers)
    yield _gauge("workers", "Worker processes", "state", states)
    yield _gauge("threads", "The workers' threads", "", {"": sum(w.threads for w in workers)})
    yield _gauge("busy_threads", "Threads in a task", "", {"": sum(w.busy for w in workers)})
    paused = Counter({f"lane:{lane}": 0 for lane in LANES})
    # Anybody may read this, so projects are counted and not named.
    paused.update(
        "projects" if p.what.startswith("project:") else p.what for p in client.fleet.pauses()
    )
    yield _gauge(
        "paused", "1 while a lane or a model is paused, or how many projects", "what", paused
    )
    waiting = {"": TraceBuffer(client.link).size()}
    yield _gauge("waiting_traces", "Traces whose spans are buffered", "", waiting)
    pending = {"": Outbox(client.link).size()}
    yield _gauge("pending_webhooks", "Results that are still to be posted", "", pending)


def _totals(client: Client) -> Iterator[Metric]:
    kinds: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for name, amount in client.inspector.totals().items():
        kind, _, labels = name.partition("|")
        kinds[kind][labels] = amount
    # Zeros, or `increase()` would miss each verdict's first job.
    jobs = dict.fromkeys([*get_args(Verdict), "cancelled"], 0.0) | kinds["jobs"]
    guards = dict.fromkeys(REASONS, 0.0) | kinds["guard"]
    traces = dict.fromkeys(["checked", *get_args(Reason)], 0.0) | kinds["traces"]
    calls: defaultdict[str, float] = defaultdict(float)
    for labels, amount in kinds["calls"].items():
        calls[labels.partition("|")[0]] += amount
    errors = {labels: n for labels, n in kinds["calls"].items() if not labels.endswith("|ok")}
    for name, about, labels, series in (
        ("jobs", "Ended jobs", "verdict", jobs),
        ("guard_decisions", "What guards decided, in any client or server", "reason", guards),
        ("traces", "Traces that were checked, or why not", "outcome", traces),
        ("provider_calls", "Requests to a provider, with retries", "provider", calls),
        ("provider_errors", "Requests that failed", "provider code", errors),
        ("tokens", "Tokens that a provider reported", "provider direction", kinds["tokens"]),
        ("cost_dollars", "The cost of calls whose price is known", "provider", kinds["cost"]),
        ("unpriced_calls", "Calls whose cost is unknown", "provider", kinds["unpriced"]),
    ):
        yield _filled(CounterMetricFamily(f"pas2_{name}", about, labels=labels.split()), series)
    yield _stages(kinds["stage"], kinds["stage_seconds"])


def _stages(counts: Series, sums: Series) -> Metric:
    about = "How long the stages of ended jobs took"
    family = HistogramMetricFamily("pas2_stage_seconds", about, labels=["stage"])
    for stage in Timings.model_fields:
        within = accumulate(counts.get(f"{stage}|{bound}", 0) for bound in BOUNDS)
        buckets = list(zip(map(floatToGoString, BOUNDS), within, strict=True))
        family.add_metric([stage], buckets, sums.get(stage, 0))
    return family


def _gauge(name: str, about: str, labels: str, series: Series) -> Metric:
    return _filled(GaugeMetricFamily(f"pas2_{name}", about, labels=labels.split()), series)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, series: Series) -> Metric:
    for labels, amount in sorted(series.items()):
        family.add_metric(labels.split("|"), amount)
    return family
