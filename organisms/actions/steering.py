"""Controls over work under way. Each stores a command, which the organism's runner then carries out."""

from accounts.errors import Conflict
from accounts.models import User
from organisms.access import Need, require, require_payer
from organisms.actions.checks import checked_text
from organisms.log import changing
from organisms.models import Organism, Prompt, Status


def cancel_prompt(user: User, prompt: Prompt) -> None:
    """Does nothing to a prompt that has already finished. To go on, send a new one."""
    with changing(prompt.organism_id) as log:
        require(user, log.organism, Need.PROMPT)
        if _is_unfinished(prompt):
            log.command("cancel", prompt=prompt.id)


def pause_prompt(user: User, prompt: Prompt) -> None:
    with changing(prompt.organism_id) as log:
        require(user, log.organism, Need.PROMPT)
        _refuse_finished(prompt)
        log.command("pause", prompt=prompt.id)


def resume_prompt(user: User, prompt: Prompt) -> None:
    with changing(prompt.organism_id) as log:
        require(user, log.organism, Need.PROMPT)
        require_payer(user, prompt, "resume")
        _refuse_finished(prompt)
        log.command("resume", prompt=prompt.id, allows_fallback=prompt.stop_reason == "provider")


def cancel_cell(user: User, organism: Organism, cell: int) -> None:
    """Ends the cell and its descendants."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        log.command("cancel_cell", cell=cell)


def message_cell(user: User, organism: Organism, cell: int, text: str) -> None:
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        prompts = log.organism.prompts.runnable().order_by("seq")
        prompt = prompts.exclude(status=Status.QUEUED).first() or prompts.first()
        if prompt is None:
            raise Conflict("A cell takes messages only during a prompt. Send a prompt instead.", code="at_rest")
        require_payer(user, prompt, "steer")
        # By the time the runner reads this, someone else's prompt may have begun: `prompt` lets it tell.
        log.command("message", cell=cell, text=checked_text("text", text), prompt=prompt.id)


def _is_unfinished(prompt: Prompt) -> bool:
    return Prompt.objects.unfinished().filter(pk=prompt.pk).exists()


def _refuse_finished(prompt: Prompt) -> None:
    if not _is_unfinished(prompt):
        raise Conflict("This prompt has already finished.", code="finished")
