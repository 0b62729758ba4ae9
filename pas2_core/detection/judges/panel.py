"""From comparisons of two answers to a finding about all of them. `facts` and `nli` share this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from pas2_core.models import ConflictingFact, Stance

from .protocol import THRESHOLD, Case, Finding, Testimony
from .sentences import Span

_CLEAR = 0.06
#: A refusal counts as this much of an answer, and sits on the threshold: it tips no verdict.
_REFUSAL_WEIGHT = 0.5
_MOST_CONFLICTS = 10
_LONGEST_MENTION = 80
_TOPICS = {"name": "names", "date": "dates", "number": "numbers"}


class Clash(NamedTuple):
    """Words of one answer that cannot be true together with words of another."""

    kind: str
    one: Span
    other: Span


@dataclass(slots=True)
class Comparison:
    #: From 0 to 1. Above the threshold the two conflict, and `clashes` says where.
    risk: float
    clashes: list[Clash] = field(default_factory=list)

    @property
    def conflicts(self) -> bool:
        return self.risk > THRESHOLD


def conclude(
    case: Case, comparisons: Sequence[Comparison], agree: Callable[[Testimony, Testimony], bool]
) -> Finding:
    """`comparisons` are of the original with each other answer. `agree` compares two others."""
    pairs = list(zip(case.others, comparisons, strict=True))
    doubt = _REFUSAL_WEIGHT * case.declined
    score = (sum(c.risk for c in comparisons) + doubt * THRESHOLD) / (len(pairs) + doubt)
    # A model that is consistently wrong must not outvote the models that check it.
    if verified := [comparison.risk for answer, comparison in pairs if answer.source]:
        score = max(score, fmean(verified))
    against = [answer for answer, comparison in pairs if comparison.conflicts]
    stances: dict[int, Stance] = {
        answer.position: "conflicts" if comparison.conflicts else "agrees"
        for answer, comparison in pairs
    }
    conflicts = _conflicts(case.original, pairs)
    reasoning = [fact.description for fact in conflicts] or ["No name, date or number differs."]
    if case.declined:
        reasoning.append(f"Refusals, which are no conflict: {case.declined}.")
    return Finding(
        score=score,
        detected=score > THRESHOLD,
        confidence=max(score, 1 - score),
        summary=_summary(len(against), len(pairs)),
        reasoning=" ".join(reasoning),
        stances=stances,
        conflicts=conflicts,
        best=_best(case, against, agree),
        clear=not case.declined and is_clear(score, stances.values()),
    )


def is_clear(score: float, stances: Iterable[Stance | None]) -> bool:
    """Whether the agreement is plain enough for a screen to skip the paid judge."""
    return score <= _CLEAR and all(stance in ("agrees", None) for stance in stances)


def _summary(against: int, others: int) -> str:
    if others == 1:
        return f"The other answer {'conflicts' if against else 'agrees'} with the original."
    if not against:
        return f"All {others} other answers agree with the original."
    return f"{against} of {others} other answers conflict{'s' * (against == 1)} with the original."


def _conflicts(
    original: Testimony, pairs: list[tuple[Testimony, Comparison]]
) -> list[ConflictingFact]:
    """One for each disputed place in the original, with what each other answer has instead."""
    disputed: dict[Span, list[tuple[Testimony, Clash]]] = {}
    for answer, comparison in pairs:
        for clash in comparison.clashes if comparison.conflicts else ():
            disputed.setdefault(clash.one, []).append((answer, clash))
    facts = []
    for span in sorted(disputed, key=lambda span: -len(disputed[span]))[:_MOST_CONFLICTS]:
        rivals = disputed[span]
        quotes = [original.quote(*span), *(answer.quote(*clash.other) for answer, clash in rivals)]
        first, *rest = (_mention(quote.text) for quote in quotes)
        topic = _TOPICS.get(rivals[0][1].kind, "answers")
        description = f"Different {topic}: {first} against {', '.join(dict.fromkeys(rest))}."
        facts.append(ConflictingFact(description=description, quotes=quotes))
    return facts


def _mention(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text if len(text) <= _LONGEST_MENTION else text[: _LONGEST_MENTION - 1] + "…"}"'


def _best(
    case: Case, against: list[Testimony], agree: Callable[[Testimony, Testimony], bool]
) -> int | None:
    """The answer that most others support. The original wins a tie."""
    best, most = case.original, len(case.others) - len(against)
    rest = against
    while len(rest) - 1 > most:
        rival, *others = rest
        rest = [other for other in others if not agree(rival, other)]
        if len(others) - len(rest) > most:
            best, most = rival, len(others) - len(rest)
    return best.position if most else None
