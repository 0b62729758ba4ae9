"""What a check returns."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from pas2_core.conversation import Passage
from pas2_core.errors import ProviderError
from pas2_core.usage import Usage as Usage

Verdict = Literal["consistent", "hallucination", "refused", "inconclusive"]
Stance = Literal["agrees", "conflicts", "no_answer"]
Method = Literal["consistency", "grounding"]
ClaimStatus = Literal["supported", "contradicted", "unsupported"]
#: Later releases may add to these.
FAULTS = (
    *("invented", "contradicted", "wrong_figure"),
    *("action_not_taken", "wrong_citation", "inconsistent"),
)


class Notice(BaseModel):
    """An error or a warning. Later releases may add codes."""

    code: str
    message: str

    @classmethod
    def of(cls, error: ProviderError) -> Self:
        said = f" The provider said: {error.detail}" if error.detail else ""
        return cls(code=error.code, message=error.message + said)


class Timings(BaseModel):
    """Seconds. `waiting` is the time in the lane, and `respond` that of the slowest answer."""

    waiting: float = 0.0
    paraphrase: float = 0.0
    respond: float = 0.0
    judge: float = 0.0
    total: float = 0.0


class Answer(BaseModel):
    """One model's answer to one wording. `text` is null when the answer was lost."""

    query: str
    model: str | None = None
    text: str | None = None
    outcome: str = Field(
        description="ok, supplied, cut_off, refused, filtered, tool_call or failed"
    )
    stance: Stance | None = Field(None, description="Toward the original answer")
    error: Notice | None = None
    context: list[Passage] = Field(
        [], description="The passages that an application returned with its original answer"
    )


class _Keyed(BaseModel):
    """Also readable as `fact["quotes"]`, as the dicts of `HallucinationJudgment` are."""

    def __getitem__(self, name: str) -> Any:
        if name not in type(self).model_fields:
            raise KeyError(name)
        return getattr(self, name)


class Quote(_Keyed):
    """`answers[answer].text[start:end]`, with offsets in Unicode code points."""

    answer: int
    text: str
    start: int
    end: int


class ConflictingFact(_Keyed):
    description: str
    quotes: list[Quote] = []


class Evidence(_Keyed):
    """Words that bear on a claim. `start` and `end` are their place in the source's text."""

    source: Literal["context", "answer", "message"]
    index: int = Field(description="Of the passage, the answer or the conversation's message")
    id: str | None = Field(None, description="The passage's own id, if it has one")
    text: str
    start: int
    end: int

    @property
    def name(self) -> str:
        """Passages and messages count from 1, as people cite them. Answer 0 is the original."""
        if self.source == "answer":
            return f"answer {self.index}"
        kind = "passage" if self.source == "context" else "message"
        return f"{kind} {self.index + 1}" + (f" ({self.id[:100]})" if self.id else "")


class Claim(_Keyed):
    """One thing that the original answer asserts: `original_response[start:end]`."""

    text: str
    start: int
    end: int
    status: ClaimStatus
    score: float = Field(description="0 to 1; higher is riskier")
    evidence: list[Evidence] = []
    fault: str | None = Field(None, description=f"Null if supported, or: {', '.join(FAULTS)}")
    explanation: str | None = Field(None, description="The fault, in a sentence")


class HallucinationJudgment(BaseModel):
    """The five fields of the original library's judgment."""

    hallucination_detected: bool
    confidence_score: float = Field(ge=0, le=1)
    conflicting_facts: list[dict[str, Any]]
    reasoning: str
    summary: str


class CheckResult(BaseModel):
    """The outcome of one check. `answers[0]` is the original answer."""

    verdict: Verdict
    hallucination_detected: bool | None = None
    hallucination_score: float | None = Field(None, description="0 to 1; higher is riskier")
    confidence_score: float = Field(0.0, description="The judge's confidence in its verdict")
    summary: str = ""
    reasoning: str = ""
    conflicting_facts: list[ConflictingFact] = []
    claims: list[Claim] = Field([], description="What the original answer asserts, in order")
    methods: list[Method] = Field([], description="What the answer was judged by")
    original_query: str
    original_response: str | None = None
    paraphrased_queries: list[str] = []
    paraphrased_responses: list[str | None] = []
    best_response: str | None = Field(None, description="The answer that most others support")
    repaired_response: str | None = Field(None, description="With `repair`, for a flagged answer")
    answers: list[Answer] = []
    judge: str | None = Field(None, description="The judge that decided")
    judge_version: str | None = Field(None, description="A digest of its trained model")
    screened: bool = Field(False, description="The screen made the paid judge unnecessary")
    error: Notice | None = None
    warnings: list[Notice] = []
    usage: Usage = Field(default_factory=Usage)
    timings: Timings = Field(default_factory=Timings)
    job_id: str | None = None
    metadata: dict[str, Any] | None = None
    tags: dict[str, str] = {}
    created_at: float | None = Field(None, description="Unix time")
    finished_at: float | None = Field(None, description="Unix time")

    @property
    def faults(self) -> list[str]:
        """Those of a flagged answer's claims, each once."""
        found = {claim.fault for claim in self.claims if self.verdict == "hallucination"}
        return sorted(filter(None, found))

    def answer_of_slot(self, slot: int, slots: int) -> Answer | None:
        """`answers` leaves out the slots of wordings that were never asked: see `CheckState`."""
        asked = 1 + len(self.paraphrased_queries)
        models = max(len(self.answers) // asked, 1)
        model, wording = divmod(slot, max(slots // models, 1))
        place = model * asked + wording
        return self.answers[place] if place < len(self.answers) else None
