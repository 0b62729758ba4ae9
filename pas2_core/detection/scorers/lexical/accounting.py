"""Whether every difference between texts is understood, so that a paid judge can be skipped.

Finding no conflict is not enough for that: a word that `facts` passed over may be the conflict.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...evidence.search import Match
from ...terms.amounts import Amount
from ...terms.scan import Scan
from ...terms.words import Name
from .answers import AnswerFacts
from .consistency import Consistency
from .question import Question
from .wording import Compared

#: An answer with no more facts than this is a bare reply, such as "Lima".
_SHORT_REPLY = 3
#: Small words and signs that state no fact by themselves, and can turn one around.
_TURNING = re.compile(
    r"\b(?:not|no|never|neither|nor|none|cannot|without|except|unless|only|before|after|until|since"
    r"|above|below|over|under|more|less|most|least|all|some|always|sometimes|must|may|former|up"
    r"|down|off|out|yes|nearly|almost|often|rarely|even)"
    r"\b|n['’]t\b|[<>≤≥≠±=+*/^%°√#♯♭]|(?<!\w)-(?=\w)",
    re.IGNORECASE,
)
#: Words that limit what a passage states. A claim that changes one says more than the passage.
_LIMITING = re.compile(
    r"\b(?:if|when|provided|whether|can|could|might|should|will|would|likely|probably|perhaps"
    r"|usually|typically|generally|said|says|according|believed?|alleged\w*|reported\w*)\b",
    re.IGNORECASE,
)


def is_accounted_for(answers: Consistency, grounded: Sequence[Compared]) -> bool:
    """Whether every word of the original, and every rival to it, has been understood."""
    original, question = answers.facts_of(answers.case.original), answers.question
    # A claim may hide in a courtesy or a disclaimer, which `facts` passes over.
    if not original.sentences or (
        grounded and len(original.answer.parsed.sentences) > len(grounded)
    ):
        return False
    if not all(
        _is_stated(claim, question) and _is_quoted(claim.match, question) for claim in grounded
    ):
        return False
    return all(
        _says_the_same(original, answers.facts_of(other), claims, question)
        for other, claims in zip(answers.case.others, answers.by_answer, strict=True)
    )


def _says_the_same(
    original: AnswerFacts, other: AnswerFacts, claims: Sequence[Compared], question: Question
) -> bool:
    if original.choice or other.choice:
        if not (original.choice and other.choice and original.choice[0] == other.choice[0]):
            return False
        if other.main and not original.main:
            return False  # The other adds a word to the question's, which may turn it around.
    elif not (original.main and other.main):
        return original.text.casefold() == other.text.casefold()
    # What the other gives as its answer must be in the original too. Its asides need not be.
    elif original.support(other.main) < 1 and not _is_aside(original, other):
        return False
    if not _in_the_same_order(original, other) or _is_qualified(other, original):
        return False
    literal = _is_literal(original) or _is_literal(other)
    if original.text != other.text and (literal or _form(original) != _form(other)):
        return False
    # A short reply needs only to have the answer itself. A longer one must have every claim.
    if len(other.weights) <= _SHORT_REPLY and original.main and len(claims) == 1:
        bare = all(original.support(fact) == 1 for fact in other.weights)
        if bare and other.support(original.main) == 1 and not _turning(other.text, question):
            negated = any(each.negated for each in (*original.sentences, *other.sentences))
            plain = not (negated or _turning(original.text, question))
            return plain and _same_bound(original, other)
    return all(_is_stated(claim, question) for claim in claims)


def _form(answer: AnswerFacts) -> tuple[set[str | None], bool, bool]:
    """The details that comparing facts ignores: currencies, initials, and the passive voice."""
    names = [fact for fact in answer.weights if isinstance(fact, Name)]
    currencies = {
        fact.unit for fact in answer.weights if isinstance(fact, Amount) and fact.is_money
    }
    passive = len(names) > 1 and " by " in answer.text
    return currencies, isinstance(answer.main, Name) and answer.main.abbreviated, passive


def _is_literal(answer: AnswerFacts) -> bool:
    """In code and in fields, even the small words count."""
    kinds = {claim.kind for claim in answer.answer.claims}
    return "`" in answer.answer.text or not kinds.isdisjoint(("code", "field", "row"))


def _is_aside(original: AnswerFacts, other: AnswerFacts) -> bool:
    """Whether the other's weightiest fact is of another kind than the original's answer."""
    mine, theirs = original.main, other.main
    return mine is not None and theirs is not None and mine.kind != theirs.kind != "word"


def _same_bound(original: AnswerFacts, other: AnswerFacts) -> bool:
    return {fact.bound for fact in original.weights} == {fact.bound for fact in other.weights}


def _is_stated(claim: Compared, question: Question) -> bool:
    """Whether the text has every word and figure of the claim, and turns none of them around."""
    match = claim.match
    if claim.faults or claim.missing or not match.quoted:
        return False
    best = match.quoted[0].scan
    if not all(any(map(figure.fit, best.figures)) for figure in match.scan.figures):
        return False
    same_turn = _turning(match.scan.text, question) == _turning(best.text, question)
    same_turn = same_turn and bool(match.scan.negations) == bool(best.negations)
    return same_turn and _bounds(match.scan) <= _bounds(best)


def _is_quoted(match: Match, question: Question) -> bool:
    """Whether one sentence has the claim's facts in a row, and limits them no more than it does.

    The same words from two sentences, or in another order, can make a claim that neither makes.
    """
    claim, best = match.scan, match.quoted[0].scan
    if match.quoted[0].source.role == "user":
        return False
    mine, theirs = claim.facts, best.facts
    in_a_row = any(
        all(own.fit(other) == 1 for own, other in zip(mine, theirs[start:], strict=False))
        for start in range(len(theirs) - len(mine) + 1)
    )
    # A bare "Asimov" is quoted by any sentence about him.
    on_the_subject = len(mine) >= _SHORT_REPLY and bool(claim.keys & question.scan.keys)
    answers = len(mine) > _SHORT_REPLY or on_the_subject or question.scan.keys <= best.keys
    limits = [set(_LIMITING.findall(each.text.lower())) for each in (claim, best)]
    return claim.text == best.text or (
        bool(mine) and in_a_row and answers and limits[0] == limits[1]
    )


def _in_the_same_order(original: AnswerFacts, other: AnswerFacts) -> bool:
    """The facts that both have must not have changed places: "3-1" is not "1-3"."""
    mine, theirs = (
        sorted((f for f in one.weights if another.support(f) == 1), key=lambda fact: fact.start)
        for one, another in ((original, other), (other, original))
    )
    if len(original.weights) < 2:
        return True
    rest = iter(theirs)
    return all(any(fact.fit(found) for found in rest) for fact in mine)


def _is_qualified(answer: AnswerFacts, original: AnswerFacts) -> bool:
    """Whether the original has only half of a pair in this answer, such as "four times"."""
    return any(
        second.start - first.end <= 1
        and ("number" in (first.kind, second.kind) or answer.text[first.end : second.start] == "-")
        and (original.support(first) == 1) != (original.support(second) == 1)
        for first, second in pairwise(answer.sentences[0].facts if answer.sentences else ())
    )


def _bounds(sentence: Scan) -> set[object]:
    return {figure.bound for figure in sentence.figures}


def _turning(text: str, question: Question) -> set[str]:
    """The words that can reverse a fact. The question's count only if it offers a choice."""
    asked = [] if " or " in question.text else _TURNING.findall(question.text.lower())
    return set(_TURNING.findall(text.lower())).difference(asked)
