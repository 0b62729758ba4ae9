"""Where each figure of a claim comes from: the evidence states it, it follows, or neither."""

import re
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from ..evidence.search import Index, Match
from ..evidence.units import Unit
from ..terms.amounts import Amount
from ..terms.dates import Date
from ..terms.fact import Fact
from ..terms.identifiers import Exact
from ..terms.scan import Scan
from .arithmetic import working_for
from .fault import Fault

#: These keep the work on a sentence that is all figures small.
_MOST_FIGURES, _NEAREST = 24, 12
#: A bare number up to this may be the writer's own count: "there are 3 ways".
_LARGEST_COUNT = 12
#: A shorter code, such as Q3, may stand for words of the evidence.
_SHORTEST_IDENTIFIER = 4
#: A figure in the evidence conflicts with a claimed one if it has this share of the words around
#: it. The higher share applies if the claimed figure is in the evidence too.
_SAME_THING, _SURELY_THE_SAME_THING = 0.5, 0.75

Place = tuple[Unit, Fact]


class Traced(NamedTuple):
    figure: Fact
    #: Where the evidence states it, in any spelling or unit.
    stated: list[Place]
    #: How it follows from other figures, if it is not stated: "64 + 23".
    working: str | None
    fault: Fault | None


def trace_figures(match: Match, index: Index, worked_out: Sequence[Fact]) -> list[Traced]:
    """`worked_out` are the results in the answer's earlier claims."""
    near = [(u, f) for u in match.ranked[:_NEAREST] for f in u.scan.figures[:_MOST_FIGURES]]
    near = near[: 3 * _MOST_FIGURES]
    figures = match.scan.figures[:_MOST_FIGURES]
    distinct = {figure.meaning(): figure for figure in figures}
    found = {meaning: _stated(figure, near, index) for meaning, figure in distinct.items()}
    places = {figure: found[figure.meaning()] for figure in figures}
    known = [figure for figure in figures if places[figure]]
    traced = []
    for figure in figures:
        working = fault = None
        rival = _rival(match, figure, places[figure], near, index)
        span = figure.start, figure.end
        if (rival or not places[figure]) and not index.is_answer:
            counts = (
                own for own in figures if isinstance(own, Amount) and not _needs_a_source(own)
            )
            others = [
                own for own in (*known, *counts, *worked_out[-_NEAREST:]) if own is not figure
            ]
            working = working_for(figure, others, match, index)
        against = (rival[0], (rival[1].start, rival[1].end)) if rival else (None, None)
        if working:
            known.append(figure)
        elif places[figure]:
            fault = Fault("misplaced_figure", span, *against) if rival else None
        elif (rival or _needs_a_source(figure)) and not _is_spelled_out(figure, match, index):
            kind = "missing_identifier" if isinstance(figure, Exact) else "missing_figure"
            fault = Fault(kind, span, *against)  # type: ignore[arg-type]
        traced.append(Traced(figure, places[figure], working, fault))
    return traced


def backs(stated: Fact, claimed: Fact) -> bool:
    """Whether a source's figure is the claimed one. Whether it is a limit is left to the judge."""
    if isinstance(stated, Date) and isinstance(claimed, Date):
        if (claimed.month and not stated.month) or (claimed.day and not stated.day):
            return False
    elif isinstance(stated, Amount) and isinstance(claimed, Amount):
        # "50 users" does not bear out "$50".
        if (stated.is_money and claimed.counted) or (claimed.is_money and stated.counted):
            return False
    elif isinstance(claimed, Amount) and claimed.unit:
        return False
    if claimed.fit(stated) == 1:
        return True
    if not (stated.bound or claimed.bound):
        return False
    stated, claimed = copy(stated), copy(claimed)
    stated.bound = claimed.bound = None
    return claimed.fit(stated) == 1


def _stated(figure: Fact, near: Sequence[Place], index: Index) -> list[Place]:
    anywhere = ((index.holder[other], other) for other in index.figures.candidates(figure))
    return [place for place in dict.fromkeys((*near, *anywhere)) if backs(place[1], figure)]


def _needs_a_source(figure: Fact) -> bool:
    if isinstance(figure, Amount):
        about_itself = figure.own_count or figure.counted == "word"  # "A summary in 80 words".
        return not about_itself and bool(figure.unit or abs(figure.value) > _LARGEST_COUNT)
    if isinstance(figure, Date):
        return bool(figure.day or (figure.years and len(figure.years) == 1))
    return not isinstance(figure, Exact) or len(figure.written) >= _SHORTEST_IDENTIFIER


