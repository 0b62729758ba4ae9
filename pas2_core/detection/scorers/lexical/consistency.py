"""The original beside the other answers, by their words and figures. `nli` starts from this too."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from ...calibration import logistic
from ...case import Case, CaseAnswer
from ...terms.scan import scan
from ...verdict import Agreement, Clash, Comparison, Support
from ..reading import Reading
from .answers import AnswerFacts, read_facts
from .compare import compare, with_clashes
from .question import read_question
from .wording import Compared, compared

#: The log-odds that a claim is invented, to start with. Each other answer adds its share of the
#: rest: for the claim's doubt, a fault, a conflict, and for figures that it does not repeat.
_BASE, _PER_DOUBT, _PER_FAULT, _PER_CONFLICT, _PER_FIGURE = -2.3, 3.0, 1.2, 1.4, 1.0
_MOST_FIGURES = 12


class Consistency:
    """Each part is worked out once, when it is first needed."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self.case = reading, reading.case
        self.question = read_question(reading.question.text, reading.language)
        self._facts: dict[int, AnswerFacts] = {}

    def facts_of(self, answer: CaseAnswer) -> AnswerFacts:
        if answer.position not in self._facts:
            self.case.ticket.stop_if_unwanted()
            scans = [scan(claim.text, self.question.language) for claim in answer.claims]
            self._facts[answer.position] = read_facts(answer, scans, self.question)
        return self._facts[answer.position]

    @property
    def yes_or_no(self) -> bool | None:
        """The original's answer, if that is a yes or a no and nothing else."""
        claims = self.case.original.claims
        if len(claims) != 1 or len(claims[0].text.split()) > 3:
            return None
        facts = self.facts_of(self.case.original)
        repeats = len(facts.keys) > 1 and facts.keys & self.question.subject
        bare = len(facts.weights) <= 1 and not repeats
        return (
            facts.choice[0] if bare and facts.choice and isinstance(facts.choice[0], bool) else None
        )

    @cached_property
    def by_answer(self) -> list[list[Compared]]:
        """For each other answer, the original's claims beside it."""
        return [compared(self._reading, index) for index in self._reading.others]

    @cached_property
    def agreement(self) -> Agreement | None:
        original, others = self.case.original, self.case.others
        if not others:
            return None
        comparisons = [
            with_clashes(self._compare(original, other), _clashes(other, claims))
            for other, claims in zip(others, self.by_answer, strict=True)
        ]
        repeated = [_repeated(claim) for claim in zip(*self.by_answer, strict=True)]
        return Agreement(comparisons, repeated, self.facts_of(original).is_account, self.agree)

    def agree(self, one: CaseAnswer, other: CaseAnswer) -> bool:
        return not self._compare(one, other).conflicts

    def _compare(self, one: CaseAnswer, other: CaseAnswer) -> Comparison:
        return compare(self.facts_of(one), self.facts_of(other), self.question)


def _repeated(beside_each: Sequence[Compared]) -> Support:
    closest = sorted((claim for claim in beside_each if not claim.faults), key=lambda c: c.doubt)
    evidence = [unit.evidence() for claim in closest for unit in claim.match.quoted[:1]]
    risk = logistic(_BASE + fmean(map(_log_odds, beside_each)))
    return Support(beside_each[0].match.claim, risk, evidence=evidence)


def _log_odds(claim: Compared) -> float:
    stated = [figure for unit in claim.match.quoted for figure in unit.scan.figures[:_MOST_FIGURES]]
    lone = [not any(map(own.fit, stated)) for own in claim.match.scan.figures[:_MOST_FIGURES]]
    return (
        _PER_DOUBT * claim.doubt
        + _PER_FAULT * bool(claim.faults)
        + _PER_CONFLICT * any(fault.against for fault in claim.faults)
        + _PER_FIGURE * fmean(lone or [0])
    )


def _clashes(other: CaseAnswer, claims: Sequence[Compared]) -> list[Clash]:
    """Where the other answer has another figure for the same thing, or denies it."""
    sentences = {sentence.start: sentence for sentence in other.claims}
    clashes = []
    for claim in claims:
        kinds = {figure.start: figure.kind for figure in claim.match.scan.figures}
        for fault in claim.faults:
            # Among answers, another name in a like sentence is often just another example.
            if fault.against and fault.rival and fault.kind != "missing_name":
                kind = "choice" if fault.kind == "contradicted" else kinds[fault.words[0]]
                theirs = sentences[fault.against.start].excerpt.locate(*fault.rival)
                clashes.append(Clash(kind, claim.match.claim.excerpt.locate(*fault.words), theirs))
    return clashes


def states(query: str, response: str, gold: str) -> bool:
    """Whether `response` states all of `gold`, in any spelling, unit or date format."""
    right, given = CaseAnswer(0, query, gold), CaseAnswer(1, query, response)
    answers = Consistency(Reading(Case(right, [given])))
    wanted, said = answers.facts_of(right), answers.facts_of(given)
    if wanted.choice:
        return said.choice is not None and said.choice[0] == wanted.choice[0]
    if not wanted.weights:
        return answers.agree(right, given)
    return all(said.support(fact) == 1 for fact in wanted.weights)
