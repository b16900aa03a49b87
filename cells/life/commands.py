"""Carrying out what people have asked of an organism."""

import time
from collections.abc import Callable

from cells.life import lineage, people, prompts, signals
from cells.life.organism import LiveOrganism
from cells.life.run import Run
from cells.store.loading import Orders
from cells.store.pending import OBEYED
from organisms.artifacts import DOCUMENT
from organisms.log import Json
from organisms.models import Status

type Handler = Callable[[LiveOrganism, Json], None]
HANDLERS: dict[str, Handler] = {}


def handles(verb: str) -> Callable[[Handler], Handler]:
    """`prompt` and `reload` need no handler: any command brings fresh orders."""
    return lambda handler: HANDLERS.setdefault(verb, handler)


def obey(organism: LiveOrganism, orders: Orders) -> None:
    pending = organism.pending
    commands = [command for command in orders.commands if command.number > pending.obeyed]
    for command in commands:
        pending.add(OBEYED, {"number": command.number})
    pending.obeyed = max(pending.obeyed, orders.organism.last_command, *(command.number for command in commands))
    organism.row, organism.profiles, organism.library = orders.organism, orders.profiles, orders.library
    organism.renew_genome()
    if orders.released:
        organism.history.learn(orders.released)
    cancelled = set(orders.named_by("cancel", "prompt"))
    organism.wants_orders = True  # so that it is not released before its commands are carried out

    _take_up_prompts(organism, orders, cancelled)
    for command in commands:
        if handler := HANDLERS.get(command.verb):
            handler(organism, command.data)
    _take_up_prompts(organism, orders, cancelled)

    unbegun = any(prompt.pk not in organism.begun for prompt in orders.prompts)
    organism.queued = unbegun or orders.more_prompts
    organism.wants_orders = orders.more_prompts and not (unbegun or organism.run)  # the queue's whole head has ended
    if (run := organism.run) and run.paused and run.retry_at and run.retry_at <= time.time():
        run.go("prompt_resumed")
    if run and not run.paused:
        for cell in list(organism.cells.values()):
            cell.stir()
    organism.release_if_still()


def _take_up_prompts(organism: LiveOrganism, orders: Orders, cancelled: set[str]) -> None:
    if organism.run:
        _supply(organism, organism.run, orders)
    for prompt in orders.prompts:
        if prompt.pk in organism.begun:
            continue
        waiting = prompt.status == Status.QUEUED
        if waiting and str(prompt.pk) in cancelled:
            organism.begun.add(prompt.pk)
            Run(organism.pending, prompt).finish(Status.CANCELLED)
        elif organism.run is None and not (waiting and prompt.held_up):  # type: ignore[attr-defined]
            organism.begun.add(prompt.pk)
            run = Run(organism.pending, prompt)
            if waiting:
                prompts.start(organism, run)
            else:
                organism.run = run
                if not run.paused:
                    run.gate.set()
            _supply(organism, run, orders)


def _supply(organism: LiveOrganism, run: Run, orders: Orders) -> None:
    row, root = orders.organism, organism.root
    owners = orders.offers[row.owner_id].saved
    # The root remembers which names were local, so that deleting a model does not send its work to the cloud.
    local = {name for name in (root.notes.get("local", ()) if root else ()) if name not in owners}
    local |= {name for name, offer in owners.items() if offer.local}
    if root:
        root.notes["local"] = sorted(local)
    run.lines.supply(orders.offers.get(run.prompt.payer_id or 0), run.prompt.model, row.model, local)


def _named_run(organism: LiveOrganism, data: Json) -> Run | None:
    return organism.run if organism.run and str(organism.run.prompt.pk) == data["prompt"] else None


@handles("cancel")
def cancel(organism: LiveOrganism, data: Json) -> None:
    if _named_run(organism, data):
        prompts.finish(organism, Status.CANCELLED)


@handles("pause")
def pause(organism: LiveOrganism, data: Json) -> None:
    if run := _named_run(organism, data):
        run.pause("user")


@handles("resume")
def resume(organism: LiveOrganism, data: Json) -> None:
    if run := _named_run(organism, data):
        if data.get("allows_fallback"):
            run.lines.allow_fallback()
        if run.paused:
            run.go("prompt_resumed")


@handles("cancel_cell")
def cancel_cell(organism: LiveOrganism, data: Json) -> None:
    if (cell := organism.cells.get(data["cell"])) and cell.parent is not None:
        lineage.kill(cell, "cancelled", "A person stopped it.")
        people.wake(organism.run)
    elif cell and organism.run:
        prompts.finish(organism, Status.CANCELLED)


@handles("message")
def message(organism: LiveOrganism, data: Json) -> None:
    if (cell := organism.cells.get(data["cell"])) and (run := _named_run(organism, data)) and not run.closing:
        signals.post(None, cell, signals.PERSON, data["text"], {"heading": "Message from the user:", "person": True})
        people.wake(run)


@handles("answer")
def answer(organism: LiveOrganism, data: Json) -> None:
    if _named_run(organism, data):
        people.hear(organism, data["request"], data["outcome"], data["text"])


@handles("artifact")
def artifact(organism: LiveOrganism, data: Json) -> None:
    """A person wrote it, or it expired."""
    if data.get("gone"):
        organism.history.erase(data["slug"])
    else:
        organism.history.authors[data["slug"]] = None
        organism.has_uploads |= data["slug"].startswith(DOCUMENT)
