"""The judge that needs no model: it compares what the answers add to the question."""

import re

from pas2_core.models import Chat, ConflictingFact, Stance

from ..protocol import THRESHOLD, Case, Finding, Testimony


def _added(answer: Testimony) -> set[str]:
    asked = set(re.findall(r"\w+", answer.query.lower()))
    return {w for w in re.findall(r"\w+", answer.text.lower()) if len(w) > 3 or w.isdigit()} - asked


class FactsJudge:
    def __call__(self, case: Case, chat: Chat) -> Finding:
        original = _added(case.original)
        stances: dict[int, Stance] = {}
        for other in case.others:
            added = _added(other)
            agrees = 2 * len(original & added) >= min(len(original), len(added))
            stances[other.position] = "agrees" if agrees else "conflicts"
        against = [other for other in case.others if stances[other.position] == "conflicts"]
        score = len(against) / len(case.others)
        quotes = [answer.quote(0, len(answer.text)) for answer in (case.original, *against)]
        summary = f"{len(against)} of {len(case.others)} other answers differ from the original."
        return Finding(
            score=score,
            detected=score > THRESHOLD,
            confidence=max(score, 1 - score),
            summary=summary,
            reasoning=summary,
            stances=stances,
            conflicts=[ConflictingFact(description=summary, quotes=quotes)] if against else [],
            best=None if score > THRESHOLD else case.original.position,
            clear=not against,
        )
