"""One sentence as its figures, its words, and what it negates."""

import re
from bisect import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

from .amounts import numbers_in_digits, numbers_in_words
from .bounds import bound_at
from .dates import dates
from .fact import Fact
from .identifiers import exact_facts, identifiers
from .languages import Language
from .times import times
from .unspaced import unspaced_keys
from .words import Name, Token, is_negation, names_and_words, tokens

_CLAUSE_END = re.compile(
    r"[,;—，；、]|\. |\b(?:and|but|while|whereas|although|though|unless|if|because|so|which)\b"
)
#: These only look like negations.
_NOT_NEGATING = re.compile(
    r"not (?:the )?(?:only|just)\b|no (?:matter|doubt)\b|no[,.!:]|no\Z", re.IGNORECASE
)


@dataclass(eq=False)
class Scan:
    text: str
    language: Language
    #: Dates, numbers, times and exact strings, in order.
    figures: list[Fact]
    #: The text with its figures blanked out, and the words that are left.
    rest: str
    words: list[Token]

    @cached_property
    def content(self) -> list[str]:
        """The keys of the words that state something, in order."""
        return [word.key for word in self.words if word.key] + unspaced_keys(self.rest)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(self.content)

    @cached_property
    def facts(self) -> list[Fact]:
        """Its figures, names and other words that state something, in order."""
        found = [*self.figures, *names_and_words(self.rest, self.words, frozenset())]
        return sorted(found, key=lambda fact: fact.start)

    @cached_property
    def names(self) -> list[Name]:
        return [fact for fact in self.facts if isinstance(fact, Name)]

    @cached_property
    def proper_names(self) -> list[Name]:
        """The names that are more than the capital of a sentence, a label or a German noun."""
        return [name for name in self.names if self._is_proper(name)]

    def _is_proper(self, name: Name) -> bool:
        opens = self.text[: name.start].rstrip(" \"“'(¿¡")[-1:] in ("", ":", ";", "-", "–", "—")
        if self.text.startswith(":", name.end):
            return False
        return len(name.parts) > 1 + opens or not (opens or self.language.capitalises_nouns)

    @cached_property
    def terms(self) -> frozenset[Hashable]:
        """What a search looks for: its keys, and one handle of each figure."""
        return self.keys.union(next(iter(figure.handles()), "") for figure in self.figures)

    @cached_property
    def negations(self) -> list[Token]:
        return [
            word
            for word in self.words
            if is_negation(word, self.language) and not _NOT_NEGATING.match(self.rest, word.start)
        ]

    @cached_property
    def _clause_ends(self) -> list[int]:
        return [end.start() for end in _CLAUSE_END.finditer(self.rest.replace(_BLANK, " "))]

    def clause_at(self, position: int) -> int:
        """The number of the clause that holds this character."""
        return bisect(self._clause_ends, position)

    def clause_keys(self, position: int) -> frozenset[str]:
        """The keys of the words in the clause that holds this character."""
        return self._keys_by_clause.get(self.clause_at(position), frozenset())

    @cached_property
    def _keys_by_clause(self) -> dict[int, frozenset[str]]:
        clauses = groupby(self.words, lambda word: self.clause_at(word.start))
        return {number: frozenset(w.key for w in words if w.key) for number, words in clauses}

    def is_negated_at(self, position: int) -> bool:
        """Whether a negation comes before this character, in its clause."""
        return any(
            word.start < position and self.clause_at(word.start) == self.clause_at(position)
            for word in self.negations
        )


#: Stands where a figure was. It is no letter and no space, so it ends a name.
_BLANK = "\x1a"


def scan(text: str, language: Language) -> Scan:
    words = tokens(text, language)
    figures = sorted(_figures(text, words, language), key=lambda figure: figure.start)
    if not figures:
        return Scan(text, language, [], text, words)
    rest = list(text)
    for figure in figures:
        start, end = figure.start, figure.end
        if figure.kind != "name" and (bound := bound_at(text, start, end)):
            figure.bound, start, end = bound[0], min(start, bound[1]), max(end, bound[2])
            # What happens "after 24 hours" happens at 24 hours.
            if figure.kind == "number" and text[start:end].lower().startswith("after"):
                figure.bound = figure.bound._replace(strict=False)
        rest[start:end] = _BLANK * (end - start)
    blanked = "".join(rest)
    return Scan(text, language, figures, blanked, tokens(blanked, language))


def _figures(text: str, words: list[Token], language: Language) -> Iterator[Fact]:
    """Of two that overlap, the first to be found is the fuller reading."""
    taken: set[int] = set()
    for fact in chain(
        exact_facts(text),
        dates(text, words, language),
        times(text),
        identifiers(text),
        numbers_in_digits(text, language),
        numbers_in_words(text, words, language),
    ):
        if taken.isdisjoint(places := range(fact.start, fact.end)):
            taken.update(places)
            yield fact
