"""What the kinds of fact have in common."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal

Kind = Literal["name", "date", "number", "word"]


@dataclass(slots=True, eq=False)
class Fact:
    """Something that an answer states, at `text[start:end]`."""

    kind: ClassVar[Kind]
    start: int
    end: int

    def handles(self) -> Iterable[Hashable]:
        """Two facts that fit each other share a handle, so no search needs every pair."""
        raise NotImplementedError

    def fit(self, other: "Fact") -> float:
        """1 if `other` says the same, perhaps in more or less detail, and 0 if it does not."""
        raise NotImplementedError

    def rivals(self, other: "Fact") -> bool:
        """Whether the two could answer the same question."""
        return self.kind == other.kind
