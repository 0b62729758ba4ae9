"""Names and plain words, in scripts that put spaces between them."""

import re
import threading
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from anyascii import anyascii
from Stemmer import Stemmer

from .fact import Fact
from .languages import PARTICLES, TITLES, Language
from .unspaced import UNSPACED

# `\w` leaves out combining accents, and the vowel signs of Hebrew, Arabic and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
_TOKEN = re.compile(rf"(?:[A-Z]\.){{2,6}}|{_LETTER}++(?:['’](?:s|t|re|ve|ll|d|m)\b|\+\+|#)?")
_CLITIC = re.compile(r"n?['’]t$|['’]\w+$|(?<=\d)s$")
# What differs between two spellings of one name: Tolstoy and Tolstoi, colour and color.
_SPELLINGS = {"ph": "f", "ou": "o", "oe": "o", "ue": "u", "ae": "a", "y": "i", "k": "c", "z": "s"}
_SPELLING = re.compile("|".join(_SPELLINGS))
#: Slavic words lose it when they take an ending: Čapek, Čapka.
_FLEETING_E = re.compile(r"(?<=\w\w[^aeiouy])e(?=[klc]\Z)")
_SAME = {"grey": "gray", "aluminium": "aluminum", "usa": "us"}
_stemming = threading.Lock()  # A Stemmer is not re-entrant.


class Token(NamedTuple):
    start: int
    end: int
    text: str
    lower: str
    #: The same for a word's inflections and spellings. Empty for a word that states no fact.
    key: str


@dataclass(slots=True, eq=False)
class Word(Fact):
    kind = "word"
    key: str

    def handles(self) -> Iterable[Hashable]:
        return (self.key,)

    def fit(self, other: Fact) -> float:
        return float(self.key in other.handles())


@dataclass(slots=True, eq=False)
class Name(Fact):
    kind = "name"
    #: The keys of the words that tell it apart: no titles, and none that the question has.
    parts: tuple[str, ...]
    #: "us" for both "U.S." and "United States".
    initials: str
    abbreviated: bool

    def handles(self) -> Iterable[Hashable]:
        return (*self.parts, ("initials", self.initials[:2])) if self.initials else self.parts

    def fit(self, other: Fact) -> float:
        if not isinstance(other, Name):
            return float(isinstance(other, Word) and other.key in self.parts) / len(self.parts)
        if self.abbreviated != other.abbreviated and self.initials and other.initials:
            short, long = sorted((self.initials, other.initials), key=len)
            if long.startswith(short) and len(long) - len(short) <= 1:
                return 1.0
        mine = [part for part in self.parts if part not in other.parts]
        theirs = [part for part in other.parts if part not in self.parts]
        if len(mine) == len(self.parts):
            return 0.0
        if not mine or not theirs:
            return 1.0
        if self.parts[-1] == other.parts[-1] and self._has_first_name_of(other):
            return 1.0
        return (len(self.parts) - len(mine)) / (len(self.parts) + len(theirs))

    def _has_first_name_of(self, other: "Name") -> bool:
        """As "J. K. Rowling" has of "Joanne Rowling", and "Tim Cook" of "Timothy Cook"."""
        short, long = sorted((self.parts[0], other.parts[0]), key=len)
        if short == long:
            # Two middle names must differ in more than length: "John Q. Adams", "John C. Adams".
            return self.parts[1][0] == other.parts[1][0]
        return (
            long.startswith(short) or self.parts[0] in other.parts or other.parts[0] in self.parts
        )


def tokens(text: str, language: Language) -> list[Token]:
    return [
        Token(match.start(), match.end(), match[0], *_read(match[0][:60], language))
        for match in _TOKEN.finditer(text)
    ]


def is_negation(token: Token, language: Language) -> bool:
    return token.lower in language.negations or token.lower.endswith(("n't", "n’t"))


