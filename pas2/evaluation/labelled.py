"""A file of questions that say, or let one work out, whether the answer is wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pas2.batch.items import Item, Source
from pas2.batch.reading import MAX_DEPTH, UnreadableFile, column_key, parse_json
from pas2_core.models import CheckRequest, parse_request

LABEL = "hallucinated"
GOLD = ("gold", "gold_answer", "gold_answers")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}


@dataclass(frozen=True, slots=True)
class Example:
    """It has a label for its `response`, or else the right answers to its question."""

    id: str
    request: CheckRequest
    hallucinated: bool | None
    gold: list[str]


def read_examples(
    source: Source,
    others: int | None = None,
    label: str = LABEL,
    gold: str | None = None,
    note: Callable[[str], None] = lambda message: None,
) -> list[Example]:
    """Every row, with at most `others` other answers.

    One bad row refuses the file before anything is paid for. Leaving it out would skew the figures.
    """
    examples = []
    for item in source.items(note):
        try:
            examples.append(_example(item, others, label, [gold] if gold else list(GOLD)))
        except ValueError as error:
            raise UnreadableFile(f"{source.name}, line {item.line}: {error}.") from None
    return examples


def _example(item: Item, others: int | None, label: str, gold: list[str]) -> Example:
    if item.problem:
        raise ValueError(item.problem.rstrip("."))
    fields = dict(item.fields)
    if others:
        fields["n_paraphrases"] = others
        for name in ("paraphrased_queries", "paraphrased_responses"):
            if name in fields:
                fields[name] = fields[name][:others]
    marked, answers = _cell(item, [label]), _answers(_cell(item, gold))
    hallucinated = None
    if marked is not None:
        if (hallucinated := _TRUTH.get(str(marked).strip().lower())) is None:
            raise ValueError(f"{label} is {str(marked)[:40]!r}. Write true or false")
        if "response" not in fields:
            raise ValueError(f"{label} is about a response, and the row has none")
    elif not answers:
        raise ValueError(
            f"the row needs a response with {label!r} true or false, or a {gold[0]!r} answer. "
            "Name other columns with --label or --gold"
        )
    return Example(item.id, parse_request(fields), hallucinated, answers)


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
