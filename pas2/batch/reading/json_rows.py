"""Reads the rows of JSON Lines files, and of JSON arrays of any length."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import IO, Any

from .rows import Dialect, Row, UnreadableFile
from .text import BROKEN_TEXT, is_broken, is_filler, lines, replace_broken

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING.pattern})|,(?=\s*+[\]}}])", re.DOTALL)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_STRUCTURE = re.compile(r'\\.?|["\[\]{},\n]', re.DOTALL)
_COMMENT = re.compile(r"^[ \t]*+(?://|#).*", re.MULTILINE)
_CHUNK = 1 << 16


def _finite(number: str) -> float | None:
    """Parse a number, with None for NaN: pandas writes it for an empty cell, and JSON has none."""
    return value if math.isfinite(value := float(number)) else None


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False).decode


def json_line_rows(text: IO[str], column: str, dialect: Dialect) -> Iterator[Row]:
    for number, line in lines(text, dialect.max_row_chars):
        if line is None or not (is_filler(line) or _COMMENT.match(line)):
            yield _row(number, line and line.strip().removesuffix(","), column, dialect)


def json_item_rows(text: IO[str], column: str, dialect: Dialect) -> Iterator[Row]:
    """The items of an array, or objects that each spread over several lines."""
    for number, item in _items(text, dialect.max_row_chars):
        yield _row(number, item, column, dialect)


def parse_json(text: str, max_depth: int) -> Any:
    """Parse JSON. A `ValueError`'s message lacks its subject, as in "is not valid JSON"."""
    if text.count("[") + text.count("{") > max_depth:
        brackets = re.finditer(r"[\[\]{}]", _STRING.sub("", text))
        depths = accumulate(1 if bracket[0] in "[{" else -1 for bracket in brackets)
        if any(depth > max_depth for depth in depths):
            raise ValueError(f"is nested more than {max_depth} levels deep, which is the limit")
    try:
        return _lenient(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise ValueError(f"is not valid JSON ({cause} at character {error.pos + 1})") from None
    except ValueError:
        raise ValueError("holds a number that is too long to read") from None


def _lenient(text: str) -> Any:
    """Parse JSON, forgiving a comma before a closing bracket: that can mean only one thing."""
    try:
        return _decode(text)
    except json.JSONDecodeError:
        with suppress(ValueError):
            return _decode(_LAST_COMMA.sub(r"\1", text))
        raise


def _row(line: int, text: str | None, column: str, dialect: Dialect) -> Row:
    if text is None:
        return Row(line, problem=dialect.too_long)
    try:
        value = parse_json(text, dialect.max_depth)
    except ValueError as error:
        return Row(line, problem=f"the row {error}")
    if isinstance(value, str):
        value = {column: value}
    if not isinstance(value, dict):
        return Row(line, problem="the row is neither a JSON object nor a string")
    suspect = is_broken(text) or _ESCAPED_SURROGATE.search(text)
    if suspect and is_broken(plain := json.dumps(value, ensure_ascii=False)):
        return Row(line, json.loads(replace_broken(plain)), BROKEN_TEXT)
    return Row(line, value)


def _chunks(text: IO[str]) -> Iterator[str]:
    """The text in pieces, without comment lines. No piece ends inside a backslash escape."""
    text.seek(0)
    at_line_start = True
    while chunk := text.read(_CHUNK):
        chunk += text.readline(_CHUNK)
        chunk += text.read((len(chunk) - len(chunk.rstrip("\\"))) % 2)
        cut = 0 if at_line_start else chunk.find("\n") + 1 or len(chunk)
        yield chunk[:cut] + _COMMENT.sub("", chunk[cut:])
        at_line_start = chunk.endswith("\n")


def _items(text: IO[str], limit: int) -> Iterator[tuple[int, str | None]]:
    """Each item's first line and text, with None for the text of one that is too long.

    Only the bounds of items are found here. Streaming parsers give no line numbers, and cannot go
    on after a bad item.
    """
    line = first_line = 1
    depth = 0
    in_array = in_string = False
    item: str | None = ""

    def extend(piece: str) -> None:
        nonlocal item, first_line
        if item == "":
            piece, first_line = piece.lstrip(), line
        if item is not None:
            item = item + piece if len(item) + len(piece) <= limit else None

    for chunk in _chunks(text):
        start = 0
        for match in _STRUCTURE.finditer(chunk):
            token = match[0]
            if token[-1] == "\n":
                if not item or not (depth or in_array):
                    extend(chunk[start : match.end()])
                    start = match.end()
                    item = "" if item and not depth and is_filler(item) else item
                line, in_string = line + 1, False
            elif token == '"':
                in_string = not in_string
            elif in_string or token[0] == "\\":
                continue
            elif token == "[" and not (depth or in_array):
                in_array, start = True, match.end()
            elif token in "[{":
                depth += 1
            elif depth and token == ",":
                continue
            elif depth > 1 or (depth and in_array):
                depth -= 1
            else:
                extend(chunk[start : match.end() if depth else match.start()])
                if item != "":
                    yield first_line, item
                in_array = in_array and token != "]"
                item, start, depth = "", match.end(), 0
        extend(chunk[start:])
    if in_array or item is None or not is_filler(item):
        raise UnreadableFile(
            f"is not valid JSON from line {first_line} on: it is cut off, or a bracket or a quote "
            "is missing there. For one JSON value a line, pass --format jsonl."
        )
