"""Confidence intervals for the few, lumpy observations that a trial gives."""

import math
from collections.abc import Sequence
from functools import lru_cache

from pydantic import BaseModel, Field

RISK = 0.05


class Estimate(BaseModel):
    mean: float
    low: float | None = Field(description="Of the 95% confidence interval; null if there is too little to tell.")
    high: float | None


def _within(t: float, freedom: int) -> float:
    """The share of Student's distribution between -t and t, by its finite series."""
    angle, odd = math.atan(t / math.sqrt(freedom)), freedom % 2
    total, term = 0.0, math.cos(angle) if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total


@lru_cache(maxsize=1024)
def critical_t(freedom: int, risk: float = RISK) -> float:
    low, high = 0.0, 1e4
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < 1 - risk else (low, middle)
    return high


def _estimate(
    values: Sequence[float], least: float, most: float, doubts: Sequence[float] = (), risk: float = RISK
) -> Estimate | None:
    """A t interval. `doubts` are imagined observations that widen it, and leave the mean as it is."""
    if not values:
        return None
    mean = math.fsum(values) / len(values)
    if len(values) < 2:
        return Estimate(mean=mean, low=None, high=None)
    padded = [*values, *doubts]
    centre = math.fsum(padded) / len(padded)
    variance = math.fsum((value - centre) ** 2 for value in padded) / (len(padded) - 1)
    reach = critical_t(len(padded) - 1, risk) * math.sqrt(variance / len(padded))
    return Estimate(mean=mean, low=max(min(centre - reach, mean), least), high=min(max(centre + reach, mean), most))


def amount(values: Sequence[float]) -> Estimate | None:
    """For money and time."""
    return _estimate(values, 0, math.inf)


def score(values: Sequence[float]) -> Estimate | None:
    """One imagined success and one failure keep five right out of five from passing for a certain 100%."""
    return _estimate(values, 0, 1, (0, 1))


def score_difference(differences: Sequence[float], comparisons: int = 1) -> Estimate | None:
    """With an imagined win and loss as large as any seen. The risk is shared out, or one of many wins by luck."""
    largest = max(map(abs, differences), default=0) or 1
    return _estimate(differences, -1, 1, (-largest, largest), RISK / comparisons)


def amount_difference(differences: Sequence[float], comparisons: int = 1) -> Estimate | None:
    return _estimate(differences, -math.inf, math.inf, risk=RISK / comparisons)


def within_noise(difference: Estimate) -> bool:
    return difference.low is None or difference.high is None or difference.low <= 0 <= difference.high
