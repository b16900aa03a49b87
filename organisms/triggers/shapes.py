from datetime import datetime
from typing import Literal
from uuid import UUID

from django.urls import reverse
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from organisms.shapes import Json
from organisms.triggers import models
from organisms.triggers.cap import day_of
from organisms.triggers.holding import filter_held_prompts


class TriggerChange(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str = ""
    text: str = Field("", description="The prompt. A webhook puts the body of its call after it.")
    cron: str = Field("", max_length=200, description="A schedule's five fields, or @hourly, @daily and the like.")
    time_zone: str = Field("UTC", description="Of the schedule, and of the day that the cap covers.")
    model: str | None = Field(None, description="One of your saved models, in place of the organism's.")
    params: Json = {}
    daily_cap_usd: float = Field(2, ge=0, description="Most that its prompts may spend in one day.")
    daily_cap_tokens: int = Field(20_000_000, ge=1, le=10**15, description="Likewise. It bounds a free model.")
    max_cost_usd: float | None = Field(None, ge=0, description="For one prompt, in place of the organism's limit.")
    enabled: bool = True


class NewTrigger(TriggerChange):
    kind: Literal["schedule", "webhook"]


class Trigger(NewTrigger):
    id: UUID
    organism: UUID
    payer: str
    note: str = Field(description="Why it is stopped, or why it last sent nothing.")
    next_at: datetime | None
    spent_today_usd: float
    spent_today_tokens: int
    waiting: int = Field(description="Calls that are not yet prompts.")
    held: int = Field(description="Queued prompts that wait for it to be started again.")
    url: str | None = Field(description="A webhook's address.")
    secret: str | None = Field(None, description="A webhook's, given only when it is made or renewed.")


class Firing(BaseModel):
    id: int
    at: datetime
    prompt: UUID | None = Field(description="Null while it waits for room under the daily cap.")


def trigger_json(trigger: models.Trigger, site: str, secret: str | None = None) -> Json:
    """`site` is the public address, without a slash at its end."""
    stored = {name: getattr(trigger, name) for name in (*NewTrigger.model_fields, "id", "note", "next_at")}
    day = day_of(trigger, timezone.now())
    derived = {
        "organism": trigger.organism_id,
        "payer": trigger.payer.username,
        "model": trigger.model or None,
        "spent_today_usd": day.money.spent,
        "spent_today_tokens": int(day.tokens.spent),
        "waiting": trigger.firings.filter(prompt=None).count(),
        "held": 0 if trigger.enabled else filter_held_prompts(trigger).count(),
        "url": site + reverse("webhook", args=[trigger.pk]) if trigger.kind == models.WEBHOOK else None,
        "secret": secret,
    }
    return stored | derived


def firing_json(firing: models.Firing) -> Json:
    return {"id": firing.pk, "at": firing.at, "prompt": firing.prompt_id}
