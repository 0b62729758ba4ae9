"""What a question asks for, and which words it already has."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ...terms.fact import Fact, Kind
from ...terms.languages import Language
from ...terms.scan import Scan, scan
from ...terms.unspaced import pieces
from ...terms.words import Token, runs, tokens

_WANTS: dict[Kind, str] = {
    "number": r"\bhow (?:many|much|long|tall|high|old|far|big|large|deep|fast|heavy|wide|hot)\b"
    r"|\bwhat (?:age|percent\w*|number|temperature)\b|\bcombien\b|\bcuánt|\bwie (?:viel|hoch|lang)"
    r"|\bquant[ioea]s?\b|\bhoeveel|сколько|\bkolik|\bile\b"
    r"|多少|几|いくつ|몇|\bwhat(?: is|'s| was) the (?:\w+ )?"
    r"(?:population|height|length|distance|speed|number|age|area|depth|mass|weight|point)\b",
    "date": r"\bwhen\b|\b(?:what|which) (?:year|date|day|month|century|decade)\b|\bquand\b"
    r"|\bquelle année|\bcuándo|\bqué año|\bwann\b|\bwelchem jahr|\bquando\b|\bwanneer|когда"
    r"|\bkdy\b|\b(?:kter|jak)\w+ (?:\w+ )?(?:ro[ck]|dn[ei]|den|měsíc|dat)|\bkiedy\b|którym roku"
    r"|каком году|哪一?年|什么时候|何年|いつ|언제"
    r"|\bwhat(?: is|'s| was) the (?:\w+ )?(?:date|year)\b",
    "name": r"\b(?:who|whom|whose|where|qui|où|quién|dónde|wer"
    r"|wo|chi|dove|quem|onde|кто|где|kdo|koho|komu|kde|jméno|jmen\w+|název|kto|gdzie)\b"
    r"|谁|誰",
}
_ASKS = re.compile(
    "|".join(f"(?P<{kind}>{words})" for kind, words in _WANTS.items())
    + r"|(?P<open>\b(?:why|how|explain|describe|summari[sz]e|compare|tell me about|write)\b)"
    + r"|\b(?:what|which)\b"
)
_EXAMPLES = re.compile(
    r"\b(?:some|few|several|examples?|ideas|tips|ways|suggest\w*|recommend\w*|famous|popular|good"
    r"|best|(?:name|list|give(?: me)?) (?:\d+|two|three|four|five|ten))\b"
)
_ADVICE = re.compile(r"\b(?:tips|ideas|advice|suggestions|ways to)\b")
_CLOSED = re.compile(
    r"\W*(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would|should)(?:n['’]t)?\b"
    r"(?! you (?:\w+ )?(?:tell|name|say|know|give|list|provide|explain|identify))"
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    language: Language
    scan: Scan
    #: The kind of fact that would answer it, if its wording says.
    wants: Kind | None
    #: It asks for an explanation, which can be put in many ways.
    open_ended: bool
    #: It asks for some of many things, so two lists need not be the same.
    wants_examples: bool
    yes_or_no: bool
    #: It gives several numbers to work with.
    calculates: bool
    #: The keys of its words. A sentence that has them all restates it.
    subject: frozenset[str]
    #: For "A or B?", the keys that tell each option from the others.
    options: tuple[frozenset[str], ...]
    #: The same for "9.9 or 9.11?".
    figure_options: tuple[Fact, ...]


def read_question(text: str, language: Language) -> Question:
    lower = text.lower()
    asks = _ASKS.search(lower)
    closed = bool(_CLOSED.match(lower))
    group = None if closed or not asks else asks.lastgroup
    words = tokens(text, language)
    options = _options(text, words, closed)
    subject = frozenset(word.key for word in words if word.key.isalpha())
    wants = next((kind for kind in _WANTS if kind == group), None)
    scanned = scan(text, language)
    pairs = pairwise(scanned.figures)
    figures = next(((a, b) for a, b in pairs if text[a.end : b.start].strip(" $€£") == "or"), ())
    return Question(
        text,
        language,
        scanned,
        wants,
        open_ended=group == "open" or (not (wants or closed) and bool(_ADVICE.search(lower))),
        wants_examples=bool(_EXAMPLES.search(lower)) or (group == "open"),
        yes_or_no=closed and not (options or figures),
        calculates=wants != "date" and sum(f.kind == "number" for f in scanned.figures) > 1,
        subject=subject,
        options=options,
        figure_options=figures,
    )


def asked_keys(question: Question, wording: str) -> frozenset[str]:
    """The words of the question and of one rewording. An answer that repeats them adds nothing."""
    text = question.text if wording == question.text else f"{question.text}\n{wording}"
    keys = {token.key or token.lower for token in tokens(text, question.language)}
    return pieces(text) | keys


def _options(text: str, words: list[Token], closed: bool) -> tuple[frozenset[str], ...]:
    joint = next((word for word in reversed(words) if word.lower == "or"), None)
    if not joint:
        return ()
    phrases = list(runs(text, words[1:]))
    before = [run for run in phrases if run[-1].end <= joint.start]
    after = [run for run in phrases if run[0].start >= joint.end]
    if not before or not after:
        return ()
    named = after[0][0].text[0].isupper()
    comma = re.search("[,:]", text[: joint.start])
    listed = [run for run in before if comma and run[0].start > comma.start()]
    if named and len(after) == 1:
        first = [run for run in listed or before[-1:] if run[0].text[0].isupper()]
    else:
        first = before[-1:] if closed else listed if len(after) == 1 and len(listed) < 4 else []
    keys = [frozenset(token.key for token in run) for run in (*first[-5:], after[0])]
    shared = frozenset.intersection(*keys)
    options = tuple(option - shared for option in keys)
    return options if all(options) else ()
