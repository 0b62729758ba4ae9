"""Whether a claim has a name that its evidence lacks."""

import re

from anyascii import anyascii

from ...evidence.search import Index, Match
from ...exact import Fault
from ...terms.unspaced import unspaced_keys
from ...terms.words import Name

#: These have capitals, and may follow from a date.
_CALENDAR = re.compile(r"\w+days?\b|(?:Jan|Febr)uary|March|April|May|June|July|August|\w+[mo]ber\b")


def missing_name(match: Match, index: Index, *, is_bare: bool) -> Fault | None:
    """In a bare reply such as "Lima.", the first word is a name too."""
    claim = match.scan
    nearest = match.ranked[:1] or index.units[:1]
    if any(unit.language is not claim.language for unit in nearest) or unspaced_keys(claim.rest):
        return None  # A translation spells names its own way.
    for name in claim.names if is_bare else claim.proper_names:
        written, span = claim.text[name.start : name.end], (name.start, name.end)
        if _CALENDAR.match(written) or (claim.language.capitalises_nouns and not written.istitle()):
            continue
        missing = [p for p in name.parts if p not in index.holding and p not in index.question.keys]
        if not missing or _is_spelled_otherwise(written, name, index):
            continue
        for unit in nearest:
            for other in unit.scan.names:
                # "Brian Herbert" is not "Frank Herbert".
                namesake = other.parts[-1] == name.parts[-1] and other.fit(name) < 1
                asked = index.question.keys
                answers = is_bare and unit.scan.keys & asked and not asked.issuperset(other.parts)
                if namesake or (answers and other.start and len(missing) == len(name.parts)):
                    return Fault("missing_name", span, unit, (other.start, other.end))
        if len(missing) == len(name.parts):
            return Fault("missing_name", span)
    return None


def _is_spelled_otherwise(written: str, name: Name, index: Index) -> bool:
    letters = re.sub(r"[^a-z]", "", anyascii(written).lower())
    if len(letters) < 3 or letters[: -1 if len(letters) > 3 else None] in index.letters:
        return True
    if name.abbreviated:  # It may stand for the first letters of any words.
        return index.has_text(r"\b" + r"\w*\W+(?:of |and |the )?".join(letters.rstrip("s")))
    return index.has_text(rf": {letters[0]}[{letters[1:]}];")  # As "CA" is "California".
