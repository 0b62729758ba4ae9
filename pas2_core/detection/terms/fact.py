"""What the kinds of fact have in common, and how to find one among many."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import ClassVar, Literal

from .bounds import Bound

Kind = Literal["name", "date", "number", "word"]

#: Keeps the search for a fact short, however long and repetitive the text is.
_MOST_CANDIDATES = 80


@dataclass(slots=True, eq=False)
class Fact:
    """Something that a text states, at `text[start:end]`."""

    kind: ClassVar[Kind]
    start: int
    end: int
    #: For a date or a number that is a limit: "before 1950", "at least 5".
    bound: Bound | None = field(default=None, kw_only=True)

    def handles(self) -> Iterable[Hashable]:
        """Two facts that fit each other share a handle, so no search needs every pair."""
        raise NotImplementedError

    def fit(self, other: "Fact") -> float:
        """1 if `other` says the same, perhaps in more or less detail, and 0 if it does not."""
        raise NotImplementedError

    def rivals(self, other: "Fact") -> bool:
        """Whether the two could answer the same question."""
        return self.kind == other.kind

    def is_near(self, other: "Fact") -> bool:
        """Whether one that does not fit comes close, as two models that half know a fact do."""
        return self.fit(other) > 0

    def is_plain_number(self, value: float) -> bool:
        return False

    def meaning(self) -> Hashable:
        """The same for two facts that differ only in their place."""
        return self.kind, _values_of(type(self))(self)  # type: ignore[arg-type]


@cache
def _values_of(kind: type[Fact]) -> Callable[[Fact], Hashable]:
    return attrgetter(*(each.name for each in fields(kind)[2:]))


class FactIndex:
    def __init__(self, facts: Iterable[Fact]) -> None:
        self._by_handle: dict[Hashable, list[Fact]] = {}
        for fact in facts:
            for handle in fact.handles():
                self._by_handle.setdefault(handle, []).append(fact)

    def under(self, handle: Hashable) -> list[Fact]:
        return self._by_handle.get(handle, [])[:_MOST_CANDIDATES]

    def candidates(self, fact: Fact) -> Iterator[Fact]:
        """Facts that may fit this one, those under its rarest handles first."""
        found = sorted((self._by_handle.get(handle, ()) for handle in fact.handles()), key=len)
        return islice(chain.from_iterable(found), _MOST_CANDIDATES)
