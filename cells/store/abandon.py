"""The last resort, for an organism that a runner cannot load or whose changes the database refuses."""

from contextlib import suppress
from uuid import UUID

from django.utils import timezone

from accounts.errors import NotFound
from cells.models import LIVING, Cell, Inbox, State
from organisms.log import changing
from organisms.models import USAGE_FIELDS, Command, Organism, Prompt, Status


def abandon(organism_id: UUID, runner_id: UUID, reason: str) -> None:
    """Fails its prompts and ends its cells. All that is stored stays, and the next prompt starts a new root."""
    with suppress(NotFound), changing(organism_id) as log:
        if log.organism.runner_id != runner_id:
            return
        living = Cell.objects.filter(LIVING, organism_id=organism_id)
        for number in living.values_list("number", flat=True):
            log.event("cell_death", {"cause": "error", "detail": reason}, number)
        living.update(state=State.DEAD, cause="error")
        for prompt in Prompt.objects.unfinished().filter(organism_id=organism_id).order_by("seq"):
            prompt.assumed_cost_usd += prompt.progress.pop("reserved", [0])[0]
            prompt.status, prompt.stop_reason, prompt.error = Status.FAILED, "", reason
            prompt.finished_at = timezone.now()
            prompt.save()
            outcome = {"status": prompt.status, "stop_reason": None, "answer": "", "error": reason}
            usage = {name: getattr(prompt, name) for name in USAGE_FIELDS}
            log.event("prompt_finished", outcome | {"usage": usage}, prompt=prompt.pk)
        Inbox.objects.filter(organism_id=organism_id).delete()
        Command.objects.filter(organism_id=organism_id).delete()
        Organism.objects.filter(pk=organism_id).update(runner_id=None, wake_at=None)
