"""A source as units that can be read alone: sentences, and rows or records with their labels."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from pas2_core.models import Evidence

from ..case import Source
from ..claims import sentences_of
from ..claims.excerpt import Excerpt
from ..claims.fields import Field, fields_of, is_json
from ..claims.sentences import sentence_spans
from ..terms.languages import Language
from ..terms.scan import Scan, scan

#: A longer value is prose, and is split into sentences. A longer record comes in parts.
_LONGEST_VALUE, _MOST_CELLS = 160, 16
_LONGEST_HEADER = 60
_LINE = re.compile(r"[^\r\n]+")
_PARAGRAPH = re.compile(r"(?:[^\r\n]*\S[^\r\n]*(?:\r?\n|\Z))+")
_RULE = re.compile(r"[\s|:+=-]+")
_FIELD_LINE = re.compile(r"[\s*-]*([^\W\d][^:\n]{0,40}): +(\S.{0,80})")


class Cell(NamedTuple):
    label: str
    value: str

    def __str__(self) -> str:
        return f"{self.label}: {self.value}" if self.label else self.value


@dataclass(eq=False)
class Unit:
    source: Source
    language: Language
    #: Its place in the source's text. The call that a tool's result answers has an empty one.
    start: int
    end: int
    text: str
    #: The heading that it stands under, or the keys that lead to it.
    topic: str = ""
    cells: Sequence[Cell] = ()

    @cached_property
    def scan(self) -> Scan:
        return scan(self.text, self.language)

    @property
    def is_call(self) -> bool:
        return self.start == self.end

    def evidence(self) -> Evidence:
        return self.source.evidence(self.start, self.end)


def units_of(source: Source, language: Language) -> Iterator[Unit]:
    """In the order of the source's text."""
    if source.call:
        name, arguments = source.call
        if is_json(arguments):
            fields = fields_of(Excerpt.verbatim(arguments))
            arguments = "; ".join(str(Cell(field.key, field.value.text)) for field in fields)
        text = f"{name.replace('_', ' ')} ({arguments.strip('{} ')[: 2 * _LONGEST_VALUE]})"
        yield Unit(source, language, 0, 0, text)
    reader = _Reader(source, language)
    if is_json(source.text.strip()):
        yield from reader.records(0, len(source.text))
        return
    done = 0
    for paragraph in _PARAGRAPH.finditer(source.text):
        for start, end, units in reader.structures(
            list(_LINE.finditer(source.text, *paragraph.span()))
        ):
            yield from reader.prose(done, start)
            yield from units
            done = end
    yield from reader.prose(done, len(source.text))


Lines = Sequence[re.Match[str]]


class _Reader(NamedTuple):
    source: Source
    language: Language

    def prose(self, start: int, end: int) -> Iterator[Unit]:
        for found in sentences_of(self.source.text[start:end]):
            yield Unit(*self, start + found.start, start + found.end, found.text, found.topic)

    def structures(self, lines: Lines) -> Iterator[tuple[int, int, Iterator[Unit]]]:
        """Where a paragraph is not prose, and the units that stand there."""
        if all(is_json(line[0].strip()) for line in lines):
            yield from ((*line.span(), self.records(*line.span())) for line in lines)
            return
        for delimiter in "|\t;,":
            for tabular, group in groupby(lines, lambda line: _is_tabular(line[0], delimiter)):  # noqa: B023
                table = [line for line in group if not _RULE.fullmatch(line[0])] if tabular else []
                for part in (table, table[1:]):  # A title above it may have a comma too.
                    if rows := _table([line[0] for line in part], delimiter):
                        spans = (line.span() for line in part[1:])
                        yield part[0].start(), part[-1].end(), map(self._row, spans, rows)
                        return
        title = "" if _FIELD_LINE.fullmatch(lines[0][0]) else lines[0][0].strip("# ")
        fields = [_FIELD_LINE.fullmatch(line[0]) for line in lines[bool(title) :]]
        cells = [Cell(field[1].replace("_", " "), field[2]) for field in fields if field]
        labels = {cell.label for cell in cells}
        titled = [Cell("", title), *cells] if title else cells
        if (
            len(labels) == len(fields)
            and 1 < len(titled) <= _MOST_CELLS
            and len(title) <= _LONGEST_HEADER
        ):
            span = lines[0].start(), lines[-1].end()
            yield *span, iter([self._row(span, titled)])

    def records(self, start: int, end: int) -> Iterator[Unit]:
        """One for each run of an object's short values, and for each sentence of a long one."""
        fields = fields_of(Excerpt.verbatim(self.source.text[start:end], start))
        runs = groupby(fields, lambda field: (field.record, len(field.value.text) > _LONGEST_VALUE))
        names: dict[int, str] = {}
        for (record, long), group in runs:
            run = list(group)
            for at in range(0, len(run), 1 if long else _MOST_CELLS):
                topic = f"{run[at].topic} {names.get(record, '')}".strip()
                if long:
                    yield from self._sentences(run[at], topic)
                else:
                    yield self._record(run[at : at + _MOST_CELLS], topic)
                    names.setdefault(record, run[0].value.text[:_LONGEST_HEADER])

    def _record(self, fields: Sequence[Field], topic: str) -> Unit:
        cells = [
            Cell(key, ", ".join(field.value.text for field in same))
            for key, same in groupby(fields, lambda field: field.key)
        ]
        start = fields[0].key_start or fields[0].value.starts[0]
        return self._row((start, fields[-1].end), cells, topic)

    def _sentences(self, field: Field, topic: str) -> Iterator[Unit]:
        for line in _LINE.finditer(field.value.text):
            for start, end in sentence_spans(line[0]):
                if (
                    piece := field.value.cut(line.start() + start, line.start() + end).strip()
                ).text:
                    place = piece.locate(0, len(piece.text))
                    yield Unit(*self, *place, piece.text, f"{topic} {field.key}".strip())

    def _row(self, span: tuple[int, int], cells: Sequence[Cell], topic: str = "") -> Unit:
        return Unit(*self, *span, "; ".join(map(str, cells)), topic, cells)


def _is_tabular(line: str, delimiter: str) -> bool:
    return delimiter in line or bool(_RULE.fullmatch(line))


def _table(lines: Sequence[str], delimiter: str) -> list[list[Cell]]:
    """The rows under the first line's headers. Empty if the lines are no table."""
    try:
        headers, *rows = csv.reader(
            (line.strip("| ") for line in lines or [""]), delimiter=delimiter
        )
    except csv.Error:
        return []
    if delimiter in ";,":  # Prose has these too, with a space after them and in no fixed number.
        even = all(len(row) == len(headers) for row in rows)
        if not even or any(header.startswith(" ") for header in headers):
            return []
    if len(headers) < 2 or max(map(len, headers)) > _LONGEST_HEADER:
        return []
    labels = [header.strip(" *").replace("_", " ") for header in headers]
    return [
        # A row that is longer than the headers has labels of its own in its first cells.
        [
            Cell(label, value.strip(" *"))
            for label, value in zip([""] * (len(row) - len(labels)) + labels, row, strict=False)
            if value.strip()
        ]
        for row in rows
    ]
