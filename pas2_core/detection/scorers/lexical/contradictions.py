"""Where a text has a claim's own words, but for a negation, a limit, an order or a value."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...evidence.search import Index, Match
from ...evidence.units import Unit
from ...exact import Fault
from ...exact.figures import backs
from ...terms.dates import Date
from ...terms.scan import Scan
from ...terms.unspaced import affirmed_keys

#: A sentence with this share of a clause's words is about the same thing.
_SAME_SUBJECT = 0.75
_NEAREST = 4
_SUPPOSED = re.compile(r"\b(?:if|unless|when)\b[^,]*\Z", re.IGNORECASE)
#: Two names that stand around one of these can change places.
_EITHER_WAY = re.compile(r"\A\W*\Z|[,;]|\b(?:and|or|with|is|was|are|vs|versus)\b")


def contradiction(match: Match, index: Index) -> Fault | None:
    """All the units that are most like the claim must be at odds with it."""
    claim = match.scan
    units = list(filter(index.is_trusted, match.ranked[:_NEAREST]))
    equals = [u for u in units if claim.keys & u.scan.keys >= claim.keys & units[0].scan.keys]
    if index.is_answer and match.claim.kind in ("row", "field"):
        equals = [
            unit
            for unit in units
            if _key(unit.text, unit.topic) == _key(claim.text, match.claim.topic)
        ]
        opposed = [_has_another_value(claim, unit, index) for unit in equals]
    else:
        opposed = [_is_opposed(claim, unit, index) for unit in equals]
    if opposed and all(opposed):
        return Fault("contradicted", (0, len(claim.text)), equals[0], (0, len(equals[0].text)))
    return None


def _key(row: str, topic: str) -> tuple[str, str]:
    """What a field or a row gives values for: the field's label, or the row's first cell."""
    return topic, row.partition("; " if "; " in row else ": ")[0]


def _has_another_value(claim: Scan, unit: Unit, index: Index) -> bool:
    """Only short values are compared: prose can be reworded."""
    mine, theirs = (
        dict(cell.partition(": ")[::2] for cell in text.split("; "))
        for text in (claim.text, unit.text)
    )
    for label in mine.keys() & theirs.keys():
        values = mine[label], theirs[label]
        one, other = (index.scan(value, claim.language) for value in values)
        if one.figures and other.figures:
            if not any(backs(a, b) for a in one.figures for b in other.figures):
                return True
        elif (
            " " not in "".join(values)
            and values[0].lower() != values[1].lower()
            and one.keys.isdisjoint(other.keys)
        ):
            return True
    return False


def _is_opposed(claim: Scan, unit: Unit, index: Index) -> bool:
    other = unit.scan
    mine, theirs = affirmed_keys(claim.rest), affirmed_keys(other.rest)
    if (mine is None) != (theirs is None):
        mine, theirs = mine or claim.keys, theirs or other.keys
        return len(mine & theirs) >= _SAME_SUBJECT * len(mine) > 0 and len(theirs) <= 2 * len(mine)
    if flags := [cell for cell in unit.cells if cell.value.lower() in ("true", "false")]:
        said = claim.text.lower()
        named = [cell for cell in flags if all(word in said for word in cell.label.lower().split())]
        values = {cell.value.lower() for cell in named}
        if claim.negations:
            return values == {"true"} and len(claim.keys) < _NEAREST
        return "false" in values and not re.search(r"\b(?:off|disabled|without|lacks?)\b", said)
    # The subject may be a pronoun in the unit, and be named in the question.
    lacking = claim.keys - other.keys
    if len(lacking) > 1 or not lacking <= index.question.keys:
        return False
    if bool(claim.negations) == bool(other.negations):
        return _has_another_limit(claim, other) or _is_reversed(claim, other)
    denying, affirming = (claim, other) if claim.negations else (other, claim)
    return any(
        word in affirming.keys and len(clause & affirming.keys) >= _SAME_SUBJECT * len(clause)
        for word, clause in _denied(denying)
    ) and not (claim.negations and _has_another_limit(claim, other))


def _denied(sentence: Scan) -> Iterator[tuple[str, frozenset[str]]]:
    """The first word that states something after each negation, and the words of its clause."""
    for negation in sentence.negations[:_NEAREST]:
        word = next((w for w in sentence.words if w.key and w.start > negation.start), None)
        if word and not _SUPPOSED.search(sentence.text, 0, negation.start):
            uses = (use for use in sentence.words if use.key == word.key)
            if all(sentence.is_negated_at(use.start) for use in uses):
                yield word.key, sentence.clause_keys(word.start)


def _has_another_limit(claim: Scan, other: Scan) -> bool:
    """As "under $50" beside "over $50", and "before 1642" beside "in 1642"."""
    for figure in claim.figures[:_NEAREST]:
        same = [each for each in other.figures[: 3 * _NEAREST] if backs(each, figure)]
        limited = figure.bound and all(each.bound or isinstance(each, Date) for each in same)
        if same and limited and not any(map(figure.fit, same)):
            return True
    return False


def _is_reversed(claim: Scan, other: Scan) -> bool:
    """The same words stand between two names, which have changed places."""
    mine, theirs = (
        {(a.parts, each.text[a.end : b.start].lower(), b.parts) for a, b in pairwise(each.names)}
        for each in (claim, other)
    )
    return any(
        (second, between, first) in theirs and not _EITHER_WAY.search(between)
        for first, between, second in mine - theirs
    )
