"""An answer as the facts that it adds to the question.

Offsets here are in the answer's plain text: its claims, one on each line.
"""

import re
from bisect import bisect
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ...case import CaseAnswer
from ...claims import Span
from ...claims.excerpt import Excerpt
from ...terms.amounts import Amount
from ...terms.dates import Date
from ...terms.fact import Fact, FactIndex
from ...terms.scan import Scan
from ...terms.unspaced import unspaced_polarity, unspaced_runs
from ...terms.words import Name, names_and_words
from .focus import is_denied, lead, weigh
from .question import Question, asked_keys

#: How many of the question's figures an answer's are compared with.
_MOST_GIVEN = 40
#: An answer with this many claims has no one main fact, unless the question asks for one.
_MANY_CLAIMS = 4
#: A list has at least this many items, or two names. Each is of at most this many facts.
_FEWEST_ITEMS, _LONGEST_ITEM = 3, 2
_LISTED = re.compile(
    r"(?:^|(?<=\bare )|(?<=: ))(?:[^,:]{1,30}, ){1,20}[^,]{1,30},? and [^,]{1,30}$"
    r"|^(?:[a-z]{1,20}, ){2,20}[a-z]{1,20}\.?$"
)
_TRUE_OR_FALSE = re.compile(
    r"(?:Th(?:at|is|e)(?: statement| claim)?|It)(?: is|['’]s) (not )?(true|false|(?:in)?correct)\b"
    r"(?! that)"
)
_PAIR = re.compile(r"(?:^|(?<=\bare )|(?<=[:,] ))[^,:]{1,30} and [^,]{1,30}$")
_PLACE = re.compile(r"\b(section|clause|page|paragraph|document|passage|source) \Z", re.IGNORECASE)
_LISTS = (["row", "row"], ["item", "item"])
_ITEM_GAP = re.compile(r",| and ")


@dataclass(slots=True, eq=False)
class SentenceFacts:
    span: Span
    text: str
    facts: list[Fact]
    #: The keys of all its words, the question's too. A date or a number counts as its kind.
    keys: frozenset[str]
    negated: bool


@dataclass(eq=False)
class AnswerFacts:
    answer: CaseAnswer
    plain: Excerpt
    sentences: list[SentenceFacts]
    #: Every fact that it affirms, with how likely that is to be the answer itself, from 0 to 1.
    weights: dict[Fact, float]
    #: The names and figures that it rules out: "not in 1642".
    denied: list[Fact]
    #: The fact that most likely answers the question.
    main: Fact | None
    #: The facts of a direct answer, without what it adds in passing. Empty if it is not direct.
    lead: list[Fact]
    #: Its yes or no, or the option that it picks, and the words that say so.
    choice: tuple[bool | str, Span] | None
    #: The facts of each item, if the answer is a list of names or short phrases.
    items: list[list[Fact]]
    #: It tells of many things, and has no one main fact.
    is_account: bool

    @property
    def text(self) -> str:
        return self.plain.text

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*(sentence.keys for sentence in self.sentences))

    @cached_property
    def _index(self) -> FactIndex:
        return FactIndex(self.weights)

    def locate(self, span: Span) -> Span:
        """From the plain text to the answer as it was written."""
        return self.plain.locate(*span) if span[0] < span[1] else (0, len(self.answer.text))

    def support(self, fact: Fact) -> float:
        """How well the best of this answer's facts fits another answer's."""
        best = 0.0
        for own in self._index.candidates(fact):
            if (best := max(best, fact.fit(own))) == 1:
                return best
        if isinstance(fact, Name) and all(map(self._has_word, fact.parts)):
            return 1.0  # The same name, in lower case.
        return best

    def _has_word(self, key: str) -> bool:
        return any(own.kind == "word" for own in self._index.under(key))


def read_facts(answer: CaseAnswer, scans: list[Scan], question: Question) -> AnswerFacts:
    """`scans` are of the answer's claims."""
    plain = Excerpt.joined((claim.excerpt for claim in answer.claims), "\n")
    text, asked = plain.text, asked_keys(question, answer.query)
    sentences: list[SentenceFacts] = []
    denied: list[Fact] = []
    for scanned in scans:
        start = sentences[-1].span[1] + 1 if sentences else 0
        sentences.append(sentence := _read_sentence(scanned, start, question, asked))
        denied += (
            fact
            for fact in sentence.facts
            if fact.kind != "word" and is_denied(scanned, fact.start - start)
        )
    ruled_out = set(denied)
    affirmed = [(s.span, [fact for fact in s.facts if fact not in ruled_out]) for s in sentences]
    items = _items(answer, text, affirmed)
    if affirmed:
        affirmed.insert(0, affirmed.pop(answer.parsed.main))
    weights = weigh(text, affirmed, question)
    main = max(weights, key=weights.__getitem__, default=None)
    direct = lead(text, *affirmed[0], main, question) if main and affirmed[0][1] else []
    if not question.wants and [claim.kind for claim in answer.claims[:2]] in _LISTS:
        direct = []  # Rows and items may come in any order.
    worked = question.calculates and not answer.parsed.main
    if worked and (results := [f for f in weights if isinstance(f, Amount)][2:]):
        direct = [results[-1]]  # A worked answer ends with its result.
    main = direct[0] if direct else main
    choice = _choice(sentences[0], scans[0], question) if sentences else None
    if picked := answer.parsed.choice:
        choice = picked[0], sentences[answer.claims.index(picked[1])].span
    is_account = len(sentences) >= _MANY_CLAIMS and not (question.wants or choice or items)
    return AnswerFacts(
        answer, plain, sentences, weights, denied, main, direct, choice, items, is_account
    )


