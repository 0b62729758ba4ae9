"""Streams a file, as people save it, as rows of column name to value.

    for row in read_rows(Path("questions.csv"), ["query", "question"]):
        print(row.line, row.problem or row.get("query"))

A row that cannot be read comes with its `problem` and the others go on. A file that cannot be
read, or could be read in two ways, raises `UnreadableFile`.
"""

from pas2_core.columns import column_key

from .json_rows import parse_json
from .rows import FORMATS, MAX_DEPTH, MAX_ROW_CHARS, Dialect, Row, UnreadableFile
from .source import read_rows

__all__ = [
    "FORMATS",
    "MAX_DEPTH",
    "MAX_ROW_CHARS",
    "Dialect",
    "Row",
    "UnreadableFile",
    "column_key",
    "parse_json",
    "read_rows",
]
