"""What every reader yields, and the limits that they share."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pas2_core.errors import PAS2Error

FORMATS = ("csv", "tsv", "jsonl", "json", "xlsx", "text")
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
    """`values` holds text for a table's cells, and any JSON value for a JSON file's keys.

    With a `problem`, it holds whatever could still be read.
    """

    line: int
    values: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None

    def get(self, column: str) -> Any:
        """A column's value, however the file spells its name. None if there is no such column."""
        key = column_key(column)
        return next((v for name, v in self.values.items() if column_key(name) == key), None)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The same for `System Prompt`, `system-prompt` and ` system_prompt `."""
    visible = re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\s_-]+", "_", visible.strip().casefold())


def listing(names: Iterable[str], joint: str = "and", most: int = 12) -> str:
    """Names from a file, short and quoted, for a one-line message."""
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
