"""From bytes to lines: a file's encoding, and lines that cannot fill memory."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from .rows import UnreadableFile

_CHUNK = 1 << 18
# UTF-32's little-endian mark starts with UTF-16's, so it has to be tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_FENCE = re.compile(r"```\w*")

WESTERN = "Windows-1252"
BROKEN_TEXT = "the row is not valid Unicode text. Save the file as UTF-8, or pass --encoding"

# A lone surrogate is in no valid text, so it marks the one row that a bad byte spoils.
codecs.register_error("pas2.mark", lambda error: ("\udcff", error.end))


def find_encoding(file: IO[bytes]) -> str:
    file.seek(0)
    head = file.read(4096)
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if abs(even - odd) > max(len(head) // 20, 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    if re.search(b"[\x01-\x06].*\0|\0.*[\x01-\x06]", head, re.DOTALL):
        raise UnreadableFile("is not a text file. Save it as CSV, JSONL or XLSX.")

    file.seek(0)
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    valid = invalid = 0
    sample = b""
    while chunk := file.read(_CHUNK):
        text = decoder.decode(chunk)
        if not text.isascii():
            bad = len(_SURROGATE.findall(text))
            invalid += bad
            valid += len(text) - len(text.encode("ascii", "ignore")) - bad
            sample = sample or (chunk if bad else b"")
    # Legacy text is next to never valid UTF-8 by chance, so this is UTF-8 with a few bad bytes.
    return "utf-8" if valid >= invalid else _legacy_encoding(sample)


def _legacy_encoding(sample: bytes) -> str:
    """Western text has an accent here and there. Other scripts have whole words of high bytes."""
    runs = [len(run) for run in re.findall(b"[\x80-\xff]+", sample)]
    unassigned = re.search(b"[\x81\x8d\x8f\x90\x9d]", sample)
    if not unassigned and 2 * sum(run for run in runs if run >= 4) < sum(runs):
        return WESTERN
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    raise UnreadableFile(
        "is not UTF-8, UTF-16 or Windows-1252. Name its encoding, such as "
        f"--encoding {guess.encoding if guess else 'cp1251'}."
    )


def decoded(file: IO[bytes], encoding: str) -> IO[str]:
    """The file as text, with every kind of line end read as a line feed."""
    file.seek(0)
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name, "pas2.mark")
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
            yield number, line.removeprefix("\ufeff")  # Files joined with `cat` keep their marks.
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


def mended(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
