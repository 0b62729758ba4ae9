"""Turns an input file's rows into numbered items, each with the fields of its request."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pas2_core.columns import (
    OTHER_NAMES,
    QUESTION_COLUMNS,
    AmbiguousColumns,
    ColumnReader,
    RowReading,
    listing,
)
from pas2_core.models import Notice

from .column_notes import column_notes
from .earlier_output import is_result, read_result
from .reading import Dialect, Row, UnreadableFile, read_rows
from .reading.grouped import grouped_rows


class NoRows(UnreadableFile):
    """A file can be read, and has no row."""


@dataclass(frozen=True, slots=True)
class Item:
    """A row, numbered from 1. `fields` make a valid request, unless there is a `problem`."""

    number: int
    line: int
    id: str
    fields: dict[str, Any]
    input: dict[str, Any]
    problem: str | None = None
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """A file of questions. `columns` maps a field to its column or path, or to "" for none."""

    path: Path
    dialect: Dialect = field(default_factory=Dialect)
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "Standard input" if str(self.path) == "-" else str(self.path)

    def items(
        self, note: Callable[[str], None] = lambda message: None, explain: bool = False
    ) -> Iterator[Item]:
        """Every row. Raises `UnreadableFile`, at the latest after the last, if none could work.

        `note` hears of each guess. With `explain`, it also hears what became of every column.
        """
        named = {"query" if n == "messages" else n: column for n, column in self.columns.items()}
        if not self.dialect.header:
            named = {"query": "1", **named}
        reader = ColumnReader(named)
        number, any_fits, first_misfit = 0, False, None
        for number, row in enumerate(self._rows(named, note), 1):
            reading = self._read(row, reader, named)
            if reading.wrong_columns:
                first_misfit = first_misfit or f"On line {row.line}, {reading.problem}."
            any_fits |= bool(row.values) and not reading.wrong_columns
            yield Item(
                number,
                row.line,
                str(number) if reading.id is None else reading.id,
                reading.fields,
                reading.rest,
                row.problem or reading.problem,
                tuple(reading.warnings),
            )
        if not number:
            raise NoRows(f"{self.name} holds no questions.")
        if first_misfit and not any_fits:
            raise UnreadableFile(f"{self.name} has no row that can be checked. {first_misfit}")
        if any_fits and reader.not_found:
            missing = listing(reader.not_found, "or")
            raise UnreadableFile(f"{self.name} has no column named {missing}. Check --map.")
        for message in column_notes(reader, explain):
            note(message)

    def _rows(self, named: Mapping[str, str], note: Callable[[str], None]) -> Iterator[Row]:
        if question := named.get("query"):
            return read_rows(self.path, [question], self.dialect, note)
        others = OTHER_NAMES["query"]
        wanted = [*QUESTION_COLUMNS, "original_query"]
        return grouped_rows(read_rows(self.path, wanted, self.dialect, note, others))

    def _read(self, row: Row, reader: ColumnReader, named: Mapping[str, str]) -> RowReading:
        if row.fields:
            rest = dict(row.values)
            return RowReading(rest.pop("id"), row.fields, rest)
        if row.problem and not row.values:
            return RowReading(fields={"query": ""})
        if is_result(row.values) and not named.get("query"):
            return read_result(row, reader, named)
        try:
            return reader.read(row.values, row.all_text, row.problem)
        except AmbiguousColumns as error:
            raise UnreadableFile(
                f"{self.name} could be read in two ways. On line {row.line}, {error}."
            ) from None
