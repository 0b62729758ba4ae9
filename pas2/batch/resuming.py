"""Stores a run's input in its journal, or checks that a resumed run has the same input."""

import hashlib
import heapq
import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any, get_args

from pas2_core.errors import InvalidRequest
from pas2_core.models import Method, parse_request

from .errors import BatchError
from .items import Item
from .journal import Journal
from .results import INVALID_ROW
from .run_settings import METHODS
from .spreadsheet import MAX_INPUT_COLUMNS


def load_input(journal: Journal, items: Iterable[Item], name: str, retry_failed: bool) -> None:
    """Store the rows. A run that has started accepts only the same rows, however saved.

    With `retry_failed`, the rows that were invalid may have been corrected.
    """
    resuming, fixed = journal.started, journal.value("rows_are_fixed")
    if not resuming:
        journal.clear()
    columns: dict[str, None] = {}
    count = 0
    for count, item in enumerate(items, 1):
        before = journal.item(count) if resuming else None
        if before and fixed and not (retry_failed and before.problem):
            # The stored rows were read by older rules, so only the questions can be compared.
            if (
                not (before.problem or item.problem)
                and before.fields["query"] != item.fields["query"]
            ):
                raise _changed(journal, f"Line {item.line} of {name} reads otherwise")
            continue
        if resuming and not (before and _same(before, item)):
            if before is None:
                raise _changed(journal, f"{name} has more rows, from line {item.line} on,")
            invalid = before.problem or journal.error_code(count) == INVALID_ROW
            if not invalid:
                raise _changed(journal, f"Line {item.line} of {name} reads otherwise")
            if not retry_failed:
                raise BatchError(
                    f"Line {item.line} of {name} was invalid and has changed. "
                    "Add --retry-failed to check it as it is now."
                )
        if item != before:
            journal.put(item)
        if len(columns) <= MAX_INPUT_COLUMNS:
            columns |= dict.fromkeys(item.input)
    if count < journal.size:
        raise _changed(journal, f"{name} has fewer rows ({count:,}, not {journal.size:,})")
    # An output that is being resumed keeps its columns, unless corrected rows bring new ones.
    kept = dict.fromkeys(journal.value("input_columns") or ())
    journal.set_value("input_columns", list(kept | columns))


def sample_size(sample: int | Fraction | None, rows: int) -> int | None:
    """The number of rows in a `sample` that is a count, or a share of the rows."""
    return math.ceil(sample * rows) if isinstance(sample, Fraction) else sample


def choose_rows(journal: Journal, wanted: int | Fraction | None) -> None:
    sample = sample_size(wanted, sum(1 for _ in journal.checkable()))
    drawn = heapq.nsmallest(sample + 1, journal.checkable(), key=sample_rank) if sample else []
    if sample is None or len(drawn) <= sample:
        journal.choose(range(1, journal.size + 1))
    elif sample < journal.chosen:
        raise BatchError(
            f"This output is for {journal.chosen:,} rows, more than the sample. "
            "Leave out --sample, or choose another output."
        )
    else:
        journal.choose(drawn[:sample])


def sample_rank(number: int) -> bytes:
    """A sample is the rows of the lowest rank, so a larger one includes a smaller one."""
    return hashlib.blake2b(str(number).encode(), digest_size=8).digest()


def kept_methods(journal: Journal) -> list[Method] | None:
    """The methods that a started run began with. None is the default, which varies by row."""
    names = (journal.value("setup") or {}).get(METHODS) or ""
    return [method for method in get_args(Method) if method in names] or None


def setup_changes(journal: Journal, setup: dict[str, Any]) -> list[str]:
    before = journal.value("setup") or {}
    return [
        f"{name} was {before.get(name) or 'not set'} and is now {setup.get(name) or 'not set'}"
        for name in before | setup
        if (before.get(name) or None) != (setup.get(name) or None)
    ]


def check_setup(journal: Journal, setup: dict[str, Any], retry_failed: bool) -> None:
    """Raise if the models or the way of asking have changed: one output must not mix them."""
    if journal.started and journal.value("setup"):
        changes = setup_changes(journal, setup)
        mixes = journal.pending_jobs() or set(journal.verdicts()) - {"inconclusive"}
        if changes and (mixes or not retry_failed):
            raise BatchError(
                f"Since this run began, {'; '.join(changes)}. "
                "Set that back to go on, or choose another output."
            )
    journal.set_value("setup", setup)


def _same(before: Item, now: Item) -> bool:
    """Whether two rows ask the same. An earlier release may have stored another form."""
    if (before.id, before.input) != (now.id, now.input):
        return False
    with suppress(InvalidRequest):
        return before.fields == now.fields or parse_request(before.fields) == parse_request(
            now.fields
        )
    return False


def _changed(journal: Journal, what: str) -> BatchError:
    return BatchError(
        f"{what} than when this run began. Go on with the same input and options, or choose "
        f"another output, or start afresh by deleting the output and {journal.path}."
    )
