"""The daily caps. An unfinished prompt counts at its limits, so they hold however many are queued."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from django.db.models import F, Q, Subquery
from django.db.models.functions import Coalesce

from organisms.defaults import settings_of
from organisms.models import UNFINISHED, Prompt
from organisms.triggers.models import Trigger
from organisms.triggers.times import midnight

LEAST_SHARE = 0.01
"""With less of the cap left than this, a prompt could do nothing."""


class Limits(TypedDict):
    max_cost_usd: float
    max_tokens: int


@dataclass(slots=True)
class Account:
    cap: float
    spent: float = 0
    reserved: float = 0

    @property
    def used_up(self) -> bool:
        return self.spent > 0 and self.cap - self.spent <= self.cap * LEAST_SHARE

    @property
    def left(self) -> float:
        return max(self.cap - self.spent - self.reserved, 0)

    def count(self, spent: float, limit: float) -> None:
        self.spent += spent
        self.reserved += max(limit - spent, 0)

    def fits(self, usual: float) -> bool:
        return self.left + 1e-9 >= min(usual, self.cap)


@dataclass(slots=True)
class Day:
    money: Account
    tokens: Account
    unfinished: int = 0

    @property
    def used_up(self) -> bool:
        return self.money.used_up or self.tokens.used_up


def day_of(trigger: Trigger, now: datetime) -> Day:
    """A prompt that runs past midnight counts on both days."""
    start = midnight(trigger.time_zone, now)
    # A trigger's prompts run in order, so none need be read from before one that ran on an earlier day.
    earlier = trigger.firings.filter(prompt__turns__gt=0, prompt__finished_at__lt=start).order_by("-id")
    last_seq = Coalesce(Subquery(earlier.values("prompt__seq")[:1]), 0)
    today = Q(status__in=UNFINISHED) | Q(finished_at__gte=start)
    prompts = Prompt.objects.filter(today, organism=trigger.organism_id, seq__gt=last_seq, firing__trigger=trigger)
    day = Day(Account(trigger.daily_cap_usd), Account(trigger.daily_cap_tokens))
    spending = F("cost_usd") + F("assumed_cost_usd"), F("input_tokens") + F("output_tokens")
    for status, cost, tokens, most_cost, most_tokens in prompts.values_list(
        "status", *spending, "settings__max_cost_usd", "settings__max_tokens"
    ):
        unfinished = status in UNFINISHED
        day.unfinished += unfinished
        day.money.count(cost, most_cost if unfinished else 0)
        day.tokens.count(tokens, most_tokens if unfinished else 0)
    return day


def get_prompt_limits(trigger: Trigger) -> Limits:
    """The limits of one prompt, before the daily cap cuts them."""
    settings = settings_of(trigger.organism)
    cost = settings.max_cost_usd if trigger.max_cost_usd is None else trigger.max_cost_usd
    return Limits(max_cost_usd=cost, max_tokens=settings.max_tokens)


def allowance(trigger: Trigger, day: Day) -> Limits | None:
    """The limits of one more prompt, or None if it must wait. They are cut only when no other is unfinished."""
    limits = get_prompt_limits(trigger)
    cost, tokens = limits["max_cost_usd"], limits["max_tokens"]
    if day.used_up or (day.unfinished and not (day.money.fits(cost) and day.tokens.fits(tokens))):
        return None
    return Limits(max_cost_usd=min(cost, day.money.left), max_tokens=min(tokens, int(day.tokens.left)))


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The daily cap leaves less than a prompt's first turn needs."""

    note: str
    exceeds_cap: bool
    """True if midnight will not help."""


def find_shortfall(trigger: Trigger, allowed: Limits, required: Limits) -> Shortfall | None:
    """A prompt whose own limit is below `required` gains nothing by waiting for more than that limit."""
    limits = get_prompt_limits(trigger)
    cost = min(required["max_cost_usd"], limits["max_cost_usd"])
    tokens = min(required["max_tokens"], limits["max_tokens"])
    if cost > allowed["max_cost_usd"] + 1e-9:
        amount = f"${cost:g}"
    elif tokens > allowed["max_tokens"]:
        amount = f"{tokens:,} tokens"
    else:
        return None
    if cost > trigger.daily_cap_usd or tokens > trigger.daily_cap_tokens:
        return Shortfall(
            f"One turn of a prompt needs up to {amount}, which its daily cap does not cover. Raise the cap.", True
        )
    return Shortfall(
        f"One turn of its next prompt needs up to {amount}, more than is left of its daily cap. "
        "It goes on at midnight in its time zone, or when the cap is raised.",
        False,
    )
