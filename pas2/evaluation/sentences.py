"""Scoring an answer's sentences against the parts of it that are labelled wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pas2_core.models import CheckResult

from .labelled import Example, Span

# Sentences end by the labels' rule, so that no figure moves when the judges' splitter changes.
_END = re.compile(r"\n|(?<=[.!?])\s")
_FEWEST_WORDS = 4


class ScoredSentence(NamedTuple):
    score: float
    wrong: bool
    length: int


def score_sentences(example: Example, result: CheckResult) -> list[ScoredSentence]:
    """Give each sentence the highest score of the claims that overlap it, or 0 if none does."""
    scored = []
    for place in example.sentences or _sentences(result.original_response or ""):
        risks = (claim.score for claim in result.claims if _overlap(place, claim.start, claim.end))
        wrong = any(_overlap(place, *span) for span in example.spans or ())
        scored.append(ScoredSentence(max(risks, default=0.0), wrong, place[1] - place[0]))
    return scored


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for end, after in (*(gap.span() for gap in _END.finditer(text)), (len(text), len(text))):
        if len(text[start:end].split()) >= _FEWEST_WORDS:
            yield start, end
        start = after


def _overlap(place: Span, start: int, end: int) -> bool:
    return start < place[1] and place[0] < end
