"""Which parts of two answers the cross-encoder should read side by side."""

from typing import NamedTuple

from ..facts.amounts import Amount
from ..facts.claims import Claim, Sentence
from ..facts.compare import counterparts, likeness
from ..facts.dates import Date
from ..facts.fact import Fact
from ..sentences import Span

#: An answer's gist is in its first sentences, up to this many characters.
_GIST = 250
#: Of a longer question, the end is kept: that is where it asks.
_QUESTION = 300
#: With fewer words in common, sentences are on different subjects, which NLI calls contradiction.
_RELATED = 0.34


class Passages(NamedTuple):
    one: Span
    other: Span
    #: As the model reads them.
    texts: tuple[str, str]


def gists(one: Claim, other: Claim, question: str) -> Passages:
    """Each follows the question, without which a bare "Canberra" contradicts nothing."""
    question = question.strip()[-_QUESTION:]
    asked = question + ("? " if question[-1].isalnum() else " ")
    mine, theirs, texts = _passages(one, _gist(one), other, _gist(other))
    return Passages(mine, theirs, (asked + texts[0], asked + texts[1]))


def details(one: Claim, other: Claim) -> list[Passages]:
    """Each sentence beside the other answer's on the same subject, but for the two that open."""
    return [
        _passages(one, [mine], other, [theirs])
        for mine, theirs in counterparts(one, other)
        if likeness(mine.keys, theirs.keys) >= _RELATED
        and (mine is not one.sentences[0] or theirs is not other.sentences[0])
    ]


def _gist(claim: Claim) -> list[Sentence]:
    return claim.sentences[:1] + [
        sentence
        for sentence in claim.sentences[1:]
        if sentence.span[1] - claim.sentences[0].span[0] <= _GIST
    ]


def _passages(one: Claim, mine: list[Sentence], other: Claim, theirs: list[Sentence]) -> Passages:
    """A figure that both have is written alike: the model takes 155 m to contradict 509 ft."""
    span, (start, end) = _span(one, mine), _span(other, theirs)
    figures = [f for sentence in mine for f in sentence.facts if isinstance(f, Amount | Date)]
    pieces, done = [], start
    for fact in (fact for sentence in theirs for fact in sentence.facts):
        if same := next((figure for figure in figures if _is_same(figure, fact)), None):
            pieces += [other.answer.text[done : fact.start], one.answer.text[same.start : same.end]]
            done = fact.end
    rewritten = "".join(pieces) + other.answer.text[done:end]
    return Passages(span, (start, end), (one.answer.text[slice(*span)], rewritten))


def _span(claim: Claim, sentences: list[Sentence]) -> Span:
    return (
        (sentences[0].span[0], sentences[-1].span[1]) if sentences else (0, len(claim.answer.text))
    )


def _is_same(figure: Fact, fact: Fact) -> bool:
    if isinstance(figure, Amount) and isinstance(fact, Amount):
        return bool(figure.unit) == bool(fact.unit) and figure.fit(fact) == 1
    if isinstance(figure, Date) and isinstance(fact, Date):
        return bool(figure.day and fact.day) and figure.fit(fact) == 1
    return False
