"""Writes result rows as CSV that is safe to open in a spreadsheet, and reads them back.

A resumed run compares its file with what this module writes, so no cell may change its form.
"""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .reading import parse_json

#: Excel spills a longer cell over the rows below it. It counts in UTF-16 units.
MAX_CELL = 32_767
#: With more input columns than this, they share one cell as JSON.
MAX_INPUT_COLUMNS = 200
CUT = "… [cut]"

#: Each column, and where a JSON row keeps its value.
_COLUMNS: dict[str, tuple[str, ...]] = {
    "id": ("id",),
    "verdict": ("verdict",),
    "hallucination_score": ("hallucination_score",),
    "original_query": ("original_query",),
    "original_response": ("original_response",),
    "summary": ("summary",),
    "reasoning": ("reasoning",),
    "best_response": ("best_response",),
    "repaired_response": ("repaired_response",),
    "error_code": ("error", "code"),
    "error": ("error", "message"),
    "hallucination_detected": ("hallucination_detected",),
    "confidence_score": ("confidence_score",),
    "judge": ("judge",),
    "screened": ("screened",),
    **{name: ("usage", name) for name in ("calls", "input_tokens", "output_tokens", "cost")},
    **{
        f"seconds_{name}": ("timings", name)
        for name in ("total", "waiting", "paraphrase", "respond", "judge")
    },
    "paraphrased_queries": ("paraphrased_queries",),
    "paraphrased_responses": ("paraphrased_responses",),
    "conflicting_facts": ("conflicting_facts",),
    "answers": ("answers",),
    "warnings": ("warnings",),
    "job_id": ("job_id",),
    **{
        name: (name,)
        for name in ("claims", "methods", "tags", "request", "created_at", "finished_at")
    },
    "format_version": ("format_version",),
}
JSON_COLUMNS = (
    *("paraphrased_queries", "paraphrased_responses", "conflicting_facts", "answers", "warnings"),
    *("claims", "methods", "tags", "request"),
)
_INPUT = "input."

# A formula is guarded with a leading '. Text that has one gets another, to read back exactly.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\ufeff\u200b]*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


class Sheet:
    """The layout of one CSV file: the result's columns, then those of the input."""

    def __init__(self, input_columns: Sequence[str], left_out: Collection[str] = ()) -> None:
        self._columns = {name: path for name, path in _COLUMNS.items() if name not in left_out}
        self._inputs = input_columns if len(input_columns) <= MAX_INPUT_COLUMNS else None

    def header(self) -> bytes:
        """The header row, after a byte-order mark that makes Excel read the file as UTF-8."""
        inputs = ["input"] if self._inputs is None else [_INPUT + name for name in self._inputs]
        return "\ufeff".encode() + _line([*self._columns, *inputs])

    def line(self, json_line: bytes) -> bytes:
        row = json.loads(json_line)
        values = [
            (row[path[0]] or {}).get(path[1]) if path[1:] else row[path[0]]
            for path in self._columns.values()
        ]
        given = row["input"]
        return _line(
            values + ([given] if self._inputs is None else [*map(given.get, self._inputs)])
        )


def from_cells(cells: dict[str, str]) -> dict[str, Any]:
    """The fields of the JSON row that a CSV row came from. Numbers are still text.

    A list or an object whose cell was cut stays text too, for the caller to reject or do without.
    """
    cells = {name: _unguarded(cell) for name, cell in cells.items()}
    fields: dict[str, Any] = {}
    for name, (field, *inner) in _COLUMNS.items():
        value = _json_or_text(cells.get(name, "")) if name in JSON_COLUMNS else cells.get(name)
        if inner and (value or field == "usage"):  # An empty cost is unknown, not zero.
            fields.setdefault(field, {})[inner[0]] = value or None
        elif value or (name == "request" and value == {}):
            fields[field] = value
    shared = _json_or_text(cells.get("input", ""))
    added = {name: cell for name, cell in cells.items() if name not in (*_COLUMNS, "input")}
    fields["input"] = (shared if isinstance(shared, dict) else {}) | {
        name.removeprefix(_INPUT): cell for name, cell in added.items()
    }
    return {"original_query": ""} | fields


def _line(values: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, values))
    return text.getvalue().encode()


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.replace("\0", "\ufffd")  # Spreadsheets drop a NUL, which may bare a formula.
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    if len(text) > MAX_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        text = units[: 2 * (MAX_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT
    return text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _json_or_text(cell: str) -> Any:
    try:
        return parse_json(cell, max_depth=64)
    except ValueError:
        return cell
