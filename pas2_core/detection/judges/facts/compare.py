"""How far two answers differ, and where."""

from collections.abc import Iterator

from ..panel import Clash, Comparison
from ..sentences import Span
from .claims import Claim, Sentence
from .fact import Fact
from .question import Question

#: Two sentences with this share of their words in common are about the same thing.
_SAME_FRAME = 0.6
_MOST_CANDIDATES = 20


def compare(one: Claim, other: Claim, question: Question) -> Comparison:
    forward = {fact: other.support(fact) for fact in one.weights}
    backward = {fact: one.support(fact) for fact in other.weights}
    shares = _share(one, forward), _share(other, backward)
    unshared = 1 - sum(shares) / 2

    if one.choice and other.choice and type(one.choice[0]) is type(other.choice[0]):
        if one.choice[0] != other.choice[0]:
            return Comparison(1.0, [Clash("choice", one.choice[1], other.choice[1])])
        agreement = 1.0
    elif one.main and other.main:
        agreement = max(forward[one.main], backward[other.main])
        if "word" in (one.main.kind, other.main.kind) or question.open_ended:
            agreement = min(max(shares) * (2 if question.open_ended else 1.25), 1)
    else:
        return _without_facts(one, other)

    clashes = list(_clashes(one, other, forward, backward))
    if agreement <= 0.5 and one.main and other.main:
        rival = next((f for f in other.weights if _is_rival(f, one.main, backward)), other.main)
        rival = other.main if other.main.rivals(one.main) else rival
        main = Clash(one.main.kind, _phrase(one, one.main), _phrase(other, rival))
        rest = [clash for clash in clashes if clash.one[0] != one.main.start]
        return Comparison(0.8 + 0.2 * unshared, [main, *rest])
    if clashes:
        return Comparison(0.8 + 0.1 * unshared, clashes)
    return Comparison(0.25 * unshared)


def _is_rival(fact: Fact, main: Fact, support: dict[Fact, float]) -> bool:
    return fact.rivals(main) and support[fact] <= 0.5


def _share(claim: Claim, support: dict[Fact, float]) -> float:
    total = sum(claim.weights.values())
    return sum(w * support[fact] for fact, w in claim.weights.items()) / total if total else 1.0


def _without_facts(one: Claim, other: Claim) -> Comparison:
    """At least one of the two only repeats the question's words, or has none."""
    mine, theirs = (frozenset().union(*(s.keys for s in c.sentences)) for c in (one, other))
    if one.answer.text.strip() == other.answer.text.strip():
        return Comparison(0.0)
    for bare, keys, full, all_keys in ((one, mine, other, theirs), (other, theirs, one, mine)):
        if not bare.main and keys and keys <= all_keys and (not full.main or len(keys) < 4):
            return Comparison(0.15)
    return Comparison(0.8, [Clash("word", _opening(one), _opening(other))])


def _opening(claim: Claim) -> Span:
    if claim.main:
        return _phrase(claim, claim.main)
    return claim.sentences[0].span if claim.sentences else (0, len(claim.answer.text))


def _phrase(claim: Claim, fact: Fact) -> Span:
    """The fact's place. A plain word comes with the words beside it: "table tennis"."""
    start, end = fact.start, fact.end
    if fact.kind == "word":
        for word in claim.weights:
            if word.kind == "word" and word.start == end + 1:
                end = word.end
    return start, end


def _clashes(
    one: Claim, other: Claim, forward: dict[Fact, float], backward: dict[Fact, float]
) -> Iterator[Clash]:
    """Where the two say the same thing but for one name, date, number or "not"."""
    for mine, theirs in counterparts(one, other):
        if _likeness(mine, theirs) < _SAME_FRAME and not _differ_in_names(mine, theirs):
            continue
        lone = [f for f in mine.facts if forward.get(f, 1) <= 0.5][:_MOST_CANDIDATES]
        rivals = [f for f in theirs.facts if backward.get(f, 1) <= 0.5][:_MOST_CANDIDATES]
        if mine.negated != theirs.negated and mine.keys == theirs.keys and not (lone or rivals):
            if all(fact in forward for fact in mine.facts) or len(mine.facts) < 2:
                yield Clash("choice", mine.span, theirs.span)
        for fact in lone:
            for rival in rivals:
                if fact.rivals(rival) and _same_slot(one, fact, other, rival, lone, rivals):
                    yield Clash(fact.kind, (fact.start, fact.end), (rival.start, rival.end))
                    rivals.remove(rival)
                    break


def _same_slot(
    one: Claim, fact: Fact, other: Claim, rival: Fact, lone: list[Fact], rivals: list[Fact]
) -> bool:
    if fact.kind == "word":
        return False
    return _word_before(one, fact) == _word_before(other, rival) or len(lone) == len(rivals) == 1


def _word_before(claim: Claim, fact: Fact) -> list[str]:
    return claim.answer.text[max(fact.start - 30, 0) : fact.start].lower().split()[-2:]


def _differ_in_names(mine: Sentence, theirs: Sentence) -> bool:
    a, b = (
        s.keys.difference(*(f.keys() for f in s.facts if f.kind == "name")) for s in (mine, theirs)
    )
    return len(a) > 1 and a == b


def _likeness(mine: Sentence, theirs: Sentence) -> float:
    return len(mine.keys & theirs.keys) / (len(mine.keys | theirs.keys) or 1)


def counterparts(one: Claim, other: Claim) -> Iterator[tuple[Sentence, Sentence]]:
    """Each sentence of one answer, with the other's that is most like it."""
    index: dict[str, list[Sentence]] = {}
    for sentence in other.sentences:
        for key in sentence.keys:
            index.setdefault(key, []).append(sentence)
    for mine in one.sentences:
        rarest = sorted((index[key] for key in sorted(mine.keys) if key in index), key=len)[:4]
        candidates = [theirs for found in rarest for theirs in found[:_MOST_CANDIDATES]]
        if candidates:
            yield mine, max(candidates, key=lambda theirs: _likeness(mine, theirs))
