"""From a chat answer to the claims that it makes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .choices import options_of, pick
from .excerpt import Excerpt
from .refusals import Declining, assertions, how_it_declines, is_about_words
from .sentences import Sentence, sentences_of
from .small_talk import claim_start, is_assent, is_decoration, is_formula, lists_sources

_THINKING = re.compile(
    r"""\s*(?: <(think|thinking|thought|reasoning|scratchpad)>.*?(?:</\1>|\Z)
             | \[THINK\].*?(?:\[/THINK\]|\Z) )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
#: Some chat templates open the block themselves, so that the answer has only its end.
_END_OF_THINKING = re.compile(r"^</think>\s*?$", re.MULTILINE)
#: JSON keys whose values are about the answer, and no part of it.
_ABOUT_THE_ANSWER = re.compile(
    r"(?:confidence|certainty|sources?|citations?|references?|thoughts?|thinking)(?: \w+)?: "
)
_LABELLED = re.compile(r"(?:\banswer\W{0,2}:\W*|\\boxed\{)\Z", re.IGNORECASE)
_ANNOUNCED = re.compile(r"\bthe (?:final |correct )?answer is\b", re.IGNORECASE)
#: A claim this short says no more than which option it picks.
_LONGEST_PICK = 30


@dataclass(frozen=True, slots=True)
class ParsedAnswer:
    #: All that might assert something, for a judge that can tell whether it does.
    sentences: list[Sentence]
    #: What plainly does: without disclaimers, questions, lead-ins and offers of help.
    claims: list[Sentence]
    #: How it opens by declining, if it does, whatever follows.
    declines: Declining | None = None
    #: For a multiple-choice question, the letter that it picks and the claim that says so.
    choice: tuple[str, Sentence] | None = None
    #: The number of the claim that gives the answer itself: the first, or one after "Answer:".
    main: int = 0

    @property
    def is_refusal(self) -> bool:
        return self.declines is not None and not self.claims

    @property
    def withholds(self) -> bool:
        """Whether it gives no answer to compare, though it may add some background."""
        return self.is_refusal or self.declines is Declining.FLATLY


def read_answer(text: str, question: str = "") -> ParsedAnswer:
    written = list(sentences_of(text, _past_thinking(text)))
    sentences = list(_without_small_talk(written))
    declines = how_it_declines(sentences, question)
    claims = list(_without_small_talk(list(assertions(sentences, question, bool(declines)))))
    if not declines:
        # "Thank you" is the answer to "What does merci mean?"
        claims = claims or sentences or (written if is_about_words(question) else [])
        claims = claims or [sentence for sentence in written if is_assent(sentence.text)]
    claims = [claim for claim in claims if not _is_idle(claim.text)] or claims
    candidates = _candidates(written, claims)
    options = options_of(question)
    if not options or not (picked := pick(claims, options)):
        return ParsedAnswer(candidates, claims, declines, main=_announced(text, claims))
    letter, claim = picked
    if len(claim.text) <= _LONGEST_PICK and options[letter]:
        spelled = Excerpt.standing_for(options[letter], claim.start, claim.end)
        claims[claims.index(claim)] = claim = replace(claim, excerpt=spelled)
    return ParsedAnswer(claims, claims, declines, (letter, claim))


def is_refusal(text: str, question: str = "") -> bool:
    """Whether `text` declines and gives no answer. A disclaimer before an answer is no refusal."""
    return read_answer(text, question).is_refusal


def _candidates(written: list[Sentence], claims: list[Sentence]) -> list[Sentence]:
    """Whole sentences, since a courtesy or a disclaimer can have a claim inside it."""
    claimed = {claim.start for claim in claims}
    return [
        sentence
        for sentence in written
        if sentence.start in claimed
        or not (_is_about_the_answer(sentence) or is_formula(sentence.text))
    ]


def _announced(text: str, claims: list[Sentence]) -> int:
    for number, claim in reversed(list(enumerate(claims))):
        labelled = _LABELLED.search(text, max(claim.start - 24, 0), claim.start)
        if labelled or _ANNOUNCED.search(claim.text):
            return number
    return 0


def _is_idle(sentence: str) -> bool:
    """Filler, such as "Certainly!" or an emoji. It is a claim only if the answer has no other."""
    asks = sentence.endswith(("?", "？", "؟")) and not any(map(str.isdigit, sentence))
    return asks or is_assent(sentence) or is_decoration(sentence)


def is_only_thinking(text: str) -> bool:
    """Whether nothing but white space is left after a leading block of thinking."""
    return not text[_past_thinking(text) :].strip()


def _past_thinking(text: str) -> int:
    if thinking := _THINKING.match(text):
        return thinking.end()
    end = _END_OF_THINKING.search(text)
    return end.end() if end and "<think>" not in text[: end.start()] else 0


def _without_small_talk(sentences: list[Sentence]) -> Iterator[Sentence]:
    for sentence in sentences:
        if sentence.kind in ("code", "row"):
            yield sentence
        elif not _is_about_the_answer(sentence):
            start = claim_start(sentence.text)
            if start < len(sentence.text):
                yield sentence.part(start, len(sentence.text)) if start else sentence


def _is_about_the_answer(sentence: Sentence) -> bool:
    if sentence.kind == "field":
        return bool(_ABOUT_THE_ANSWER.match(sentence.text))
    return sentence.kind == "heading" or any(map(lists_sources, (sentence.text, sentence.topic)))
