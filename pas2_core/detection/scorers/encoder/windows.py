"""What the model reads at once: some evidence, written out, and several claims.

The trainer makes its examples with this too, so a change here calls for training again.
"""

import calendar
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, zip_longest
from typing import NamedTuple

from ...case import CaseAnswer, Source
from ...claims import Sentence
from ...evidence.search import Index
from ...evidence.units import Unit
from ...exact import Checked
from ...terms.dates import Date
from ...terms.fact import Fact

#: How many of each claim's best units go in with their neighbours, before any other does.
_BEST = 3
#: The end of the question always goes in, up to this many characters.
_QUESTION = 400
#: So many characters of a reply are compared with another.
_OPENING = 400
#: How many places of one figure are respelled.
_MOST_RESPELLED = 4
_ENDINGS = tuple(".!?:;。！？।؟")


class Room(NamedTuple):
    """How much a model reads at once, in tokens."""

    #: Evidence of up to this size is read whole.
    whole: int
    #: Of longer evidence, the best units are read up to this size.
    part: int
    #: For the claims beside the whole evidence, and beside a part. One claim always fits.
    claims: int
    claims_beside_part: int


class Window(NamedTuple):
    evidence: str
    #: Each claim, after the heading or the bullet that leads to it.
    claims: list[tuple[str, str]]


