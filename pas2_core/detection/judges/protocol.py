"""What a judge is given, and what it returns."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pas2_core.models import Chat, ConflictingFact, Quote, Stance

#: Every judge's score is on this scale: above it, the verdict is `hallucination`.
THRESHOLD = 0.5


class Testimony(NamedTuple):
    """A usable answer. `position` is its index in `CheckResult.answers`."""

    position: int
    query: str
    text: str
    #: 0 for the model under test, then 1, 2, ... for each verifier.
    source: int = 0

    def quote(self, start: int, end: int) -> Quote:
        return Quote(answer=self.position, text=self.text[start:end], start=start, end=end)


@dataclass(frozen=True, slots=True)
class Case:
    """An answer and at least one other. Refusals are only counted, in `declined`."""

    original: Testimony
    others: list[Testimony]
    declined: int = 0


@dataclass(slots=True)
class Finding:
    score: float
    detected: bool
    confidence: float
    summary: str
    reasoning: str
    #: Toward the original, by position. An LLM judge may leave some out.
    stances: dict[int, Stance] = field(default_factory=dict)
    conflicts: list[ConflictingFact] = field(default_factory=list)
    #: The position of the answer that most others support, if any has support.
    best: int | None = None
    #: The agreement is plain enough for a paid judge to be skipped.
    clear: bool = False


class Judge(Protocol):
    def __call__(self, case: Case, chat: Chat) -> Finding:
        """Compare the answers. Safe across threads. Only an LLM judge uses `chat`."""
