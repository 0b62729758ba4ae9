"""Whether a figure follows from others: a sum, difference, product, share, mean or span of time.

Among many figures some calculation fits by chance. So the working goes to the judge, which can
tell whether those are the figures to work with.
"""

import datetime
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, permutations, product
from typing import TypeVar

from ..evidence.search import Index, Match
from ..evidence.units import Unit
from ..terms.amounts import Amount
from ..terms.dates import Date
from ..terms.fact import Fact
from ..terms.measures import conversion
from ..terms.times import Time

#: How many figures are tried in twos, in threes, and for a result of one or two digits.
_MOST_PAIRED, _MOST_IN_THREES, _FOR_A_ROUND_FIGURE = 30, 12, 8
#: Steps of time, and how many of each the next holds.
_CALENDAR = (7, 12, 24, 52, 60)
_LEAP_YEAR = 2024

T = TypeVar("T")
#: A result, and how it was reached.
Worked = tuple[float, str]


def working_for(figure: Fact, own: Sequence[Fact], match: Match, index: Index) -> str | None:
    """The simplest working, from the figures nearest the claim. `own` are the answer's."""
    # A record or a translation may be the claim's source, and share no word with it.
    last = index.units[-_MOST_PAIRED:]
    near = [*match.ranked, *(u for u in last if u.cells or u.language is not match.scan.language)]
    figures = chain(own, index.question.figures, *(unit.scan.figures for unit in near))
    known = list(islice({each.meaning(): each for each in islice(figures, 400)}.values(), 100))
    amounts = [each for each in known if isinstance(each, Amount) and each.value]
    if isinstance(figure, Date):
        return _moved_date(figure, known, amounts)
    if isinstance(figure, Time):
        return _moved_time(figure, known, amounts)
    if not isinstance(figure, Amount):
        return None
    target = abs(figure.value)
    allowed = 0.06 * target if figure.rough or figure.bound else min(figure.slack, 0.04 * target)
    exact = not target % 1 and target < 1000 and not (figure.rough or figure.bound)
    # The rounder a figure, the sooner some calculation fits it by chance.
    digits = len(f"{target:.10g}".replace(".", "").strip("0"))
    amounts = amounts[: _MOST_PAIRED if digits > 2 else _FOR_A_ROUND_FIGURE]
    for rounded, results in (
        (not exact, _conversions(figure, own)),
        (not exact, _totals(figure, near, index)),
        (not exact, _of_two(figure, amounts)),
        (True, _spans(figure, known)),
        (True, _shares(figure, amounts)),
        (False, _of_three(figure, amounts if digits > 2 else amounts[:4])),
    ):
        for value, working in results:
            if abs(abs(value) - target) <= (allowed * rounded or 1e-6):
                return working
    return None


def _in_unit(amount: Amount, target: Amount) -> float | None:
    if not (amount.unit and target.unit):
        return (
            None
            if amount.unit == "percent" or (amount.counted and target.is_money)
            else amount.value
        )
    change = conversion(amount.unit, target.unit)
    return amount.value * change[0] if change else None


def _alike(target: Amount, amounts: Sequence[Amount]) -> list[float]:
    return [value for amount in amounts if (value := _in_unit(amount, target))]


def _conversions(target: Amount, own: Sequence[Fact]) -> Iterator[Worked]:
    """The second half of "250°F (120°C)", however loosely it is rounded."""
    for amount in own:
        if isinstance(amount, Amount) and amount.is_converted_in(target):
            yield target.value, f"{amount.value:.10g} {amount.unit}"


def _totals(target: Amount, near: Sequence[Unit], index: Index) -> Iterator[Worked]:
    """Of a unit's figures, and of each column of the table that it is in."""
    groups: dict[str, list[float]] = {}
    for unit in near[:_MOST_IN_THREES]:
        row = _alike(target, [each for each in unit.scan.figures if isinstance(each, Amount)])
        groups.setdefault(" + ".join(f"{value:.10g}" for value in row), row)
        if rows := index.siblings(unit):
            yield len(rows), "number of rows"
            for label, column in index.columns(unit).items():
                groups.setdefault(f"total of {label}", _alike(target, column))
    for name, values in groups.items():
        if len(values) > 2:
            yield sum(values), name
            yield sum(values) / len(values), f"({name}) / {len(values)}"


def _of_two(target: Amount, amounts: Sequence[Amount]) -> Iterator[Worked]:
    alike = _alike(target, amounts)
    for a, b in _nearest_first(alike):
        yield a + b, f"{a:.10g} + {b:.10g}"
        yield a - b, f"{max(a, b):.10g} - {min(a, b):.10g}"
    if target.unit == "percent" or (target.own_count and not target.unit):
        return
    for a, times in product(alike, amounts):
        if times.unit == "percent":
            share = a * times.value / 100
            yield share, f"{times.value:.10g}% of {a:.10g}"
            yield a + share, f"{a:.10g} + {times.value:.10g}%"
            yield a - share, f"{a:.10g} - {times.value:.10g}%"
        elif (
            not times.is_money and times.value != 1 and not (times.unit and _in_unit(times, target))
        ):
            yield a * times.value, f"{a:.10g} × {times.value:.10g}"
            yield a / times.value, f"{a:.10g} / {times.value:.10g}"
    is_rate = target.is_money or any(each.period for each in (target, *amounts))
    for a, steps in product(alike[:_MOST_IN_THREES], _CALENDAR if is_rate else ()):
        yield a * steps, f"{a:.10g} × {steps}"
        yield a / steps, f"{a:.10g} / {steps}"


