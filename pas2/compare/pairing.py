"""Reads two batch outputs, and finds each row's partner in the other."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pas2.batch.read_back import read_results
from pas2.batch.results import ResultRow
from pas2_core.columns import ABSENT, as_text, find, is_empty
from pas2_core.errors import PAS2Error
from pas2_core.models import Verdict

_MAX_COLUMNS = 100
_MAX_GROUP_CHARS = 200


class CompareError(PAS2Error):
    """The two outputs cannot be compared."""


class Entry(NamedTuple):
    """What pairing and counting need of a row. Its texts stay in the file."""

    #: The row's place among its file's results, from 0.
    place: int
    id: str
    #: A digest of the question, which ignores letter case and spacing.
    question: bytes
    verdict: Verdict
    group: str | None
    faults: list[str]


@dataclass
class Run:
    path: Path
    entries: list[Entry] = field(default_factory=list)
    unreadable: int = 0
    judges: Counter[str] = field(default_factory=Counter)
    methods: set[str] = field(default_factory=set)
    #: What `--by` could name.
    columns: dict[str, None] = field(default_factory=dict)

    @property
    def numbered(self) -> bool:
        """Whether the ids are only row numbers, of a whole file without ids or of a sample."""
        if not all(entry.id.isdecimal() and len(entry.id) < 10 for entry in self.entries):
            return False
        steps = {int(b.id) - int(a.id) for a, b in pairwise(self.entries)} or {1}
        return min(steps) > 0 and (max(steps) > 1 or self.entries[0].id == "1")


def read_run(path: Path, by: str | None) -> Run:
    run = Run(path)
    first_fault = ""

    def skip(line: int, problem: str) -> None:
        nonlocal first_fault
        run.unreadable += 1
        first_fault = first_fault or f" On line {line}, {problem}."

    for place, row in enumerate(read_results(path, skip)):
        words = " ".join(row.original_query.casefold().split()).encode()
        question = hashlib.blake2b(words, digest_size=12).digest() if words else b""
        run.entries.append(
            Entry(place, row.id, question, row.verdict, by and _group(row, by), row.faults)
        )
        if row.verdict != "inconclusive" and row.judge != "refusals":
            run.methods.update(row.methods or ["consistency"])
            # A screen stands in for the judge on some rows of a run, and is no other judge.
            run.judges.update([row.judge] if row.judge and not row.screened else [])
        if len(run.columns) < _MAX_COLUMNS:
            run.columns |= dict.fromkeys([*row.input, *(f"tag:{name}" for name in row.tags)])
    if not run.entries:
        raise CompareError(f"{path} holds no results of pas2 batch.{first_fault}")
    return run


def pair_rows(a: Run, b: Run) -> list[tuple[Entry, Entry]]:
    """Pair rows by id and question together, then by either alone. Repeats pair in order.

    A row number says nothing of its question, so a numeric id alone is tried last, and not at all
    for a file that had no ids.
    """
    keys: list[Callable[[Entry], Hashable]] = [
        lambda entry: (entry.id, entry.question),
        lambda entry: None if entry.id.isdecimal() else entry.id,
        lambda entry: entry.question,
    ]
    if not (a.numbered or b.numbered):
        keys.append(lambda entry: entry.id)
    pairs: list[tuple[Entry, Entry]] = []
    left_a, left_b = a.entries, b.entries
    for key in keys:
        waiting: dict[Hashable, deque[Entry]] = {}
        for entry in filter(key, left_b):
            waiting.setdefault(key(entry), deque()).append(entry)
        pairs += [(e, partners.popleft()) for e in left_a if (partners := waiting.get(key(e)))]
        taken_a, taken_b = ({pair[side].place for pair in pairs} for side in (0, 1))
        left_a = [entry for entry in left_a if entry.place not in taken_a]
        left_b = [entry for entry in left_b if entry.place not in taken_b]
    return sorted(pairs)


def _group(row: ResultRow, by: str) -> str | None:
    """A row's value for `--by`: a column that was passed through, a tag, or a result's field."""
    if by.startswith("tag:"):
        return row.tags.get(by.removeprefix("tag:"))
    model = row.answers[0].model if row.answers else None
    value = find(row.input, by)
    if value is ABSENT:
        value = find(row.tags, by)
    if value is ABSENT:
        value = find(row.model_dump() | {"model": model, "question": row.original_query}, by)
    return None if value is ABSENT or is_empty(value) else as_text(value)[:_MAX_GROUP_CHARS]
