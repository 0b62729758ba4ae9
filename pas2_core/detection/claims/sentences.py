"""Any text as sentences of plain words, each with its place in the original."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import sentencex

from .excerpt import Excerpt, Span
from .fields import fields_of, is_json
from .markdown import Block, blocks_of
from .notation import without_notation

#: A longer sentence comes in pieces, so that each fits into a model beside its evidence.
_LONGEST = 600
#: The splitter's time grows with the square of some inputs, so it gets this much at once.
_WINDOW = 4000
#: A heading or a lead-in is repeated with each sentence under it, so only its end is kept.
_LONGEST_TOPIC = 120
_LINE = re.compile(r"[^\n]+")
#: The splitter, set to English, takes the dot of "20. Juli" or "7. března" for a full stop.
_ORDINAL = re.compile(r"(?<![\d.,])\d{1,2}\. \Z")
_AFTER_ORDINAL = re.compile(r"\d|Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez|Jahrh")
#: It also ends a sentence inside "5 p.m. CET" and "2,5 Mio. Euro".
_ABBREVIATED = re.compile(
    r"(?<=[ap]\.m\. )[A-Z]{2,4}\b"
    r"|(?:(?<=\b(?:Mio|Mrd|Tsd|bzw|ggf|Abs|z\.B|Sra)\. )|(?<=\b(?:ca|Nr|Rs)\. )"
    r"|(?<=\b(?:inkl|zzgl|z\. B)\. ))\w"
)
_TITLE = re.compile(r"(?:\d+\. )?[^\d.!:=]*:?")
_STATES = re.compile(r"\b(?:is|are|was|were|has|have)\b(?!.*\?)")
_MARKUP = "*_`$"

SentenceKind = Literal["prose", "item", "heading", "row", "field", "code"]


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    """A sentence, a list item, a table row, a JSON value or a block of code."""

    excerpt: Excerpt
    #: Its place in the original, with the markup at its edges.
    start: int
    end: int
    kind: SentenceKind = "prose"
    #: The heading or the lead-in that it stands under, or what its JSON object is about.
    topic: str = ""

    @property
    def text(self) -> str:
        """Without markup and citations."""
        return self.excerpt.text

    def part(self, start: int, end: int) -> "Sentence":
        first, last = self.excerpt.locate(start, end)
        first, last = first if start else self.start, last if end < len(self.text) else self.end
        return Sentence(self.excerpt.cut(start, end), first, last, self.kind, self.topic)


def sentences_of(text: str, start: int = 0) -> Iterator[Sentence]:
    """The sentences of `text[start:]`, in order. A reader of a large text can stop at any one."""
    if is_json(text[start:].strip()):
        yield from _fields(Excerpt.verbatim(text[start:], start))
        return
    blocks = list(blocks_of(text, start))
    bold_headings = sum(block.kind == "bold" for block in blocks) > 1
    heading = lead_in = ""
    for block in blocks:
        if is_json(block.excerpt.text):
            yield from _fields(block.excerpt)
        elif block.kind == "code":
            pieces = _pieces(block.excerpt)
            yield from (Sentence(piece, *_place(piece), "code") for piece in pieces)
        elif block is not blocks[-1] and _is_heading(block, bold_headings):
            heading, lead_in = block.excerpt.text[-_LONGEST_TOPIC:], ""
            yield Sentence(block.excerpt, *_place(block.excerpt), "heading")
        else:
            kind: SentenceKind = "prose"
            if block.kind == "item" or block.kind == "row":
                kind = block.kind
            lead_in = lead_in if kind != "prose" else ""
            prose = without_notation(block.excerpt)
            for piece in _pieces(prose.strip()) if kind == "row" else _split(prose):
                yield Sentence(piece, *_with_markup(text, piece), kind, lead_in or heading)
                lead_in = piece.text[-_LONGEST_TOPIC:] if piece.text.endswith(":") else lead_in


def sentence_spans(line: str) -> Iterator[Span]:
    """The sentences of one line of plain text."""
    start = 0
    while start < len(line):
        window = line[start : start + _WINDOW]
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", window)]
        ends = [end for end in ends[:-1] if not _goes_on(window, end)]
        if start + _WINDOW >= len(line) or not ends:
            ends.append(len(window))
        yield from zip((start + at for at in [0, *ends]), (start + at for at in ends), strict=False)
        start += ends[-1]


def _goes_on(text: str, at: int) -> bool:
    """Whether the dot before this place ends an ordinal or an abbreviation, and no sentence."""
    continued = text[at : at + 1].islower() or _AFTER_ORDINAL.match(text, at)
    ordinal = continued and _ORDINAL.search(text, max(at - 4, 0), at)
    return bool(ordinal or _ABBREVIATED.match(text, at))


def _is_heading(block: Block, bold_headings: bool) -> bool:
    """A title, as opposed to a statement that is set as one: "## Answer: Lima"."""
    text = block.excerpt.text
    if block.kind == "heading":
        return not (re.search(r": \S|\.\Z", text) or _STATES.search(text))
    return block.kind == "bold" and bold_headings and bool(_TITLE.fullmatch(text))


def _split(prose: Excerpt) -> Iterator[Excerpt]:
    for line in _LINE.finditer(prose.text):
        for start, end in sentence_spans(line[0]):
            yield from _pieces(prose.cut(line.start() + start, line.start() + end).strip())


def _pieces(whole: Excerpt) -> Iterator[Excerpt]:
    start, text = 0, whole.text
    while len(text) - start > _LONGEST:
        limit = start + _LONGEST
        gaps = (
            text.rfind(gap, start + _LONGEST // 2, limit) + 1 for gap in ("\n", ", ", "，", " ")
        )
        end = next(filter(None, gaps), limit)
        if (piece := whole.cut(start, end).strip()).text:
            yield piece
        start = end
    if (piece := whole.cut(start).strip() if start else whole).text:
        yield piece


def _fields(document: Excerpt) -> Iterator[Sentence]:
    for field in fields_of(document):
        for number, piece in enumerate(_split(field.value)):
            start, end = _place(piece)
            if field.key and not number:
                if field.key_start is not None:
                    start, end = field.key_start, field.end if end == field.value.ends[-1] else end
                key = Excerpt.standing_for(field.key, start, piece.ends[0])
                piece = Excerpt.joined([key, piece], ": ")
            yield Sentence(piece, start, end, "field", field.topic)


def _place(excerpt: Excerpt) -> Span:
    return excerpt.locate(0, len(excerpt.text))


def _with_markup(text: str, excerpt: Excerpt) -> Span:
    """Its place, widened so that it does not start or end inside **bold** text."""
    start, end = _place(excerpt)
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    opening = before[len(before.rstrip(_MARKUP + "[")) :]
    if before[: -len(opening) or None][-1:].strip():
        opening = ""  # It closes the sentence before.
    return start - len(opening), end + len(after) - len(after.lstrip(_MARKUP))
