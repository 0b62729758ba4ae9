"""From a file's rows to requests: which column is which."""

import ast
import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pas2_core.errors import InvalidRequest
from pas2_core.models import parse_request

from .reading import MAX_DEPTH, Dialect, Row, UnreadableFile, column_key, parse_json, read_rows
from .reading.rows import listing
from .results import ResultRow
from .spreadsheet import CUT, from_cells

QUESTION_COLUMNS = ("query", "question", "prompt")
#: Read from columns of the same name. `answer` is not among them: it is often the gold answer.
FIELDS = (
    "id",
    "response",
    "context",
    "system_prompt",
    "history",
    "paraphrased_queries",
    "paraphrased_responses",
)
MAPPABLE = ("query", *FIELDS, "response_model")

_LISTS = ("history", "paraphrased_queries", "paraphrased_responses")
_MAX_LITERAL_CHARS = 200_000


@dataclass(frozen=True, slots=True)
class Item:
    """A row, numbered from 1. `fields` make a valid request, unless there is a `problem`."""

    number: int
    line: int
    id: str
    fields: dict[str, Any]
    input: dict[str, Any]
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """A file of questions. `columns` maps a field to its column, or to "" for none."""

    path: Path
    dialect: Dialect = field(default_factory=Dialect)
    columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "Standard input" if str(self.path) == "-" else str(self.path)

    def items(self, note: Callable[[str], None] = lambda message: None) -> Iterator[Item]:
        """Every row. Raises `UnreadableFile`, at the latest after the last, if none could work."""
        columns = _Columns(self.columns, self.dialect.header)
        number = 0
        for number, row in enumerate(read_rows(self.path, columns.wanted, self.dialect, note), 1):
            yield columns.item(number, row)
        if not number:
            raise UnreadableFile(f"{self.name} holds no questions.")
        if complaint := columns.complaint():
            raise UnreadableFile(f"{self.name} {complaint}")


class _WrongColumns(ValueError):
    """A row lacks the question's column, or has two columns for one field."""


class _Columns:
    def __init__(self, named: Mapping[str, str], header: bool) -> None:
        named = dict(named) if header else {"query": "1", **named}
        self._named = {name: column for name, column in named.items() if column}
        self._questions = [named["query"]] if named.get("query") else list(QUESTION_COLUMNS)
        self.wanted = self._questions if "query" in named else [*self._questions, "original_query"]
        self._fields: dict[str, list[str]] = {}
        for name, column in self._named.items():
            self._fields.setdefault(column_key(column), []).append(name)
        usual = dict.fromkeys(QUESTION_COLUMNS, "query") | {name: name for name in FIELDS}
        for column, name in usual.items():
            if name not in named:
                self._fields.setdefault(column, [name])
        self._unseen = {column_key(column): column for column in self._named.values()}
        self._first_misfit: str | None = None
        self._any_fit = False

    def item(self, number: int, row: Row) -> Item:
        fields: dict[str, Any] = {}
        rest, problem = row.values, row.problem
        try:
            if "verdict" in rest and "original_query" in rest and not self._named:
                self._any_fit = True
                rest = _from_result(row.values, fields)
                problem = problem or _unjudgeable(fields)
            elif rest or not problem:
                rest = {}
                self._sort(row.values, fields, rest)
            if not problem:
                fields = {name: _value(name, value) for name, value in fields.items()}
                parse_request({"query": ""} | {n: v for n, v in fields.items() if n != "id"})
        except _WrongColumns as error:
            self._first_misfit = self._first_misfit or f"On line {row.line}, {error}."
            problem = problem or str(error)
        except InvalidRequest as error:
            problem = str(error)
        row_id = _text(fields.pop("id", number))
        if problem:  # The result has no other place for what the row brought.
            query = fields.pop("query", "")
            rest, fields = fields | rest, {"query": _text(query)}
        return Item(number, row.line, row_id, fields, rest, problem)

    def complaint(self) -> str | None:
        """What is wrong with the columns of the file as a whole."""
        if self._first_misfit and not self._any_fit:
            return f"has no row that can be checked. {self._first_misfit}"
        if self._unseen and self._any_fit:
            return f"has no column named {listing(self._unseen.values(), 'or')}. Check --map."
        return None

    def _sort(self, values: dict[str, Any], fields: dict[str, Any], rest: dict[str, Any]) -> None:
        """Put each field's value, unless empty, into `fields`, and other columns into `rest`."""
        found: dict[str, list[str]] = {}
        for column, value in values.items():
            key = column_key(column)
            self._unseen.pop(key, None)
            if key not in self._fields:
                rest[column] = value
            for name in self._fields.get(key, ()):
                found.setdefault(name, []).append(column)
                if name in fields:
                    rest[column] = value
                elif not _is_empty(value):
                    fields[name] = value
        if "query" not in found:
            raise _WrongColumns(
                f"the row has no {listing(self._questions, 'or')}, only "
                f"{listing(values) or 'an empty object'}. Name the question with --column"
            )
        for name, columns in found.items():
            if len(columns) > 1:
                flag = "--column" if name == "query" else f"--map {name}=COLUMN"
                alike = len(set(map(column_key, columns))) == 1
                raise _WrongColumns(
                    f"{listing(column.strip() for column in columns)} could each be the {name}. "
                    + ("Rename one of them" if alike else f"Choose one with {flag}")
                )
        self._any_fit = True


