"""Reads a row of an earlier output as an input, so that its answers can be judged again."""

from collections.abc import Mapping
from typing import Any

from pas2_core.columns import (
    ABSENT,
    ColumnReader,
    RowReading,
    as_text,
    field_value,
    find,
    is_empty,
)
from pas2_core.errors import InvalidRequest
from pas2_core.models import Notice, parse_request

from .reading import Row
from .results import REQUEST_FIELDS, ResultRow
from .spreadsheet import CUT, from_cells

#: Each field of a request, and the field of a result that keeps it.
_IN_RESULT = {
    "query": "original_query",
    "response": "original_response",
    "paraphrased_queries": "paraphrased_queries",
    "paraphrased_responses": "paraphrased_responses",
    "tags": "tags",
}
_CONTEXT_NOT_KEPT = Notice(
    code="context_not_kept",
    message="This result is from an old output, which kept no context, history or system "
    "prompt, so it is judged without them. If it had any, check the original input again, or "
    "name a column that was passed through, as in --map context=contexts.",
)


def is_result(values: Mapping[str, Any]) -> bool:
    return "verdict" in values and "original_query" in values


def read_result(row: Row, reader: ColumnReader, named: Mapping[str, str]) -> RowReading:
    """Read a result as a request. `named` is `--map`, and `reader` is told what was used."""
    all_text = all(isinstance(value, str) for value in row.values.values())
    result = from_cells(row.values) if all_text else row.values
    added = {name: value for name, value in result.items() if name not in ResultRow.model_fields}
    given = result["input"] if isinstance(result.get("input"), dict) else {}
    reading = RowReading(rest=given | added)
    fields = {"id": result.get("id")} | _kept_fields(result)
    try:
        _replace_named(fields, named, reading.rest, result, reader)
        fields = {name: value for name, value in fields.items() if not is_empty(value)}
        _require_answers(fields, result, named)
        parse_request({"query": ""} | {n: value for n, value in fields.items() if n != "id"})
    except InvalidRequest as error:
        reading.problem = str(error)
    if not is_empty(row_id := fields.pop("id", None)):
        reading.id = as_text(row_id)
    if reading.problem or row.problem:  # The result has no other place for what the row brought.
        query = as_text(fields.pop("query", None) or "")
        reading.rest, fields = fields | reading.rest, {"query": query}
    elif "request" not in result and "context" not in named:
        reading.warnings.append(_CONTEXT_NOT_KEPT)
        reader.warnings[_CONTEXT_NOT_KEPT.message] += 1
    reading.fields = fields
    return reading


def _kept_fields(result: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: result[place] for name, place in _IN_RESULT.items() if result.get(place)}
    request, answers = result.get("request"), result.get("answers")
    if not isinstance(request, dict):
        return fields
    fields |= {name: request[name] for name in REQUEST_FIELDS if name in request}
    if result.get("methods") == ["grounding"]:
        fields["methods"] = ["grounding"]
    if not (isinstance(answers, list) and answers and all(isinstance(a, dict) for a in answers)):
        return fields
    if answers[0].get("outcome") in ("cut_off", "refused", "tool_call"):
        fields["response_outcome"] = answers[0]["outcome"]
    if answers[0].get("model"):
        fields["response_model"] = answers[0]["model"]
    if isinstance(returned := answers[0].get("context"), list) and returned:
        sent = fields.get("context") or []
        fields["context"] = [*(sent if isinstance(sent, list) else [sent]), *returned]
    if isinstance(others := fields.get("paraphrased_responses"), list):
        calls = {place for place, a in enumerate(answers[1:]) if a.get("outcome") == "tool_call"}
        fields["paraphrased_responses"] = [None if n in calls else t for n, t in enumerate(others)]
    return fields


def _replace_named(
    fields: dict[str, Any],
    named: Mapping[str, str],
    passed_through: Mapping[str, Any],
    result: Mapping[str, Any],
    reader: ColumnReader,
) -> None:
    if "response" in named:  # What was known of the earlier answer goes with it.
        for detail in ("response_model", "response_outcome", "response_id"):
            fields.pop(detail, None)
        if isinstance(request := result.get("request"), dict):
            fields["context"] = request.get("context")  # Without what an application returned.
    for name, path in named.items():
        fields.pop(name, None)
        found = (find(values, path) for values in (passed_through, result) if path)
        if (cell := next((cell for cell in found if cell is not ABSENT), ABSENT)) is not ABSENT:
            reader.used[name] = {path: None}
            fields[name] = None if is_empty(cell) else field_value(name, cell)


def _require_answers(
    fields: Mapping[str, Any], result: Mapping[str, Any], named: Mapping[str, str]
) -> None:
    """Judging again must not pay for new answers, unless the user has dropped the old ones."""
    needed = ["response"] if "methods" in fields else ["response", "paraphrased_responses"]
    if fields.get("response_outcome") == "tool_call":
        needed = []
    if any(name not in fields and name not in named for name in needed):
        raise InvalidRequest(
            "this result has no answers to judge again. Use --retry-failed on the first run"
        )
    cells = [*fields.values(), result.get("request")]
    if "grounding" in str(result.get("methods")):
        cells.append(result.get("answers"))  # An application's passages are there.
    if any(isinstance(cell, str) and cell.endswith(CUT) for cell in cells):
        raise InvalidRequest(
            "its text was cut to fit a spreadsheet's cell. Use the output as JSONL"
        )
