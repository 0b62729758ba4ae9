"""Text that can be cut and rewritten, and still knows where each character came from."""

import re
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass

#: A start and an end, in code points.
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """`text[i]` stands for `original[starts[i]:ends[i]]`."""

    text: str
    starts: "array[int]"
    ends: "array[int]"

    @classmethod
    def verbatim(cls, text: str, start: int = 0) -> "Excerpt":
        """Text that the original has, unchanged, at `start`."""
        end = start + len(text)
        return cls(text, array("i", range(start, end)), array("i", range(start + 1, end + 1)))

    @classmethod
    def standing_for(cls, text: str, start: int, end: int) -> "Excerpt":
        """Text that takes the place of `original[start:end]`."""
        return cls(text, array("i", [start]) * len(text), array("i", [end]) * len(text))

    @classmethod
    def joined(cls, parts: Iterable["Excerpt"], separator: str = "") -> "Excerpt":
        texts, starts, ends = [], array("i"), array("i")
        for part in parts:
            if separator and ends and part.text:
                texts.append(separator)
                starts.extend([starts[-1]] * len(separator))
                ends.extend([ends[-1]] * len(separator))
            texts.append(part.text)
            starts += part.starts
            ends += part.ends
        return cls("".join(texts), starts, ends)

    def cut(self, start: int, end: int | None = None) -> "Excerpt":
        return Excerpt(self.text[start:end], self.starts[start:end], self.ends[start:end])

    def locate(self, start: int, end: int) -> Span:
        """Where `text[start:end]`, which is not empty, is in the original."""
        return self.starts[start], self.ends[end - 1]

    def strip(self, characters: str | None = None) -> "Excerpt":
        start = len(self.text) - len(self.text.lstrip(characters))
        end = len(self.text.rstrip(characters))
        return self if (start, end) == (0, len(self.text)) else self.cut(start, max(start, end))

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> "Excerpt":
        """As `pattern.sub`, for a pattern that matches no empty text."""
        parts, done = [], 0
        for match in pattern.finditer(self.text):
            written = new if isinstance(new, str) else new(match)
            if written != match[0]:
                parts.append(self.cut(done, match.start()))
                parts.append(Excerpt.standing_for(written, *self.locate(*match.span())))
                done = match.end()
        return Excerpt.joined([*parts, self.cut(done)]) if parts else self
