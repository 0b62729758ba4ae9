"""Turns one check into a card for the report: the result's shape, with long parts shortened."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pas2.batch.results import ResultRow
from pas2_core.models import Answer, Notice
from pas2_core.models.result import Claim, Quote

#: Longer texts are shortened, or a few documents would make the page too large to open.
MAX_TEXT = 3000
MAX_CLAIMS = 40
_MAX_INPUTS = 20
_MAX_FACTS = 20
_MAX_EVIDENCE = 4
_MAX_QUOTED = 500
#: A shortened answer keeps this many characters on each side of a mark's start and end.
_AROUND = 300

Span = tuple[int, int]


def card(row: ResultRow) -> dict[str, Any]:
    """What the modules in server/static/shared draw, with the row's other columns as `input`."""
    facts = row.conflicting_facts[:_MAX_FACTS]
    claims = _riskiest(row.claims)
    answers, quote_places, claim_places = [], [], []
    for index, answer in enumerate(_answers(row)):
        quotes = [quote for fact in facts for quote in fact.quotes if quote.answer == index]
        text, places = shortened(answer.text or "", [*quotes, *(claims if index == 0 else ())])
        answers.append(_answer(answer, text))
        quote_places += [_place(span, answer=index) for span in places[: len(quotes)] if span]
        claim_places += places[len(quotes) :]
    inputs = [(name, value) for name, value in row.input.items() if value not in (None, "")]
    return {
        "query": clipped(row.original_query),
        "summary": clipped(row.summary),
        "reasoning": clipped(row.reasoning),
        "judge": row.judge,
        "repaired_response": row.repaired_response and shortened(row.repaired_response, [])[0],
        "job_id": row.job_id,
        "error": row.error and _notice(row.error),
        "warnings": list(map(_notice, row.warnings)),
        "conflicting_facts": [
            # The page marks all the facts' quotes alike, so the first fact brings them all.
            {"description": clipped(fact.description), "quotes": [] if index else quote_places}
            for index, fact in enumerate(facts)
        ],
        "answers": answers,
        "claims": list(map(_claim, claims, claim_places)),
        "claims_left_out": len(row.claims) - len(claim_places),
        "input": [
            [clipped(name, 80), clipped(str(value), 300)]
            for name, value in [*row.tags.items(), *inputs][:_MAX_INPUTS]
        ],
    }


def clipped(text: str, most: int = MAX_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def shortened(text: str, marks: Iterable[Quote | Claim]) -> tuple[str, list[Span | None]]:
    """`text` without the middles of its long stretches, and where each mark then stands in it."""
    spans = [_found(text, mark) for mark in marks]
    if len(text) <= MAX_TEXT:
        return text, spans
    edges = sorted({0, len(text), *(edge for span in spans for edge in span or ())})
    keep = _AROUND if len(edges) > 2 else MAX_TEXT // 2
    stretches, moved = [], {0: 0}
    for start, end in pairwise(edges):
        stretches.append(_without_middle(text[start:end], keep))
        moved[end] = moved[start] + len(stretches[-1])
    return "".join(stretches), [span and (moved[span[0]], moved[span[1]]) for span in spans]


def _found(text: str, mark: Quote | Claim) -> Span | None:
    """A file may have been edited, so an offset counts only if the words are there."""
    fits = mark.start >= 0 and text.startswith(mark.text, mark.start)
    start = mark.start if fits else text.find(mark.text)
    return (start, start + len(mark.text)) if mark.text and start >= 0 else None


def _without_middle(text: str, keep: int) -> str:
    short = f"{text[:keep]} […] {text[-keep:]}"
    return short if len(short) < len(text) else text


def _riskiest(claims: list[Claim]) -> list[Claim]:
    """The `MAX_CLAIMS` claims with the highest scores, in the answer's order."""
    kept = sorted(claims, key=lambda claim: -claim.score)[:MAX_CLAIMS]
    return sorted(kept, key=lambda claim: claim.start)


def _place(span: Span | None, **fields: Any) -> dict[str, Any]:
    start, end = span or (0, 0)
    return {"start": start, "end": end, **fields}


def _claim(claim: Claim, span: Span | None) -> dict[str, Any]:
    evidence = [
        {
            "source": quote.source,
            "index": quote.index,
            "id": quote.id and clipped(quote.id, 100),
            "text": clipped(quote.text, _MAX_QUOTED),
        }
        for quote in claim.evidence[:_MAX_EVIDENCE]
    ]
    text = clipped(claim.text, _MAX_QUOTED)
    own = claim.model_dump(include={"status", "score", "fault", "explanation"})
    return _place(span, text=text, evidence=evidence, **own)


def _answer(answer: Answer, text: str) -> dict[str, Any]:
    return {
        **answer.model_dump(include={"model", "outcome", "stance"}),
        "query": clipped(answer.query, _MAX_QUOTED),
        "text": text,
        "error": answer.error and _notice(answer.error),
    }


def _notice(notice: Notice) -> dict[str, str]:
    return {"code": notice.code, "message": clipped(notice.message)}


def _answers(row: ResultRow) -> list[Answer]:
    """The row's answers, rebuilt from the other cells if a CSV file's `answers` cell was cut."""
    if row.answers or row.original_response is None:
        return row.answers
    queries = [row.original_query, *row.paraphrased_queries]
    texts = [row.original_response, *row.paraphrased_responses]
    return [Answer(query=q, text=t, outcome="ok") for q, t in zip(queries, texts, strict=False)]
