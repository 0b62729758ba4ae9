"""From a grid of cells to named rows: what CSV files and workbooks have in common."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from .rows import Row, UnreadableFile, column_key, listing

#: How far down a header may stand, below titles and notes.
HEADER_ROWS = 30


class Record(NamedTuple):
    line: int
    cells: list[str]
    problem: str | None = None


def find_header(records: Iterable[Record], wanted: Sequence[str]) -> Record | None:
    """The first record that names one of the wanted columns."""
    keys = {column_key(name) for name in wanted}
    for record in islice(records, HEADER_ROWS):
        if any(len(cell) < 500 and column_key(cell) in keys for cell in record.cells):
            return record
    return None


def no_header(first: Record | None, wanted: Sequence[str]) -> UnreadableFile:
    if first is None:
        return UnreadableFile("is empty.")
    return UnreadableFile(
        f"has no column named {listing(wanted, 'or')}: line {first.line} has "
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
            yield Row(line, {str(i): cell for i, cell in enumerate(cells, 1)}, problem)
            continue
        if cells == header.cells:  # Repeated where two files were joined.
            continue
        if not ragged and len(cells) > len(names) and (any(cells[len(names) :]) or not names[-1]):
            problem = problem or (
                f"the row has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around text that holds the separator"
            )
        pairs = enumerate(zip_longest(names, cells, fillvalue=""), 1)
        yield Row(line, {n or f"column {i}": cell for i, (n, cell) in pairs if n or cell}, problem)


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
