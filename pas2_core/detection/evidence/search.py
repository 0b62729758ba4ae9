"""Finding the units that best cover a claim, in evidence of any size."""

import math
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from anyascii import anyascii

from ..case import Source
from ..claims import Sentence
from ..terms.amounts import Amount
from ..terms.fact import Fact, FactIndex
from ..terms.languages import Language
from ..terms.scan import Scan, scan
from ..ticket import Ticket
from .units import Unit

#: A term brings at most this many units into the running, so a search takes bounded time.
_PER_TERM = 40
_MOST_RANKED, _MOST_QUOTED = 24, 4
#: A unit is quoted as evidence if it has this share of the claim's terms.
_RELEVANT = 0.25
#: The weight of a word that is only in the question, or in the heading above a claim.
_AROUND = 0.25


@dataclass(frozen=True)
class Match:
    """One claim, and the units that are most like it."""

    claim: Sentence
    scan: Scan
    #: The terms of the heading or lead-in that the claim stands under.
    topic: frozenset[Hashable]
    #: The best first.
    ranked: list[Unit]
    #: The unit that covers most of the claim, then those that cover most of the rest.
    quoted: list[Unit]


class Index:
    """The units of some sources, by the words and figures that they hold."""

    def __init__(self, units: Iterable[Unit], question: Scan, ticket: Ticket) -> None:
        """`question` is scanned in the language of the claims."""
        self.question, self.ticket = question, ticket
        self.scan = cache(scan)
        self.units: list[Unit] = []
        self.terms: dict[Unit, frozenset[Hashable]] = {}
        self.holding: dict[Hashable, list[Unit]] = {}
        self._tables: dict[Hashable, dict[Unit, None]] = {}
        self._columns: dict[Hashable, dict[str, list[Amount]]] = {}
        for unit in units:
            ticket.stop_if_unwanted()
            self.units.append(unit)
            self.terms[unit] = unit.scan.terms | self.terms_of(unit.topic, unit.language)
            for term in self.terms[unit]:
                self.holding.setdefault(term, []).append(unit)
            if unit.cells:
                self._tables.setdefault(_shape(unit), {})[unit] = None

    @property
    def is_answer(self) -> bool:
        """It holds another answer to the question, and no evidence."""
        return bool(self.units) and self.units[0].source.role == "answer"

    def is_trusted(self, unit: Unit) -> bool:
        """Whether it can refute a claim. The user's words can only if nothing outweighs them."""
        return is_testimony(unit) and (unit.source.role != "user" or not self._has_evidence)

    @cached_property
    def _has_evidence(self) -> bool:
        return any(unit.source.role in ("passage", "tool") for unit in self.units)

    @cached_property
    def figures(self) -> FactIndex:
        return FactIndex(figure for unit in self.units for figure in unit.scan.figures)

    @cached_property
    def holder(self) -> dict[Fact, Unit]:
        """The unit of each figure."""
        return {figure: unit for unit in self.units for figure in unit.scan.figures}

    @cached_property
    def letters(self) -> str:
        """All of the sources' letters and digits, in lower-case ASCII."""
        return re.sub(r"[^a-z\d]", "", anyascii(self._text).lower())

    @cached_property
    def latest_request(self) -> list[Source]:
        """The user's last message, and the sources that came after it."""
        sources = list({id(unit.source): unit.source for unit in self.units}.values())
        asked = [at for at, source in enumerate(sources) if source.role == "user"]
        return sources[asked[-1] :] if asked else []

    def has_text(self, pattern: str) -> bool:
        """The pattern is for text in lower case."""
        return bool(re.search(pattern, self._text))

    @cached_property
    def _text(self) -> str:
        return "\n".join(f"{unit.topic}\n{unit.text}" for unit in self.units).lower()

    def siblings(self, unit: Unit) -> Collection[Unit]:
        """The rows of the same source with the same columns. Empty if this is the only one."""
        rows = self._tables.get(_shape(unit), {})
        return rows if len(rows) > 1 else ()

    def columns(self, unit: Unit) -> dict[str, list[Amount]]:
        """The numbers of a row and its siblings, by their label."""
        if (shape := _shape(unit)) not in self._columns:
            columns = self._columns[shape] = {}
            for cell in (cell for row in self.siblings(unit) for cell in row.cells):
                figures = self.scan(str(cell), unit.language).figures
                if figures and isinstance(figures[-1], Amount):
                    columns.setdefault(cell.label, []).append(figures[-1])
        return self._columns[shape]

    def terms_of(self, label: str, language: Language) -> frozenset[Hashable]:
        """For a short text that comes many times, such as a heading or a cell."""
        return self.scan(label, language).terms

    def match(self, claim: Sentence, scanned: Scan | None = None) -> Match:
        """`scanned` is what to look for, if that is not the claim's own text."""
        self.ticket.stop_if_unwanted()
        scanned = scanned or self.scan(claim.text, self.question.language)
        topic = self.terms_of(claim.topic, scanned.language)
        # A bare "Lima." is about whatever the question is about.
        ranked = self._ranked(scanned.terms, (self.question.terms | topic) - scanned.terms)
        return Match(claim, scanned, topic, ranked, self._covering(scanned.terms, ranked))

    def _ranked(self, terms: frozenset[Hashable], around: frozenset[Hashable]) -> list[Unit]:
        """Rare terms weigh most."""
        weights: dict[Hashable, float] = {}
        for some, share in ((terms, 1.0), (around, _AROUND)):
            # Ties are settled by name, so that the result does not depend on the order of a set.
            held = sorted(some & self.holding.keys(), key=lambda t: (len(self.holding[t]), str(t)))
            for term in held[:_MOST_RANKED]:
                weights[term] = share * (1 + math.log(len(self.units) / len(self.holding[term])))
        scores: Counter[Unit] = Counter()
        for term in weights:
            for unit in self.holding[term][:_PER_TERM]:
                if unit not in scores:
                    shared = math.fsum(weights[own] for own in weights.keys() & self.terms[unit])
                    scores[unit] = round(1000 * shared) - min(len(self.terms[unit]), 99)
        return [unit for unit, _ in scores.most_common(_MOST_RANKED)]

    def _covering(self, terms: frozenset[Hashable], ranked: Sequence[Unit]) -> list[Unit]:
        rest = [unit for unit in ranked if is_testimony(unit)]
        chosen: list[Unit] = []
        left = set(terms)
        while rest and len(chosen) < _MOST_QUOTED:
            best = max(rest, key=lambda unit: len(left & self.terms[unit])) if chosen else rest[0]
            rest.remove(best)
            own = self.terms[best]
            if left & own and len(terms & own) >= _RELEVANT * len(terms):
                chosen.append(best)
                left -= own
        return chosen


def _shape(unit: Unit) -> Hashable:
    return unit.source[:2], tuple(cell.label for cell in unit.cells)


def is_testimony(unit: Unit) -> bool:
    """Whether it states something. A user's question, or a call to a tool, only asks."""
    asks = unit.source.role == "user" and unit.text.endswith(("?", "？", "؟"))
    return not (asks or unit.is_call)
