"""Where each variant stands in the plot of score against cost, in percent of its width and height."""

import math
from dataclasses import dataclass

from lab.statistics import Estimate
from lab.trials import findings
from lab.trials.shapes import VariantResult

STEPS = 4


@dataclass
class Point:
    """Each coordinate is the mean, then the ends of its interval."""

    variant: VariantResult
    x: list[str]
    y: list[str]


@dataclass
class Plot:
    measure: str
    points: list[Point]
    x_ticks: list[tuple[str, str]]
    y_ticks: list[tuple[str, str]]


def _span(estimate: Estimate) -> list[float]:
    return [estimate.mean if value is None else value for value in (estimate.mean, estimate.low, estimate.high)]


def _round_step(least: float) -> float:
    power = 10 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 3, 5, 10, 20) if factor * power >= least)


def plot_of(variants: list[VariantResult]) -> Plot | None:
    """Free models all cost the same, so for them the price is time."""
    paid = any(variant.cost_usd and variant.cost_usd.mean for variant in variants)
    prices = [(variant, variant.score, variant.cost_usd if paid else variant.seconds) for variant in variants]
    spans = [(variant, _span(price), _span(score)) for variant, score, price in prices if score and price]
    if not spans:
        return None
    step = _round_step(max(max(price) for _, price, _ in spans) * 1.05 / STEPS or 1)
    unit, shares = findings.money if paid else findings.duration, [n / STEPS for n in range(STEPS + 1)]
    return Plot(
        "cost" if paid else "time",
        [
            Point(variant, [f"{x / step / STEPS:.2%}" for x in price], [f"{1 - y:.2%}" for y in score])
            for variant, price, score in spans
        ],
        [(f"{share:.0%}", unit(share * step * STEPS) if share else "0") for share in shares],
        [(f"{1 - share:.0%}", findings.percent(share)) for share in shares],
    )
