"""Finds a file's encoding, and reads its lines with a limit on their length."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

import chardet

from .rows import UnreadableFile

_CHUNK = 1 << 18
#: The encoding is told from this much of a file.
_MOST_BYTES = 1 << 24
#: With more code pages to choose from, chardet takes a Western file with few accents for another.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_FENCE = re.compile(r"```\w*")

BROKEN_TEXT = "the row is not valid Unicode text. Save the file as UTF-8, or pass --encoding"

# A lone surrogate is in no valid text, so it marks the one row that a bad byte spoils.
codecs.register_error("pas2.mark", lambda error: ("\udcff", error.end))


def find_encoding(file: IO[bytes]) -> str:
    """Guess the encoding. With no guess it is UTF-8, and bad bytes are reported row by row."""
    file.seek(0)
    found = chardet.detect(
        file.read(_MOST_BYTES), max_bytes=_MOST_BYTES, include_encodings=_ENCODINGS
    )
    return found["encoding"] or "utf-8"


def decoded(file: IO[bytes], encoding: str) -> IO[str]:
    """The file as text, with every kind of line end read as a line feed."""
    file.seek(0)
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(
            file, "utf-8-sig" if name in ("utf-8", "ascii") else name, "pas2.mark"
        )
    except LookupError:
        raise UnreadableFile(
            f"cannot be read as {encoding!r}, which is no text encoding. Try --encoding cp1252."
        ) from None


def lines(text: IO[str], limit: int) -> Iterator[tuple[int, str | None]]:
    """Numbered lines from the start, with None for one that is longer than `limit`."""
    text.seek(0)
    number = 0
    while line := text.readline(limit + 1):
        number += 1
        if len(line) <= limit or line.endswith("\n"):
            yield number, line.removeprefix("\ufeff")  # `cat` leaves byte-order marks inside.
            continue
        while line and not line.endswith("\n"):
            line = text.readline(_CHUNK)
        yield number, None


def is_filler(line: str) -> bool:
    """A blank line, or the code fence that comes along with text copied from a chat."""
    line = line.strip().strip("\x1a")
    return not line or bool(_FENCE.fullmatch(line))


def is_broken(text: str) -> bool:
    return not text.isascii() and bool(_SURROGATE.search(text))


def replace_broken(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