def _shares(target: Amount, amounts: Sequence[Amount]) -> Iterator[Worked]:
    if target.unit != "percent":
        return
    for one, other in _nearest_first(amounts):
        for a, b in permutations((one.value, other.value)) if one.unit == other.unit else ():
            yield 100 * (a - b) / b, f"change from {b:.10g} to {a:.10g}"
            yield 100 * a / b, f"{a:.10g} out of {b:.10g}"
    yield from ((100 - a.value, f"100 - {a.value:.10g}") for a in amounts if a.unit == "percent")


def _of_three(target: Amount, amounts: Sequence[Amount]) -> Iterator[Worked]:
    alike = _alike(target, amounts)[:_MOST_IN_THREES]
    counts = [each.value for each in amounts if not each.is_money and 1 < each.value < 100][:4]
    for a, b, c in combinations(alike, 3):
        yield a + b + c, f"{a:.10g} + {b:.10g} + {c:.10g}"
    for a, b, c in permutations(alike, 3):
        yield a + b - c, f"{a:.10g} + {b:.10g} - {c:.10g}"
    for (a, b), n in product(permutations(alike, 2), counts):
        yield a * n + b, f"{a:.10g} × {n:.10g} + {b:.10g}"
        yield a * n - b, f"{a:.10g} × {n:.10g} - {b:.10g}"
        yield (a + b) * n, f"({a:.10g} + {b:.10g}) × {n:.10g}"
        yield (a - b) * n, f"({a:.10g} - {b:.10g}) × {n:.10g}"


def _nearest_first(values: Sequence[T]) -> Iterator[tuple[T, T]]:
    return ((a, b) for at, b in enumerate(values) for a in values[:at])


def _spans(target: Amount, known: Sequence[Fact]) -> Iterator[Worked]:
    """The time between two dates, two years or two times of day."""
    days, minutes = (_in_unit(Amount(0, 0, 1, 0, unit), target) for unit in ("day", "minute"))
    dates = [each for each in known if isinstance(each, Date)][:_MOST_IN_THREES]
    for one, other in combinations(dates, 2) if days else ():
        if (a := _day(one, other)) and (b := _day(other, one)):
            yield (a - b).days * (days or 0), f"from {min(a, b)} to {max(a, b)}"
        if one.years and other.years and (not target.unit or target.unit.startswith("year")):
            yield one.years[0] - other.years[0], f"from {one.years[0]} to {other.years[0]}"
    times = [each.minutes for each in known if isinstance(each, Time)][:_MOST_IN_THREES]
    for first, last in permutations(times, 2) if minutes else ():
        yield (last - first) % 1440 * (minutes or 0), f"from {_clock(first)} to {_clock(last)}"


def _moved_date(target: Date, known: Sequence[Fact], amounts: Sequence[Amount]) -> str | None:
    dates = [each for each in known if isinstance(each, Date)][:_MOST_IN_THREES]
    for start, step in product(dates, [Amount(0, 0, 1, 0, "day"), *amounts[:_MOST_PAIRED]]):
        change = conversion(step.unit or "year", "day")
        first, last = _day(start, target), _day(target, start)
        if change and first and last:
            # Months and years differ in length.
            if abs(abs((last - first).days) - step.value * change[0]) <= 2 * (change[0] > 7):
                return f"{first} {'+-'[last < first]} {step.value:.10g} {step.unit}"
        elif change and start.years and target.years and not target.day:
            gap = target.years[0] - start.years[0]
            if gap and abs(abs(gap) - step.value * change[0] / 365.25) < 0.01:
                return f"{start.years[0]} {gap:+} years"
    return None


def _moved_time(target: Time, known: Sequence[Fact], amounts: Sequence[Amount]) -> str | None:
    times = [each for each in known if isinstance(each, Time)][:_MOST_IN_THREES]
    for start, step, sign in product(times, amounts[:_MOST_PAIRED], (1, -1)):
        change = conversion(step.unit, "minute") if step.unit else None
        minutes = sign * round(step.value * change[0]) if change else 0
        if 0 < abs(minutes) < 1440 and target.fit(
            Time(0, 0, start.minutes + minutes, start.ambiguous)
        ):
            return f"{_clock(start.minutes)} {minutes:+} minutes"
    return None


def _day(date: Date, beside: Date) -> datetime.date | None:
    """A date with no year takes that of the one beside it."""
    years = date.years or beside.years or [_LEAP_YEAR]
    try:
        return datetime.date(years[0], date.month or 0, date.day or 0)
    except ValueError:
        return None


def _clock(minutes: int) -> str:
    return f"{minutes // 60}:{minutes % 60:02}"
