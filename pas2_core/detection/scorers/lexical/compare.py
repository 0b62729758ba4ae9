"""How far two answers differ, and where."""

import re
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from ...claims import Span
from ...terms.fact import Fact
from ...terms.identifiers import Exact
from ...verdict import Clash, Comparison
from .answers import AnswerFacts, SentenceFacts
from .focus import is_owner
from .question import Question

#: Two sentences with this share of their words in common are about the same thing.
_SAME_FRAME = 0.6
_MOST_CANDIDATES = 20
#: An answer with no more facts than this says one thing.
_SHORT_REPLY = 3
#: The risk of two answers that agree is from 0 to `_AGREEMENT`, and that of two that conflict is
#: from `_CONFLICT` to 1. So one conflict in three flags no answer, and two always do.
_AGREEMENT, _CONFLICT = 0.25, 0.76
#: With this many words that the other answer lacks, an answer has half the risk that they can add.
_MANY_WORDS = 4
#: A fit of up to this much is no support.
_WEAK = 0.5


def compare(one: AnswerFacts, other: AnswerFacts, question: Question) -> Comparison:
    comparison = _compare(one, other, question)
    clashes = [
        Clash(kind, one.locate(mine), other.locate(theirs))
        for kind, mine, theirs in comparison.clashes
    ]
    return Comparison(comparison.risk, clashes)


def with_clashes(comparison: Comparison, clashes: list[Clash]) -> Comparison:
    """A comparison of whole answers, with the conflicts that were found claim by claim."""
    if comparison.conflicts or not clashes:
        taken = {at for clash in comparison.clashes for at in range(*clash.one)}
        new = [clash for clash in clashes if taken.isdisjoint(range(*clash.one))]
        return Comparison(comparison.risk, comparison.clashes + new)
    return _conflict(comparison.risk / _AGREEMENT, clashes, plain=False)


def _compare(one: AnswerFacts, other: AnswerFacts, question: Question) -> Comparison:
    """The clashes are in the answers' plain texts."""
    forward = {fact: other.support(fact) for fact in one.weights}
    backward = {fact: one.support(fact) for fact in other.weights}
    shares = _share(one, forward), _share(other, backward)
    lone = (
        len(keys - question.scan.keys) for keys in (one.keys - other.keys, other.keys - one.keys)
    )
    unshared = fmean([*(1 - share for share in shares), *(n / (n + _MANY_WORDS) for n in lone)])

    if clash := _ruled_out(one, other) or _other_code(one, other, forward, backward):
        return _conflict(unshared, [clash], plain=True)
    if one.choice and other.choice and type(one.choice[0]) is type(other.choice[0]):
        if one.choice[0] != other.choice[0]:
            return Comparison(1.0, [Clash("choice", one.choice[1], other.choice[1])])
        agreement = 1.0
    elif one.items and other.items:
        if clash := _other_item(one, other, forward, backward, question):
            return _conflict(unshared, [clash], plain=False)
        agreement = 2 * max(shares)
    elif one.is_account and other.is_account:
        agreement = 1.0  # Neither has one main fact, so only their details can conflict.
    elif one.lead and other.lead and one.lead[0].kind == other.lead[0].kind:
        # What either mentions in passing does not count as support.
        forward |= _support(one.lead, other.lead)
        backward |= _support(other.lead, one.lead)
        agreement = max(_answered(one, forward), _answered(other, backward))
    elif one.main and other.main:
        agreement = max(_answered(one, forward), _answered(other, backward))
        if _is_subject(one.main, other) or _is_subject(other.main, one):
            agreement = min(_answered(one, forward), _answered(other, backward))
        if "word" in (one.main.kind, other.main.kind) or question.open_ended:
            direct = agreement if one.lead or other.lead else 0
            agreement = max(direct, max(shares) * (2 if question.open_ended else 1.25))
    else:
        return _without_facts(one, other)

    clashes = list(_clashes(one, other, forward, backward))
    if agreement <= _WEAK and one.main and other.main:
        mine = _unsupported(one.main, one.main, forward)
        theirs = _unsupported(other.main, mine, backward)
        kind = mine.kind if mine.kind == theirs.kind else "word"
        main = Clash(kind, _phrase(one, mine), _phrase(other, theirs))
        rest = [clash for clash in clashes if clash.one[0] != mine.start]
        plain = (kind != "word" or bool(one.lead)) and not mine.is_near(theirs)
        return _conflict(unshared, [main, *rest], plain=plain)
    if clashes:
        return _conflict(unshared, clashes, plain=False)
    return Comparison(_AGREEMENT * unshared)


def _conflict(unshared: float, clashes: list[Clash], *, plain: bool) -> Comparison:
    """A conflict is not `plain` if it is a near miss, or in a detail or a loose wording."""
    return Comparison(_CONFLICT + (1 - _CONFLICT) * fmean([unshared, plain]), clashes)