def _from_result(values: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """Take the question and the answers from a row of an earlier output. Returns its input."""
    result = from_cells(values) if _all_text(values) else values
    for name in ("id", "original_query", "original_response", *_LISTS[1:]):
        if not _is_empty(value := result.get(name)):
            fields[name.removeprefix("original_")] = value
    given = result.get("input")
    added = {name: value for name, value in result.items() if name not in ResultRow.model_fields}
    return (given if isinstance(given, dict) else {}) | added


def _unjudgeable(fields: dict[str, Any]) -> str | None:
    """A result does not keep its context or system prompt, so its answers cannot be asked anew."""
    if "response" not in fields or "paraphrased_responses" not in fields:
        return "this result has no answers to judge again. Use --retry-failed on the first run"
    if any(isinstance(value, str) and value.endswith(CUT) for value in fields.values()):
        return "its answers were cut to fit a spreadsheet's cell. Use the output as JSONL"
    return None


def _all_text(values: dict[str, Any]) -> bool:
    return all(isinstance(value, str) for value in values.values())


def _is_empty(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and value.strip() in ("", "[]"))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _scalar(value: Any) -> Any:
    """An answer such as 1969 or true is text, though JSON files often leave out its quotes."""
    return _text(value) if isinstance(value, int | float) else value


def _value(name: str, value: Any) -> Any:
    if isinstance(value, str) and name in _LISTS:
        listed = _listed(value)
        if listed is None and name == "paraphrased_queries" and not value.startswith("["):
            listed = [line.strip() for line in value.splitlines() if line.strip()]
        if listed is None:
            raise InvalidRequest(f"{name}: must be a JSON array")
        value = listed
    elif isinstance(value, str) and name == "context":
        passages = _listed(value)
        return passages if passages and all(isinstance(p, str) for p in passages) else value
    if name == "query" and isinstance(value, str):
        return value.strip()
    return list(map(_scalar, value)) if isinstance(value, list) else _scalar(value)


def _listed(cell: str) -> list[Any] | None:
    """A list as JSON, or as pandas writes one into a CSV cell."""
    if not cell.startswith("["):
        return None
    try:
        try:
            value = parse_json(cell, MAX_DEPTH)
        except ValueError:
            if len(cell) > _MAX_LITERAL_CHARS or not cell.startswith(("['", '["', "[{", "[None")):
                return None
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(cell)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list) else None
