"""One check as the page shows it: its answers, cut into plain and marked pieces."""

from collections.abc import Iterable, Iterator
from typing import Any

from pas2.batch.results import ResultRow
from pas2_core.models import Answer, Quote

#: Longer texts are shortened, or a few documents would make the page too large to open.
MAX_TEXT = 3000
_MAX_INPUTS = 20
_MAX_FACTS = 20
_AROUND = 300

#: Text, and whether it is in conflict.
Piece = tuple[str, bool]


def card(row: ResultRow) -> dict[str, Any]:
    quotes = [quote for fact in row.conflicting_facts for quote in fact.quotes]
    inputs = [(name, value) for name, value in row.input.items() if value not in (None, "")]
    repeats = row.reasoning == " ".join(fact.description for fact in row.conflicting_facts)
    return {
        "query": clipped(row.original_query),
        "summary": clipped(row.summary),
        "reasoning": "" if repeats else clipped(row.reasoning),
        "judge": row.judge,
        "facts": [clipped(fact.description) for fact in row.conflicting_facts[:_MAX_FACTS]],
        "warnings": [clipped(warning.message) for warning in row.warnings],
        "input": [[clipped(name, 80), clipped(str(v), 300)] for name, v in inputs[:_MAX_INPUTS]],
        "answers": [
            {
                "query": clipped(answer.query, 500),
                "model": answer.model,
                "stance": answer.stance,
                "error": answer.error and clipped(answer.error.message),
                "pieces": pieces(answer.text or "", (q for q in quotes if q.answer == index)),
            }
            for index, answer in enumerate(_answers(row))
        ],
    }


def clipped(text: str, most: int = MAX_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def pieces(text: str, quotes: Iterable[Quote]) -> list[Piece]:
    """Cut here, since offsets count code points and JavaScript's do not."""
    cut: list[Piece] = []
    position = 0
    for start, end in sorted(_spans(text, quotes)):
        if end > position:
            start = max(start, position)
            cut += [(text[position:start], False), (text[start:end], True)]
            position = end
    cut.append((text[position:], False))
    if len(text) > MAX_TEXT:
        cut = [(_abridged(p, _AROUND if len(cut) > 1 else MAX_TEXT // 2), m) for p, m in cut]
    return [piece for piece in cut if piece[0]]


def _spans(text: str, quotes: Iterable[Quote]) -> Iterator[tuple[int, int]]:
    for quote in quotes:
        fits = quote.start >= 0 and text.startswith(quote.text, quote.start)
        start = quote.start if fits else text.find(quote.text)
        if quote.text and start >= 0:
            yield start, start + len(quote.text)


def _abridged(text: str, keep: int) -> str:
    return text if len(text) <= 2 * keep + 5 else f"{text[:keep]} […] {text[-keep:]}"


def _answers(row: ResultRow) -> list[Answer]:
    """From a CSV file whose `answers` cell was cut, what the other cells still have."""
    if row.answers or row.original_response is None:
        return row.answers
    queries = [row.original_query, *row.paraphrased_queries]
    texts = [row.original_response, *row.paraphrased_responses]
    return [Answer(query=q, text=t, outcome="ok") for q, t in zip(queries, texts, strict=False)]
