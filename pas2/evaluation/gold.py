"""Whether an answer is right, given the right ones."""

from pas2_core.detection.judges import Case, Testimony
from pas2_core.detection.judges.facts import Reading
from pas2_core.detection.refusals import is_refusal


def matches_gold(query: str, response: str, gold: list[str]) -> bool:
    """Whether `response` states all of one gold answer, in any spelling, unit or date format."""
    return not is_refusal(response) and any(_states(query, response, answer) for answer in gold)


def _states(query: str, response: str, gold: str) -> bool:
    right, given = Testimony(0, query, gold), Testimony(1, query, response)
    reading = Reading(Case(right, [given]))
    wanted, said = reading.claims[0], reading.claims[1]
    if wanted.choice:
        return said.choice is not None and said.choice[0] == wanted.choice[0]
    if not wanted.weights:
        return reading.agree(right, given)
    return all(said.support(fact) == 1 for fact in wanted.weights)
