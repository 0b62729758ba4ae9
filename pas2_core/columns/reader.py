"""Reading a table row by row, and keeping count of what became of each column."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pas2_core.errors import InvalidRequest
from pas2_core.models import Notice

from .cells import as_text, is_empty, is_missing
from .choosing import AmbiguousColumns, Cell, Chooser, WrongColumns
from .fields import fields_from, refuse_functions

#: A file whose rows all have other keys must not fill the memory with their names.
_MAX_NAMES = 1000


@dataclass
class RowReading:
    """`fields` are plain JSON with a `query`, and make a valid request unless there is a `problem`.

    `rest` has the columns that are passed through.
    """

    id: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    rest: dict[str, Any] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)
    problem: str | None = None
    #: Whether the problem is in the columns' names, which the other rows probably share.
    wrong_columns: bool = False


class ColumnReader:
    """Reads the rows of one table. `named` maps a field to its column, or to "" for none."""

    def __init__(self, named: Mapping[str, str] | None = None) -> None:
        self._named = {"query" if n == "messages" else n: c for n, c in (named or {}).items()}
        self._chooser = Chooser(self._named)
        #: The names that filled each field, in any row so far.
        self.used: dict[str, dict[str, None]] = {}
        #: Whether a field was filled from another tool's name.
        self.guessed = False
        #: The rows that got each warning, by its message.
        self.warnings: Counter[str] = Counter()
        #: Columns that could be the answer, and were not taken for it.
        self.possible_answers = self._chooser.possible_answers
        self._columns: dict[str, None] = {}
        self._used_columns: set[str] = set()

    @property
    def unused(self) -> list[str]:
        """The columns that have filled no field in any row."""
        return [column for column in self._columns if column not in self._used_columns]

    @property
    def not_found(self) -> list[str]:
        """What the user named and no row has had."""
        return [path for name, path in self._named.items() if path and name not in self.used]

    def read(
        self, values: Mapping[str, Any], all_text: bool = False, problem: str | None = None
    ) -> RowReading:
        """Raises `AmbiguousColumns`.

        `all_text` says that the table has no other kind of cell, and `problem` that the row is
        known to be bad already.
        """
        if len(self._columns) < _MAX_NAMES:
            self._columns |= dict.fromkeys(values)
        reading = RowReading(rest=dict(values), problem=problem)
        cells: dict[str, Cell] = {}
        try:
            self._chooser.choose(values, cells)
            if not problem:
                refuse_functions(values)
                reading.fields = fields_from(cells, self._named, all_text, reading.warnings)
        except AmbiguousColumns:
            raise
        except InvalidRequest as error:
            reading.problem, reading.wrong_columns = str(error), isinstance(error, WrongColumns)
            reading.warnings.clear()
        for name, cell in cells.items():
            if len(names := self.used.setdefault(name, {})) < _MAX_NAMES:
                names[cell.name] = None
                self._used_columns.add(cell.column)
            # `tags` and `tools` are read as guesses, but their names need no explaining.
            self.guessed |= cell.guessed and cell.name != name
            # The result of a bad row has no other place for what the row brought.
            in_result = not reading.problem or name in ("id", "query") or is_empty(cell.value)
            if in_result and not cell.guessed and cell.name == cell.column:
                reading.rest.pop(cell.column, None)
        if "id" in cells and not is_empty(given := cells["id"].value):
            reading.id = None if is_missing(given, all_text=False) else as_text(given)
        if reading.problem:
            question = cells["query"].value if "query" in cells else None
            absent = is_empty(question) or is_missing(question, "query", all_text)
            reading.fields = {"query": "" if absent else as_text(question)}
        self.warnings.update(warning.message for warning in reading.warnings)
        return reading
