"""Reads the scenes, whose format is in scenes/README.md. As a command, it checks files."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PART = re.compile(r"^@(passage|system|user|assistant|call|result|reply)\b[ \n]?", re.MULTILINE)
MARK = re.compile(r"\[\[(.*?)\]\](?!\])|\(\((.*?)\)\)(?!\))", re.DOTALL)
SIGNS = {"=": "supported", "!": "contradicted", "+": "unsupported", "@": "not_done"}

#: A stretch of a reply, and its label.
Variant = tuple[str, str]


@dataclass(frozen=True)
class Scene:
    language: str
    #: Each part but the replies: its kind, and its text.
    parts: list[tuple[str, str]]
    #: For each reply, its stretches in order, each as its variants with a right one first.
    replies: list[list[list[Variant]]]


def read(path: Path) -> Iterator[Scene]:
    for number, text in enumerate(re.split(r"(?m)^=== ", path.read_text("utf-8"))[1:], 1):
        try:
            yield parse(text)
        except ValueError as error:
            raise ValueError(f"{path}, scene {number}: {error}") from None


def parse(text: str) -> Scene:
    language, *rest = PART.split(text)
    parts = [(kind, body.strip()) for kind, body in zip(rest[::2], rest[1::2], strict=True)]
    kinds = {kind for kind, _ in parts}
    if not {"user", "reply"} <= kinds or not kinds & {"passage", "result"}:
        raise ValueError("it needs a @user, a @reply, and a @passage or a @result")
    replies = [list(_stretches(body)) for kind, body in parts if kind == "reply"]
    return Scene(language.strip(), [part for part in parts if part[0] != "reply"], replies)


def _stretches(reply: str) -> Iterator[list[Variant]]:
    pieces = MARK.split(reply)
    for plain, choice, chatter in zip(
        pieces[::3], [*pieces[1::3], None], [*pieces[2::3], None], strict=True
    ):
        if re.search(r"\[\[|\(\(|\|\|[=!+@]", plain) or re.search(
            r"\[\[|\(\(", choice or chatter or ""
        ):
            raise ValueError(
                f"a mark is nested or not closed near {(choice or chatter or plain)[:60]!r}"
            )
        yield [(plain, "supported")]
        if chatter is not None:
            yield [(chatter, "no_claim")]
        if choice is not None:
            right, *others = choice.split("||")
            if not others or any(other[:1] not in SIGNS for other in others):
                raise ValueError(f"each variant but the first needs a sign in {choice[:60]!r}")
            yield [(right, "supported"), *((other[1:], SIGNS[other[0]]) for other in others)]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}: {len(list(read(Path(name))))} scenes")
