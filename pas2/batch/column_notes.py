"""Words the notes and warnings on how an input file's columns were read."""

import shlex
from collections.abc import Iterator

from pas2_core.columns import (
    CHOICES_NAMES,
    OTHER_NAMES,
    PASSAGE_NAMES,
    ColumnReader,
    column_key,
    listing,
)

_MAX_WARNINGS = 10


def column_notes(reader: ColumnReader, explain: bool) -> Iterator[str]:
    """Guesses and warnings. With `explain`, also the plain choices and the columns left unused."""
    if reader.used and (explain or reader.guessed):
        choices = (f"{name} from {listing(columns, 'or')}" for name, columns in reader.used.items())
        yield f"Fields: {'; '.join(choices)}."
    if explain and reader.unused:
        unused = listing((column.strip() for column in reader.unused), most=30)
        yield f"Not used, and passed through to the output: {unused}."
        yield from _advice(reader)
    for message, count in reader.warnings.most_common(_MAX_WARNINGS):
        yield f"Warning, for {count:,} row{'' if count == 1 else 's'}: {message}"


def _advice(reader: ColumnReader) -> Iterator[str]:
    """Hints about unused columns that the user probably expects to count."""
    for column in reader.unused:
        flag = shlex.quote(f"context={column}")
        if column_key(column) in CHOICES_NAMES:
            yield (
                f"Warning: {column!r} is not sent, so the model does not see the options. "
                f"To send it, add --map {flag} --method consistency"
            )
        elif column_key(column) in OTHER_NAMES["context"] or (
            column_key(column) in PASSAGE_NAMES and "context" not in reader.used
        ):
            yield f"To check the answers against {column!r}, add --map {flag}"
        elif column_key(column) in ("messages", "conversations"):
            yield f"To check the conversation in {column!r}, add --column {shlex.quote(column)}"
    for column in list(reader.possible_answers)[:1]:
        yield (
            f"{column!r} is not checked, as it often holds the right answer. "
            f"If it holds the model's, add --map {shlex.quote(f'response={column}')}"
        )
