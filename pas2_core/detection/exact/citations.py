"""Whether a claim's citation markers point to passages that bear it out."""

import re
from collections.abc import Iterator, Sequence

from pas2_core.models import Passage

from ..claims import Sentence
from ..evidence.search import Index, Match
from ..evidence.units import Unit
from .figures import backs

_MARKER = re.compile(r"[\[【]\^?([^\[\]【】\n]{1,80})[\]】]")
_TRAILING = re.compile(rf"(?:[ \t]?{_MARKER.pattern}(?:\([^()\s]*\))?)+(?:[.!?。](?!\S))?")
_NUMBERS = re.compile(
    r"(?:(?:source|passage|doc(?:ument)?|context|ref)s?[ :#_-]{0,2})?"
    r"(\d{1,3})(?: ?[–-] ?(\d{1,3}))?",
    re.IGNORECASE,
)
#: A passage bears a claim out if it has this share of its terms. One that is cited, and has no
#: more than half of what that passage has, does not.
_COVERED = 0.6


def end_with_markers(text: str, end: int) -> int:
    """A sentence's end, moved past the markers that follow it."""
    markers = _TRAILING.match(text, end)
    is_link = markers and "](" in markers[0] and not markers[1].isdecimal()
    return markers.end() if markers and not is_link else end


def markers_of(text: str, claim: Sentence) -> list[re.Match[str]]:
    """Not those in code, nor a list of numbers that the claim states."""
    found = _MARKER.finditer(text, claim.start, end_with_markers(text, claim.end))
    return [
        marker
        for marker in (found if claim.kind != "code" else ())
        if not text.count("`", claim.start, marker.start()) % 2
        and marker[1] != "0"
        and not (marker[1][0].isdecimal() and marker[0] in claim.text)
    ]


def wrong_citation(
    markers: Sequence[re.Match[str]], match: Match, passages: Sequence[Passage], index: Index
) -> str | None:
    """What is wrong with the markers of a claim that the evidence supports."""
    if len(passages) == 1 and not passages[0].id and "\n" in passages[0].text.strip():
        return None  # One text that holds them all.
    sources = {id(unit.source): unit.source for unit in index.units}.values()
    cited: set[int] = set()
    for marker in markers:
        for numbers in _named(marker[1], passages):
            if not numbers and not any(marker[0] in source.text for source in sources):
                return f"The answer cites {marker[0]}, and there is no such passage."
            cited |= numbers
    units: dict[int, list[Unit]] = {}
    for unit in match.ranked:
        if unit.source.kind == "context":
            units.setdefault(unit.source.number, []).append(unit)
    if not (cited and units.keys() - cited and match.scan.terms):
        return None

    def covered(some: Sequence[Unit]) -> float:
        terms = match.scan.terms
        return len(terms & frozenset().union(*(index.terms[unit] for unit in some))) / len(terms)

    def figures(some: Sequence[Unit]) -> int:
        stated = [figure for unit in some for figure in unit.scan.figures]
        return sum(any(backs(each, own) for each in stated) for own in match.scan.figures)

    own = [unit for number in cited for unit in units.get(number, ())]
    best = max(sorted(units.keys() - cited), key=lambda number: covered(units[number]))
    lacks_figures = figures(units[best]) > figures(own) == 0 and covered(units[best]) > covered(own)
    if lacks_figures or _COVERED <= covered(units[best]) >= 2 * covered(own):
        said = "".join(marker[0] for marker in markers)
        return f"The answer cites {said}, and it is passage {best + 1} that says this."
    return None


def _named(marker: str, passages: Sequence[Passage]) -> Iterator[set[int]]:
    """For each reference in a marker, the passages that it may mean: by id, or counted from 1."""
    ids = [(passage.id or "").strip("[]").casefold() for passage in passages]
    shapes = {re.sub(r"\d+", "0", each) for each in ids if re.search(r"\d", each)}
    whole = marker.strip().casefold()
    for part in [whole] if whole in ids else map(str.strip, re.split("[,;]", whole)):
        by_id = {number for number, each in enumerate(ids) if each and each == part}
        if numbers := _NUMBERS.fullmatch(part):
            for number in {int(numbers[1]), int(numbers[2] or numbers[1])}:
                span = range(int(numbers[1]) - 1, number)
                yield by_id | ({*span} if 1 <= number <= len(ids) else set())
        elif by_id or re.sub(r"\d+", "0", part) in shapes:
            yield by_id
