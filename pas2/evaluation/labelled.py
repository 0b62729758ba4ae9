"""Reads a file of questions with labels or gold answers, for measuring or training a judge."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pas2.batch.items import Item, NoRows, Source
from pas2.batch.reading import MAX_DEPTH, UnreadableFile, column_key, parse_json
from pas2_core.models import CheckRequest, parse_request

LABEL = "hallucinated"
GOLD = ("gold", "gold_answer", "gold_answers")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}
#: What `eval --save` and the dashboard's export keep of a request, beyond a batch's columns.
_MORE_FIELDS = ("methods", "tool_turns", "tools", "response_model", "response_outcome", "tags")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Example:
    """A row with a label for its `response`, or else with the gold answers to its question."""

    id: str
    request: CheckRequest
    hallucinated: bool | None
    gold: list[str]
    #: The wrong parts of `response`. None if the row does not say where they are.
    spans: list[Span] | None = None
    sentences: list[Span] | None = None
    #: How many checks the row stands for, where some kinds were labelled more often than others.
    weight: float = 1.0
    #: Whether the check was flagged when it was picked for labelling, if the row says.
    flagged: bool | None = None
    #: Parts that are known to be right, in an answer whose wrong parts are not given.
    right_spans: list[Span] | None = None


def read_examples(
    source: Source,
    others: int | None = None,
    label: str = LABEL,
    gold: str | None = None,
    note: Callable[[str], None] = lambda message: None,
    overrides: Mapping[str, Any] | None = None,
) -> list[Example]:
    """Every row, with at most `others` other answers, and `overrides` in its request.

    One bad row rejects the file before anything is paid for. Leaving it out would skew the figures.
    """
    examples = []
    for item in _items(source, note):
        try:
            request = _request(item, others, overrides or {})
            examples.append(_example(item, request, label, [gold] if gold else list(GOLD)))
        except ValueError as error:
            raise UnreadableFile(f"{source.name}, line {item.line}: {error}.") from None
    return examples


def _items(source: Source, note: Callable[[str], None]) -> Iterator[Item]:
    try:
        yield from source.items(note)
    except NoRows:
        raise UnreadableFile(
            f"{source.name} holds no labelled rows. If it is the dashboard's export, nothing is "
            "labelled yet: label some checks under Review, and export again."
        ) from None


def _request(item: Item, others: int | None, overrides: Mapping[str, Any]) -> CheckRequest:
    if item.problem:
        raise ValueError(item.problem.rstrip("."))
    more = {name: _structure(_cell(item, [name])) for name in _MORE_FIELDS}
    if not isinstance(more["tags"], dict):  # Other tools' files have lists of words there.
        del more["tags"]
    fields = {name: value for name, value in more.items() if value} | item.fields
    if others:
        fields["n_paraphrases"] = others
        for name in ("paraphrased_queries", "paraphrased_responses"):
            if name in fields:
                fields[name] = fields[name][:others]
    return parse_request({**fields, **overrides})


def _example(item: Item, request: CheckRequest, label: str, gold: list[str]) -> Example:
    marked, answers = _cell(item, [label]), _answers(_cell(item, gold))
    hallucinated = None
    if marked is not None:
        if (hallucinated := _truth(marked)) is None:
            raise ValueError(f"{label} is {str(marked)[:40]!r}. Write true or false")
        if request.response is None:
            raise ValueError(f"{label} is about a response, and the row has none")
    elif not answers:
        raise ValueError(
            f"the row needs a response with {label!r} true or false, or a {gold[0]!r} answer. "
            "Name other columns with --label or --gold"
        )
    spans = _spans(item, "spans", request.response)
    return Example(
        item.id,
        request,
        hallucinated,
        answers,
        spans=spans,
        sentences=None if spans is None else _spans(item, "sentences", request.response),
        right_spans=_spans(item, "right_spans", request.response),
        weight=_weight(_cell(item, ["weight"])),
        flagged=_truth(_cell(item, ["flagged"])),
    )


def _truth(value: Any) -> bool | None:
    return _TRUTH.get(str(value).strip().lower())


def _structure(value: Any) -> Any:
    """A spreadsheet's cell holds a list or an object as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(value, MAX_DEPTH)
    return value


def _spans(item: Item, column: str, response: str | None) -> list[Span] | None:
    if (given := _structure(_cell(item, [column]))) is None:
        return None
    if response is None:
        raise ValueError(f"{column} are about a response, and the row has none")
    spans = []
    for span in given if isinstance(given, list) else [None]:
        match span:
            case [int(start), int(end)] | {"start": int(start), "end": int(end)} if (
                0 <= start <= end <= len(response)
            ):
                spans.append((start, end))
            case _:
                raise ValueError(
                    f"{column} must be a list of [start, end] within the response's "
                    f"{len(response)} characters"
                )
    return spans


def _weight(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < (weight := 1.0 if value is None else float(value)) < math.inf:
            return weight
    raise ValueError(f"weight is {str(value)[:40]!r}. Write a number above 0")


def _cell(item: Item, columns: list[str]) -> Any:
    """The value in one of `columns`, or None if it is empty."""
    keys = set(map(column_key, columns))
    filled = {
        name: value
        for name, value in item.input.items()
        if column_key(name) in keys and value is not None and str(value).strip()
    }
    if len(filled) > 1:
        raise ValueError(f"two columns could be {columns[0]!r}. Rename one")
    return next(iter(filled.values()), None)


def _answers(value: Any) -> list[str]:
    """Gold answers: a list, or text with | between them."""
    if isinstance(value, str) and value.strip().startswith(("['", '["')):
        try:
            value = parse_json(value, MAX_DEPTH)
        except ValueError:
            raise ValueError("write the gold answers as a JSON array, or with | between") from None
    elif isinstance(value, str):
        value = value.split("|")
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise ValueError("a gold answer must be text, or a list of texts")
    return [text for item in items if item is not None and (text := _gold_text(item))]


def _gold_text(value: str | float) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value).strip()
