"""From the cells chosen in a row to the fields of a valid request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pas2_core.conversation import read
from pas2_core.errors import InvalidRequest
from pas2_core.models import Notice, parse_request

from .cells import field_value, is_conversation, is_empty, is_missing
from .choosing import Cell
from .paths import column_key

_MODEL_COLUMNS = ("target_model", "paraphrase_model", "judge_model", "verifier_models")
#: DeepEval joins passages with a bare bar. A markdown table has spaces around its bars.
_DEEPEVAL_JOINT = re.compile(r"(?<=\S)\|(?=\S)")
_DEEPEVAL_SOURCE = re.compile(
    r"deepeval_source=(?P<id>.{1,200}?),deepeval_context=(?P<text>.*)", re.S
)


def fields_from(
    cells: dict[str, Cell], named: Mapping[str, str], all_text: bool, warnings: list[Notice]
) -> dict[str, Any]:
    """Raises `InvalidRequest`. A cell that turns out not to be used is taken out of `cells`."""
    fields: dict[str, Any] = {}
    for name, cell in list(cells.items()):
        missing = is_missing(cell.value, name, all_text)
        if name == "query" and missing:
            raise InvalidRequest(f"query: is missing (the cell says {cell.value.strip()})", name)
        if missing and name not in ("id", "response"):
            said = f"{cell.name!r} says {cell.value.strip()}, which is a missing value."
            warnings.append(Notice(code="missing_value", message=said))
        if name == "id" or missing or is_empty(cell.value):
            continue
        try:
            fields[name] = _value(name, cell)
        except InvalidRequest as error:
            if not cell.guessed or name in ("query", "response"):
                raise
            del cells[name]
            said = f"{cell.name!r} was not used as the {name}, as {error}."
            warnings.append(Notice(code="column_not_used", message=said))
    fields = _request_fields(fields, dropped={n for n, path in named.items() if not path})
    if "response" not in fields:
        if column := cells["response"].name if "response" in cells else named.get("response"):
            raise InvalidRequest(
                f"response: {column!r} is empty, so the row has no answer to check. "
                "To check fresh answers from the target model, pass --map response=",
                "response",
            )
        if "response_model" in cells and cells["response_model"].guessed:
            del cells["response_model"]
            fields.pop("response_model", None)
    return fields


def refuse_functions(values: Mapping[str, Any]) -> None:
    """No column chooses a model. A row that tries to name code to run is refused outright."""
    for column, value in values.items():
        if column_key(column) in _MODEL_COLUMNS and "python:" in str(value).lower():
            problem = "Only the operator may name a python: function. Use --target-model."
            raise InvalidRequest(f"{column}: {problem}", column)


def _value(name: str, cell: Cell) -> Any:
    value = field_value(name, cell.value)
    if name == "context" and column_key(cell.name).endswith("retrieval_context") and value:
        joined = cell.guessed and isinstance(value, str)
        value = _DEEPEVAL_JOINT.split(value) if joined else value
        value = list(map(_with_source, value)) if isinstance(value, list) else value
    if cell.guessed and name not in ("query", "response"):
        parse_request({"query": "?", name: value})
    return value


def _with_source(passage: Any) -> Any:
    found = isinstance(passage, str) and _DEEPEVAL_SOURCE.fullmatch(passage)
    return found.groupdict() if found else passage


def _request_fields(fields: dict[str, Any], dropped: set[str]) -> dict[str, Any]:
    """Validate, and take a conversation or a completion apart into the plain fields."""
    fields = {"query": ""} | {name: value for name, value in fields.items() if value is not None}
    if isinstance(fields.get("response"), str) and not fields["response"].strip():
        del fields["response"]
    if not isinstance(fields.get("response", ""), str):
        with suppress(InvalidRequest):  # A reply names the model's version, as a request may not.
            fields["response_model"] = read(fields["response"], "response").model or fields.get(
                "response_model"
            )
    if is_conversation(fields["query"]):
        fields["messages"] = [*fields.pop("history", ()), *_without(dropped, fields.pop("query"))]
    request = parse_request(fields)
    texts = ("response", "system_prompt")
    if fields.keys() & {"messages", "history", "tools"} or not all(
        isinstance(fields.get(n, ""), str) for n in texts
    ):
        return request.model_dump(exclude_defaults=True)
    return fields


def _without(dropped: set[str], conversation: Any) -> list[Any]:
    """A conversation less the parts that stand for fields which the user has switched off."""
    if not dropped & {"system_prompt", "response", "history"}:
        return conversation if isinstance(conversation, list) else [conversation]
    chat = read(conversation, "messages")
    roles = [message.role for message in chat.messages]
    asked = max((place for place, role in enumerate(roles) if role == "user"), default=0)

    def field_at(place: int) -> str:
        if roles[place] == "system":
            return "system_prompt"
        if roles[place] == "assistant" and place == len(roles) - 1:
            return "response"
        return "history" if place < asked else "messages"

    kept = [each for place, each in enumerate(chat.messages) if field_at(place) not in dropped]
    return [*({"id": d.id, "page_content": d.text} for d in chat.documents), *kept]
