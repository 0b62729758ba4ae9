"""Reads the rows of CSV and TSV files, with any of the usual separators."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import IO

from .rows import Dialect, Row, UnreadableFile, Wanted
from .table import HEADER_ROWS, Record, find_header, named_rows, no_header
from .text import BROKEN_TEXT, is_broken, is_filler, lines, replace_broken

#: Where several separators fit, the first wins. The comma is last, as plain text is full of it.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
#: A noncharacter, so it splits nothing: commas in a one-column file are just text.
_NO_SEPARATOR = "\uffff"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
#: The sniffer's time grows with the square of its sample.
_SAMPLE_CHARS = 4000
#: How far down the header of a file of no known format may stand.
_TITLE_LINES = 5


def delimited_rows(
    text: IO[str], wanted: Wanted, dialect: Dialect, note: Callable[[str], None]
) -> Iterator[Row]:
    """The file's rows. `note` is told of a sniffed separator other than the comma."""
    separator, header = _layout(text, wanted, dialect)
    if dialect.header and header is None:
        raise no_header(next(_records(text, separator, dialect), None), wanted)
    if not dialect.delimiter and separator in _SEPARATORS and separator != ",":
        note(f"is split into cells at {_SEPARATORS[separator]}. --delimiter names another.")
    yield from named_rows(_records(text, separator, dialect), header, ragged=False)


def has_header(text: IO[str], wanted: Wanted, dialect: Dialect) -> bool:
    """Whether text of no known format is a table, as opposed to a question a line."""
    _, header = _layout(text, wanted, dialect)
    if header is None or header.line > _TITLE_LINES:
        return False
    if not find_header([header], Wanted(wanted.names)) and any(" " in c for c in header.cells):
        return False  # A sentence such as "Define header, body, footer".
    above = islice(lines(text, dialect.max_row_chars), header.line)
    return not any("?" in (line or "") for _, line in above)


def _layout(text: IO[str], wanted: Wanted, dialect: Dialect) -> tuple[str, Record | None]:
    text.seek(0)
    declared = _DECLARATION.fullmatch(text.readline(200))
    separator = (
        dialect.delimiter
        or (declared[1] if declared and declared[1] != '"' else None)
        or _sniff(_sample(text, wanted, dialect))
    )
    header = find_header(_records(text, separator, dialect), wanted) if dialect.header else None
    return (_NO_SEPARATOR if header and len(header.cells) == 1 else separator), header


def _sniff(sample: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, "".join(_SEPARATORS)).delimiter
    except csv.Error:
        return _NO_SEPARATOR


def _sample(text: IO[str], wanted: Wanted, dialect: Dialect) -> str:
    """Text to sniff: the header up to the question's column, or else the first lines.

    Titles, and the commas in questions, would mislead the sniffer.
    """
    filled = (
        line for _, line in lines(text, dialect.max_row_chars) if line and not is_filler(line)
    )
    first_lines = list(islice((line for line in filled if line.strip(",;\t| \n")), 2 * HEADER_ROWS))
    edge = f"[{''.join(_SEPARATORS)}]"
    for keys in (Wanted(wanted.names).keys, wanted.keys) if dialect.header else ():
        names = "|".join(re.escape(key).replace("_", "[ _-]+") for key in sorted(keys))
        cell = re.compile(f'(?:^|{edge})[ "]*+(?:{names})[ "\0]*+(?:{edge}|$)', re.IGNORECASE)
        for line in first_lines:
            if found := cell.search(unicodedata.normalize("NFKC", line).replace("\u200b", "")):
                return found.string[: found.end()][-_SAMPLE_CHARS:]
    head = "".join(first_lines)
    return head if len(head) <= _SAMPLE_CHARS else head[:_SAMPLE_CHARS].rsplit("\n", 1)[0]


class _Feed:
    """Feeds lines to `csv.reader`, and keeps the current record's lines to read them again."""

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
            cells, problem = [replace_broken(cell) for cell in cells], BROKEN_TEXT
        cells = [cell.strip().strip("\0") for cell in cells]
        if any(cell.strip(",;\t") for cell in cells):
            yield Record(line, cells, problem)


def _as_typed(line: str, separator: str) -> list[str]:
    """Cells of a line whose quotes belong to its text, as in: "Hey Jude" is by whom?"""
    cells = [cell.strip() for cell in line.split(separator)]
    return [cell[1:-1] if re.fullmatch('"[^"]*"', cell) else cell for cell in cells]
