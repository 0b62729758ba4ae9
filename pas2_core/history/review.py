"""The review queue, what its labels say about the verdicts, and the export of labels.

The queue draws at random from the flagged checks and from the passed ones. Each kind is counted
apart, so the figures do not depend on how the two are mixed.
"""

import json
import random
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select, text

from pas2_core.intervals import share

from . import expiry, statistics
from .models import PASSED, Filter, Mistakes, ReviewFigures, Share, StoredCheck
from .schema import PER_SECOND, UNLABELLED_TEXT, checks
from .selection import selection

_KINDS = {"flagged": ("hallucination",), "passed": PASSED}
#: With this many candidates, walking all checks by id is quicker than sorting the candidates.
_TOO_MANY_TO_SORT = 2000
#: What the judge needs of a request, beside the question and the answers.
_EXPORTED = ("system_prompt", "history", "tool_turns", "tools", "response_outcome")


def queue(connection: Connection, chosen: Filter, limit: int) -> list[int]:
    """The positions of the next checks to label. Ids are random, so their order is the draw."""
    since = max(chosen.since or 0, expiry.oldest_with_text(connection) / PER_SECOND)
    with_text = replace(chosen, label=None, since=since)
    sizes = _sizes(connection, with_text)

    def drawn(kind: str) -> list[int]:
        query = selection(connection, with_text, indexed=sizes[kind] < _TOO_MANY_TO_SORT).query
        query = query.add_columns(checks.c.position).where(text(UNLABELLED_TEXT))
        query = query.where((checks.c.outcome + "").in_(_KINDS[kind])).order_by(checks.c.id)
        return list(connection.scalars(query.limit(limit))) if sizes[kind] else []

    flagged, passed = drawn("flagged"), drawn("passed")
    # Each pair of places has one of each kind, in an order that a reviewer cannot guess. Counting
    # places from the first label keeps the rest of the queue still when its head is labelled.
    first_place = sum(_label_counts(connection, chosen).values())
    positions: list[int] = []
    while len(positions) < limit and (flagged or passed):
        pair, second = divmod(first_place + len(positions), 2)
        wanted = flagged if random.Random(pair).getrandbits(1) == second else passed
        positions.append((wanted or flagged or passed).pop(0))
    return positions


def figures(connection: Connection, chosen: Filter) -> ReviewFigures:
    labels, sizes = _label_counts(connection, chosen), _sizes(connection, chosen)

    def mistakes(kind: str) -> Mistakes:
        drawn = {key: n for key, n in labels.items() if key.kind == kind and key.sampled}
        wrong = sum(n for key, n in drawn.items() if key.hallucinated != (kind == "flagged"))
        total = sum(drawn.values())
        return Mistakes(
            checks=sizes[kind], labelled=total, wrong=wrong, **dict(share(wrong, total))
        )

    flagged, passed = mistakes("flagged"), mistakes("passed")
    return ReviewFigures(
        flagged=flagged,
        passed=passed,
        caught=_caught(flagged, passed),
        other_labels=sum(labels.values()) - flagged.labelled - passed.labelled,
        labels_without_text=sum(n for key, n in labels.items() if not key.has_text),
    )


def _caught(flagged: Mistakes, passed: Mistakes) -> Share | None:
    """The estimated share of hallucinations flagged. Its interval errs wide, from both rates'."""

    def caught(false_alarms: float | None, misses: float | None) -> float | None:
        if false_alarms is None or misses is None:
            return None
        found, missed = flagged.checks * (1 - false_alarms), passed.checks * misses
        return found / (found + missed) if found + missed else None

    if (rate := caught(flagged.rate, passed.rate)) is None:
        return None
    return Share(
        rate=rate, low=caught(flagged.high, passed.high), high=caught(flagged.low, passed.low)
    )


class _LabelKey(NamedTuple):
    #: None for a check that was not judged.
    kind: str | None
    hallucinated: bool
    sampled: bool
    has_text: bool


def _kind(outcome: str) -> str | None:
    return next((kind for kind, outcomes in _KINDS.items() if outcome in outcomes), None)


def _label_counts(connection: Connection, chosen: Filter) -> Counter[_LabelKey]:
    columns = [checks.c.outcome + "", checks.c.label, checks.c.sampled, checks.c.has_text]
    labelled = selection(connection, replace(chosen, label="any")).query
    rows = labelled.add_columns(*(column.label(None) for column in columns)).subquery()
    counts: Counter[_LabelKey] = Counter()
    for outcome, *rest, count in connection.execute(select(rows, func.count()).group_by(*rows.c)):
        counts[_LabelKey(_kind(outcome), *rest)] += count
    return counts


def _sizes(connection: Connection, chosen: Filter) -> dict[str, int]:
    total = statistics.groups(connection, replace(chosen, label=None), None)[0]
    return {"flagged": total.flagged, "passed": total.judged - total.flagged}


def weights(connection: Connection, chosen: Filter) -> dict[str | None, float]:
    """How many checks an exported label stands for, by the kind of its check."""
    exported: Counter[str | None] = Counter()
    for key, count in _label_counts(connection, chosen).items():
        exported[key.kind] += count * key.has_text
    sizes = _sizes(connection, chosen)
    return {kind: size / exported[kind] for kind, size in sizes.items() if exported[kind]}


def exported_line(check: StoredCheck, weight_by_kind: dict[str | None, float]) -> bytes | None:
    """A row that can be judged again without asking the target. None if it has no answer."""
    result, request, label = check.result, check.request or {}, check.label
    if not (label and result and (result.original_response or "").strip()):
        return None
    given = request.get("context") or []
    returned = result.answers[0].context if result.answers else []
    inputs: dict[str, Any] = {
        "query": result.original_query,
        "response": result.original_response,
        "paraphrased_queries": result.paraphrased_queries,
        "paraphrased_responses": result.paraphrased_responses,
        "context": [
            *([given] if isinstance(given, str) else given),
            *(passage.model_dump(exclude_none=True) for passage in returned),
        ],
        **{name: request.get(name) for name in _EXPORTED},
        "methods": result.methods,
        "tags": check.tags,
    }
    row = {
        "id": check.id,
        **{name: value for name, value in inputs.items() if value},
        "hallucinated": label.hallucinated,
        "note": label.note,
        "sampled": label.sampled,
        "verdict": result.verdict,
        "hallucination_score": result.hallucination_score,
        "flagged": result.verdict == "hallucination",
        "weight": weight_by_kind.get(_kind(result.verdict), 1.0),
    }
    for name, is_wrong in (("spans", True), ("right_spans", False)):
        if spans := [[c.start, c.end] for c in label.claims if c.hallucinated == is_wrong]:
            row[name] = spans
    return json.dumps(row).encode() + b"\n"
