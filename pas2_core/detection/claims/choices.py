"""Multiple-choice questions: their options, and the one that an answer picks."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .sentences import Sentence

#: How options are marked, and their labels in order. A number must open its line.
_MARKS = (
    (re.compile(r"(?<!\S)\(?([A-Ja-j])[).:] +"), "ABCDEFGHIJ"),
    (re.compile(r"^ *\(?([1-9])[).] +", re.MULTILINE), "123456789"),
)
#: Without this, numbered lines are more likely steps or several questions.
_ASKS_TO_CHOOSE = re.compile(r"\b(?:which|choose|pick|select)\b", re.IGNORECASE)
_LETTER = r"[(\[]?([A-J]|[a-j](?=[).\]]|\Z))(?![\w'’+-])"
_ANNOUNCED = re.compile(
    r"(?i:answer|option|choice|choose|pick|go with|réponse|respuesta|antwort|resposta|ответ|答案)"
    rf"(?i: is| would be| est| es| ist|是)?[:：]? ?(?i:option )?{_LETTER}"
    r"|(?i:option|choice) \(?([1-9])\b"
)
_LEADING = re.compile(
    rf"(?:(?i:it is|it's) )?{_LETTER}(?:[).:,\]]| [-–(]| is\b|\Z)|\(?([1-9])(?:\)|\. )"
)
_LONGEST_OPTION = 200


def options_of(question: str) -> dict[str, str]:
    """The text of each option, by its label. Empty unless they run A, B... or 1, 2..."""
    for pattern, labels in _MARKS:
        marks: list[re.Match[str]] = []
        for mark in pattern.finditer(question):
            if labels.find(mark[1].upper()) == len(marks):
                marks.append(mark)
        # "A. B. Smith" is a name.
        if len(marks) < 2 or any(one.end() == other.start() for one, other in pairwise(marks)):
            continue
        if labels.isalpha() or _ASKS_TO_CHOOSE.search(question, 0, marks[0].start()):
            ends = [*(mark.start() for mark in marks[1:]), len(question)]
            texts = (question[mark.end() : end] for mark, end in zip(marks, ends, strict=True))
            lines = (text.partition("\n")[0].strip(" ,;?.")[:_LONGEST_OPTION] for text in texts)
            return dict(zip(labels, lines, strict=False))
    return {}


def pick(claims: Sequence[Sentence], options: dict[str, str]) -> tuple[str, Sentence] | None:
    """The label that is announced last, else the one that opens, else the option that is named."""
    for claim in reversed(claims):
        for letter, number in reversed(_ANNOUNCED.findall(claim.text)):
            if (label := letter.upper() or number) in options:
                return label, claim
    leading = _LEADING.match(claims[0].text) if claims else None
    if leading and (label := leading[2] or leading[1].upper()) in options:
        return label, claims[0]
    for claim in claims:
        named = [
            label
            for label, text in options.items()
            if text and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", claim.text, re.IGNORECASE)
        ]
        if len(named) == 1:
            return named[0], claim
    if len(claims) == 1 and (label := claims[0].text.rstrip(".")) in options:
        return label, claims[0]
    return None
