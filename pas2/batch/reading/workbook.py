"""Reads the rows of Excel workbooks."""

import datetime as dt
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from pas2_core.columns import listing

from .rows import Dialect, Row, UnreadableFile, Wanted
from .table import Record, find_header, named_rows, no_header
from .text import replace_broken

#: Sheets are streamed, but the table of their texts is loaded whole.
_MAX_TEXT_BYTES = 512 << 20
#: A small archive that unpacks to this much, at a ratio that no real text has, is a zip bomb.
_BOMB_BYTES, _BOMB_RATIO = 32 << 20, 200
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, TypeError, OSError)

# Styles and extensions that openpyxl would drop on saving are of no concern to a reader.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def workbook_rows(file: IO[bytes], wanted: Wanted, dialect: Dialect) -> Iterator[Row]:
    try:
        _check_size(file)
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            sheet, header = _choose(book.worksheets, wanted, dialect)
            yield from named_rows(_records(sheet, dialect), header, ragged=True)
    except UnreadableFile:
        raise
    except _DAMAGE as error:
        raise UnreadableFile(
            f"is not a readable XLSX workbook ({type(error).__name__}). "
            "Save it again as XLSX or CSV."
        ) from error


def _check_size(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        for part in archive.infolist():
            bomb = part.file_size > max(_BOMB_BYTES, _BOMB_RATIO * part.compress_size)
            if bomb or (part.file_size > _MAX_TEXT_BYTES and "worksheets/" not in part.filename):
                raise UnreadableFile(
                    f"unpacks to more than {part.file_size >> 20:,} MB, too much for a workbook. "
                    "Save it as CSV."
                )


def _choose(sheets: list[Any], wanted: Wanted, dialect: Dialect) -> tuple[Any, Record | None]:
    if dialect.sheet is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    else:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == dialect.sheet.casefold()]
    if not chosen:
        titles = listing(sheet.title for sheet in sheets)
        raise UnreadableFile(f"has the sheets {titles}. Choose one of them with --sheet.")
    found: list[tuple[Any, Record | None]] = []
    for sheet in chosen:
        if not dialect.header:
            found += [(sheet, None)] if next(_records(sheet, dialect), None) else []
        elif header := find_header(_records(sheet, dialect), wanted):
            found.append((sheet, header))
    if not found:
        raise no_header(next(_records(chosen[0], dialect), None), wanted)
    # A sheet of notes may have a cell such as "Instruction", which is in `Wanted.others`.
    own = Wanted(wanted.names)
    found = [pair for pair in found if pair[1] and find_header([pair[1]], own)] or found
    if len(found) > 1:
        titles = listing(sheet.title for sheet, _ in found)
        raise UnreadableFile(f"has questions on the sheets {titles}. Choose one with --sheet.")
    return found[0]


def _records(sheet: Any, dialect: Dialect) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        if sum(map(len, cells)) > dialect.max_row_chars:
            yield Record(number, [], dialect.too_long)
        elif any(cells):
            yield Record(number, cells)


def _text(value: object) -> str:
    """A cell as a CSV export would have it."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case dt.datetime() if value.time() == dt.time():
            return value.date().isoformat()
        case _:
            return replace_broken(unescape(str(value))).replace("\r\n", "\n").strip().strip("\0")
