"""A check that is under way: what it has, and what it still lacks."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel, Field

from .request import CheckRequest, Models
from .result import Answer, CheckResult, Notice, Timings, Usage

#: Of job records and task messages. A worker leaves a job of a higher version alone.
FORMAT_VERSION = 1


class Plan(BaseModel):
    """The paraphrase stage's output."""

    paraphrases: list[str]
    warnings: list[Notice] = []
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0.0


class Collected(BaseModel):
    """The respond stage's output for one slot. It is final, even when the answer was lost."""

    answer: Answer
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0.0


class Slot(NamedTuple):
    """A wording and the model to ask it of. `supplied` is the caller's own answer."""

    query: str
    model: str
    supplied: Answer | None


@dataclass
class CheckState:
    request: CheckRequest
    models: Models
    plan: Plan | None = None
    collected: dict[int, Collected] = field(default_factory=dict)

    def slots(self) -> list[Slot]:
        """The target's wordings, the original first, then each verifier's."""
        request = self.request
        queries = [request.query, *(self.plan.paraphrases if self.plan else [])]
        given: dict[int, str | None] = dict(enumerate(request.paraphrased_responses or (), 1))
        if request.response is not None:
            given[0] = request.response
        slots = [
            Slot(query, self.models.target, self._supplied(query, given[i]) if i in given else None)
            for i, query in enumerate(queries)
        ]
        return slots + [Slot(q, model, None) for model in self.models.verifiers for q in queries]

    def _supplied(self, query: str, text: str | None) -> Answer:
        if text and text.strip():
            model = self.request.response_model
            return Answer(query=query, model=model, text=text, outcome="supplied")
        lost = Notice(code="not_supplied", message="The request marks this answer as lost.")
        return Answer(query=query, outcome="failed", error=lost)

    def lacking(self) -> list[int]:
        """The slots that still need a call."""
        return [
            i for i, slot in enumerate(self.slots()) if not (slot.supplied or i in self.collected)
        ]

    def answers(self) -> list[Answer]:
        """One answer per slot. A slot that was never collected counts as lost."""
        return [
            slot.supplied
            or (self.collected[i].answer.model_copy() if i in self.collected else None)
            or Answer(query=slot.query, outcome="failed")
            for i, slot in enumerate(self.slots())
        ]

    def unjudged(self, error: Notice | None = None) -> CheckResult:
        """An inconclusive result with all that is known so far, for a judge to fill in."""
        plan = self.plan or Plan(paraphrases=[])
        answers = self.answers()
        return CheckResult(
            verdict="inconclusive",
            error=error,
            summary="The check could not be completed." if error else "",
            reasoning=error.message if error else "",
            original_query=self.request.query,
            original_response=answers[0].text,
            paraphrased_queries=plan.paraphrases,
            paraphrased_responses=[a.text for a in answers[1 : 1 + len(plan.paraphrases)]],
            answers=answers,
            warnings=list(plan.warnings),
            usage=sum((done.usage for done in self.collected.values()), plan.usage),
            timings=Timings(
                paraphrase=plan.seconds,
                respond=max((done.seconds for done in self.collected.values()), default=0.0),
            ),
            metadata=self.request.metadata,
        )
