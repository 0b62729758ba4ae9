"""Users' text, made safe for a terminal."""

import re

# Control characters other than tab and line feed, direction overrides, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One character for each, so that offsets into the text still hold."""
    return _UNSAFE.sub(lambda found: " " if found[0] == "\r" else "\ufffd", text)
