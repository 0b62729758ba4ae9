"""Cutting an answer into sentences, by their offsets."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

#: A longer sentence comes in pieces, so that two always fit into an NLI model.
_LONGEST = 600
_END = re.compile(r"""(?<![.!?])[.!?]++["'”’)\]*]*+(?=\s)|[。！？।؟]++[」』”]?|\n""")
_ABBREVIATED = re.compile(
    r"\b(?:[^\W\d]|Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Lt|Col|Capt|Rev|Vol|vs|ca|approx"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\Z"
)
_GOES_ON = re.compile(r" +[a-z]")
_OPENS = re.compile(r" +(?:It|The|He|She|They|This|However|I|Please)\b")
# "No. 1", and a day of the month as German writes it: "am 20. Juli".
_NUMBERED = re.compile(r"(?:No|\d)\.(?: \d| (?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez))")
_BULLET = re.compile(r"\s*+(?:(?:[-*•]|#+|\d{1,2}[.)])\s+)?")
_LETTER = re.compile(r"\w")


def sentences(text: str) -> Iterator[Span]:
    """Each sentence or line that holds a word, without its bullet and its outer spaces."""
    start = _skip_bullet(text, 0)
    for end in _END.finditer(text):
        if end.start() < start or (end[0][0] in ".!?" and _is_inner(text, end)):
            continue
        yield from _pieces(text, start, end.end())
        start = _skip_bullet(text, end.end())
    yield from _pieces(text, start, len(text))


def _skip_bullet(text: str, start: int) -> int:
    bullet = _BULLET.match(text, start)
    assert bullet  # The pattern matches the empty string.
    return start if _NUMBERED.match(text, max(bullet.end() - 3, 0)) else bullet.end()


def _is_inner(text: str, stop: re.Match[str]) -> bool:
    at = stop.start()
    if _GOES_ON.match(text, stop.end()):
        return True
    if stop[0] != "." or _OPENS.match(text, stop.end()):
        return False
    before = max(at - 8, 0)
    numbered = _NUMBERED.search(text, max(at - 2, 0), at + 5)
    return bool(numbered or _ABBREVIATED.search(text, before, at))


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > _LONGEST:
        limit = start + _LONGEST
        gaps = (text.rfind(gap, start + _LONGEST // 2, limit) + 1 for gap in (", ", "，", " "))
        cut = next(filter(None, gaps), limit)
        yield from _trimmed(text, start, cut)
        start = cut
    yield from _trimmed(text, start, end)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    if _LETTER.search(text, start, end):
        piece = text[start:end]
        yield end - len(piece.lstrip()), start + len(piece.rstrip())
