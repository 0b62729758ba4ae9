"""Labelled answers from files, and setting some aside to test on."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pas2.batch.earlier_output import is_result
from pas2.batch.items import Source
from pas2.batch.read_back import read_results
from pas2.batch.reading import UnreadableFile, column_key, read_rows
from pas2.batch.results import ResultRow
from pas2.evaluation.gold import matches_gold
from pas2.evaluation.labelled import LABEL, Example, read_examples
from pas2_core.columns import OTHER_NAMES, QUESTION_COLUMNS
from pas2_core.models import CheckRequest, parse_request
from pas2_core.settings import needs_model

_HELD_OUT, _MOST_HELD_OUT = 0.3, 400
#: The fewest right answers, and the fewest wrong ones, on each side of the split.
_LEAST = 5


class Split(NamedTuple):
    trained: list[Example]
    held_out: list[Example]


def labelled_rows(
    sources: Sequence[Source], label: str, gold: str | None, note: Callable[[str], None]
) -> list[Example]:
    """Each has its answer, a label, and evidence or other answers."""
    rows: dict[bytes, Example] = {}
    left_out = repeats = 0
    for source in sources:
        for row in (
            _judged_rows(source)
            if _is_unlabelled_output(source, label)
            else read_examples(source, label=label, gold=gold, note=note)
        ):
            if row and (usable := _usable(row)):
                repeats += usable.request.identity() in rows
                rows[usable.request.identity()] = usable
            else:
                left_out += 1
    if repeats:
        note(f"{repeats:,} rows repeat an earlier one. The last label of each is used.")
    if left_out:
        note(
            f"{left_out:,} rows are left out: they lack an answer, a chat model's verdict, or "
            "anything to check the answer against. `pas2 eval --save` collects answers."
        )
    return list(rows.values())


def _is_unlabelled_output(source: Source, label: str) -> bool:
    """People's labels that a batch passed through outrank its judge's verdicts."""
    names = [*QUESTION_COLUMNS, *source.columns.values(), "original_query"]
    first = next(
        read_rows(source.path, names, source.dialect, other_names=OTHER_NAMES["query"]), None
    )
    if not (first and is_result(first.values)) or label != LABEL:
        return False
    return LABEL not in map(column_key, next(source.items()).input)


def _judged_rows(source: Source) -> Iterator[Example | None]:
    """A batch's output, with a chat model's claims as the labels."""
    file = source.path

    def refuse(line: int, problem: str) -> None:
        raise UnreadableFile(f"{file}, line {line}: {problem}.")

    def is_paid(row: ResultRow) -> bool:
        return (
            row.hallucination_detected is not None
            and row.judge != "refusals"
            and needs_model(row.judge or "facts")
        )

    if not any(map(is_paid, read_results(file, refuse))):
        raise UnreadableFile(
            f"{file} is a batch's output that no chat model judged, and a free judge cannot teach "
            "itself. Run it again with --judge provider:model, or label it."
        )
    for item, row in zip(source.items(), read_results(file, refuse), strict=True):
        if item.problem or not is_paid(row):
            yield None
            continue
        bad = [(claim.start, claim.end) for claim in row.claims if claim.status != "supported"]
        wrong = row.hallucination_detected
        yield Example(row.id, parse_request(item.fields), wrong, [], bad if wrong else None)


def _usable(row: Example) -> Example | None:
    request = row.request
    grounded = request.has_evidence or request.methods == ["grounding"]
    if request.response is None or not (grounded or request.paraphrased_responses):
        return None
    wrong = row.hallucinated
    if wrong is None:
        wrong = not matches_gold(request.query, request.response, row.gold)
    own = {"methods": ["grounding" if grounded else "consistency"], "verifier_models": []}
    return replace(row, hallucinated=wrong, request=request.model_copy(update=own))


def split(rows: Sequence[Example], seed: int) -> Split:
    """Answers that share evidence stay together, or the test would reward learning it by heart."""
    groups = _grouped(rows, _evidence_of)
    # If one group has most rows, as with one handbook, group by whole evidence, then by question.
    if 2 * max(map(len, groups), default=0) > len(rows):
        groups = _grouped(rows, lambda request: ["\n".join(_evidence_of(request))])
    if 2 * max(map(len, groups), default=0) > len(rows):
        groups = _grouped(rows, lambda request: [request.query])
    groups.sort(
        key=lambda own: hashlib.sha256(f"{seed} {own[0].request.identity()!r}".encode()).digest()
    )
    wanted = {
        wrong: max(
            math.ceil(min(_HELD_OUT, _MOST_HELD_OUT / (len(rows) or 1)) * _count(rows, wrong)),
            _LEAST,
        )
        for wrong in (False, True)
    }
    parts = Split([], [])
    for group in groups:
        is_wanted = any(wanted[bool(row.hallucinated)] > 0 for row in group)
        is_wanted &= 2 * (len(parts.held_out) + len(group)) <= len(rows)
        (parts.held_out if is_wanted else parts.trained).extend(group)
        for row in group if is_wanted else ():
            wanted[bool(row.hallucinated)] -= 1
    if min(_count(part, wrong) for part in parts for wrong in wanted) < _LEAST:
        raise UnreadableFile(
            f"There are too few labels to train and to test on: {_count(rows, False)} right and "
            f"{_count(rows, True)} wrong answers, on {len(groups)} different texts. Label at least "
            f"{3 * _LEAST} of each, on different evidence, and 100 of each for a clear gain."
        )
    return parts


def _count(rows: Sequence[Example], wrong: bool) -> int:
    return sum(row.hallucinated is wrong for row in rows)


def _evidence_of(request: CheckRequest) -> list[str]:
    results = [turn.content for turn in request.conversation if turn.role == "tool"]
    return sorted({*(passage.text for passage in request.passages), *results}) or [request.query]


def _grouped(
    rows: Sequence[Example], keys_of: Callable[[CheckRequest], list[str]]
) -> list[list[Example]]:
    """Rows that share a key, directly or through other rows."""
    leaders: dict[str, str] = {}

    def leader(key: str) -> str:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key], key = leaders.setdefault(above, above), above
        return key

    for row in rows:
        first, *others = keys_of(row.request)
        for key in others:
            leaders[leader(key)] = leader(first)
    groups: dict[str, list[Example]] = {}
    for row in rows:
        groups.setdefault(leader(keys_of(row.request)[0]), []).append(row)
    return list(groups.values())
