"""Dates and numbers that are limits: "before 1950", "at least 5 mg"."""

import re
from typing import NamedTuple


class Bound(NamedTuple):
    #: 1 if the true value is higher or later than the figure, and -1 if it is lower or earlier.
    side: int
    #: The figure itself is ruled out.
    strict: bool


_BEFORE_FIGURE = re.compile(
    r"""\b(?:
        (?P<at_least>at\ least|no(?:t)?\ (?:less|fewer|earlier)\ than|minimum(?:\ of)?|au\ moins
            |al\ menos|mindestens|almeno|pelo\ menos|не\ менее)
      | (?P<at_most>at\ most|up\ to|no(?:t)?\ (?:more|later|longer)\ than
            |(?:not|never|\w+n['’]t)\ exceed(?:ing)?
            |maximum(?:\ of)?|within|au\ plus|como\ máximo|höchstens|bis\ zu|не\ более)
      | (?P<above>(?:more|greater|higher|longer|later|older)\ than|over|above|after|exceed(?:s|ing)?
            |plus\ de|après|más\ de|después\ de|mehr\ als|nach|più\ di|dopo\ il|mais\ de|depois\ de
            |более|после|více\ než|po\ roce)
      | (?P<below>(?:less|fewer|lower|shorter|earlier|younger)\ than|under|below|before|prior\ to
            |moins\ de|avant|menos\ de|antes\ de|weniger\ als|vor|meno\ di|prima\ del|менее
            |méně\ než|před\ rokem)
    )\ (?:(?:the|about|around|an?)\ )?(?:year\ |age\ (?:of\ )?)?[$€£¥₹]?\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_AFTER_FIGURE = re.compile(
    r" or (?:(?P<at_least>more|later|higher|older|above|over)"
    r"|(?P<at_most>less|fewer|earlier|under))\b"
)
_SIGN = re.compile(
    r"(?<![\w=<>-])(?:(?P<at_least>≥|>=)|(?P<at_most>≤|<=)|(?P<above>>)|(?P<below><)) ?[$€£]?\Z"
)
_BOUNDS = {
    "at_least": Bound(1, strict=False),
    "at_most": Bound(-1, strict=False),
    "above": Bound(1, strict=True),
    "below": Bound(-1, strict=True),
}
_LONGEST_PHRASE = 32


def bound_at(text: str, start: int, end: int) -> tuple[Bound, int, int] | None:
    """The bound on the figure at `text[start:end]`, and where its words are."""
    words = _BEFORE_FIGURE.search(text, max(start - _LONGEST_PHRASE, 0), start)
    words = words or _SIGN.search(text, max(start - 4, 0), start)
    words = words or _AFTER_FIGURE.match(text, end)
    return (_BOUNDS[words.lastgroup or ""], *words.span()) if words else None


def within_bounds(mine: Bound | None, theirs: Bound | None, order: int) -> bool:
    """Whether two figures say the same. `order` is the sign of mine less theirs."""
    if mine and theirs:
        return mine.side == theirs.side and not order
    if mine:
        return order == -mine.side if order else not mine.strict
    return within_bounds(theirs, None, -order) if theirs else not order
