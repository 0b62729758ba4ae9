"""From an answer with marked stretches to examples, through the windows that the judge reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..detection.claims import Sentence, Span
from ..detection.evidence.search import Index
from ..detection.exact import Checked
from ..detection.scorers.encoder.tokens import ROOM, Vocabulary
from ..detection.scorers.encoder.windows import Planner
from .example import RIGHT, WRONG, Example, Target


class Mark(NamedTuple):
    """A stretch of an answer. What no mark covers is right."""

    start: int
    end: int
    #: As in `Target`.
    labels: tuple[str, ...]


def examples_of(
    claims: Sequence[Checked], index: Index, marks: Sequence[Mark], vocabulary: Vocabulary
) -> Iterator[Example]:
    planner = Planner(index, ROOM, vocabulary.size_of)
    groups = list(planner.groups(claims)) if claims else []
    examples = []
    for group in groups:
        tokens = vocabulary.tokens(planner.window(group, planner.choose(group)))
        places = zip(group, tokens.claims, tokens.offsets, strict=True)
        targets = [_target(claim.match.claim, at, offsets, marks) for claim, at, offsets in places]
        examples.append(Example(tokens.ids, targets))
    # Where suspects are in several windows, none of those is known to hold a wrong claim.
    suspected = [each for each in examples if not all(target.labels for target in each.targets)]
    yield from (each for each in examples if len(suspected) < 2 or each not in suspected)


def _target(claim: Sentence, place: Span, offsets: list[Span], marks: Sequence[Mark]) -> Target:
    whole = claim.excerpt.locate(0, len(claim.text))
    own = [mark for mark in marks if _overlap(mark[:2], whole)]
    if wrong := [mark for mark in own if not set(mark.labels) & set(RIGHT)]:
        words = (
            at
            for at, (start, end) in enumerate(offsets, place[0])
            if start < end <= len(claim.text)
            and any(_overlap(mark[:2], claim.excerpt.locate(start, end)) for mark in wrong)
        )
        labels = tuple(label for label in WRONG if any(label in mark.labels for mark in wrong))
        return Target(*place, labels, tuple(words) if labels else ())
    covering = (mark.labels for mark in own if mark.start <= whole[0] and whole[1] - 1 <= mark.end)
    return Target(*place, next(covering, RIGHT if own else RIGHT[:1]))


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
