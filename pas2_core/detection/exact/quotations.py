"""Whether the words that a claim puts in quotation marks are in the evidence."""

import re

from anyascii import anyascii

from ..evidence.search import Index, Match
from .fault import Fault

_QUOTED = re.compile(r'"([^"]{1,600})"|[“„«「]([^“”„«»「」]{1,600})[”“»」]')
#: What a quoter may leave out or put in.
_EDITED = re.compile(r"\.\.\.|…|\[[^\]]*\]")
#: Fewer words are more often a name or a label than a quotation.
_FEWEST_WORDS = 4


def altered_quotation(match: Match, index: Index) -> Fault | None:
    """A translation is not held to the letter."""
    if match.quoted and match.quoted[0].language is not match.scan.language:
        return None
    for quotation in _QUOTED.finditer(match.scan.text):
        if quotation[0][-2] == "?":
            continue  # An answer may quote the question, tidied up.
        for part in _EDITED.split(quotation[1] or quotation[2]):
            words = re.findall(r"[a-z\d]+", anyascii(part).lower())
            if len(words) >= _FEWEST_WORDS and "".join(words) not in index.letters:
                return Fault("altered_quotation", quotation.span(), next(iter(match.quoted), None))
    return None
