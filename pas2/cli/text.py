"""Makes users' text safe to print on a terminal."""

import re

import click

# Control characters other than tab and line feed, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A terminal's colour codes, raw or as `repr` and JSON spell them.
_ESCAPE_SEQUENCE = re.compile(r"(?:\x1b|\\x1b|\\u001b)\[[0-9;?]*[A-Za-z]")


def plain(text: str) -> str:
    """Replace each unsafe character with one other, so that offsets into the text still hold."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\r" else "\ufffd", text)


def one_line(message: str) -> str:
    """A message as one safe line. It may quote a library's coloured error or a user's text."""
    return " ".join(plain(_ESCAPE_SEQUENCE.sub("", message)).splitlines())


def note(message: str) -> None:
    """Print one line on standard error."""
    click.echo(one_line(message), err=True)
