"""A window as the tokens that the trained model reads, and the labels that it gives."""

from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from ...claims import Span
from .windows import Room, Window

ROOM = Room(whole=1100, part=800, claims=360, claims_beside_part=220)
_START, _SEPARATOR = 1, 2
#: Whatever the notes on figures add, the evidence ends here.
_MOST_EVIDENCE = 1400


class Tokens(NamedTuple):
    ids: list[int]
    #: Where each claim is among the ids.
    claims: list[Span]
    #: For each claim, where each of its tokens is in its text.
    offsets: list[list[Span]]


class Vocabulary:
    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A "[SEP]" in a passage is only text.

    def size_of(self, text: str) -> int:
        return len(self._ids(text))

    def tokens(self, window: Window) -> Tokens:
        ids = [_START, *self._ids(window.evidence)[:_MOST_EVIDENCE], _SEPARATOR]
        claims, offsets = [], []
        for lead, text in window.claims:
            ids += self._ids(lead)
            encoded = self._tokenizer.encode(text, add_special_tokens=False)
            claims.append((len(ids), len(ids) + len(encoded.ids)))
            offsets.append(encoded.offsets)
            ids += encoded.ids
        return Tokens([*ids, _SEPARATOR], claims, offsets)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids) if text else []
