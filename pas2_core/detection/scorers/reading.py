"""A case with its texts indexed. Every judge finds a claim's evidence through this."""

from collections.abc import Sequence
from functools import cached_property

from ..case import Case, CaseAnswer
from ..claims import Sentence
from ..evidence.search import Index
from ..evidence.units import Unit, units_of
from ..exact import Checked, check_claims
from ..terms.languages import language_of
from ..terms.scan import scan

#: A long question holds a pasted text, and asks within so many characters of its start or its end.
_ASKING = 500


class Reading:
    """Each index is made once, when it is first needed."""

    def __init__(self, case: Case) -> None:
        self.case = case
        more = [other.text for other in case.others[:1]] + [s.text for s in case.sources[:1]]
        said = f"{case.original.text[:1000]} {case.original.query[-1000:]}"
        self.language = language_of(said, *more)
        query = case.original.query
        if len(query) > 2 * _ASKING:
            query = f"{query[:_ASKING]} {query[-_ASKING:]}"
        self.question = scan(query, self.language)

    @cached_property
    def evidence(self) -> Index:
        units = (
            unit
            for source in self.case.sources
            for unit in units_of(source, language_of(source.text, usual=self.language))
        )
        if "evidence" not in self.case.indexes:
            self.case.indexes["evidence"] = Index(units, self.question, self.case.ticket)
        index: Index = self.case.indexes["evidence"]
        index.ticket, index.question = self.case.ticket, self.question
        return index

    @cached_property
    def others(self) -> list[Index]:
        """One for each other answer."""
        return [self._index_of(other) for other in self.case.others]

    def checked(self, claims: Sequence[Sentence], index: Index) -> list[Checked]:
        # A stream's sentence may work on the result of one that was judged before it.
        earlier = self.case.indexes.setdefault("results", []) if self.case.original.within else []
        return check_claims([index.match(claim) for claim in claims], index, earlier)

    def _index_of(self, answer: CaseAnswer) -> Index:
        source = answer.as_source()
        units = (
            Unit(source, self.language, claim.start, claim.end, claim.text, claim.topic)
            for claim in answer.claims
        )
        return Index(units, self.question, self.case.ticket)
