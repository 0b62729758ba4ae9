"""Words a comparison of two batch outputs, for the terminal and the page."""

from pas2_core.intervals import Share

from .comparison import Comparison


def conclusion(comparison: Comparison) -> str:
    if comparison.refuses_more:
        return "B is worse: it refuses more often than A, beyond chance."
    if comparison.is_worse:
        return "B is worse: it is flagged more often than A, beyond chance."
    if comparison.mostly_unjudged:
        return "Too few rows could be compared to say that B is no worse."
    if comparison.is_better:
        return "B is better: it is flagged less often than A, beyond chance."
    return "No clear change: the interval includes zero."


def counts(comparison: Comparison) -> str:
    return (
        f"Pairs compared: {comparison.compared:,}. Newly flagged: {comparison.worse:,}. "
        f"No longer flagged: {comparison.better:,}."
    )


def percent(rate: float | None) -> str:
    return "unknown" if rate is None else f"{rate:.1%}"


def points(difference: float | None) -> str:
    """A difference of rates, in percentage points."""
    return "unknown" if difference is None else f"{100 * difference:+.1f}"


def rate_interval(rate: Share) -> str:
    return "" if rate.rate is None else f"{percent(rate.low)} to {percent(rate.high)}"


def difference_interval(difference: Share) -> str:
    return (
        "" if difference.rate is None else f"{points(difference.low)} to {points(difference.high)}"
    )
