"""A check that is under way: what it has, and what it still lacks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel, Field

from pas2_core.conversation import Passage

from .request import CheckRequest, Models
from .result import Answer, CheckResult, Method, Notice, Timings, Usage

#: Of job records. A worker leaves a job of a higher version alone.
FORMAT_VERSION = 2


class Paraphrased(BaseModel):
    """The paraphrase step's output."""

    paraphrases: list[str]
    #: How many of the last paraphrases are held back for later rounds.
    spare: int = 0
    warnings: list[Notice] = []
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0.0


class Collected(BaseModel):
    """The respond step's output for one slot. It is final, even when the answer was lost."""

    answer: Answer
    warnings: list[Notice] = []
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0.0


class StreamProgress(BaseModel):
    """What is known of a stream so far."""

    #: The text up to here is judged.
    settled: int = 0
    #: What its reader may see.
    shown: str = ""
    #: The spans of the flagged claims, which are withheld from `shown`.
    bad: list[tuple[int, int]] = []
    #: The parts' results, merged.
    result: CheckResult | None = None
    is_over: bool = False


class Slot(NamedTuple):
    """A wording and the model to ask it of. `supplied` is the caller's own answer."""

    query: str
    model: str
    supplied: Answer | None


@dataclass
class CheckState:
    request: CheckRequest
    models: Models
    paraphrased: Paraphrased | None = None
    #: By slot number.
    collected: dict[int, Collected] = field(default_factory=dict)
    #: `PAS2_METHODS`, for a request that names no methods.
    default_methods: list[Method] | None = None
    #: Calls that were paid for, though their output was not used.
    unused: Usage = field(default_factory=Usage)
    #: Why the check must end without a verdict.
    failure: Notice | None = None

    @property
    def passages(self) -> list[Passage]:
        """The request's context, then what an application returned with its original answer."""
        original = self.collected.get(0)
        return [*self.request.passages, *(original.answer.context if original else ())]

    @property
    def methods(self) -> list[Method]:
        if chosen := self.request.methods or self.default_methods:
            return sorted(set(chosen))
        evidence = self.request.has_evidence or any(p.text.strip() for p in self.passages)
        return ["consistency", "grounding"] if evidence else ["consistency"]

    @property
    def compares_answers(self) -> bool:
        """Whether other wordings are asked. A supplied tool call has nothing to compare."""
        chosen = self.request.methods or self.default_methods or ["consistency"]
        return "consistency" in chosen and self.request.response_outcome != "tool_call"

    @property
    def paraphrases(self) -> list[str]:
        """Those that are asked so far."""
        done = self.paraphrased
        return done.paraphrases[: len(done.paraphrases) - done.spare] if done else []

    @property
    def most_answers(self) -> int | None:
        """How many it has after every round that it may take. None until that is known."""
        if self.failure or (self.compares_answers and self.paraphrased is None):
            return None
        wordings = 1 + len(self.paraphrased.paraphrases) if self.paraphrased else 1
        return wordings * (1 + len(self._verifiers))

    @property
    def usage(self) -> Usage:
        """What has been paid for so far."""
        paid = self.paraphrased.usage + self.unused if self.paraphrased else self.unused
        return sum((done.usage for done in self.collected.values()), paid)

    @property
    def _verifiers(self) -> list[str]:
        return self.models.verifiers if self.compares_answers else []

    def slots(self) -> dict[int, Slot]:
        """The target's wordings, the original first, then each verifier's.

        The numbers leave room for spare paraphrases, so that none changes in a later round.
        """
        request = self.request
        queries = [request.query, *self.paraphrases]
        given: dict[int, str | None] = dict(enumerate(request.paraphrased_responses or (), 1))
        if request.response is not None:
            given[0] = request.response
        slots = {
            i: Slot(
                query,
                self.models.target,
                self._supplied(i, query, given[i]) if i in given else None,
            )
            for i, query in enumerate(queries)
        }
        room = len(queries) + (self.paraphrased.spare if self.paraphrased else 0)
        for turn, model in enumerate(self._verifiers, 1):
            slots |= {turn * room + i: Slot(query, model, None) for i, query in enumerate(queries)}
        return slots

    def _supplied(self, number: int, query: str, text: str | None) -> Answer:
        if text and text.strip():
            outcome = (None if number else self.request.response_outcome) or "supplied"
            return Answer(
                query=query, model=self.request.response_model, text=text, outcome=outcome
            )
        lost = Notice(code="not_supplied", message="The request marks this answer as lost.")
        return Answer(query=query, outcome="failed", error=lost)

    def lacking(self) -> list[int]:
        """The slots that still need a call."""
        return [i for i, slot in self.slots().items() if not (slot.supplied or i in self.collected)]

    def answers(self) -> list[Answer]:
        """One answer per slot. A slot that was never collected counts as lost."""
        return [
            slot.supplied
            or (self.collected[i].answer.model_copy() if i in self.collected else None)
            or Answer(query=slot.query, outcome="failed")
            for i, slot in self.slots().items()
        ]

    def unjudged(self, error: Notice | None = None) -> CheckResult:
        """An inconclusive result with all that is known so far, for a judge to fill in."""
        paraphrased = self.paraphrased or Paraphrased(paraphrases=[])
        answers = self.answers()
        for answer in answers[1:]:
            answer.context = []  # Only the original's passages are evidence.
        of_answers = {w.message: w for done in self.collected.values() for w in done.warnings}
        return CheckResult(
            verdict="inconclusive",
            error=error,
            summary="The check could not be completed." if error else "",
            reasoning=error.message if error else "",
            methods=self.methods,
            original_query=self.request.query,
            original_response=answers[0].text,
            paraphrased_queries=self.paraphrases,
            paraphrased_responses=[a.text for a in answers[1 : 1 + len(self.paraphrases)]],
            answers=answers,
            warnings=[*paraphrased.warnings, *of_answers.values()],
            usage=self.usage,
            timings=Timings(
                paraphrase=paraphrased.seconds,
                respond=max((done.seconds for done in self.collected.values()), default=0.0),
            ),
            metadata=self.request.metadata,
            tags=self.request.tags or {},
        )
