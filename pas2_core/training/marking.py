"""From an answer with marked stretches to examples, through the windows that the judge reads."""

from collections.abc import Callable, Iterator, Sequence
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

#: How likely a sentence of the answer is to be wrong.
Risk = Callable[[Sentence], float]


class Mark(NamedTuple):
    """A stretch of an answer. What no mark covers is right."""

    start: int
    end: int
    #: The labels that it may have. Empty if they are unknown.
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
    case: Case, marks: Sequence[Mark], vocabulary: Vocabulary, risk: Risk
) -> Iterator[Example]:
    """With no evidence, short replies are read side by side, and long ones claim by claim."""
    reading, original = Reading(case), case.original
    agreement = None if case.sources else Consistency(reading).agreement
    if agreement and not agreement.by_claims:
        is_right = all(mark.labels == RIGHT for mark in marks)
        for other, comparison in zip(case.others, agreement.comparisons, strict=True):
            # The label is not the pair's: a mistake can be repeated, and a right answer disputed.
            if original.claims and other.claims and comparison.conflicts != is_right:
                tokens = vocabulary.tokens(replies_window(original, other))
                yield Example(tokens.ids, [Target(*tokens.claims[0], RIGHT if is_right else WRONG)])
        return
    index = reading.evidence if case.sources else reading.others[0]
    yield from examples_of(
        reading.checked(original.parsed.sentences, index), index, marks, vocabulary, risk
    )


def examples_of(
    claims: Sequence[Checked],
    index: Index,
    marks: Sequence[Mark],
    vocabulary: Vocabulary,
    risk: Risk | None = None,
) -> Iterator[Example]:
    """Of several windows with suspects, only the riskiest is kept, and with no `risk`, none."""
    planner = Planner(index, ROOM, vocabulary.size_of)
    groups = list(planner.groups(claims)) if claims else []
    suspected: list[tuple[Example, list[Sentence]]] = []
    for group in groups:
        tokens = vocabulary.tokens(planner.window(group, planner.choose(group)))
        sentences = [claim.match.claim for claim in group]
        places = zip(sentences, tokens.claims, tokens.offsets, strict=True)
        example = Example(tokens.ids, [_target(*place, marks) for place in places])
        labelled = zip(sentences, example.targets, strict=True)
        if suspects := [sentence for sentence, target in labelled if not target.labels]:
            suspected.append((example, suspects))
        else:
            yield example
    if len(suspected) == 1:
        yield suspected[0][0]
    elif suspected and risk:
        yield max(suspected, key=lambda each: max(map(risk, each[1])))[0]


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
