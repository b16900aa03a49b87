"""Template tags and filters for every page."""

import math
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from uuid import UUID

from django import template
from django.conf import settings
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

register = template.Library()

# Label, URL name, and the URL names of other sections that count as this one.
NAV = [
    ("Organisms", "organisms", ()),
    ("Library", "library", ()),
    ("Fossils", "fossils", ()),
    ("Trials", "trials", ()),
    ("Models", "models", ("providers",)),
    ("Connections", "connections", ()),
    ("Teams", "teams", ()),
    ("Spending", "spending", ()),
]
FIRST_SETTING = "models"
"""From here on the links are for setting up, and stand apart from those for work."""

MOST_DOTS = 34
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def path_of(name: str) -> str:
    try:
        return reverse(name)
    except NoReverseMatch:
        return ""


@register.simple_tag(takes_context=True)
def nav_links(context: template.Context) -> list[dict[str, Any]]:
    here = context["request"].path
    here = path_of("organisms") if here == "/" else here
    links = []
    for label, name, related in NAV:
        if url := path_of(name):
            sections = tuple(filter(None, map(path_of, (name, *related))))
            links.append(
                {"label": label, "url": url, "current": here.startswith(sections), "gap": name == FIRST_SETTING}
            )
    return links


@cache
def _fragments(name: str) -> list[str]:
    folder = f"monitor/slots/{name}"
    return [f"{folder}/{path.name}" for path in sorted(Path(settings.ASSETS, "templates", folder).glob("*.html"))]


@register.simple_tag(takes_context=True)
def slot(context: template.Context, name: str) -> SafeString:
    """Every template in templates/monitor/slots/NAME/, in the order of their names."""
    assert context.template
    return mark_safe("".join(context.template.engine.get_template(path).render(context) for path in _fragments(name)))


@register.filter
def usd(amount: float | None) -> str:
    """To the cent, or to two figures when that would hide it."""
    if amount and amount < 0.01:
        return f"${amount:.{1 - math.floor(math.log10(amount))}f}".rstrip("0")
    return f"${amount or 0:,.2f}"


@register.filter
def ago(moment: datetime) -> str:
    return "just now" if timezone.now() - moment < timedelta(minutes=1) else f"{timesince(moment, depth=1)} ago"


@register.filter
def lifetime(seconds: int) -> str:
    now = timezone.now()
    return f"{seconds} seconds" if seconds < 60 else timesince(now - timedelta(seconds=seconds), now)


@register.inclusion_tag("monitor/colony.html")
def colony(id: UUID, cells: int | None) -> dict[str, Any]:
    """An organism's portrait: a dot for each cell that it has grown, turned and tinted by its id."""
    count = min(max(cells or 0, 1), MOST_DOTS)
    spacing = min(16 / math.sqrt(count), 9)
    dots = []
    for n in range(count):
        angle, reach = id.int % 360 + n * GOLDEN_ANGLE, spacing * math.sqrt(n + 0.5) * (n > 0)
        size = spacing * (0.8 if n == 0 else 0.4 + 0.06 * (id.int >> 2 * n & 3))
        dots.append([f"{value:.1f}" for value in (reach * math.cos(angle), reach * math.sin(angle), size)])
    return {"dots": dots, "hue": id.int % 7}
