"""Decides whether an answer is right, given the gold answers."""

from pas2_core.detection.claims import read_answer
from pas2_core.detection.scorers.lexical import states


def matches_gold(query: str, response: str, gold: list[str]) -> bool:
    """Whether `response` states all of one gold answer, in any spelling, unit or date format."""
    refuses = read_answer(response, query).is_refusal
    return not refuses and any(states(query, response, answer) for answer in gold)
