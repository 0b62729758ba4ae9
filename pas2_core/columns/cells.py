"""From a cell to the value of a request's field."""

from collections.abc import Callable, Mapping
from typing import Any

from pas2_core.conversation import UnknownShape, as_passage, read
from pas2_core.conversation.builder import as_text as as_text
from pas2_core.conversation.message import role_named
from pas2_core.errors import InvalidRequest

from .literals import parse_literal

#: What pandas makes of a missing value when a column is turned into text.
_MISSING_ANYWHERE = frozenset({"nan", "<NA>"})
#: What databases and spreadsheets write for one, where every cell is text. "None" and "N/A" are
#: not among them, as they can be true answers.
_MISSING_IN_TABLES = _MISSING_ANYWHERE | {
    *("NaN", "NULL", "null", "\\N", "#N/A", "#NULL!", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!"),
}
#: Fields for which the words "None" and "N/A" can only mean that there is none.
_NEVER_NONE = (
    "context",
    "history",
    "system_prompt",
    "paraphrased_queries",
    "paraphrased_responses",
)
_CALL_KEYS = {"messages", "role", "contents", "kwargs", "model"}
#: An object with two of these is some API's reply, and not an answer that the model wrote as JSON.
_REPLY_KEYS = {
    *("model", "usage", "object", "choices", "candidates", "role", "tool_calls", "logprobs"),
    *("finish_reason", "finishReason", "stop_reason", "stopReason", "generation_id"),
    *("response_id", "responseId", "request_id", "requestId", "ResponseMetadata", "tokenUsage"),
    *("token_usage", "usage_metadata", "usageMetadata", "model_id", "modelId", "status_code"),
}


def is_empty(value: object) -> bool:
    if isinstance(value, str):
        return value.strip() in ("", "[]")
    return value is None or value == []


def is_missing(value: object, field: str = "", all_text: bool = True) -> bool:
    """Whether it is a word for a missing value. `all_text` says that its file has no null."""
    if not isinstance(value, str):
        return False
    if field in _NEVER_NONE and all_text and value.strip() in ("None", "N/A"):
        return True
    return value.strip() in (_MISSING_IN_TABLES if all_text else _MISSING_ANYWHERE)


def is_conversation(value: object, field: str = "messages") -> bool:
    """Whether it is messages or a reply in a known shape, if perhaps a faulty one."""
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, list | dict) or not first:
        return False
    try:
        read(first if isinstance(first, dict) else value, field)
    except InvalidRequest as error:
        return not isinstance(error, UnknownShape)
    return isinstance(first, dict) or isinstance(first[0], dict) or bool(role_named(first[0]))


def field_value(field: str, cell: Any) -> Any:
    """Raises `InvalidRequest`. A `query` that is a conversation comes back as it is."""
    return _READERS.get(field, _scalar)(field, cell)


def _scalar(field: str, cell: Any) -> Any:
    """An answer such as 1969 or true is text, though JSON files often leave out its quotes."""
    return as_text(cell) if isinstance(cell, int | float) else cell


def _parsed(cell: Any) -> Any:
    return (parse_literal(cell) if isinstance(cell, str) else cell) or cell


def _list(field: str, cell: Any) -> Any:
    listed = parse_literal(cell) if isinstance(cell, str) else cell
    if isinstance(listed, list):
        return listed
    raise InvalidRequest(f"{field}: must be a JSON array", field)


def _query(field: str, cell: Any) -> Any:
    match parsed := _parsed(cell):
        case {"raw": str(cell), "label": _}:  # promptfoo's prompt, with its variables filled in.
            parsed = _parsed(cell)
    # A question that is JSON text, and not a logged call, is asked as it stands.
    is_own_json = (
        isinstance(cell, str) and isinstance(parsed, dict) and not parsed.keys() & _CALL_KEYS
    )
    if is_conversation(parsed) and not is_own_json:
        return parsed
    return cell.strip() if isinstance(cell, str) else _scalar(field, cell)


def _response(field: str, cell: Any) -> Any:
    """An answer that is JSON of the model's own making is checked as text."""
    parsed = _parsed(cell)
    if isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], str):
        return cell[0]
    keys = parsed.keys() if isinstance(parsed, dict) else set()
    # In a text cell, these could as well be what the model wrote.
    is_own_json = isinstance(cell, str) and keys & {"error", "output"} and not keys & _REPLY_KEYS
    if len(keys & _REPLY_KEYS) > 1 or (is_conversation(parsed, field) and not is_own_json):
        return parsed
    return as_text(cell)


def _context(field: str, cell: Any) -> Any:
    parsed = _parsed(cell)
    if isinstance(cell, str):
        # A text may start with a citation such as [1], or be a JSON document.
        listed = isinstance(parsed, list) and any(isinstance(p, str | dict | list) for p in parsed)
        if not listed:
            return cell
    if not isinstance(parsed, list | Mapping):
        return as_text(cell)
    items = parsed if isinstance(parsed, list) else [parsed]
    return [_passage(item) for item in items if item is not None] or None


def _passage(item: Any) -> str | dict[str, Any]:
    if isinstance(item, list):  # A document as its title and its sentences.
        return "\n".join(p if isinstance(p := _passage(part), str) else p["text"] for part in item)
    if not isinstance(item, Mapping):
        return as_text(item)
    if isinstance(node := item.get("node"), Mapping):  # LlamaIndex wraps a passage with its score.
        item = {"id": node.get("id_"), **node}
    text = next((item[key] for key in ("content", "pageContent", "chunk") if key in item), None)
    try:
        passage = as_passage({"text": text, **item})
    except ValueError:
        return as_text(item)  # A record from a database or a tool.
    return passage if isinstance(passage, str) else passage.model_dump(exclude_none=True)


def _wordings(field: str, cell: Any) -> Any:
    if isinstance(cell, str) and not cell.startswith(("[", "array(")):
        return [line.strip() for line in cell.splitlines() if line.strip()]
    return [_scalar(field, wording) for wording in _list(field, cell)]


def _answers(field: str, cell: Any) -> Any:
    answers = _list(field, cell)
    return [None if is_missing(a, all_text=False) else _scalar(field, a) for a in answers]


def _tags(field: str, cell: Any) -> Any:
    if not isinstance(tags := _parsed(cell), Mapping):
        raise InvalidRequest("tags: must be a JSON object of names and values", field)
    return {name: _scalar(field, value) for name, value in tags.items() if value is not None}


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "query": _query,
    "response": _response,
    "context": _context,
    "history": _list,
    "paraphrased_queries": _wordings,
    "paraphrased_responses": _answers,
    "tools": _list,
    "partial_history": lambda field, cell: True,
    "tags": _tags,
}
