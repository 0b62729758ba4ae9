"""Finds a table's header and names its rows' cells, for CSV files and workbooks alike."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from pas2_core.columns import column_key, listing

from .rows import Row, UnreadableFile, Wanted

#: How far down a header may stand, below titles and notes.
HEADER_ROWS = 30
_MAX_NAME_CHARS = 500


class Record(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None = None


def find_header(records: Iterable[Record], wanted: Wanted) -> Record | None:
    """The first record that names one of the wanted columns.

    `Wanted.others` are common words, so one in a title gives way to a wider header below it.
    """
    keys, own_keys = wanted.keys, Wanted(wanted.names).keys
    found: Record | None = None
    for record in islice(records, HEADER_ROWS):
        names = {column_key(cell) for cell in record.cells if len(cell) < _MAX_NAME_CHARS}
        if names & own_keys and (found is None or _width(record) > _width(found)):
            return record
        if names & keys and found is None:
            found = record
    return found


def _width(record: Record) -> int:
    return max((place for place, cell in enumerate(record.cells, 1) if cell), default=0)


def no_header(first: Record | None, wanted: Wanted) -> UnreadableFile:
    if first is None:
        return UnreadableFile("is empty.")
    return UnreadableFile(
        f"has no column named {listing(wanted.names, 'or')}: line {first.line} has "
        f"{listing(filter(None, first.cells)) or first.problem}. "
        "Name the column with --column, or pass --no-header if the file has no header."
    )


def named_rows(records: Iterable[Record], header: Record | None, ragged: bool) -> Iterator[Row]:
    """The records below the header. Without one, columns are named by number, from 1.

    Unless `ragged`, a cell past the header's end means that a separator has split some text.
    """
    names = _names(header.cells) if header else []
    for line, cells, problem in records:
        if header and line <= header.line:
            continue
        if header is None:
            yield Row(
                line, {str(i): cell for i, cell in enumerate(cells, 1)}, problem, all_text=True
            )
            continue
        if cells == header.cells:  # Repeated where two files were joined.
            continue
        if not ragged and len(cells) > len(names) and (any(cells[len(names) :]) or not names[-1]):
            problem = problem or (
                f"the row has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around text that holds the separator"
            )
        pairs = enumerate(zip_longest(names, cells, fillvalue=""), 1)
        values = {name or f"column {i}": cell for i, (name, cell) in pairs if name or cell}
        yield Row(line, values, problem, all_text=True)


def _names(cells: list[str]) -> list[str]:
    """A name's first repeat gains a space, which `column_key` ignores. Later ones go by number.

    Every column survives that way, and whoever needs one of them can tell that there are two.
    """
    seen: Counter[str] = Counter()
    names = []
    for name in cells:
        seen[name] += 1
        names.append(name and {1: name, 2: f"{name} "}.get(seen[name], ""))
    return names
