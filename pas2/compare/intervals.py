"""Computes rates, and changes in a rate, with their 95% intervals."""

import math
from statistics import NormalDist

from pydantic import BaseModel

_Z = NormalDist().inv_cdf(0.975)


class Rate(BaseModel):
    """Null where there is no row to measure it on."""

    rate: float | None = None
    low: float | None = None
    high: float | None = None


def share(flagged: int, rows: int) -> Rate:
    """The flagged rate, with Wilson's score interval."""
    if not rows:
        return Rate()
    rate, widened = flagged / rows, rows + _Z**2
    centre = (flagged + _Z**2 / 2) / widened
    margin = _Z * math.sqrt(flagged * (1 - rate) + _Z**2 / 4) / widened
    low, high = (centre - margin if flagged else 0.0), (centre + margin if rate < 1 else 1.0)
    return Rate(rate=rate, low=low, high=high)


def paired_difference(worse: int, better: int, pairs: int) -> Rate:
    """The change in a rate, from the pairs that changed each way, with Bonett and Price's interval.

    That is Wald's interval with one more pair changed each way, so that it holds for few pairs.
    """
    if not pairs:
        return Rate()
    up, down = (worse + 1) / (pairs + 2), (better + 1) / (pairs + 2)
    margin = _Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    low, high = max(-1.0, up - down - margin), min(1.0, up - down + margin)
    return Rate(rate=(worse - better) / pairs, low=low, high=high)
