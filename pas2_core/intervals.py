"""Computes confidence intervals and binomial tails for counted rates."""

import math

from pydantic import BaseModel

_Z_95 = 1.959963984540054


class Share(BaseModel):
    """A rate with its 95% interval. All three are null when there is nothing to count."""

    rate: float | None = None
    low: float | None = None
    high: float | None = None


def share(count: int, total: int) -> Share:
    """The rate, with Wilson's interval."""
    if not total:
        return Share()
    rate, pull = count / total, _Z_95**2 / total
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    low, high = centre - reach if count else 0.0, centre + reach if count < total else 1.0
    return Share(rate=rate, low=low, high=high)


def paired_difference(worse: int, better: int, pairs: int) -> Share:
    """The change in a rate, from the pairs that changed each way, with Bonett and Price's interval.

    That is Wald's interval with one more pair changed each way, so that it holds for few pairs.
    """
    if not pairs:
        return Share()
    up, down = (worse + 1) / (pairs + 2), (better + 1) / (pairs + 2)
    margin = _Z_95 * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    low, high = max(-1.0, up - down - margin), min(1.0, up - down + margin)
    return Share(rate=(worse - better) / pairs, low=low, high=high)


def chance_of_at_least(count: int, total: int, rate: float) -> float:
    """The exact binomial tail. An interval would be too bold on a handful of checks."""
    if count <= total * rate:
        return 1.0  # Near enough: the chance is a half or more.
    ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(total - count + 1)
    term = math.exp(ways + count * math.log(rate) + (total - count) * math.log1p(-rate))
    chance = 0.0
    while chance + term > chance:
        chance += term
        term *= (total - count) / (count + 1) * rate / (1 - rate)
        count += 1
    return chance
