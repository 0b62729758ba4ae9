"""Finding JSON in a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

# Not strict: models put raw line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)
# A bracket opens JSON only if a value follows it. "[see below]" and "{name}" are prose.
_OPENING = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*(?:["\[\]{]|-?\d|true\b|false\b|null\b)""")
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
#: Each failure counts the lines before it, so thousands of them would take quadratic time.
_MOST_FAILURES = 100


def json_values(text: str) -> Iterator[Any]:
    """The complete top-level objects and arrays in `text`: bare, fenced or wrapped in prose.

    A value that is cut off or malformed is skipped whole, since one of its inner pieces could pass
    for the reply.
    """
    position = failures = 0
    while failures < _MOST_FAILURES and (opening := _OPENING.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = _end_of_brackets(text, opening.start())
            failures += 1
        else:
            yield value


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _STRUCTURE.finditer(text, start):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0:
            return token.end()
    return len(text)