def names_and_words(
    text: str, sentence: list[Token], asked: frozenset[str]
) -> Iterator[Name | Word]:
    """What the tokens add to a question whose words have the keys `asked`."""
    for run in runs(text, sentence):
        if not _is_capitalised(run[0]):
            particle = run[0].lower in PARTICLES and text[run[0].end + 1 :][:1].isupper()
            if run[0].key not in asked and not particle:
                yield Word(run[0].start, run[0].end, run[0].key)
            continue
        capitals = [token for token in run if _is_capitalised(token)]
        if len(capitals) > 1 and capitals[0].lower in PARTICLES:
            del capitals[0]  # "Van Gogh" is "Vincent van Gogh".
        new = [token for token in capitals if token.key not in asked]
        if not (telling := [t for t in new if t.lower not in TITLES]):
            yield from (Word(token.start, token.end, token.key) for token in new)
            continue
        letters = "".join(filter(str.isalpha, capitals[0].text))
        abbreviated = len(capitals) == 1 and letters.isupper()
        initials = letters.lower() if abbreviated else "".join(t.lower[0] for t in capitals)
        end = run[-1].end - 2 * run[-1].lower.endswith(("'s", "’s"))
        # The "J.K." of a longer name is two initials, not a word.
        spelled = (t.key if "." in t.text and t is not run[-1] else [t.key] for t in telling)
        parts = tuple(dict.fromkeys(chain.from_iterable(spelled)))
        yield Name(run[0].start, end, parts, initials if len(initials) > 1 else "", abbreviated)


def runs(text: str, sentence: list[Token]) -> Iterator[list[Token]]:
    """Each name as its tokens, and each other word that states a fact by itself."""
    run: list[Token] = []
    for place, token in enumerate(sentence):
        if run and not _continues(text, run, token):
            yield from _closed(run)
            run = []
        if not token.key and place and _is_symbol(token, text):
            token = token._replace(key=token.lower)
        if _is_capitalised(token) or (run and token.lower in PARTICLES):
            run.append(token)
        elif token.key:
            yield [token]
    yield from _closed(run)


def _is_symbol(token: Token, text: str) -> bool:
    """As in "Vitamin A", "Elizabeth I", "the US" and "Theresa May", which look like small words."""
    if token.text == "I":
        return bool(re.search(r"[A-Z]\w+ \Z", text[max(token.start - 20, 0) : token.start]))
    inside = text[token.start - 2 : token.start - 1].isalpha()
    return inside and (token.text in ("A", "US", "WHO", "IT", "May", "Will"))


def _continues(text: str, run: list[Token], token: Token) -> bool:
    last = run[-1]
    gap = text[last.end : token.start]
    if gap in (". ", "."):
        joined = len(last.text) == 1 or last.lower in TITLES
    else:
        joined = gap in (" ", "-", "'", "’", "\xa0") and not last.lower.endswith(("'s", "’s"))
    follows = token.text[0].isupper() or token.lower in PARTICLES
    return joined and follows and len(run) < 12


def _closed(run: list[Token]) -> Iterator[list[Token]]:
    while run and not _is_capitalised(run[-1]):
        run.pop()
    if run:
        yield run


def _is_capitalised(token: Token) -> bool:
    return bool(token.key) and token.text[0].isupper()


@lru_cache(maxsize=50_000)
def _read(word: str, language: Language) -> tuple[str, str]:
    lower = word.lower()
    bare = _CLITIC.sub("", lower).replace(".", "")
    if (bare in language.filler or lower.endswith(("n't", "n’t"))) and "." not in word:
        return lower, ""
    with _stemming:
        stem = _stemmer(language.code).stemWord(_stemmable(bare, language))
    key = anyascii(stem).lower() or bare
    if language.code in ("cs", "pl"):
        key = _FLEETING_E.sub("", key)
    if len(key) > 4 and key.isalpha():
        key = _SPELLING.sub(lambda match: _SPELLINGS[match[0]], key)
        key = re.sub(r"(.)\1", r"\1", key.replace("ian", "ia"))
    return lower, key


def _stemmable(word: str, language: Language) -> str:
    """Without its accents, unless the stemmer needs them or the word's own script."""
    if word >= "\u0370" or language.code in ("cs", "pl"):
        return word
    return anyascii(_SAME.get(word, word)).lower()


@cache
def _stemmer(code: str) -> Any:
    return Stemmer(code)
