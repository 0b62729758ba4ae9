"""Reads a result file of `pas2 batch`, as JSON Lines or as CSV."""

from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import ValidationError

from pas2_core.columns import QUESTION_COLUMNS
from pas2_core.errors import first_problem

from .reading import Dialect, UnreadableFile, read_rows
from .results import ROW_VERSION, ResultRow
from .spreadsheet import JSON_COLUMNS, from_cells

# A result holds its input one level down, and each answer twice.
_DIALECT = Dialect(max_row_chars=64_000_000, max_depth=64)


def read_results(path: Path, skipped: Callable[[int, str], None]) -> Iterator[ResultRow]:
    """The file's results. `skipped` is called with the line and the fault of each other row."""
    # A file of questions, given by mistake, is to fail for lack of results and not of a header.
    for number, row in enumerate(read_rows(path, ["verdict", *QUESTION_COLUMNS], _DIALECT), 1):
        if row.problem:
            skipped(row.line, row.problem)
            continue
        fields = row.values
        if isinstance(fields.get("format_version"), str):
            fields = from_cells(fields)
            fields = {
                n: v for n, v in fields.items() if n not in JSON_COLUMNS or not isinstance(v, str)
            }
        version = str(fields.get("format_version"))
        if version.isdecimal() and (len(version) > 9 or int(version) > ROW_VERSION):
            raise UnreadableFile(f"{path} was written by a newer PAS2. Upgrade to read it.")
        try:
            yield ResultRow.model_validate(fields | {"id": str(fields.get("id", number))})
        except ValidationError as error:
            skipped(row.line, ": ".join(first_problem(error)))
