"""Finds the rows in a JSON file that is one object, with all its rows inside."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from pas2_core.columns import column_key, listing

from .rows import Row, Wanted

#: The keys under which tools keep their rows. promptfoo's are in `results.results`.
_HOLDERS = (
    *("results", "data", "rows", "records", "items", "examples", "samples", "questions"),
    *("tests", "test_cases", "testcases", "goldens", "testrundata"),
)


def unwrapped_rows(
    rows: Iterator[Row], wanted: Wanted, note: Callable[[str], None]
) -> Iterator[Row]:
    """The rows as they are, unless there is only one and it holds others.

    The inner rows have no lines of their own, and go by their place from 1.
    """
    first = list(islice(rows, 2))
    if len(first) == 1 and not first[0].problem:
        inner = _by_column(first[0].values, wanted) or _held(first[0].values, wanted, note)
        first = [Row(place, values) for place, values in enumerate(inner, 1)] or first
    return chain(first, rows)


def _held(
    holder: dict[str, Any], wanted: Wanted, note: Callable[[str], None]
) -> list[dict[str, Any]]:
    """The rows under a key of `_HOLDERS`. `note` is told of the other keys, which are not read."""
    if wanted.keys & set(map(column_key, holder)):
        return []
    for name, value in holder.items():
        if column_key(name) not in _HOLDERS:
            continue
        if isinstance(value, dict) and (inner := _held(value, wanted, note)):
            return inner
        if not (isinstance(value, list) and value):
            continue
        # Haystack keeps a list of `questions`, with a list for each other column beside it.
        question = wanted.names[0]
        columns = {question if other == name else other: c for other, c in holder.items()}
        if rows := _by_column(columns, wanted):
            return rows
        if beside := [other for other, held in holder.items() if other != name and held]:
            note(f"has its rows in {listing([name])}. Not read beside them: {listing(beside)}.")
        return [item if isinstance(item, dict) else {question: item} for item in value]
    return []


def _by_column(columns: dict[str, Any], wanted: Wanted) -> list[dict[str, Any]]:
    """Rows from a list for each column, as in ragas, or from objects by row number, as in
    pandas."""
    if all(isinstance(c, dict) and all(map(str.isdecimal, c)) for c in columns.values()):
        numbers = dict.fromkeys(number for column in columns.values() for number in column)
        return [{name: column.get(n) for name, column in columns.items()} for n in numbers]
    keys = wanted.keys
    questions = next((cells for name, cells in columns.items() if column_key(name) in keys), None)
    if (
        isinstance(questions, list)
        and all(isinstance(question, str) for question in questions)
        and all(isinstance(c, list) and len(c) == len(questions) for c in columns.values())
    ):
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return []
