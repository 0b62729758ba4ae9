"""Telling an answer that declines the question from one that opens with a disclaimer.

A sentence is read clause by clause. An answer is a refusal when a clause declines and every other
one is an apology, advice on where to look, or the reason for declining.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from .excerpt import Span
from .refusal_phrases import (
    COURTESY,
    FIRST_PERSON,
    IMPERSONAL,
    NEGATION,
    OTHER_LANGUAGES,
    SILENT_SOURCES,
)
from .sentences import Sentence

#: A refusal shows itself within this many characters.
_OPENING = 400

_PERSONAL = re.compile("|".join([FIRST_PERSON, *OTHER_LANGUAGES.values()]), re.VERBOSE)
_IMPERSONAL = re.compile(f"{IMPERSONAL}|{SILENT_SOURCES}", re.VERBOSE)
_COURTESY = re.compile(COURTESY, re.VERBOSE)
# Every refusal holds one of these, and most sentences hold none, which spares them the phrases.
_CUE = re.compile(
    r"n't|\b(?:i|no|not|nothing|nowhere|none|cannot|[dc][oa]nt|un(?:able|known|sure|clear|answerable)"
    r"|impossible|insufficient|difficult|hard|question|my|me|please|n/a|idk|dunno|knows|silent|lacks?"
    r"|je|pas|ignore|aucune?|rien|ni|descon\w+|ich|keine|nichts?|non|não|ik|geen|j[ae]g|nie|tôi"
    r"|ne(?:v[íiy]|m[áoůô]|zn|po[zd]|dok|naš|pam|js|ní|lze)\w*|bil[gm]i\w*|\w+(?:m[ae]m|rum|dım)|emin"
    r"|irrelevant|unrelated|unavailable|need|null|not?_\w+|we|netuším|ingen|fikrim|tiedä|osaa|voi|nem|nincs|nu|si(?:jui|na|wezi)"
    r"|alam|wala)\b|[\u0370-\u1dff\u3040-\ud7ff]"
    f"|(?x:{NEGATION})"
)
#: Declines something else than the question, so that whatever follows is an answer.
_DISCLAIMER = re.compile(
    r"real.time|\b(?:access|browse|opinions?|current|latest|up.to.date|sure|certain|definitive"
    r"|advice|exact|sûre?|segur[oa]|sicher|sicur[oa]|certeza|уверен)|[确確]定"
)
#: A sentence about what the sources have in place of an answer.
_ON_SOURCES = re.compile(
    r"\b(?:passages?|context|documents?|information|question|they (?:do|only))\b"
)
_HEDGE = r"maybe|perhaps|probably|possibly|likely|i (?:think|believe|guess)|my (?:best )?guess"
_BUT = (
    r"but|however|though|although|mais|pero|aber|ma|mas|maar|но|ale|nicméně|ama|ancak|tetapi|namun"
)
_TURN = re.compile(
    rf"[;—]|\b(?:{_BUT}|because)\b,?"
    rf"|[,:–-] (?=(?:{_HEDGE}|it(?:'s| is| was| might| may)|the answer is)\b)"
    r"|但是?|不过|(?<=ません)が|지만|لكن|लेकिन"
)
_CONCESSION = re.compile(r"\W*(?:while|although|though|even though)\b[^,]{0,200},")
_OFFERS = re.compile(
    rf"\b(?:{_BUT}|{_HEDGE}|that said|still|the answer|(?:might|may|could) be)\b|但|が|지만|لكن"
    rf"|लेकिन"
)
_GUESSES = re.compile(
    rf"\b(?:{_HEDGE}|(?:might|may|could) (?:be|have)|(?:{_BUT}),? (?:it|c'est|es)|the answer is"
    r"|peut-être|quizás?|creo que|vielleicht|wahrscheinlich|forse|talvez|возможно)\b|可能|たぶん"
)
_QUOTED_WORDS = re.compile(r"""(?<!\w)['"“‘«]((?:[^'"“”«»\n]|'(?=\w)){1,80})['"”»]""")
_FIGURE = re.compile(r"\d+|\w+@\w+|://\w+")
_NAME = re.compile(r"(?<=\w )[^\W\d_a-z]\w")
_BARE_ANSWER = re.compile(r"\S{1,30}(?: \S+)?$|(?!It|Th)\w+ (?:is|was) the")
_ABOUT_WORDS = re.compile(r"\b(?:translat\w+|means?|meaning|say)\b")
_QUOTED = re.compile(r'"[^"\n]{1,120}"|“[^”\n]{1,120}”|(?<!\*)\*[^*\n]{1,120}\*(?!\*)')
# "I Don't Know How to Love Him" is a song, and "Charles I was unable" is no apology.
_TITLE = re.compile(
    r"\bI(?:'m)? (?:Don't|Do Not|Can't|Cannot|Won't|Not|Have No) [A-Z][a-z]+"
    r"|\b(?!Sorry|While|Since|Though|Although|Because|Maybe|Well|However|Apologies|Hmm)"
    r"[A-Z][a-z]{3,12}(?<!ly) I(?= (?:was|did|could|would)\b)"
)


class Declining(Enum):
    #: "I can't be sure, but...", or "The passages do not say." An answer may follow.
    IN_PART = auto()
    #: "I don't know." What follows is background, unless it is offered as a guess.
    FLATLY = auto()


def how_it_declines(sentences: Sequence[Sentence], question: str) -> Declining | None:
    """None unless the answer opens by declining."""
    seen = 0
    for sentence in sentences:
        if seen > _OPENING:
            break
        if _may_decline(sentence) and _declines(masked := _masked(sentence.text)):
            if _quotes_a_refusal(question):
                return None
            guesses = any(_GUESSES.search(each.text.lower()) for each in sentences)
            flat = _PERSONAL.search(masked) and not (guesses or _DISCLAIMER.search(masked))
            # Words that add no name and no figure to the question are no answer to it.
            asked = question.lower()
            before = sentences[: sentences.index(sentence)]
            bare = not any(_adds_to(asked, each.text) for each in (before if flat else sentences))
            return Declining.FLATLY if bare and (flat or not guesses) else Declining.IN_PART
        seen += len(sentence.text)
    return None


def _quotes_a_refusal(question: str) -> bool:
    """As in: What does 'je ne sais pas' mean? "I don't know" is then the answer."""
    asked = question.replace("’", "'").lower()
    return is_about_words(asked) and any(map(_declines, _QUOTED_WORDS.findall(asked)))


def assertions(sentences: Sequence[Sentence], question: str, declined: bool) -> Iterator[Sentence]:
    """The sentences without the clauses that decline.

    In an answer that opened by declining, the apology, the advice and the reason go too.
    """
    asked = question.lower() if declined else ""
    flatly = False
    for sentence in sentences:
        masked = _masked(sentence.text) if declined or _may_decline(sentence) else ""
        if sentence.kind == "code" or not (declined or _declines(masked)):
            yield sentence
            continue
        offers = _OFFERS.search(masked)
        kept: list[Span] = []
        dropped = False
        for start, end in _clauses(masked):
            clause, written = masked[start:end], sentence.text[start:end]
            if _PERSONAL.search(clause):
                flatly = flatly or not _DISCLAIMER.search(clause)
            elif not _IMPERSONAL.search(clause):
                aside = _COURTESY.search(clause) or _ON_SOURCES.search(clause)
                # After a flat refusal, a sentence with nothing specific in it gives the reason.
                reason = flatly and not offers and not _is_specific(written, asked)
                if _has_new_figure(written, asked, clause) or not (aside or reason):
                    kept.append((kept.pop()[0] if kept and not dropped else start, end))
                    dropped = False
                    continue
            dropped = True
        yield from (sentence.part(*span) for span in kept)


def is_about_words(question: str) -> bool:
    return bool(_ABOUT_WORDS.search(question.lower()))


def _may_decline(sentence: Sentence) -> bool:
    text = sentence.text.replace("’", "'").lower()
    return sentence.kind not in ("code", "row") and bool(_CUE.search(text))


def _declines(masked: str) -> bool:
    clauses = (masked[start:end] for start, end in _clauses(masked))
    return any(_PERSONAL.search(clause) or _IMPERSONAL.search(clause) for clause in clauses)


def _has_new_figure(written: str, asked: str, clause: str) -> bool:
    """A figure or an address that the question lacks. The year of a model's training is none."""
    about_itself = re.search(r"\bmy (?:\w+ )?(?:training|knowledge|update)|\bpassage", clause)
    return not about_itself and any(figure not in asked for figure in _FIGURE.findall(written))


