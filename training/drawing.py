"""Marked answers, drawn from the scenes."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pas2_core.detection.case import Source
from pas2_core.detection.claims import read_answer
from pas2_core.training.example import RIGHT
from pas2_core.training.marking import Mark

from .scenes import Scene, Variant

Answer = tuple[str, list[Mark]]


class Sheet(NamedTuple):
    """A question, its sources, and marked answers to it."""

    query: str
    sources: list[Source]
    answers: list[Answer]


def sheet_of(scene: Scene, draws: int, chance: random.Random, strays: Sequence[str] = ()) -> Sheet:
    """`strays` are passages on other subjects, to be mixed in."""
    passages = [text for kind, text in scene.parts if kind == "passage"]
    cites = any(
        re.search(r"\[\d|(?i:passage) \d", text) for r in scene.replies for s in r for text, _ in s
    )
    for stray in strays:
        passages.insert(len(passages) if cites else chance.randint(0, len(passages)), stray)
    sources = [Source("context", number, text) for number, text in enumerate(passages)]
    calls: list[tuple[str, str]] = []
    for number, (kind, text) in enumerate(scene.parts):
        if kind == "call":
            name, _, arguments = text.partition(" ")
            calls.append((name, arguments))
        elif kind == "result":
            sources.append(
                Source("message", number, text, None, "tool", calls.pop(0) if calls else None)
            )
        elif kind == "system" or kind == "user":
            sources.append(Source("message", number, text, None, kind))
    query = [text for kind, text in scene.parts if kind == "user"][-1]
    drawn = (_draw(reply, chance) for reply in scene.replies for _ in range(draws))
    return Sheet(query, [s for s in sources if s.text.strip()], list(dict(drawn).items()))


def _draw(reply: list[list[Variant]], chance: random.Random) -> Answer:
    """Most real answers have no fault or one, so most choices fall on a right variant."""
    faulty = chance.choice([0.0, 0.15, 0.3, 0.3, 0.5])
    pieces = []
    for variants in reply:
        right = [variant for variant in variants if variant[1] in RIGHT]
        wrong = [variant for variant in variants if variant[1] not in RIGHT]
        # Inventions are rarer in the scenes than in real answers.
        share = faulty * (2 if any(label == "unsupported" for _, label in wrong) else 1)
        pieces.append(chance.choice(wrong if wrong and chance.random() < share else right))
    # A wrong variant may leave words out, and then the words beside the gap are the wrong ones.
    text, marks = joined(pieces)
    return text, [
        m if m.end > m.start else m._replace(start=m.start - 3, end=m.end + 1) for m in marks
    ]


def joined(pieces: Sequence[Variant]) -> Answer:
    text, marks = "", []
    for words, label in pieces:
        if label != "supported":
            labels = ("unsupported", "contradicted") if label == "wrong" else (label,)
            start = len(text) + len(words) - len(words.lstrip())
            marks.append(Mark(start, len(text) + len(words.rstrip()), labels))
        text += words
    return text, marks


def labelled_sentences(answer: Answer) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each sentence of plain prose, with the labels of its marks."""
    text, marks = answer
    for claim in read_answer(text).claims:
        if claim.kind == "prose" and not claim.topic:
            own = (mark for mark in marks if mark.start < claim.end and claim.start < mark.end)
            yield claim.text, tuple(label for mark in own for label in mark.labels)