def _ruled_out(one: AnswerFacts, other: AnswerFacts) -> Clash | None:
    """One answer denies what the other gives as its main fact: "not in 1642" and "1642"."""
    for denying, giving in ((one, other), (other, one)):
        main = giving.main
        if (
            not main
            or denying.support(main) > _WEAK
            or (denying.main and denying.main.rivals(main))
        ):
            continue
        for fact in denying.denied[:_MOST_CANDIDATES]:
            if fact.fit(main) == 1:
                return _clash(fact, main) if denying is one else _clash(main, fact)
    return None


def _other_code(
    one: AnswerFacts, other: AnswerFacts, forward: dict[Fact, float], backward: dict[Fact, float]
) -> Clash | None:
    """Each has addresses, calls or flags, and they share none."""
    mine, theirs = ([f for f in each.weights if isinstance(f, Exact)] for each in (one, other))
    shared = any(forward[fact] for fact in mine) or any(backward[fact] for fact in theirs)
    if not mine or not theirs or shared or one.is_account:
        return None
    return _clash(mine[0], theirs[0])._replace(kind="word")


def _other_item(
    one: AnswerFacts,
    other: AnswerFacts,
    forward: dict[Fact, float],
    backward: dict[Fact, float],
    question: Question,
) -> Clash | None:
    """Two lists of one length each have an item that the other lacks, in whatever order."""
    mine, theirs = (
        [item[0] for item in answer.items if all(support[fact] <= _WEAK for fact in item)]
        for answer, support in ((one, forward), (other, backward))
    )
    if mine and theirs and len(one.items) == len(other.items) and not question.wants_examples:
        return _clash(mine[0], theirs[0])
    return None


def _is_subject(fact: Fact, answer: AnswerFacts) -> bool:
    """Whether `answer` has it only as an owner, as "Mozart's wife was..." has Mozart."""
    main = answer.main
    owners = [own for own in islice(answer.weights, 2) if is_owner(answer.text, own)]
    return bool(main) and any(own is not main and own.fit(fact) == 1 for own in owners)


def _support(facts: list[Fact], among: list[Fact]) -> dict[Fact, float]:
    phrase = facts if facts[0].kind == "word" else facts[:1]
    return {fact: max(map(fact.fit, among)) for fact in phrase}


def _answered(answer: AnswerFacts, support: dict[Fact, float]) -> float:
    """How well the other answer supports this one's main fact, or all of its plain phrase."""
    if answer.main is None or answer.main.kind == "word":
        return min((support[fact] for fact in answer.lead), default=0.0)
    return support[answer.main]


def _unsupported(main: Fact, against: Fact, support: dict[Fact, float]) -> Fact:
    """The fact to quote: the main one, unless another is more to the point."""
    lone = [fact for fact in (main, *support) if support[fact] <= _WEAK]
    return next((fact for fact in lone if fact.rivals(against)), lone[0] if lone else main)


def _share(answer: AnswerFacts, support: dict[Fact, float]) -> float:
    total = sum(answer.weights.values())
    return sum(w * support[fact] for fact, w in answer.weights.items()) / total if total else 1.0


def _without_facts(one: AnswerFacts, other: AnswerFacts) -> Comparison:
    """At least one of the two only repeats the question's words, or has none."""
    short, long = sorted((one, other), key=lambda answer: len(answer.text))
    texts = (re.sub("n['’]t", " not", answer.text.lower()) for answer in (short, long))
    few, many = (set(re.findall(r"\w+|[^\w\s.\"“”]", text)) for text in texts)
    if few == many:
        return Comparison(0.0)
    # A yes or a no cannot be held against an answer that gives neither.
    undecided = bool(one.choice) != bool(other.choice)
    restated = not short.main and (few <= many or (not long.main and len(few & many) > 3))
    repeated = any(sentence.text == short.text for sentence in long.sentences)
    if undecided or repeated or (restated and (len(few) <= 4 or not long.main)):
        return Comparison(_AGREEMENT)
    return Comparison(_CONFLICT, [Clash("word", _opening(one), _opening(other))])


def _opening(answer: AnswerFacts) -> Span:
    if answer.main:
        return _phrase(answer, answer.main)
    return answer.sentences[0].span if answer.sentences else (0, len(answer.text))


def _phrase(answer: AnswerFacts, fact: Fact) -> Span:
    """The fact's place. A plain word comes with the words beside it: "table tennis"."""
    start, end = fact.start, fact.end
    if fact.kind == "word":
        for word in answer.weights:
            if word.kind == "word" and word.start == end + 1:
                end = word.end
    return start, end


