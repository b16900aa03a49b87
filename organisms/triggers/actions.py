"""Only its payer changes or starts a trigger. Any member may stop it, and the organism's managers may delete it."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.utils import timezone
from pydantic import ValidationError

from accounts.errors import Conflict, Forbidden, Invalid
from accounts.models import User
from accounts.offers import offers_for
from accounts.vault import digest
from organisms.access import Need, require
from organisms.actions.checks import check_model, checked_name, checked_text, root_blueprint
from organisms.actions.prompts import checked_params
from organisms.genes import genome_of
from organisms.log import changing
from organisms.models import Organism
from organisms.triggers.firing import locked, stop
from organisms.triggers.holding import cancel_held_prompts
from organisms.triggers.models import SCHEDULE, WEBHOOK, Trigger
from organisms.triggers.shapes import NewTrigger, TriggerChange
from organisms.triggers.times import checked_cron, checked_zone, next_time

MAX_TRIGGERS = 100


def create_trigger(user: User, organism: Organism, **fields: Any) -> tuple[Trigger, str | None]:
    """Takes the fields of `NewTrigger`. Also gives a webhook's secret, which is not kept."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        if log.organism.triggers.count() >= MAX_TRIGGERS:
            raise Conflict(f"An organism can have {MAX_TRIGGERS} triggers. Delete one first.", code="too_many")
        given = dict(_parsed(NewTrigger, fields))
        trigger = Trigger(organism=log.organism, payer=user, kind=given.pop("kind"))
        _apply(trigger, given)
        secret = _new_secret(trigger) if trigger.kind == WEBHOOK else None
        trigger.save(force_insert=True)
    return trigger, secret


def update_trigger(user: User, trigger: Trigger, **fields: Any) -> Trigger:
    with locked(trigger) as fresh:
        require(user, fresh.organism, Need.PROMPT)
        changes = _parsed(TriggerChange, fields).model_dump(exclude_unset=True)
        if changes != {"enabled": False}:
            _require_payer(user, fresh)
            _apply(fresh, changes)
        elif fresh.enabled:
            stop(fresh, f"Stopped by {user.username}.")
    return fresh


def renew_secret(user: User, trigger: Trigger) -> str:
    with locked(trigger) as fresh:
        require(user, fresh.organism, Need.PROMPT)
        _require_payer(user, fresh)
        if fresh.kind != WEBHOOK:
            raise Conflict("Only a webhook has a secret.", code="no_secret")
        return _new_secret(fresh)


def delete_trigger(user: User, trigger: Trigger) -> None:
    """The prompts that it has sent stay. Held ones are cancelled, since nothing could release them."""
    with changing(trigger.organism_id) as log:
        require(user, log.organism, Need.READ if trigger.payer_id == user.pk else Need.MANAGE)
        cancel_held_prompts(log, trigger)
        Trigger.objects.filter(pk=trigger.pk).delete()


def _require_payer(user: User, trigger: Trigger) -> None:
    if trigger.payer_id != user.pk:
        raise Forbidden(f"Only {trigger.payer.username}, who pays for this trigger, may change or start it.")


def _new_secret(trigger: Trigger) -> str:
    secret = "zygwh_" + secrets.token_urlsafe(32)
    trigger.secret_digest = digest(secret)
    return secret


def _parsed(shape: type[TriggerChange], fields: Mapping[str, Any]) -> TriggerChange:
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        raise Invalid.of(error) from None


def _apply(trigger: Trigger, changes: Mapping[str, Any]) -> None:
    """Checks and sets each field, and names every wrong one at once."""
    faults: dict[str, list[str]] = {}
    timing = (trigger.cron, trigger.time_zone, trigger.enabled)
    for name, value in changes.items():
        try:
            setattr(trigger, name, _checked(trigger, name, value))
        except Invalid as fault:
            faults |= fault.fields
    if faults:
        raise Invalid(faults)
    if timing != (trigger.cron, trigger.time_zone, trigger.enabled):
        runs = trigger.enabled and trigger.kind == SCHEDULE
        trigger.next_at = next_time(trigger.cron, trigger.time_zone, timezone.now()) if runs else None
        trigger.note = ""


def _checked(trigger: Trigger, field: str, value: Any) -> Any:
    match field:
        case "name":
            return checked_name(value) if value.strip() else trigger.kind.capitalize()
        case "text":
            return checked_text(field, value) if value.strip() or trigger.kind == SCHEDULE else ""
        case "cron":
            if trigger.kind == WEBHOOK and value:
                raise Invalid.field(field, "Only a schedule has one.")
            return checked_cron(value) if trigger.kind == SCHEDULE else ""
        case "time_zone":
            return checked_zone(value)
        case "model":
            if value:
                check_model(value, offers_for([trigger.payer_id])[trigger.payer_id])
            return value or ""
        case "params":
            root_blueprint(trigger.organism.root, genome_of(trigger.organism)).fill_params(
                value := checked_params(value)
            )
    return value
