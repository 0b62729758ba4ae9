"""Taking claims out of an answer, so that what is left is still well-formed markdown."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .claims import Sentence, Span, sentences_of
from .exact.citations import end_with_markers

#: Stands where text was taken out. It is a noncharacter, which no text should hold.
_GAP = "\ufdd0"
_ITEM = re.compile(r"([ \t>]*)(?:(\d{1,9})[.)]|[-*+•])[ \t]+(?:\[[ xX]\] )?")
_HEADING = re.compile(r" *(#{1,6}) | *\*\*[^*]+\*\*:?\s*$")
_INTRODUCES = re.compile(r"[:：][*_]*\s*$")
#: A few words in bold, which only named what was taken out after them.
_LABEL = re.compile(rf"\A\*\*(?:[^\s*]+ ){{0,2}}[^\s*\d]+\*\*(?=:? *{_GAP})")
_UNDERLINE = re.compile(r" *={3,}\s*$")
TABLE_RULE = re.compile(r" *\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?\s*$")
FENCED = re.compile(r"^ *(```|~~~).*?(^ *\1[`~]*|\Z)", re.MULTILINE | re.DOTALL)


@dataclass
class _Line:
    text: str
    gone: bool = False

    @property
    def item(self) -> re.Match[str] | None:
        return _ITEM.match(self.text)

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip(" \t"))

    @property
    def level(self) -> int | None:
        """Of a heading. A line in bold is the lowest."""
        return (len(found[1] or "") or 7) if (found := _HEADING.match(self.text)) else None


def without_claims(text: str, bad: Sequence[Span]) -> str:
    """Each goes with its whole sentence, and with what only led up to it."""
    if not bad:
        return text
    hit = [
        s for s in sentences_of(text) if any(s.start < end and start < s.end for start, end in bad)
    ]
    if any(sentence.kind == "field" for sentence in hit):
        return ""  # JSON with a field missing would break its reader.
    lines = [_Line(line) for line in _with_gaps(text, hit).split("\n")]
    for line in lines:
        if _GAP in line.text:
            rest = line.text[line.item.end() :] if line.item else line.text
            line.gone = not any(map(str.isalnum, _LABEL.sub("", rest)))
    _drop_children(lines)
    _drop_introductions(lines)
    _renumber(lines)
    return _joined(lines)


def whole_span(text: str, sentence: Sentence) -> Span:
    """With its citation markers, the bars of its row, or the fences of its code."""
    start, end = sentence.start, end_with_markers(text, sentence.end)
    if sentence.kind == "row":
        return text.rfind("\n", 0, start) + 1, (text + "\n").index("\n", end)
    fences = (found.span() for found in FENCED.finditer(text)) if sentence.kind == "code" else ()
    return next((span for span in fences if span[0] <= start < span[1]), (start, end))


def _with_gaps(text: str, sentences: Sequence[Sentence]) -> str:
    pieces, done = [], 0
    for sentence in sentences:
        start, end = whole_span(text, sentence)
        if end <= done:
            continue
        before, gap = text[done : max(start, done)], _GAP
        if sentence.kind == "row":
            gap = f"|{_GAP}"
        elif sentence.kind != "code" and (mark := _shared_mark(text[start:end])):
            if text.count(mark, text.rfind("\n", 0, start) + 1, start) % 2:
                before, gap = before.rstrip(" "), f"{mark} {_GAP}"
            else:
                gap, end = f"{_GAP}{mark}", len(text) - len(text[end:].lstrip(" "))
        pieces += [before, gap]
        done = end
    return "".join([*pieces, text[done:]])


def _shared_mark(sentence: str) -> str:
    """Of emphasis that it opens or closes for other sentences too."""
    if sentence.count("**") % 2:
        return "**"
    return "*" if sentence.count("*") % 2 and "*" in (sentence[0], sentence[-1]) else ""


def _drop_children(lines: list[_Line]) -> None:
    parent: _Line | None = None
    for line in (line for line in lines if line.text.strip()):
        if not (parent and parent.item and line.indent > parent.indent):
            parent = line if line.gone else None
        elif line.item or line.gone or FENCED.match(line.text):
            line.gone = True
        else:  # The item goes on in this line, which takes its place.
            parent.text, parent.gone = parent.item[0] + line.text.lstrip(), False
            line.gone, parent = True, None


def _drop_introductions(lines: list[_Line]) -> None:
    """From the bottom up, since a heading may have held only a lead-in."""
    written = [line for line in lines if line.text.strip()]
    following: _Line | None = None
    for line, below in zip(written[::-1], [None, *written[:0:-1]], strict=True):
        if not line.gone and below and below.gone and not _still_leads(line, below, following):
            *kept, last = sentences_of(line.text) if not TABLE_RULE.match(line.text) else [None]
            line.gone = not (kept and last) or bool(line.level)
            line.text = line.text if line.gone or not last else line.text[: last.start].rstrip()
        following = following if line.gone else line


def _still_leads(line: _Line, gone: _Line, following: _Line | None) -> bool:
    """False for a line that introduced `gone`, and introduces nothing that is left."""
    is_row = bool(following and "|" in following.text)
    if TABLE_RULE.match(line.text):
        return is_row
    if TABLE_RULE.match(gone.text) or _UNDERLINE.match(gone.text):
        return False
    if _UNDERLINE.match(line.text):
        return following is not None
    if level := line.level:
        return following is not None and (following.level or 8) > level
    is_parent = line.item and gone.item and gone.indent > line.indent and line.text[-1].isalpha()
    if not (is_parent or _INTRODUCES.search(line.text)):
        return True
    if line.item:
        return bool(following and following.indent > line.indent)
    return bool(following and ((following.item and gone.item) or (is_row and "|" in gone.text)))


def _renumber(lines: list[_Line]) -> None:
    lost: Counter[int] = Counter()
    for line in (line for line in lines if line.text.strip()):
        item = line.item
        number = int(item[2]) if item and item[2] else None
        for indent in [*lost]:
            if indent > line.indent or (indent == line.indent and number in (None, 1)):
                del lost[indent]
        if item and number is not None:
            if line.gone:
                lost[line.indent] += 1
            else:
                line.text = f"{item[1]}{number - lost[line.indent]}{line.text[item.end(2) :]}"


def _joined(lines: list[_Line]) -> str:
    kept: list[str] = []
    after_gap = False
    for line in lines:
        is_blank = not line.text.strip(" \t\r>")
        if not (line.gone or (is_blank and after_gap and not "".join(kept[-1:]).strip(" \t\r>"))):
            kept.append(re.sub(rf"(?:[ \t]*{_GAP})+(?=\s*$)|{_GAP}[ \t]*", "", line.text))
        after_gap = line.gone or (after_gap and is_blank)
    return "\n".join(kept).rstrip()
