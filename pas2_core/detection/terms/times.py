"""Times of day, with their zones."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from .fact import Fact

#: Hours ahead of UTC.
_ZONES = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "MEZ": 1,
    "CEST": 2,
    "MESZ": 2,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
_HOURS = "twelve one two three four five six seven eight nine ten eleven".split()  # noqa: SIM905
_TIME = re.compile(
    rf"""(?:(?<![A-Za-z\d:.+])|(?<=\dT))(?:
        (?P<hour>1[0-2]|0?[1-9]|{"|".join(_HOURS)})(?:[:.](?P<minute>[0-5]\d))?(?:\ o'clock)?
            \s?(?:(?P<half>[ap])(?:\.\ ?m\.?|m\b)|in\ the\ (?P<part>morning|afternoon|evening))
      | (?P<hour24>2[0-4]|[01]?\d)
        (?: :(?P<minute24>[0-5]\d|0)(?::\d\d(?:\.\d+)?)?(?![\d:])
          | (?:\ ?h\ ?(?=\d\d\b)|\.(?=\d\d\ Uhr))(?P<past>[0-5]\d) | (?=\ Uhr\b)
          | \ ?[時点시](?!間|간)\ ?(?:(?P<east>[0-5]?\d)\ ?[分분]|(?P<thirty>[半반]))? )
      | (?P<share>half|quarter)\ (?P<side>past|to)\ (?P<near>1[0-2]|[1-9]|{"|".join(_HOURS)})\b
      | (?P<word>noon|midday|midnight)\b
    )(?:\ ?(?-i:(?P<zone>{"|".join(_ZONES)}))\b(?![+-]\d)
      | (?<=T\d\d:\d\d:\d\d)(?P<offset>[+-]\d\d):(?P<offset_minutes>\d\d))?""",
    re.VERBOSE | re.IGNORECASE,
)
#: Every time holds one of these, and most sentences hold none.
_CUE = re.compile(r"\d|[ap]\.?m\b|noon|mid[dn]|morning|evening|half past|quarter ", re.IGNORECASE)
_HALF_DAY = 12 * 60


@dataclass(slots=True, eq=False)
class Time(Fact):
    kind = "number"
    #: After midnight.
    minutes: int
    #: 5:30 may be in the morning or the afternoon.
    ambiguous: bool = False
    #: How many minutes its zone is ahead of UTC, if it names one.
    zone: int | None = None

    def handles(self) -> Iterable[Hashable]:
        yield "time", self.minutes % _HALF_DAY
        yield "value", (self.minutes % _HALF_DAY) / 60
        if self.zone is not None:
            yield "utc", (self.minutes - self.zone) % _HALF_DAY

    def fit(self, other: Fact) -> float:
        if not isinstance(other, Time):
            hours = (self.minutes % _HALF_DAY or _HALF_DAY, self.minutes)
            return float(any(other.is_plain_number(minutes / 60) for minutes in hours))
        day = _HALF_DAY if self.ambiguous or other.ambiguous else 2 * _HALF_DAY
        shift = 0 if self.zone is None or other.zone is None else self.zone - other.zone
        return float((self.minutes - other.minutes - shift) % day == 0)

    def rivals(self, other: Fact) -> bool:
        return isinstance(other, Time)


def times(text: str) -> Iterator[Time]:
    for match in _TIME.finditer(text) if _CUE.search(text) else ():
        zone = 60 * _ZONES[match["zone"]] if match["zone"] else None
        if offset := match["offset"]:
            zone = 60 * int(offset) + int(offset[0] + match["offset_minutes"])
        yield Time(*match.span(), *_minutes(match), zone)


def _minutes(match: re.Match[str]) -> tuple[int, bool]:
    """After midnight, and whether it may be twelve hours later."""
    if word := match["word"]:
        return (0 if word.lower() == "midnight" else _HALF_DAY), False
    if hour := match["hour24"]:
        past = 30 if match["thirty"] else match["minute24"] or match["past"] or match["east"]
        return 60 * int(hour) + int(past or 0), int(hour) <= 12 and hour[0] != "0"
    hour = (match["hour"] or match["near"]).casefold()
    hours = int(hour) % 12 if hour.isdecimal() else _HOURS.index(hour) if hour in _HOURS else 0
    if share := match["share"]:
        minutes = (30 if share.lower() == "half" else 15) * (-1 if match["side"] == "to" else 1)
        return (60 * hours + minutes) % _HALF_DAY, True
    morning = (match["half"] or match["part"]).lower() in ("a", "morning")
    return 60 * hours + int(match["minute"] or 0) + _HALF_DAY * (not morning), False