def _items(
    answer: CaseAnswer, text: str, sentences: list[tuple[Span, list[Fact]]]
) -> list[list[Fact]]:
    """From a markdown list, or from a first sentence that ends in "A, B and C"."""
    items = [
        facts
        for claim, (_, facts) in zip(answer.claims, sentences, strict=True)
        if claim.kind == "item" or len(claim.text.split()) == 1
    ]
    first = sentences[0][0] if sentences else (0, 0)
    if not items and (listed := _LISTED.search(text, *first) or _PAIR.search(text, *first)):
        gaps = [gap.start() for gap in _ITEM_GAP.finditer(text, *listed.span())]
        facts = [fact for fact in sentences[0][1] if fact.start >= listed.start()]
        items = [list(item) for _, item in groupby(facts, lambda fact: bisect(gaps, fact.start))]
    plain = all(fact.kind in ("name", "word") for item in items for fact in item)
    short = all(0 < len(item) <= _LONGEST_ITEM for item in items)
    pair = len(items) == 2 and all([fact.kind for fact in item] == ["name"] for item in items)
    return items if plain and short and (pair or len(items) >= _FEWEST_ITEMS) else []


def _read_sentence(
    scanned: Scan, start: int, question: Question, asked: frozenset[str]
) -> SentenceFacts:
    given = question.scan.figures[:_MOST_GIVEN]
    figures = [f for f in scanned.figures if not _is_reference(scanned, f, question)]
    facts = [
        *(copy(f) for f in figures if not any(_repeats(f, old) for old in given)),
        *names_and_words(scanned.rest, scanned.words, asked),
        *unspaced_runs(scanned.rest, asked),
    ]
    if question.calculates and not facts:
        facts += map(copy, figures[-1:])  # The result may be one of the question's own numbers.
    for fact in facts:
        fact.start += start
        fact.end += start
        if question.calculates and isinstance(fact, Amount):
            fact.slack = min(fact.slack, 0.5)  # A sum that comes to 10,000 was not rounded.
    facts.sort(key=lambda fact: fact.start)
    keys = {word.key for word in scanned.words if word.key}
    keys |= {f"#{figure.kind}" for figure in scanned.figures}
    span = start, start + len(scanned.text)
    return SentenceFacts(span, scanned.text, facts, frozenset(keys), bool(scanned.negations))


def _is_reference(sentence: Scan, figure: Fact, question: Question) -> bool:
    """Whether it only says where the answer was found: "see page 12"."""
    place = _PLACE.search(sentence.text, max(figure.start - 12, 0), figure.start)
    cited = place is not None and place[1].lower() not in question.text.lower()
    return cited and len(sentence.figures) + len(sentence.keys) > 2


def _repeats(figure: Fact, given: Fact) -> bool:
    """The question's own figure. A full date still answers a question that has its year."""
    if figure.bound and figure.bound != given.bound:
        return False
    if isinstance(figure, Amount) and isinstance(given, Amount):
        restated = given.unit is not None or figure.unit is None
        return (
            figure.value == given.value and restated and bool(given.digits) >= bool(figure.digits)
        )
    if isinstance(figure, Date) and isinstance(given, Date) and figure.month and not given.month:
        return False
    return figure.bound == given.bound and figure.fit(given) == 1


def _choice(
    first: SentenceFacts, scanned: Scan, question: Question
) -> tuple[bool | str, Span] | None:
    """The answer's yes or no, or which of "A or B?" it picks. Both are in its first sentence."""
    if said := unspaced_polarity(first.text):
        return said[0], (0, said[1])
    for figure in scanned.figures[:1]:
        for number, offered in enumerate(question.figure_options):
            if figure.fit(offered) == 1 and not is_denied(scanned, figure.start):
                return str(number), first.span
    if not scanned.words:
        return None
    language, opening = question.language, scanned.words[0]
    set_off = not re.match(r" ?\w", first.text[opening.end :]) and opening.start < 4
    if set_off and opening.lower in language.yes | language.no:
        return opening.lower in language.yes, (opening.start, opening.end)
    if verdict := _TRUE_OR_FALSE.match(first.text):
        return (verdict[2] in ("true", "correct")) != bool(verdict[1]), verdict.span()
    if question.yes_or_no and (value := re.search(r": (true|false|yes|no)\Z", first.text.lower())):
        return value[1] in ("true", "yes"), first.span
    for word in scanned.words:
        for option in question.options:
            if word.key in option and not is_denied(scanned, word.start):
                return min(option), first.span
    if question.yes_or_no and (first.negated or question.subject <= first.keys):
        return not first.negated, first.span
    return None
