"""A claim beside a text, word by word: how much of it is there, and what is plainly at odds."""

from collections.abc import Hashable
from dataclasses import dataclass
from statistics import fmean

from ...case import THRESHOLD
from ...evidence.search import Index, Match
from ...exact import Checked, Fault, check_claims
from ...verdict import Support
from ..reading import Reading
from .actions import action_not_taken
from .contradictions import contradiction
from .names import missing_name

#: With this many words that the text lacks, a claim has half the doubt that their number can add.
_MANY_WORDS = 4
#: Up to this much doubt, the text is taken to bear a claim out, whatever other answers say.
_BORNE_OUT = 0.2
#: The least risk of a claim with a fault.
_FAULTY = 0.55
_BARE_REPLY = 2


@dataclass(frozen=True)
class Compared:
    match: Match
    faults: list[Fault]
    #: The claim's words that are not the question's, and of those, the ones that no unit has.
    words: frozenset[Hashable]
    missing: frozenset[Hashable]
    #: Its words that are not in the units that are quoted for it.
    uncovered: frozenset[Hashable]

    @property
    def doubt(self) -> float:
        """From 0, if a few units have all of the claim's words, to nearly 1 if none has any."""
        missing, count = len(self.missing), len(self.words) or 1
        return fmean(
            [missing / (missing + _MANY_WORDS), missing / count, len(self.uncovered) / count]
        )

    def support(self) -> Support:
        against = [fault.against for fault in self.faults if fault.against]
        evidence = [unit.evidence() for unit in dict.fromkeys(against or self.match.quoted)]
        risk = _FAULTY + (1 - _FAULTY) * self.doubt if self.faults else THRESHOLD * self.doubt
        not_done = any(fault.kind == "action_not_taken" for fault in self.faults)
        borne_out, fault = self.doubt <= _BORNE_OUT, "action_not_taken" if not_done else None
        return Support(self.match.claim, risk, bool(against), evidence, borne_out, fault)


def compared(reading: Reading, index: Index, yes_or_no: bool | None = None) -> list[Compared]:
    """One for each claim of the original. `yes_or_no` is its answer, if it says no more."""
    claims = reading.case.original.claims
    is_whole = reading.case.original.within is None
    if yes_or_no is not None and is_whole:
        return [_bare_reply(index.match(claims[0], reading.question), yes_or_no, index)]
    is_bare = is_whole and len(claims) == 1 and len(claims[0].text.split()) <= _BARE_REPLY
    found = [_compared(checked, index, is_bare) for checked in reading.checked(claims, index)]
    if not index.is_answer:
        # A wrong figure counts in a courtesy or a disclaimer too.
        ends = {claim.end for claim in claims}
        rest = [each for each in reading.case.original.parsed.sentences if each.end not in ends]
        rest = [
            each for each in rest if not any(each.start <= own.start < each.end for own in claims)
        ]
        found += (_compared(each, index) for each in reading.checked(rest, index) if each.faults)
    return sorted(found, key=lambda each: each.match.claim.start)


def _compared(checked: Checked, index: Index, is_bare: bool = False) -> Compared:
    match = checked.match
    found = (
        missing_name(match, index, is_bare=is_bare),
        contradiction(match, index),
        action_not_taken(match, index),
    )
    words = (match.scan.keys - index.question.keys) or match.scan.keys
    covered = frozenset().union(*(index.terms[unit] for unit in match.quoted))
    missing = frozenset(word for word in words if word not in index.holding)
    faults = [*checked.faults, *filter(None, found)]
    return Compared(match, faults, words, missing, words - covered)


def _bare_reply(match: Match, says_yes: bool, index: Index) -> Compared:
    """A yes claims what the question says. A no is refuted by a unit that says just that."""
    asked = _compared(check_claims([match], index, [])[0], index)
    whole = 0, len(match.claim.text)
    faults = [Fault(fault.kind, whole, fault.against) for fault in asked.faults if says_yes]
    if not (says_yes or asked.faults or asked.uncovered) and len(match.quoted) == 1:
        faults = (
            []
            if match.quoted[0].scan.negations
            else [Fault("contradicted", whole, match.quoted[0])]
        )
    return Compared(match, faults, asked.words, asked.missing, asked.uncovered)
