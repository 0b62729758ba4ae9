"""Which of an answer's facts are the answer itself, and which are detail."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ...claims import Span
from ...terms.fact import Fact
from ...terms.languages import ENGLISH
from ...terms.scan import Scan
from ...terms.unspaced import Run
from ...terms.words import Name
from .question import Question

_DENIED = re.compile(
    r"(?:\bnot|\bnever|n['’]t|rather than|instead of|unlike) "
    r"(?:(?:been |be )?(?!only|just|until)[a-z]+ (?:in |by |on |at )|(?:cost|take|have|last) )?"
    r"(?:in |by |on |at )?(?:the |an? |[$€£])?\Z"
)
_INTRODUCED = re.compile(
    r"(?:\bby|\bis|\bwas|:) (?:the )?(?:[a-z]+ )?[\"“*]*\Z|(?:[是为は는은]|คือ) ?\Z"
)
_POINTS_AT = re.compile(
    r"(?:\A|\b(?:by|is|was|are|were|in|on|to) |: |[是为は는은] ?)(?:(?:the|an?) )?[\"“*]*\Z",
    re.IGNORECASE,
)
_ASIDE = r"\b(?:although|though|but|while|whereas|which|because)\b|;|\band [a-z]+ed\b"
_ASIDE_FROM_ANY = re.compile(_ASIDE)
# "Marlowe, a rival of Shakespeare" is not Shakespeare, but "Carlton, a part of Melbourne" is there.
_ASIDE_FROM_PERSON = re.compile(rf"{_ASIDE}|, an? (?!(?:\w+ )?(?:name|\w+name|pseudonym|alias)\b)")
_CLOSED = re.compile(r"[\"”*]*(?:[.,;!]|\Z| \(| because\b)")
_LONGEST_PHRASE = 3
#: A fact takes up to this share of the weight of those after it, and a sentence leaves this share.
_AFTER_A_FACT, _AFTER_A_SENTENCE = 0.15, 0.7


def is_denied(sentence: Scan, position: int) -> bool:
    """As "Sydney" is in "Canberra, not Sydney"."""
    if sentence.language is ENGLISH:
        return bool(_DENIED.search(sentence.text, max(position - 40, 0), position))
    between = [word for word in sentence.words if word.key and word.start < position][-2:]
    # Only a verb may stand between the negation and what it denies.
    near = len(between) < 2 or not sentence.is_negated_at(between[0].start)
    return near and sentence.is_negated_at(position)


def is_owner(text: str, fact: Fact) -> bool:
    """As "Mozart" is in "Mozart's wife"."""
    return isinstance(fact, Name) and text.startswith(("'s ", "’s "), fact.end)


def weigh(
    text: str, sentences: Iterable[tuple[Span, list[Fact]]], question: Question
) -> dict[Fact, float]:
    """An answer comes early, and is of the kind that was asked for."""
    weights = {}
    lateness = 1.0
    for span, facts in sentences:
        for fact in facts:
            salience = _salience(text, fact, _before(text, span, fact), question)
            weights[fact] = weight = lateness * salience
            lateness *= 1 - _AFTER_A_FACT * weight
        lateness *= _AFTER_A_SENTENCE if facts else 1
    return weights


def lead(text: str, span: Span, facts: list[Fact], main: Fact, question: Question) -> list[Fact]:
    """The facts of a direct answer, as in "It is X, although...". Empty if the answer meanders."""
    if question.open_ended:
        return []
    if not question.wants and (phrase := _plain_phrase(text, span, facts)):
        return phrase
    # Only a verb or two may come before it: "was written by".
    first = next((fact for fact in facts[:3] if fact.kind != "word"), None)
    if main is not first or not _POINTS_AT.search(_before(text, span, main)):
        return []
    aside = _ASIDE_FROM_PERSON if "who" in question.text.lower() else _ASIDE_FROM_ANY
    turn = aside.search(text, main.end, span[1])
    return [
        fact for fact in facts if main.start <= fact.start < (turn.start() if turn else span[1])
    ]


def _plain_phrase(text: str, span: Span, facts: list[Fact]) -> list[Fact]:
    """A few plain words that end their clause: "the blue whale"."""
    phrase = facts[:1]
    for last, fact in pairwise(facts[: _LONGEST_PHRASE + 1]):
        if fact.start != last.end + 1:
            break
        phrase.append(fact)
    plain = all(fact.kind == "word" for fact in phrase) and len(phrase) <= _LONGEST_PHRASE
    opened = _POINTS_AT.search(_before(text, span, phrase[0]))
    return phrase if plain and opened and _CLOSED.match(text, phrase[-1].end, span[1]) else []


def _before(text: str, span: Span, fact: Fact) -> str:
    return text[max(fact.start - 24, span[0]) : fact.start]


def _salience(text: str, fact: Fact, before: str, question: Question) -> float:
    if fact.kind == "word":
        return 0.1 if question.wants else 0.25
    weight = 1.0 if fact.kind == question.wants else 0.3 if question.wants else 0.7
    if isinstance(fact, Run):
        return weight if _INTRODUCED.search(before) else 0.5 * weight
    if not isinstance(fact, Name):
        return weight if question.wants else 0.5
    written = text[fact.start : fact.end]
    if is_owner(text, fact):
        return weight / 2
    if " " not in written and (word := re.match(r" (\w+)", text[fact.end : fact.end + 14])):
        if word[1] not in question.language.filler or (
            not before and question.language is not ENGLISH
        ):
            weight *= 0.5  # "The French writer", or any word that opens a sentence.
    elif sum(part[0].isupper() for part in written.split()) > len(fact.parts):
        weight *= 0.7  # Partly the question's own name, given in full.
    return weight if _INTRODUCED.search(before) or not before else 0.85 * weight
