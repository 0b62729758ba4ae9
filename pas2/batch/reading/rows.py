"""The row that every file reader yields, and the options and limits that the readers share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pas2_core.columns import column_key, path_keys
from pas2_core.errors import PAS2Error

FORMATS = ("csv", "tsv", "jsonl", "json", "xlsx", "parquet", "text")
MAX_ROW_CHARS = 4_000_000
MAX_DEPTH = 32


class UnreadableFile(PAS2Error, ValueError):
    """A file cannot be read at all, or could be read in two ways."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """What the user said about a file. Whatever is None is worked out from its contents."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool = True
    max_row_chars: int = MAX_ROW_CHARS
    max_depth: int = MAX_DEPTH

    @property
    def too_long(self) -> str:
        return f"the row has more than {self.max_row_chars:,} characters, which is the limit"


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a file. `values` holds text for a table, and any JSON value for a JSON file.

    With a `problem`, `values` holds whatever could still be read.
    """

    line: int
    values: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    #: Whether the row's file has only text, and so writes a word such as NULL for a missing value.
    all_text: bool = False
    #: The request's fields, for a trace. Other rows' fields come from their columns.
    fields: dict[str, Any] | None = None

    def get(self, column: str) -> Any:
        """A column's value, however the file spells its name. None if there is no such column."""
        key = column_key(column)
        return next((v for name, v in self.values.items() if column_key(name) == key), None)


@dataclass(frozen=True, slots=True)
class Wanted:
    """The names by which a table's header is recognised. `others` count for less than `names`."""

    names: Sequence[str]
    others: Sequence[str] = ()

    @property
    def keys(self) -> set[str]:
        """The key of every column that a wanted name could be, or be inside."""
        return {key for name in (*self.names, *self.others) for key in path_keys(name)}
