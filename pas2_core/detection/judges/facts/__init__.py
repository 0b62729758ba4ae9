"""The judge that needs no model: it compares what the answers add to the question."""

from pas2_core.models import Chat

from ..panel import Comparison, conclude
from ..protocol import Case, Finding, Testimony
from .claims import read_claim
from .compare import compare
from .question import read_question


class Reading:
    """A case's answers, each read once."""

    def __init__(self, case: Case) -> None:
        self.question = read_question(case.original.query)
        self.claims = {
            answer.position: read_claim(answer, self.question)
            for answer in (case.original, *case.others)
        }

    def compare(self, one: Testimony, other: Testimony) -> Comparison:
        return compare(self.claims[one.position], self.claims[other.position], self.question)

    def agree(self, one: Testimony, other: Testimony) -> bool:
        return not self.compare(one, other).conflicts


class FactsJudge:
    def __call__(self, case: Case, chat: Chat) -> Finding:
        reading = Reading(case)
        comparisons = [reading.compare(case.original, other) for other in case.others]
        return conclude(case, comparisons, reading.agree)
