"""Figures on the pages of trials, written as in their findings."""

from django import template

from lab.statistics import Estimate
from lab.trials import findings

HUES = 8

register = template.Library()
UNITS = {unit.__name__: unit for unit in (findings.money, findings.percent, findings.points, findings.duration)}

for name, unit in UNITS.items():
    register.filter(name, unit)


@register.inclusion_tag("lab/estimate.html")
def estimate(figure: Estimate | None, unit: str) -> dict[str, str]:
    return {"mean": UNITS[unit](figure.mean) if figure else "", "interval": findings.interval(figure, UNITS[unit])}


@register.filter
def hue(number: int) -> int:
    return (number - 1) % HUES
