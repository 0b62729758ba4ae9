"""CSV and TSV, with any of the usual separators."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from .rows import Dialect, Row, UnreadableFile
from .table import Record, find_header, named_rows, no_header
from .text import BROKEN_TEXT, is_broken, is_filler, lines, mended

_SEPARATORS = (",", ";", "\t", "|")
#: A noncharacter, so it splits nothing: commas in a one-column file are just text.
_NO_SEPARATOR = "\uffff"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def delimited_rows(text: IO[str], wanted: Sequence[str], dialect: Dialect) -> Iterator[Row]:
    if dialect.header:
        separator, header = _layout(text, wanted, dialect)
        if header is None:
            raise no_header(next(_records(text, separator, dialect), None), wanted)
    else:
        separator, header = _headless_separator(text, dialect), None
    yield from named_rows(_records(text, separator, dialect), header, ragged=False)


def has_header(text: IO[str], wanted: Sequence[str], dialect: Dialect) -> bool:
    """Whether text of no known format is a table, as opposed to a question a line."""
    _, header = _layout(text, wanted, dialect)
    if header is None or header.line > 5:
        return False
    above = islice(lines(text, dialect.max_row_chars), header.line)
    return not any("?" in (line or "") for _, line in above)


def _candidates(text: IO[str], dialect: Dialect) -> Sequence[str]:
    if dialect.delimiter:
        return [dialect.delimiter]
    text.seek(0)
    declared = _DECLARATION.fullmatch(text.readline(200))
    return [declared[1]] if declared and declared[1] != '"' else _SEPARATORS


def _layout(text: IO[str], wanted: Sequence[str], dialect: Dialect) -> tuple[str, Record | None]:
    """The separator that yields a header soonest, and of those the widest."""
    candidates = _candidates(text, dialect)
    found = [
        (separator, header)
        for separator in candidates
        if (header := find_header(_records(text, separator, dialect), wanted))
    ]
    if not found:
        firsts = {s: next(_records(text, s, dialect), Record(0, [])) for s in candidates}
        return max(firsts, key=lambda s: len(firsts[s].cells)), None
    separator, header = min(found, key=lambda pair: (pair[1].line, -len(pair[1].cells)))
    return (separator if len(header.cells) > 1 else _NO_SEPARATOR), header


def _headless_separator(text: IO[str], dialect: Dialect) -> str:
    """The separator that splits every one of the first rows into the same number of cells."""
    candidates = _candidates(text, dialect)
    if len(candidates) == 1:
        return candidates[0]
    for separator in sorted(candidates, key=lambda s: s == ","):
        widths = {len(record.cells) for record in islice(_records(text, separator, dialect), 50)}
        if len(widths) == 1 and widths != {1}:
            return separator
    return _NO_SEPARATOR


class _Feed:
    """Lines for `csv.reader`. It keeps those of the current record, to read them again."""

    def __init__(self, text: IO[str], limit: int) -> None:
        self._lines = lines(text, limit)
        self._limit = limit
        self._again: deque[tuple[int, str]] = deque()
        self._size = 0
        self.taken: list[tuple[int, str]] = []

    def restart(self, again: Sequence[tuple[int, str]] = ()) -> None:
        self._again.extendleft(reversed(again))
        self.taken, self._size = [], 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        while True:
            number, line = self._again.popleft() if self._again else next(self._lines)
            if line is None or self._size + len(line) > self._limit + 1:
                raise _TooLong(number)
            if self.taken or not (is_filler(line) or _DECLARATION.fullmatch(line)):
                self.taken.append((number, line))
                self._size += len(line)
                return line


class _TooLong(Exception):
    """The record passed the size limit on the line `args[0]`."""


def _records(text: IO[str], separator: str, dialect: Dialect) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), dialect.max_row_chars + 1))
    feed = _Feed(text, dialect.max_row_chars)
    # Strict, or one stray quote would silently swallow the rows below it.
    reader = csv.reader(feed, delimiter=separator, strict=True, skipinitialspace=separator != " ")
    padding = re.compile(f'" +(?={re.escape(separator)}|$)')
    while True:
        problem = None
        again: list[tuple[int, str]] = []
        try:
            cells = next(reader)
        except StopIteration:
            return
        except _TooLong as error:
            if feed.taken:
                raise UnreadableFile(
                    f"has a quote on line {feed.taken[0][0]} that is still open after "
                    f"{dialect.max_row_chars:,} characters, the limit of a row. "
                    "Close the quote, or shorten the row."
                ) from None
            yield Record(error.args[0], [], dialect.too_long)
            continue
        except csv.Error:
            number, last = feed.taken[-1]
            if (unpadded := padding.sub('"', last)) != last:
                feed.restart([*feed.taken[:-1], (number, unpadded)])
                continue
            first, again = feed.taken[0][1], feed.taken[1:]
            cells = _as_typed(first, separator)
            if first.count('"') % 2:
                problem = 'a quote is opened and not closed. Write a quote inside quotes as ""'
        line = feed.taken[0][0]
        feed.restart(again)
        if any(map(is_broken, cells)):
            cells, problem = [mended(cell) for cell in cells], BROKEN_TEXT
        cells = [cell.strip().strip("\0") for cell in cells]
        if any(cell.strip(",;\t") for cell in cells):
            yield Record(line, cells, problem)


def _as_typed(line: str, separator: str) -> list[str]:
    """Cells of a line whose quotes belong to its text, as in: "Hey Jude" is by whom?"""
    cells = [cell.strip() for cell in line.split(separator)]
    return [cell[1:-1] if re.fullmatch('"[^"]*"', cell) else cell for cell in cells]
