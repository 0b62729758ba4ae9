"""What a judge is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from pas2_core.detection.claims import ParsedAnswer, Sentence, Span, read_answer
from pas2_core.models import (
    Chat,
    Claim,
    ClaimStatus,
    ConflictingFact,
    Evidence,
    Message,
    Method,
    Notice,
    Passage,
    Quote,
    Stance,
)

from .ticket import Ticket

#: Every judge's score is on this scale: above it, the verdict is `hallucination`.
THRESHOLD = 0.5

Role = Literal["passage", "system", "user", "tool", "answer"]


class Source(NamedTuple):
    """A text that can support a claim. Its first fields are those of `Evidence`."""

    kind: Literal["context", "answer", "message"]
    number: int
    text: str
    id: str | None = None
    role: Role = "passage"
    #: For a tool's result, the call that it answers: the tool's name, and its arguments.
    call: tuple[str, str] | None = None

    def evidence(self, start: int, end: int) -> Evidence:
        text = self.text[start:end]
        return Evidence(
            source=self.kind, index=self.number, id=self.id, text=text, start=start, end=end
        )


@dataclass(frozen=True)
class CaseAnswer:
    """An answer that can be judged. `position` is its index in `CheckResult.answers`."""

    position: int
    query: str
    text: str
    #: 0 for the model under test, then 1, 2, ... for each verifier.
    verifier: int = 0
    #: Of a stream, only the sentences that end after this span's start, and by its end, are judged.
    within: Span | None = None

    @cached_property
    def parsed(self) -> ParsedAnswer:
        whole = read_answer(self.text, self.query)
        if not (within := self.within):
            return whole
        parts = (whole.sentences, whole.claims)
        sentences, claims = ([s for s in some if within[0] < s.end <= within[1]] for some in parts)
        return ParsedAnswer(sentences, claims)

    @cached_property
    def by_end(self) -> dict[int, Sentence]:
        return {each.end: each for each in (*self.parsed.sentences, *self.claims)}

    @property
    def claims(self) -> list[Sentence]:
        return self.parsed.claims

    def quote(self, start: int, end: int) -> Quote:
        return Quote(answer=self.position, text=self.text[start:end], start=start, end=end)

    def claim(
        self,
        sentence: Sentence,
        status: ClaimStatus,
        score: float,
        evidence: Sequence[Evidence] = (),
    ) -> Claim:
        """One of its sentences, as a result has it."""
        start, end = sentence.start, sentence.end
        text = self.text[start:end]
        return Claim(
            text=text, start=start, end=end, status=status, score=score, evidence=[*evidence]
        )

    def as_source(self) -> Source:
        return Source("answer", self.position, self.text, role="answer")


@dataclass(frozen=True, slots=True)
class Case:
    """An answer, and what to judge it against: other answers, evidence, or both."""

    original: CaseAnswer
    #: Empty unless the check compares answers.
    others: list[CaseAnswer]
    #: How many other answers are refusals. They are not in `others`.
    declined: int = 0
    #: The passages, tool results, system prompt and user's messages. Empty without grounding.
    sources: Sequence[Source] = ()
    #: Every message of the request, the question included.
    conversation: Sequence[Message] = ()
    ticket: Ticket = field(default_factory=Ticket)
    #: The passages that a citation marker can name. Empty unless they came as a list.
    citable: Sequence[Passage] = ()
    #: Keeps the index of `sources`, for every case that has the same ones.
    indexes: dict[str, Any] = field(default_factory=dict)

    @property
    def methods(self) -> list[Method]:
        compared: list[Method] = ["consistency"] if self.others else []
        return [*compared, "grounding"] if self.sources else compared


@dataclass(slots=True)
class Finding:
    score: float
    detected: bool
    confidence: float
    summary: str
    reasoning: str
    #: Toward the original, by position. A chat judge may leave some out.
    stances: dict[int, Stance] = field(default_factory=dict)
    conflicts: list[ConflictingFact] = field(default_factory=list)
    #: The original's claims, in order. A chat judge may give none.
    claims: list[Claim] = field(default_factory=list)
    #: The position of the answer that most others support, if any has support.
    best: int | None = None
    #: Every difference is accounted for and every claim supported: a paid judge can be skipped.
    clear: bool = False
    #: Of the trained model that found this.
    version: str | None = None
    warnings: list[Notice] = field(default_factory=list)


class Judge(Protocol):
    def __call__(self, case: Case, chat: Chat) -> Finding:
        """Judge the original answer. Safe across threads. Only a chat judge uses `chat`."""
