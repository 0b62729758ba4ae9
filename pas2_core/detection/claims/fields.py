"""JSON as its values, each with its key: `{"total": 5}` reads "total: 5"."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .excerpt import Excerpt

_TOKEN = re.compile(r"""(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|[\w.+-]+|[{}\[\]:]""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[\\\"/bfnrt]")
_WORD_BREAK = re.compile(r"[_-]+|(?<=[a-z])(?=[A-Z])")
#: A key is repeated with each of its values, so it is cut to this many characters.
_LONGEST_LABEL = 60


class Field(NamedTuple):
    #: In lower-case words. Empty for an item of a list that has no key.
    key: str
    #: Where the key starts, if it stands right before the value.
    key_start: int | None
    value: Excerpt
    #: Where the value ends, with its closing quote.
    end: int
    #: The keys that lead to the object around it, each with the value that names its object.
    topic: str
    #: Where the object around it opens, which tells one record's fields from another's.
    record: int


@dataclass
class _Container:
    is_object: bool
    label: str
    topic: str
    record: int
    #: Its first value, which is usually its id or its name.
    name: str = ""

    @property
    def place(self) -> tuple[str, int]:
        return self.topic, self.record


def is_json(text: str) -> bool:
    """Whether `text` is an object or a list with text in it, as JSON or as Python prints it."""
    if text[:1] + text[-1:] not in ("{}", "[]") or not ('"' in text or "'" in text):
        return False
    python = re.sub(r"\b(?:true|false|null)\b", "None", text)
    for parse, source in ((json.loads, text), (ast.literal_eval, python)):
        try:
            with warnings.catch_warnings(action="ignore"):
                parse(source)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return True
    return False


def fields_of(document: Excerpt) -> Iterator[Field]:
    """The parsers give no offsets, so a document that they accept is walked token by token."""
    containers = [_Container(False, "", "", 0)]
    key: tuple[str, int] | None = None
    opened = -2
    for token in _TOKEN.finditer(document.text):
        inside = containers[-1]
        if token[0] in ("{", "["):
            containers.append(_opened(token, inside, key[0] if key else inside.label))
            key, opened = None, token.start()
        elif token[0] in ("}", "]"):
            if token.start() == opened + 1 and inside.label:
                empty = document.cut(opened, token.end())
                yield Field(inside.label, None, empty, empty.ends[-1], *containers[-2].place)
            containers = containers[:-1] or containers
        elif token[0] != ":":
            quote = int(bool(token["string"]))
            value = document.cut(token.start() + quote, token.end() - quote)
            value = value.sub(_ESCAPE, _unescaped)
            if inside.is_object and key is None:
                words = _WORD_BREAK.sub(" ", value.text[:_LONGEST_LABEL]).lower().strip()
                key = words, document.starts[token.start()]
                continue
            if value.text.strip():
                yield Field(
                    key[0] if key else inside.label,
                    key[1] if key else None,
                    value,
                    document.ends[token.end() - 1],
                    *inside.place,
                )
            names = len(value.text) <= _LONGEST_LABEL and value.text not in (
                "true",
                "false",
                "null",
            )
            if inside.is_object and not inside.name and names:
                inside.name = value.text
            key = None


def _opened(bracket: re.Match[str], parent: _Container, label: str) -> _Container:
    """A list's plain values belong to the record that has the list."""
    if bracket[0] == "[":
        return _Container(False, label, parent.topic, parent.record, parent.name)
    topic = " ".join(filter(None, (parent.topic, parent.name, label)))
    return _Container(True, label, topic[-2 * _LONGEST_LABEL :], bracket.start())


def _unescaped(escape: re.Match[str]) -> str:
    # JSON can spell half a surrogate pair, which could not be stored.
    return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()