def _is_spelled_out(figure: Fact, match: Match, index: Index) -> bool:
    """Whether the evidence has its very characters, though it read them as something else."""
    written = match.scan.text[figure.start : figure.end]
    if isinstance(figure, Exact):
        parts = map(re.escape, re.findall(r"[^\W\d_]+|\d+", figure.written))
        return index.has_text(r"(?<![a-z\d])" + r"[\W_]{0,2}".join(parts) + r"(?![a-z\d])")
    if isinstance(figure, Date) and figure.day:  # As "3 March" is in "3-5 March" and in "03/03".
        month = index.holding.get(("value", figure.day), ())
        ranged = any(
            ("month", figure.month) in f.handles() for u in month[:_NEAREST] for f in u.scan.figures
        )
        return ranged or index.has_text(
            rf"\b0?(?:{figure.day}[./-]0?{figure.month}|{figure.month}[/-]0?{figure.day})\b"
        )
    if isinstance(figure, Amount) and figure.unit:
        # A field's value may leave its unit to its label, and a payment API's is in cents.
        digits = re.sub(r"[^\d.].*", "", written)
        number = rf"-?(?:{abs(figure.value):.10g}|{re.escape(digits)})(?:\.0+|(?<=\.\d)0)?"
        bare = rf"(?<!cents): {number}(?:;|$|:00)"
        cents = rf"(?:amount|total|price|balance|cents)[\w ]{{0,8}}: -?{100 * figure.value:.0f}\b"
        on_the_hour = rf"|(?<!\d){figure.value:.10g}:00" * (written[-1] == "h")
        return index.has_text(f"(?m){bare}{on_the_hour}" + f"|{cents}" * figure.is_money)
    written = re.sub(r"(?:st|nd|rd|th)\Z", "", written)
    return written.isdecimal() and index.has_text(rf"(?<!\d)0?{written}(?!\d)")


def _rival(
    match: Match, figure: Fact, stated: Sequence[Place], near: Sequence[Place], index: Index
) -> Place | None:
    """A figure in the evidence that gives another value for the same quantity."""
    about = _around(match.scan, figure) or index.question.keys
    if match.claim.kind == "row":
        about |= match.scan.clause_keys(0)
    counts = isinstance(figure, Amount) and (figure.counted or figure.unit)
    if not (counts or _needs_a_source(figure)) or match.scan.is_negated_at(figure.start):
        return None

    def shared(unit: Unit, other: Fact) -> frozenset[Hashable]:
        return (about | match.topic) & (_around(unit.scan, other) | _subject(unit, index))

    rivals = list(_rivals(match, figure, [place for place in near if index.is_trusted(place[0])]))
    if not rivals or not about:
        return None
    best = max(rivals, key=lambda place: len(shared(*place)))
    words = shared(*best)
    if not stated:
        return best if len(words) >= _SAME_THING * len(about) else None
    # What the user said never outweighs a passage or a tool's result.
    outdone = (
        shared(*place) < words
        or not (index.is_trusted(place[0]) or place[0].is_call or figure.bound)
        for place in stated
    )
    return (
        best if len(words & about) >= _SURELY_THE_SAME_THING * len(about) and all(outdone) else None
    )


def _rivals(match: Match, figure: Fact, near: Sequence[Place]) -> Iterator[Place]:
    claimed = {own.meaning(): own for own in match.scan.figures[:_MOST_FIGURES]}
    for unit, other in near:
        # A range, or "155 m (509 ft)", has the other figure as well.
        if other.meaning() in claimed or not _measure_the_same(figure, other):
            continue
        # The Nobel Prize in 1954, and the Pulitzer Prize in 1953.
        elsewhere = _names_more(match.scan, unit.scan) and _names_more(unit.scan, match.scan)
        if (unit.cells or not elsewhere) and not any(backs(other, own) for own in claimed.values()):
            yield unit, other


def _names_more(one: Scan, other: Scan) -> bool:
    return any(not other.keys.issuperset(name.parts) for name in one.proper_names[:_NEAREST])


def _around(sentence: Scan, figure: Fact) -> frozenset[Hashable]:
    """The words of a figure's clause, or else of its sentence."""
    return sentence.clause_keys(figure.start) or sentence.keys


def _subject(unit: Unit, index: Index) -> frozenset[Hashable]:
    """What all of a unit's figures are about: its heading, and the first cell of a row."""
    is_row = unit.cells or (index.is_answer and "; " in unit.text)
    first = unit.text.partition("; ")[0].rpartition(": ")[2] if is_row else ""
    return index.terms_of(unit.topic, unit.language) | index.terms_of(first, unit.language)


def _measure_the_same(figure: Fact, other: Fact) -> bool:
    if type(figure) is not type(other):
        return False
    if isinstance(figure, Amount) and isinstance(other, Amount):
        if figure.unit and other.unit:
            return figure.rivals(other) or (figure.is_money and other.is_money)
        return figure.counted == other.counted and not (
            figure.unit or other.unit or (other.own_count and not other.counted)
        )
    if isinstance(figure, Exact) and isinstance(other, Exact):
        return figure.written[:2] == other.written[:2]
    return figure.rivals(other)
