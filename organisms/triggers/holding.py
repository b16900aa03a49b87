"""Holds the queued prompts of a stopped trigger. Runners skip a held prompt, so the organism's others go ahead.

Each function runs under the organism's lock. If a runner has just started a prompt, its commit overwrites the hold.
"""

from django.db.models import QuerySet

from organisms.log import Log
from organisms.models import HELD, Prompt, Status
from organisms.triggers.models import Trigger


def filter_queued_prompts(trigger: Trigger) -> QuerySet[Prompt]:
    queued = Prompt.objects.unfinished().filter(organism=trigger.organism_id, status=Status.QUEUED)
    return queued.filter(firing__trigger=trigger).order_by("seq")


def filter_held_prompts(trigger: Trigger) -> QuerySet[Prompt]:
    return filter_queued_prompts(trigger).filter(stop_reason=HELD)


def hold_prompts(log: Log, trigger: Trigger) -> None:
    prompts, detail = filter_queued_prompts(trigger), f"Its trigger, {trigger.name}, is stopped."
    for prompt_id in prompts.values_list("pk", flat=True):
        log.event("prompt_held", {"detail": detail}, prompt=prompt_id)
    prompts.update(stop_reason=HELD, error=detail)


def release_prompts(log: Log, trigger: Trigger) -> None:
    prompts = filter_held_prompts(trigger)
    for prompt_id in prompts.values_list("pk", flat=True):
        log.event("prompt_released", {}, prompt=prompt_id)
    if prompts.update(stop_reason="", error=""):
        log.command("prompt")


def cancel_held_prompts(log: Log, trigger: Trigger) -> None:
    for prompt_id in filter_held_prompts(trigger).values_list("pk", flat=True):
        log.command("cancel", prompt=prompt_id)
