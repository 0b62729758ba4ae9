"""Gathers, in one pass over a result file, the figures and checks that its report shows."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from typing import Any, NamedTuple, get_args

from pas2.batch.results import ResultRow
from pas2_core.models import Timings, Verdict

from .cards import card, clipped

#: Flagged checks that come with their answers. Each other verdict gets a quarter as many.
DETAILS = 1000
#: Checks of each verdict that are listed, and can be searched.
MAX_LISTED = 100_000
BINS = 20
_QUESTION_CHARS = 200
_MAX_CAUSES = 50


class _Entry(NamedTuple):
    """A listed check. The riskier sorts higher, and of equals the earlier."""

    risk: float
    earliness: int
    id: str
    query: str
    #: The codes of the check's error and warnings, and a failed check's job id, between spaces.
    codes: str
    faults: list[str]


class Digest:
    def __init__(self, details: int = DETAILS) -> None:
        self._details = details
        self.rows = 0
        self.verdicts: dict[str, int] = dict.fromkeys(get_args(Verdict), 0)
        self._histogram: dict[str, list[int]] = defaultdict(lambda: [0] * BINS)
        self._usage: Counter[str] = Counter()
        self._cost = 0.0
        self._seconds = {stage: array("f") for stage in Timings.model_fields}
        self._faults: Counter[str] = Counter()
        self._failures = _Causes()
        self._warnings = _Causes()
        self._names: dict[str, Counter[str]] = {"models": Counter(), "judges": Counter()}
        self._listed: dict[str, list[_Entry]] = defaultdict(list)
        self._cards: dict[str, list[tuple[float, int, dict[str, Any]]]] = defaultdict(list)

    def add(self, row: ResultRow) -> None:
        self.rows += 1
        self.verdicts[row.verdict] += 1
        score = row.hallucination_score
        risk = min(max(score, 0.0), 1.0) if score is not None and math.isfinite(score) else -1.0
        if risk >= 0:
            # Bin the score as the page rounds it, so that a bar's filter finds what it counts.
            bar = round(round(risk, 3) * 1000) * BINS // 1000
            self._histogram[row.verdict][min(bar, BINS - 1)] += 1
        self._count_effort(row)
        self._faults.update(row.faults)
        if row.verdict == "inconclusive":
            error = row.error
            self._failures.add(error.code if error else "unknown", error.message if error else "")
        for code, message in {w.code: w.message for w in reversed(row.warnings)}.items():
            self._warnings.add(code, message)
        self._names["models"].update({a.model for a in row.answers if a.model and a.text})
        self._names["judges"].update([row.judge] if row.judge else [])
        self._keep(row, risk)

    def _count_effort(self, row: ResultRow) -> None:
        usage = row.usage
        self._cost += usage.cost or 0.0
        self._usage.update(
            calls=usage.calls,
            tokens=usage.tokens or 0,
            without_cost=usage.cost is None,
            without_tokens=usage.tokens is None,
        )
        if row.timings.total:
            for stage, seconds in self._seconds.items():
                seconds.append(min(getattr(row.timings, stage), 1e9))

    def _keep(self, row: ResultRow, risk: float) -> None:
        query = clipped(row.original_query, _QUESTION_CHARS)
        codes = [*dict.fromkeys(notice.code for notice in (row.error, *row.warnings) if notice)]
        codes += [row.job_id] if row.error and row.job_id else []
        entry = _Entry(risk, -self.rows, clipped(row.id, 100), query, " ".join(codes), row.faults)
        _push(self._listed[row.verdict], entry, MAX_LISTED)
        cards = self._cards[row.verdict]
        most = self._details if row.verdict == "hallucination" else -(-self._details // 4)
        if len(cards) < most or (cards and entry[:2] > cards[0][:2]):
            _push(cards, (*entry[:2], card(row)), most)

    def data(self) -> dict[str, Any]:
        """What the page reads. A check is [verdict, score, id, question, codes, card, faults]."""
        order = ["hallucination", "inconclusive", "refused", "consistent"]
        cards = {early: card for heap in self._cards.values() for _, early, card in heap}
        return {
            "rows": self.rows,
            "verdicts": self.verdicts,
            "histogram": {v: self._histogram[v] for v in ("consistent", "hallucination")},
            "usage": {**self._usage, "cost": self._cost},
            "seconds": {stage: _spread(times) for stage, times in self._seconds.items() if times},
            "faults": self._faults.most_common(_MAX_CAUSES),
            "failures": self._failures.table(),
            "warnings": self._warnings.table(),
            **{kind: [n for n, _ in names.most_common(5)] for kind, names in self._names.items()},
            "order": order,
            "checks": [
                [
                    index,
                    round(entry.risk, 3) if entry.risk >= 0 else None,
                    entry.id,
                    entry.query,
                    entry.codes,
                    cards.get(entry.earliness),
                    entry.faults,
                ]
                for index, verdict in enumerate(order)
                for entry in sorted(self._listed[verdict], reverse=True)
            ],
        }


class _Causes:
    """Rows by code, each with the first message as an example."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, code: str, message: str) -> None:
        self._counts[code] += 1
        self._examples.setdefault(code, clipped(message, 300))

    def table(self) -> list[tuple[str, int, str]]:
        return [(c, n, self._examples[c]) for c, n in self._counts.most_common(_MAX_CAUSES)]


def _push(heap: list[Any], entry: Any, most: int) -> None:
    (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, entry)


def _spread(times: "array[float]") -> list[float]:
    """The median, the 95th percentile and the longest, by nearest rank."""
    ordered = sorted(times)
    return [round(ordered[math.ceil(share * len(ordered)) - 1], 3) for share in (0.5, 0.95, 1)]
