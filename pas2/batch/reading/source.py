"""Opens a file or standard input, and chooses the reader for its format."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from .delimited import delimited_rows, has_header
from .json_rows import json_item_rows, json_line_rows
from .parquet import parquet_rows
from .rows import Dialect, Row, UnreadableFile, Wanted
from .text import (
    BROKEN_TEXT,
    decoded,
    find_encoding,
    is_broken,
    is_filler,
    lines,
    replace_broken,
)
from .wrapped import unwrapped_rows

#: Encodings that the user is not told about.
_USUAL_ENCODINGS = ("ascii", "utf-8", "utf-8-sig")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as XLSX or CSV",
    b"\x1f\x8b": "compressed. Unpack it, or pipe it in and give - as the file",
    b"%PDF-": "a PDF. Put its questions in a text file, one a line",
}


def read_rows(
    path: Path,
    wanted: Sequence[str],
    dialect: Dialect | None = None,
    note: Callable[[str], None] = lambda message: None,
    other_names: Sequence[str] = (),
) -> Iterator[Row]:
    """Stream the rows of a file, or of standard input for `-`, leaving out empty ones.

    A table's header is the first row that names one of the `wanted` columns, or of `other_names`.
    A line of plain text, or a bare JSON string, becomes the value of the first that is wanted.
    `note` hears of any guess.
    """
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        with _seekable(path) as file:
            yield from _file_rows(
                file,
                path.suffix.lower(),
                Wanted(wanted, other_names),
                dialect or Dialect(),
                lambda guess: note(f"{name} {guess}"),
            )
    except UnreadableFile as error:
        raise UnreadableFile(f"{name} {error}") from None
    except UnicodeError as error:
        raise UnreadableFile(f"{name} cannot be decoded: {error}. Check --encoding.") from None
    except OSError as error:
        raise UnreadableFile(f"{name} cannot be read: {error.strerror or error}.") from None


def _file_rows(
    file: IO[bytes], suffix: str, wanted: Wanted, dialect: Dialect, note: Callable[[str], None]
) -> Iterator[Row]:
    magic = file.read(8)
    for start, what in _FOREIGN.items():
        if magic.startswith(start):
            raise UnreadableFile(f"is {what}.")
    if dialect.format == "xlsx" or magic.startswith(b"PK\x03\x04"):
        from .workbook import workbook_rows  # openpyxl takes 0.2 s to import.

        yield from workbook_rows(file, wanted, dialect)
    elif dialect.format == "parquet" or magic.startswith(b"PAR1"):
        yield from parquet_rows(file, dialect)
    else:
        encoding = dialect.encoding or find_encoding(file)
        if not dialect.encoding and encoding.lower() not in _USUAL_ENCODINGS:
            note(f"is read as {encoding}. --encoding names another.")
        with decoded(file, encoding) as text:
            yield from _text_rows(text, suffix, wanted, dialect, note)


def _text_rows(
    text: IO[str], suffix: str, wanted: Wanted, dialect: Dialect, note: Callable[[str], None]
) -> Iterator[Row]:
    head = text.read(4096)
    if "\0" in head and re.search("[\x01-\x06]", head):
        raise UnreadableFile("is not a text file. Save it as CSV, JSONL, XLSX or Parquet.")
    text.seek(0)
    form = dialect.format or _format(text, suffix, wanted, dialect)
    if form in ("csv", "tsv"):
        return delimited_rows(text, wanted, dialect, note)
    if form == "text":
        return _plain_rows(text, wanted.names[0], dialect)
    reader = json_item_rows if form == "json" else json_line_rows
    return unwrapped_rows(reader(text, wanted.names[0], dialect), wanted, note)


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, or a copy of a pipe: finding the encoding and the header needs seeking."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        if str(path) != "-" and file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def _format(text: IO[str], suffix: str, wanted: Wanted, dialect: Dialect) -> str:
    """The file's format. The contents decide where the name may mislead, as .json often does."""
    if suffix in (".csv", ".tsv") or dialect.delimiter:
        return "csv"
    head = re.sub(r"\A\s*(```\w*\s*)?", "", text.read(4096))
    head = re.sub(r"\A((//|#).*\n\s*)+", "", head)
    if re.match(r'\[\s*[{"\]]|\{ *\n', head) or (suffix == ".json" and head.startswith("[")):
        return "json"
    if suffix == ".json" and re.match(r"\{.*,\s*\n\s+\"", head):
        return "json"
    if suffix in _JSON_SUFFIXES or re.match(r'\{\s*"', head):
        return "jsonl"
    return "csv" if dialect.header and has_header(text, wanted, dialect) else "text"


def _plain_rows(text: IO[str], column: str, dialect: Dialect) -> Iterator[Row]:
    for number, line in lines(text, dialect.max_row_chars):
        if line is None:
            yield Row(number, problem=dialect.too_long)
        elif not is_filler(line):
            problem = BROKEN_TEXT if is_broken(line) else None
            question = replace_broken(line).strip().strip("\0")
            yield Row(number, {column: question}, problem, all_text=True)
