"""What follows for organisms when someone's access or models change."""

from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.errors import NotFound
from accounts.models import Membership
from organisms import bus
from organisms.access import Need, may
from organisms.log import Log, changing
from organisms.models import Organism, Prompt, Status

ACCESS = "access"
"""The bus group that tells open sockets to check again. A message names a `user` or an `organism`."""


def enforce_sharing(log: Log) -> None:
    """After the organism's team has changed."""
    _cancel_unauthorised(log)
    log.command("reload")
    message = {"type": "access", "organism": str(log.organism.pk)}
    transaction.on_commit(lambda: bus.publish(ACCESS, message))


def enforce_access(user_id: int) -> None:
    """After the user has lost a role, a token or their account."""
    bus.publish(ACCESS, {"type": "access", "user": user_id})

    # Whoever leaves a team takes their organisms along: left shared, they would go on drawing on its genome.
    teams = Membership.objects.filter(user_id=user_id).values("team")
    orphaned = Organism.objects.filter(owner_id=user_id, team__isnull=False).exclude(team__in=teams)
    for organism_id in list(orphaned.values_list("pk", flat=True)):
        with suppress(NotFound), changing(organism_id) as log:
            log.organism.team = None
            log.organism.save(update_fields=["team"])
            log.event("organism_changed", {"fields": ["team"], "name": log.organism.name, "by": None})
            enforce_sharing(log)

    # A deleted user's prompts have no payer any more.
    for organism_id in _list_organism_ids(Prompt.objects.unfinished().filter(Q(payer_id=user_id) | Q(payer=None))):
        with suppress(NotFound), changing(organism_id) as log:
            _cancel_unauthorised(log)


def reload_models(user_id: int | None) -> None:
    """Make the runners of the user's unfinished prompts, or of everyone's, read the payer's models again."""
    prompts = Prompt.objects.unfinished()
    for organism_id in _list_organism_ids(prompts.filter(payer_id=user_id) if user_id else prompts):
        with suppress(NotFound), changing(organism_id) as log:
            log.command("reload")


def resume_paused_for_provider(user_id: int) -> None:
    paused = Prompt.objects.filter(payer_id=user_id, status=Status.PAUSED, stop_reason="provider")
    for prompt_id, organism_id in list(paused.values_list("id", "organism_id")):
        with suppress(NotFound), changing(organism_id) as log:
            log.command("resume", prompt=prompt_id)


def _cancel_unauthorised(log: Log) -> None:
    allowed: dict[int | None, bool] = {None: False}
    # Newest first, so that cancelling the running one starts none of the others.
    for prompt in log.organism.prompts.unfinished().select_related("payer").order_by("-seq"):
        if (payer := prompt.payer) and payer.pk not in allowed:
            allowed[payer.pk] = payer.is_active and may(payer, log.organism, Need.PROMPT)
        if not allowed[prompt.payer_id]:
            log.command("cancel", prompt=prompt.id)


def _list_organism_ids(prompts: QuerySet[Prompt]) -> set[UUID]:
    return set(prompts.values_list("organism_id", flat=True))
