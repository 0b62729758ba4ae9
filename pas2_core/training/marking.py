"""From an answer with marked stretches to examples, through the windows that the judge reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..detection.case import Case
from ..detection.claims import Sentence, Span
from ..detection.evidence.search import Index
from ..detection.exact import Checked
from ..detection.scorers.encoder.tokens import ROOM, Vocabulary
from ..detection.scorers.encoder.windows import Planner, replies_window
from ..detection.scorers.lexical import Consistency
from ..detection.scorers.reading import Reading
from .example import RIGHT, WRONG, Example, Target


class Mark(NamedTuple):
    """A stretch of an answer. What no mark covers is right."""

    start: int
    end: int
    #: As in `Target`.
    labels: tuple[str, ...]


def marks_of(
    answer: str, is_wrong: bool, wrong: Sequence[Span] | None, right: Sequence[Span] | None
) -> list[Mark]:
    """In a wrong answer with no spans, all that is not known to be right is a suspect."""
    whole = [Mark(0, len(answer), RIGHT)]
    if not is_wrong or wrong:
        return whole + [Mark(*span, WRONG) for span in (wrong or () if is_wrong else ())]
    edges = [0, *(edge for span in sorted(right or ()) for edge in span), len(answer)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return whole + [Mark(start, end, ()) for start, end in gaps if start < end]


def examples_of_case(
    case: Case, marks: Sequence[Mark], vocabulary: Vocabulary
) -> Iterator[Example]:
    """With no evidence, short replies are read side by side, and long ones claim by claim."""
    reading, original = Reading(case), case.original
    agreement = None if case.sources else Consistency(reading).agreement
    if agreement and not agreement.by_claims:
        is_right = all(mark.labels == RIGHT for mark in marks)
        for other in case.others if original.claims else ():
            if other.claims:
                tokens = vocabulary.tokens(replies_window(original, other))
                yield Example(tokens.ids, [Target(*tokens.claims[0], RIGHT if is_right else WRONG)])
        return
    index = reading.evidence if case.sources else reading.others[0]
    yield from examples_of(
        reading.checked(original.parsed.sentences, index), index, marks, vocabulary
    )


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