def _clashes(
    one: AnswerFacts, other: AnswerFacts, forward: dict[Fact, float], backward: dict[Fact, float]
) -> Iterator[Clash]:
    """Where the two say the same thing but for one name, date, number or "not"."""
    for mine, theirs in counterparts(one, other):
        lone = [f for f in mine.facts if forward.get(f, 1) <= _WEAK][:_MOST_CANDIDATES]
        rivals = [f for f in theirs.facts if backward.get(f, 1) <= _WEAK][:_MOST_CANDIDATES]
        if mine.keys == theirs.keys and mine.negated != theirs.negated and not (lone or rivals):
            if len(mine.keys) > 1 and not (one.choice and other.choice):
                yield Clash("choice", mine.span, theirs.span)
        elif _is_last_word(one, lone) and _is_last_word(other, rivals):
            if _before(one, lone[0])[-1:] == _before(other, rivals[0])[-1:]:
                yield _clash(lone[0], rivals[0])
        elif likeness(_frame(mine, lone), _frame(theirs, rivals)) >= _SAME_FRAME:
            yield from _substitutions(one, lone, other, rivals, len(mine.facts) > 2)


def _substitutions(
    one: AnswerFacts, lone: list[Fact], other: AnswerFacts, rivals: list[Fact], listed: bool
) -> Iterator[Clash]:
    """Facts of one kind that stand in the same place."""
    # Another name with another date is another event: the Pulitzer in 1953, the Nobel in 1954.
    if all({"name", "date"} <= {fact.kind for fact in facts} for facts in (lone, rivals)):
        return
    only = len(lone) == len(rivals) == 1
    for fact in lone:
        before = _before(one, fact)
        # After a comma, a second name tends to place the first: "Lyon, France", "Lyon, Rhône".
        placing = before and before[-1].endswith(",") and not listed
        # Unless it is the answer itself, a capital that opens a sentence is seldom a name.
        opening = not before and " " not in one.text[fact.start : fact.end]
        opening = opening and (one.is_account or fact is not one.main)
        if fact.kind == "word" or (fact.kind == "name" and (placing or opening)):
            continue
        for rival in filter(fact.rivals, rivals):
            if before == _before(other, rival) or (only and fact.kind != "name"):
                yield _clash(fact, rival)
                rivals.remove(rival)
                break


def _clash(fact: Fact, rival: Fact) -> Clash:
    return Clash(fact.kind, (fact.start, fact.end), (rival.start, rival.end))


def _is_last_word(answer: AnswerFacts, lone: list[Fact]) -> bool:
    """Whether a short answer in plain words stands alone in its last: "bright blue"."""
    facts = list(answer.weights) if len(answer.weights) <= _SHORT_REPLY else []
    plain = all(fact.kind == "word" or fact.start == 0 for fact in facts)
    return plain and len(facts) > 1 and lone == facts[-1:]


def _before(answer: AnswerFacts, fact: Fact) -> list[str]:
    """The two words before a fact, in its sentence."""
    text = answer.text[max(fact.start - 40, 0) : fact.start]
    return re.split(r"[.!?]\s|\n", text)[-1].lower().split()[-2:]


def _frame(sentence: SentenceFacts, lone: list[Fact]) -> frozenset[str]:
    """A sentence's words, without the names that are in dispute."""
    return sentence.keys.difference(*(fact.handles() for fact in lone if fact.kind == "name"))


def likeness(mine: frozenset[str], theirs: frozenset[str]) -> float:
    return len(mine & theirs) / (len(mine | theirs) or 1)


def counterparts(
    one: AnswerFacts, other: AnswerFacts
) -> Iterator[tuple[SentenceFacts, SentenceFacts]]:
    """Each sentence of one answer that the other lacks, with the other's that is most like it."""
    my_marks, their_marks = ({s: _marks(s) for s in answer.sentences} for answer in (one, other))
    shared = {s.text for s in one.sentences} & {s.text for s in other.sentences}
    index: dict[str, list[SentenceFacts]] = {}
    for sentence, marks in their_marks.items():
        for mark in marks if sentence.text not in shared else ():
            index.setdefault(mark, []).append(sentence)
    for mine, marks in my_marks.items():
        rarest = sorted((index[mark] for mark in sorted(marks) if mark in index), key=len)[:4]
        candidates = [theirs for found in rarest for theirs in found[:_MOST_CANDIDATES]]
        if candidates and mine.text not in shared:
            yield mine, max(candidates, key=lambda theirs: likeness(marks, their_marks[theirs]))


def _marks(sentence: SentenceFacts) -> frozenset[str]:
    """Its digits too, which tell "Step 2 takes an hour" from "Step 3 takes an hour"."""
    return sentence.keys.union(re.findall(r"\d+", sentence.text))
