"""Markdown as blocks of plain text. Plain text is markdown too, so all text comes this way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import pyromark

from .excerpt import Excerpt

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS
_INLINE = frozenset(("Emphasis", "Strong", "Link", "Image", "TableCell"))
#: Tags that only format. Any other, such as the `<T>` of `List<T>`, is text.
_FORMATTING = re.compile(
    r"</?(?:a|b|i|u|p|br|hr|em|strong|span|div|su[bp]|small|mark|code|pre|[ou]l|li|h[1-6]|table"
    r"|t[rdh]|thead|tbody|details|summary|html|body|answer|response|output|result|final_answer)"
    r"(?:\s[^<>]{0,300})?/?>",
    re.IGNORECASE,
)
_TICK = re.compile(r"\A(?:([✅✓✔☑])|[❌✗✘✕])\ufe0f?\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BULLET = re.compile(r"^[ \t]*[•◦▪‣●–*+-][ \t]+", re.MULTILINE)
_NUMBERED_LINE = re.compile(r"^[ \t>]*\d{1,9}[.)](?:\s|$)", re.MULTILINE)
_FIRST_STEP = re.compile(r"1[.)]\s+(?!Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez)[A-Z*]")
#: A word that a PDF breaks across two lines.
_SPLIT_WORD = re.compile(r"[^\W\d]-\s+[a-zà-ÿа-я]")
#: A line this long that ends in mid-sentence was wrapped. A shorter one was ended on purpose.
_WRAPPED_LINE = 40
#: A header is repeated in every row, so it is cut to this many characters.
_LONGEST_HEADER = 60

BlockKind = Literal["paragraph", "item", "heading", "bold", "row", "code"]


class Block(NamedTuple):
    """`bold` is a paragraph that is all in bold: either a heading or an answer."""

    kind: BlockKind
    excerpt: Excerpt


def blocks_of(text: str, start: int = 0) -> Iterator[Block]:
    """The blocks of `text[start:]`. Inline code keeps its backticks, and a link its address."""
    source = _SURROGATE.sub("\ufffd", text[start:])
    # The parser counts bytes of UTF-8.
    place: Sequence[int] | dict[int, int] = range(start, start + len(source) + 1)
    if not source.isascii():
        offsets = accumulate((len(character.encode()) for character in source), initial=0)
        place = {offset: index for index, offset in enumerate(offsets, start)}
    reader = _Reader(text, lone_number=len(_NUMBERED_LINE.findall(source)) == 1)
    for event, where in pyromark.events_with_range(source, options=_OPTIONS):
        name, value = _named(event)
        reader.take(name, value, place[where["start"]], place[where["end"]])
    return iter(reader.blocks)


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives an event or a tag as its name, or as `{name: details}`."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


@dataclass
class _Reader:
    """Collects the parser's events into blocks."""

    text: str
    #: Only one line starts with a number, so it may be no list: "1937." or "20. Juli 1969".
    lone_number: bool
    blocks: list[Block] = field(default_factory=list)
    _kind: BlockKind = "paragraph"
    _parts: list[Excerpt] = field(default_factory=list)
    _cells: list[Excerpt] = field(default_factory=list)
    _headers: list[str] = field(default_factory=list)
    _addresses: list[str] = field(default_factory=list)
    _line_start: int = 0
    _depth: int = 0

    def take(self, name: str, value: Any, start: int, end: int) -> None:
        if name == "Start":
            self._open(*_named(value), start, end)
        elif name == "End":
            self._close(_named(value)[0], start, end)
        elif name == "Text":
            self._add_text(value, start, end)
        elif name == "Code":
            self._add(f"`{value}`", start, end)
        elif name in ("Html", "InlineHtml"):
            self._parts.append(Excerpt.verbatim(self.text[start:end], start).sub(_FORMATTING, _gap))
        elif name in ("SoftBreak", "HardBreak"):
            if not _SPLIT_WORD.fullmatch(self.text, max(start - 2, 0), end + 1):
                self._add(" " if self._is_wrapped(start, end) else "\n", start, end)
            self._line_start = end

    def _add(self, text: str, start: int, end: int) -> None:
        same = self.text[start:end] == text
        self._parts.append(
            Excerpt.verbatim(text, start) if same else Excerpt.standing_for(text, start, end)
        )

    def _add_text(self, text: str, start: int, end: int) -> None:
        # The parser reads LaTeX's \( and \[ as escaped brackets.
        if self._kind != "code" and self.text[start - 1 : start + 1] in (
            r"\(",
            r"\)",
            r"\[",
            r"\]",
        ):
            text, start = text[1:], start + 1
        self._add(text, start, end)

    def _is_wrapped(self, start: int, end: int) -> bool:
        goes_on = self.text[end : end + 8].lstrip()[:1]
        long = start - self._line_start >= _WRAPPED_LINE
        return long and (goes_on.islower() or (goes_on.isalnum() and self._ends_openly(start)))

    def _ends_openly(self, end: int) -> bool:
        """Whether the line ends in a comma or a word as short as "of" and "the"."""
        return bool(re.search(r"(?:,| [a-z]{1,3})\Z", self.text[max(end - 4, 0) : end]))

    def _open(self, tag: str, details: Any, start: int, end: int) -> None:
        if tag == "Link":
            self._addresses.append(details["dest_url"])
        elif tag in ("Emphasis", "Strong"):
            self._open_emphasis(tag, start, end)
        elif tag not in _INLINE:
            self._flush()
            self._line_start = start
            self._depth += tag == "Item"
            self._kind = "item" if self._depth else "paragraph"
            if tag == "Heading":
                self._kind = "heading"
            elif tag == "CodeBlock" and details != "Indented":
                self._kind = "code"
            elif tag == "Item" and self.lone_number:
                self._keep_number(start)

    def _open_emphasis(self, tag: str, start: int, end: int) -> None:
        if self._is_product(start):
            self._add("*" * (1 + (tag == "Strong")), start, start + 1)
        elif tag == "Strong" and not self._parts and self._kind == "paragraph":
            self._kind = "bold" if self.text[end : end + 1] in ("", "\n", "\r") else self._kind

    def _is_product(self, start: int) -> bool:
        """Whether the stars that start here multiply, as in 2*3*4."""
        before = self.text[start - 1 : start]
        return self.text[start] == "*" and before.isascii() and (before.isalnum() or before == ")")

    def _keep_number(self, start: int) -> None:
        number = re.compile(r"\d+[.)] ?").match(self.text, start)
        if number and not _FIRST_STEP.match(self.text, start):
            self._add(number[0], *number.span())

    def _close(self, tag: str, start: int, end: int) -> None:
        if tag == "Link":
            address = self._addresses.pop()
            label = self._parts[-1].text if self._parts else ""
            if label.isdecimal():  # A citation with a link.
                self._parts.pop()
            elif label not in address and (at := self.text.find(address, start, end)) >= 0:
                self._add(" ", at, at + 1)
                self._add(address, at, at + len(address))
        elif tag in ("Emphasis", "Strong") and self._is_product(start):
            self._add("*" * (1 + (tag == "Strong")), end - 1, end)
        elif tag == "TableCell":
            cell = Excerpt.joined(self._parts).strip()
            self._cells.append(cell.sub(_TICK, lambda mark: "yes" if mark[1] else "no"))
            self._parts = []
        elif tag == "TableHead":
            self._headers = [_lowered(cell.text[:_LONGEST_HEADER]) for cell in self._cells]
            self._cells = []
        elif tag == "TableRow":
            self.blocks.append(Block("row", _row(self._headers, self._cells)))
            self._cells = []
        elif tag not in _INLINE:
            self._flush()
            self._depth -= tag == "Item"

    def _flush(self) -> None:
        excerpt, self._parts = Excerpt.joined(self._parts).strip(), []
        if self._kind == "bold" and "\n" in excerpt.text:
            first = excerpt.text.index("\n")
            self.blocks.append(Block("bold", excerpt.cut(0, first)))
            self._kind, excerpt = "paragraph", excerpt.cut(first + 1)
        if self._kind != "code":
            excerpt = excerpt.sub(_BULLET, "")
        if excerpt.text:
            self.blocks.append(Block(self._kind, excerpt))


def _gap(tag: re.Match[str]) -> str:
    if tag[0].lower() == "<sup>":
        return "^"
    if re.match(r"</?t[dh]\b", tag[0], re.IGNORECASE):
        return " "
    return "\n" if re.match(r"</?(?:p|br|div|li|tr|h\d)\b", tag[0], re.IGNORECASE) else ""


def _lowered(header: str) -> str:
    """Without its capital, which would make a name of it."""
    return header.lower() if header.istitle() else header


def _row(headers: list[str], cells: list[Excerpt]) -> Excerpt:
    """A row that can be read alone: "plan: Basic; price: $10"."""
    if headers[:1] in (["#"], ["no."]):  # The rows' own numbers.
        headers, cells = headers[1:], cells[1:]
    labelled = (
        Excerpt.joined([Excerpt.standing_for(header, *cell.locate(0, 1)), cell], ": ")
        for header, cell in zip(headers, cells, strict=False)
        if cell.text
    )
    return Excerpt.joined(labelled, "; ")