@dataclass
class Planner:
    """Makes the windows for the claims of one answer against one index."""

    index: Index
    room: Room
    size_of: Callable[[str], int]

    def __post_init__(self) -> None:
        self._sizes: dict[Unit, int] = {}
        self._places = {unit: place for place, unit in enumerate(self.index.units)}
        self._calls = {unit.source: unit for unit in self.index.units if unit.is_call}
        fitting = self._filled(self.index.units, self.room.whole)
        self.is_whole = len(fitting) == len(self.index.units)

    def groups(self, claims: Sequence[Checked]) -> Iterator[list[Checked]]:
        """Neighbours stay together, so that a pronoun is read with what it stands for."""
        sizes = [self.size_of(claim.match.claim.text) for claim in claims]
        room = self.room.claims if self.is_whole else self.room.claims_beside_part
        count = -(-sum(sizes) // room) if room else len(claims)
        share, done = sum(sizes) / max(count, 1), 0
        numbers: list[int] = []
        for size in sizes:
            numbers.append(int((done + size / 2) // share) if room else len(numbers))
            done += size
        for _, group in groupby(zip(numbers, claims, strict=True), lambda pair: pair[0]):
            yield [claim for _, claim in group]

    def choose(self, claims: Sequence[Checked], read: Collection[Unit] = ()) -> list[Unit]:
        """The units for these claims. Of those `read` before, only the best come again."""
        if self.is_whole:
            return self.index.units
        ranks = [[*filter(None, rank)] for rank in zip_longest(*map(_wanted, claims))]
        best = [*chain(*ranks[:_BEST])]
        beside = (
            self.index.units[place]
            for unit in best
            for step in (-1, 1)
            if 0 <= (place := self._places[unit] + step) < len(self.index.units)
        )
        # A tool's last result is the most likely subject of a reply, and the rules the least.
        results = (unit for unit in reversed(self.index.units) if unit.source.role == "tool")
        fresh = chain(best, beside, *ranks[_BEST:], results, self.index.units)
        wanted = chain(self._question(), *ranks[:1], (unit for unit in fresh if unit not in read))
        return sorted(self._filled(wanted, self.room.part), key=self._places.__getitem__)

    def window(self, claims: Sequence[Checked], units: Sequence[Unit]) -> Window:
        respelled = _respellings(claims)
        sources = groupby(units, lambda unit: unit.source)
        parts = [self._written(source, list(own), respelled) for source, own in sources]
        if self.index.is_answer:
            parts.insert(0, f"Question: {self.index.question.text[-_QUESTION:]}")
        else:
            parts += _notes(claims)
        evidence = " ".join(parts)
        return Window(evidence, list(_led([claim.match.claim for claim in claims])))

    def _written(self, source: Source, units: list[Unit], respelled: dict[Fact, str]) -> str:
        parts = [_title(source)]
        before = None
        for unit in units:
            if before and self._places[unit] != self._places[before] + 1:
                parts.append("…")
            if unit.topic and not (before and unit.topic in (before.topic, before.text)):
                parts.append(f"({unit.topic})")
            text = _respelled(unit, respelled)
            parts.append(f"{text} returned:" if unit.is_call else _ended(text))
            before = unit
        return " ".join(parts)

    def _question(self) -> Iterator[Unit]:
        asked = [unit for unit in self.index.units if unit.source.role == "user"]
        room = _QUESTION
        for unit in reversed(asked):
            if unit.source is not asked[-1].source or (room := room - len(unit.text)) < 0:
                return
            yield unit

    def _filled(self, wanted: Iterable[Unit], room: int) -> list[Unit]:
        """As many as fit, each tool's result with its call."""
        chosen: dict[Unit, None] = {}
        misses = 0
        for unit in wanted:
            new = dict.fromkeys(
                u for u in (self._calls.get(unit.source), unit) if u and u not in chosen
            )
            size = sum(map(self._size, new))
            if size <= room or not chosen:
                chosen |= new
                room -= size
            elif (misses := misses + 1) > _BEST:
                break
        return list(chosen)

    def _size(self, unit: Unit) -> int:
        if unit not in self._sizes:
            self._sizes[unit] = (
                self.size_of(unit.text) + 1 + (4 if unit.cells and unit.topic else 0)
            )
        return self._sizes[unit]


def replies_window(original: CaseAnswer, other: CaseAnswer) -> Window:
    """Asks whether two short replies give the same answer, whatever else either says."""
    mine, theirs = (" ".join(_ended(c.text) for c in opening(each)) for each in (original, other))
    return Window(
        f"Question: {original.query[-_QUESTION:]} Reply: {theirs}", [("Same answer:", mine)]
    )


def opening(answer: CaseAnswer) -> list[Sentence]:
    """The claim that gives the answer itself, and those after it that fit."""
    claims = answer.claims[answer.parsed.main :]
    ends = accumulate(len(claim.text) for claim in claims)
    return claims[: max(sum(end <= _OPENING for end in ends), 1)]


def _wanted(claim: Checked) -> list[Unit]:
    """The units that cover its words, those with its figures, and the rest that are like it."""
    stating = (traced.stated[0][0] for traced in claim.figures if traced.stated)
    return list(dict.fromkeys(chain(claim.match.quoted, stating, claim.match.ranked)))


def _title(source: Source) -> str:
    if source.role == "passage":
        return f"Passage {source.number + 1}:"
    return "Other answer:" if source.role == "answer" else f"{source.role.title()}:"


def _ended(text: str) -> str:
    return text if text.endswith(_ENDINGS) else f"{text}."


def _led(claims: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    before = None
    for claim in claims:
        shown = not claim.topic or (before and claim.topic in (before.topic, before.text))
        heading = "" if shown else f"({claim.topic})"
        yield f"{heading} {'' if claim.kind == 'prose' else '•'}".strip(), _ended(claim.text)
        before = claim


def _respellings(claims: Sequence[Checked]) -> dict[Fact, str]:
    """How the claims write the evidence's figures: a model takes 155 m to contradict 509 ft."""
    return {
        stated: _words(claim, traced.figure)
        for claim in claims
        for traced in claim.figures
        for _, stated in traced.stated[:_MOST_RESPELLED]
    }


def _respelled(unit: Unit, respelled: dict[Fact, str]) -> str:
    pieces, done = [], 0
    for figure in unit.scan.figures:
        words = respelled.get(figure)
        if words and words.lower() not in unit.text[figure.start : figure.end].lower():
            pieces += [unit.text[done : figure.end], f" (={_weekday(figure)} {words}) "]
            done = figure.end
    return "".join([*pieces, unit.text[done:]]).strip()


def _weekday(figure: Fact) -> str:
    if isinstance(figure, Date) and figure.years and figure.month and figure.day:
        with suppress(ValueError):
            day = calendar.weekday(figure.years[0], figure.month, figure.day)
            return " " + ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")[day] + "day"
    return ""


def _notes(claims: Sequence[Checked]) -> Iterator[str]:
    """What the exact checks found of the figures that the evidence does not state."""
    for claim in claims:
        for traced in claim.figures:
            if traced.working:
                yield f"Calculated: {traced.working} = {_words(claim, traced.figure)}."
            elif traced.fault and not traced.stated:
                yield f"Not found: {_words(claim, traced.figure)}."


def _words(claim: Checked, figure: Fact) -> str:
    return claim.match.scan.text[figure.start : figure.end]
