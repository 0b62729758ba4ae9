"""An answer as the facts that it adds to the question."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from pas2_core.detection.refusals import substance

from ..protocol import Testimony
from ..sentences import Span
from .amounts import Amount, numbers_in_digits, numbers_in_words
from .dates import Date, dates
from .fact import Fact
from .focus import is_denied, lead, weigh
from .question import Question, asked_keys
from .unspaced import unspaced_polarity, unspaced_runs
from .words import Name, Token, is_negation, names_and_words, tokens

#: Keeps the search for a fact short, however long and repetitive the answer is.
_MOST_PER_KEY = 40


@dataclass(slots=True, eq=False)
class Sentence:
    span: Span
    text: str
    facts: list[Fact]
    #: The keys of all its words, the question's too. A date or a number counts as its kind.
    keys: frozenset[str]
    negated: bool


@dataclass(slots=True, eq=False)
class Claim:
    answer: Testimony
    sentences: list[Sentence]
    #: Every fact, with how likely it is to be the answer itself, from 0 to 1.
    weights: dict[Fact, float]
    #: The fact that most likely answers the question.
    main: Fact | None
    #: The facts of a direct answer, without what it adds in passing. Empty if it is not direct.
    lead: list[Fact]
    #: Its yes or no, or the option that it picks, and the words that say so.
    choice: tuple[bool | str, Span] | None
    _index: dict[Hashable, list[Fact]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for fact in self.weights:
            for key in fact.handles():
                if len(self._index[key]) < _MOST_PER_KEY:
                    self._index[key].append(fact)

    def support(self, fact: Fact) -> float:
        """How well the best of this answer's facts fits another answer's."""
        best = 0.0
        for key in fact.handles():
            for own in self._index.get(key, ()):
                if (best := max(best, fact.fit(own))) == 1:
                    return best
        if isinstance(fact, Name) and all(map(self._has_word, fact.parts)):
            return 1.0  # The same name, in lower case.
        return best

    def _has_word(self, key: str) -> bool:
        return any(own.kind == "word" for own in self._index.get(key, ()))


def read_claim(answer: Testimony, question: Question) -> Claim:
    text = answer.text
    asked = asked_keys(question, answer.query)
    given = list(_figures(question.text, question))
    sentences, words = [], []
    for span in substance(text):
        sentence, sentence_words = _read_sentence(text, span, question, asked, given)
        sentences.append(sentence)
        words.append(sentence_words)
    weights = weigh(text, ((sentence.span, sentence.facts) for sentence in sentences), question)
    main = max(weights, key=weights.__getitem__, default=None)
    stated = [fact for fact in sentences[0].facts if fact in weights] if sentences else []
    direct = lead(text, sentences[0].span, stated, main, question) if main and stated else []
    main = direct[0] if direct else main
    choice = _choice(text, sentences[0], words[0], question) if sentences else None
    return Claim(answer, sentences, weights, main, direct, choice)


def _figures(text: str, question: Question) -> Iterator[Fact]:
    """Dates and numbers. Of two that overlap, the first to be found is the fuller reading."""
    language = question.language
    taken: set[int] = set()
    spelled = numbers_in_words(text, tokens(text, 0, len(text), language), language)
    for fact in chain(dates(text, language), numbers_in_digits(text, language), spelled):
        if taken.isdisjoint(places := range(fact.start, fact.end)):
            taken.update(places)
            yield fact


def _read_sentence(
    text: str, span: Span, question: Question, asked: frozenset[str], given: list[Fact]
) -> tuple[Sentence, list[Token]]:
    start, end = span
    figures = list(_figures(text[start:end], question))
    rest = list(text[start:end])
    for figure in figures:
        rest[figure.start : figure.end] = "," * (figure.end - figure.start)
    blanked = "".join(rest)
    words = tokens(blanked, 0, len(blanked), question.language)
    facts = [
        *(f for f in figures if not any(_repeats(f, old) for old in given[:_MOST_PER_KEY])),
        *names_and_words(blanked, words, asked),
        *unspaced_runs(blanked, 0, len(blanked), asked),
    ]
    for fact in facts:
        fact.start += start
        fact.end += start
    facts.sort(key=lambda fact: fact.start)
    keys = frozenset(word.key for word in words if word.key) | {f"#{f.kind}" for f in figures}
    negated = any(is_negation(word, question.language) for word in words)
    return Sentence(span, text[start:end], facts, keys, negated), words


def _repeats(figure: Fact, given: Fact) -> bool:
    """The question's own figure. A full date still answers a question that has its year."""
    if isinstance(figure, Amount) and isinstance(given, Amount):
        return figure.value == given.value and (given.unit is not None or figure.unit is None)
    if isinstance(figure, Date) and isinstance(given, Date) and figure.month and not given.month:
        return False
    return figure.fit(given) == 1


def _choice(
    text: str, first: Sentence, words: list[Token], question: Question
) -> tuple[bool | str, Span] | None:
    start, end = first.span
    if said := unspaced_polarity(text, start):
        return said[0], (start, said[1])
    if not words:
        return None
    language, lead = question.language, words[0]
    set_off = not re.match(r" ?\w", text[start + lead.end : end]) and lead.start < 4
    if set_off and lead.lower in language.yes | language.no:
        return lead.lower in language.yes, (start + lead.start, start + lead.end)
    for word in words:
        for option in question.options:
            if word.key in option and not is_denied(text, start + word.start):
                return min(option), first.span
    if question.yes_or_no and (first.negated or question.subject <= first.keys):
        return not first.negated, first.span
    return None
