"""Dates, in whatever detail they are given: a day, a month, a year, a decade or a century.

Date libraries fill in what is missing and take milliseconds to search a sentence, so the few forms
that answers use are matched here.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from .bounds import within_bounds
from .fact import Fact
from .languages import LANGUAGES, Language
from .words import Token

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_ORDINAL = r"(?:st|nd|rd|th|er|º|\.)?"
_BEFORE_CHRIST = r"B\.?C\.?(?:E\b\.?)?(?![a-z])"
_IN_DIGITS = re.compile(
    rf"""(?<![\d$€£¥])(?<!\d[.,])(?:
        (?P<iso>\d{{4}})[-/](?P<iso_month>{_MONTH})[-/](?P<iso_day>{_DAY})(?!\d)
      | (?P<first>{_DAY})[/.](?P<second>{_DAY})[/.](?P<last>\d{{4}})(?!\d)
      | (?P<east>\d{{3,4}})\ ?[年년]\ ?
            (?:(?P<east_month>{_MONTH})\ ?[月월]\ ?(?:(?P<east_day>{_DAY})\ ?[日号일])?)?
      | (?P<bare_month>{_MONTH})\ ?[月월]\ ?(?:(?P<bare_day>{_DAY})\ ?[日号일])?
      | (?P<decade>\d{{3}}0)['’]?s\b
      | (?P<century>\d\d?)(?:st|nd|rd|th)[ -][Cc]entury(?P<early>\ {_BEFORE_CHRIST})?
      | (?P<bc>\d{{1,4}})\ ?{_BEFORE_CHRIST}
      | (?P<ad>\d{{1,4}})\ ?(?:A\.?D|C\.?E)\b | \bA\.?D\.?\ (?P<anno>\d{{1,4}})\b
    )""",
    re.VERBOSE,
)


@dataclass(slots=True, eq=False)
class Date(Fact):
    kind = "date"
    years: range | None
    month: int | None = None
    day: int | None = None
    #: 03/04/2020 may be either way round.
    ambiguous: bool = False

    def handles(self) -> Iterable[Hashable]:
        if self.month and self.day:
            yield ("day", self.month, self.day)
        if self.years:
            yield ("value", self.years[0])
            yield ("century", self.years[0] // 100)
            yield ("century", self.years[-1] // 100)
        if self.month:
            yield ("month", self.month)

    def fit(self, other: Fact) -> float:
        if not isinstance(other, Date):
            return other.fit(self) if other.kind == "number" else 0.0
        if self.bound or other.bound:
            return float(within_bounds(self.bound, other.bound, self._order(other)))
        if self.years and other.years:
            if self.years[0] > other.years[-1] or other.years[0] > self.years[-1]:
                return 0.0
        elif not (self.month and other.month):
            return 0.0
        if self._is_on(other.month, other.day) or (
            (self.ambiguous or other.ambiguous) and self._is_on(other.day, other.month)
        ):
            return 1.0
        return 0.3 if self.years and other.years else 0.0

    def is_near(self, other: Fact) -> bool:
        if not (isinstance(other, Date) and self.years and other.years):
            return False
        return abs(self.years[0] - other.years[0]) <= 1

    def _order(self, other: "Date") -> int:
        """1 if this is the later, and 0 if they are the same as far as both go."""
        years = (date.years[0] if date.years else None for date in (self, other))
        for mine, theirs in (years, (self.month, other.month), (self.day, other.day)):
            if mine is not None and theirs is not None and mine != theirs:
                return 1 if mine > theirs else -1
        return 0

    def _is_on(self, month: int | None, day: int | None) -> bool:
        pairs = ((self.month, month), (self.day, day))
        return all(None in pair or pair[0] == pair[1] for pair in pairs)

    def rivals(self, other: Fact) -> bool:
        return isinstance(other, Date) and bool(
            (self.years and other.years) or (self.month and other.month)
        )


def year(number: int) -> range:
    return range(number, number + 1)


def dates(text: str, words: list[Token], language: Language) -> Iterator[Date]:
    """Every date that is more than a bare number. A bare year is found with the numbers."""
    pattern, months = _with_month_names()
    for match in pattern.finditer(text) if any(word.lower in months for word in words) else ():
        day = _number(match["day"] or match["day_after"])
        number = _number(match["year"])
        name = match["month"]
        # Alone, "May" and "March" are more often a name, a verb or the start of a sentence.
        alone = len(name) > 3 and name.lower() not in ("march", "mars") and _is_alone(text, match)
        alone = alone and name.lower() in language.months
        if (day or number or alone) and name != "may" and (month := months.get(name.lower())):
            yield Date(*match.span(), year(number) if number else None, month, day)
    yield from map(_from_digits, _IN_DIGITS.finditer(text) if re.search(r"\d", text) else ())


def _is_alone(text: str, match: re.Match[str]) -> bool:
    return not re.match(r" [A-Z]", text[match.end() : match.end() + 2])


def _from_digits(match: re.Match[str]) -> Date:
    found = {name: _number(digits) for name, digits in match.groupdict().items() if name != "early"}
    span = match.span()
    if decade := found["decade"]:
        return Date(*span, range(decade, decade + (10 if decade % 100 else 100)))
    if century := found["century"]:
        first = -100 * century if match["early"] else 100 * (century - 1)
        return Date(*span, range(first, first + 101))
    if found["first"] and found["second"]:
        month, day = sorted((found["first"], found["second"]))
        return Date(*span, year(found["last"] or 0), month, day, ambiguous=day <= 12)
    if found["bare_month"]:
        return Date(*span, None, found["bare_month"], found["bare_day"])
    number = found["iso"] or found["east"] or found["ad"] or found["anno"] or -(found["bc"] or 0)
    return Date(
        *span,
        year(number),
        found["iso_month"] or found["east_month"],
        found["iso_day"] or found["east_day"],
    )


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


@cache
def _with_month_names() -> tuple[re.Pattern[str], dict[str, int]]:
    """In every language at once, since a short text's language is often guessed wrongly."""
    months = {
        name: number
        for language in LANGUAGES
        for number, names in enumerate(language.months.split(), 1)
        for name in names.split("/")
    }
    pattern = rf"""\b(?:(?P<day>{_DAY}){_ORDINAL}\ (?:of\ |de\ )?)?
        (?P<month>{"|".join(months)})\b
        (?(day)|(?:\.?\ (?:the\ )?(?P<day_after>{_DAY})(?:st|nd|rd|th)?\b(?![.,:]\d|%))?)
        (?:[.,]?\ (?:of\ |del?\ )?(?P<year>\d{{3,4}})\b)?"""
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE), months