def _adds_to(asked: str, written: str) -> bool:
    return _has_new_figure(written, asked, written.lower()) or _is_specific(written, asked)


def _is_specific(written: str, asked: str) -> bool:
    # Four letters are compared, since many languages change the end of a name.
    names = (written[name.start() :][:4] for name in _NAME.finditer(written))
    new = any(name[0].isupper() and name.lower() not in asked for name in names)
    return new or bool(_BARE_ANSWER.match(written))


def _masked(text: str) -> str:
    """In lower case, with titles and quotations blanked out. Offsets stay as they are."""

    def blank(match: re.Match[str]) -> str:
        return "x" * len(match[0])

    text = _TITLE.sub(blank, text.replace("’", "'").replace("İ", "I"))
    return (text if _QUOTED.fullmatch(text.strip()) else _QUOTED.sub(blank, text)).lower()


def _clauses(masked: str) -> Iterator[Span]:
    """Those that hold a word, without the spaces and commas around them."""
    concession = _CONCESSION.match(masked)
    cuts = [(0, 0), *([(concession.end(),) * 2] if concession else [])]
    cuts += [turn.span() for turn in _TURN.finditer(masked, cuts[-1][1])]
    for (_, start), (end, _) in zip(cuts, [*cuts[1:], (len(masked), 0)], strict=True):
        clause = masked[start:end]
        if any(map(str.isalnum, clause)):
            yield end - len(clause.lstrip(" ,、，")), start + len(clause.rstrip(" ,、，"))
