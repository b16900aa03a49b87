"""Talking to other cells."""

import re
from typing import Annotated

from pydantic import Field

from accounts.errors import Refusal
from cells.life import answers, lineage, signals
from cells.life.cell import AT_WORK, Ask, Cell
from cells.life.economy import FreeRefusal
from cells.life.outfit import outfit_of
from cells.tools.base import tool
from genome.registry import Scope
from organisms.log import Json
from organisms.text import preview

CELL_ID = re.compile(r"(?:cell[ _-]?)?#?(\d{1,9})(?: \(\w+\))?", re.IGNORECASE)


@tool(Scope.UNIVERSAL)
def send_message(
    cell: Cell,
    to: Annotated[str, Field(description="A cell's id, parent, all, or phenotype.NAME.")],
    text: str,
    wait: Annotated[bool, Field(description="If true, the result is the recipient's reply.")] = False,
) -> Ask | str:
    """Send a message to another cell. It wakes the cell, except when sent to all."""
    to = to.strip()
    if to == "all":
        return _broadcast(cell, text)
    if to.startswith("node."):
        return _to_node(cell, to, text, wait)
    if "." in to:
        return _to_subject(cell, to, text, wait)
    recipient = living(cell, to)
    if recipient.kind.hides_children and cell.organism.history.descends(cell.number, recipient.number):
        raise Refusal("That is the tissue that you are in, and it only routes. Reply, and its edges carry that on.")
    if waiting := [ask for ask in cell.owed if ask.asker == recipient.number and ask.kind == "message"]:
        signals.settle(cell, waiting, text, {"heading": f"Reply from {cell}:", "answer_of": cell.number})
        if not wait:
            return f"Answered {recipient}."
        text = "(It waits for your response to that reply.)"
    return _send(cell, recipient, text, wait, is_work=recipient.parent == cell.number)


def living(cell: Cell, name: str) -> Cell:
    if name == "parent":
        if cell.parent is None:
            raise Refusal("You are the root, and have no parent. Use reply to answer the user.")
        return cell.organism.cells[cell.parent]
    if not (written := CELL_ID.fullmatch(name.strip())):
        raise Refusal(f"{preview(name, 60)!r} is not a cell's id. Use a number, as introspect lists them.")
    other = cell.organism.cells.get(number := int(written[1]))
    if other is cell:
        raise Refusal("That is you.")
    if other is None or not _in_reach(cell, other):
        gone = other is None and 0 < number <= cell.organism.last_cell
        raise Refusal(f"Cell {number} is dead." if gone else f"There is no cell {number} within your reach.")
    return other


def _in_reach(cell: Cell, other: Cell) -> bool:
    """A kind may hide the cells beneath it from all that are not."""
    organism = cell.organism
    while other.parent is not None:
        other = organism.cells[other.parent]
        if other.kind.hides_children and not organism.history.descends(cell.number, other.number):
            return False
    return True


def _to_node(cell: Cell, subject: str, text: str, wait: bool) -> Ask | str:
    """To a sibling in a tissue. Its answer comes back to the sender, and takes no edge."""
    tissue = cell.organism.cells.get(cell.parent or 0, cell)
    node, params = tissue.kind.member(tissue, subject.removeprefix("node."))
    if node is cell:
        raise Refusal("That is you.")
    return _send(cell, node, text, wait, is_work=True, subject=subject, params=params)


def _send(
    cell: Cell, recipient: Cell, text: str, wait: bool, *, is_work: bool, subject: str = "", params: Json | None = None
) -> Ask | str:
    """Work is always owed a reply; other messages only if the sender waits."""
    circular = recipient.number in signals.waiters_for(cell)
    if wait and circular:
        raise FreeRefusal(f"{recipient} is itself waiting for you. Send without wait, or put it in your reply.")
    ask = Ask(cell.number, recipient.number, "message" if wait else "task") if wait or is_work else None
    ask = None if circular else ask
    data: Json = {"heading": f"Message from {cell}{', which awaits your reply' if ask else ''}:"}
    if ask:
        data |= signals.task_data("message", params or {})
    with signals.steps(cell, signals.STEPS_OF_AN_ASK if ask else 1):
        signals.post(cell, recipient, "message", text, data, ask=ask, subject=subject)
    if wait and ask:
        return ask
    return f"Sent to {recipient}." + (" Its reply will come as a message." if ask else "")


def _broadcast(cell: Cell, text: str) -> str:
    minds = [other for other in cell.organism.cells.values() if other is not cell and other.kind.has_context]
    hearers = [other for other in minds if _in_reach(cell, other)]
    with signals.steps(cell, len(hearers)):
        for other in hearers:
            data = {"heading": f"Broadcast from {cell}:"}
            signals.post(cell, other, "broadcast", text, data, quiet=True, subject=f"all.{cell.number}.message")
    return f"{len(hearers)} cells will read it at their next turn. A broadcast is not answered."


def _to_subject(cell: Cell, subject: str, text: str, wait: bool) -> Ask | str:
    """Exactly one subscriber takes it: the one with least to do."""
    subscribers = [
        other
        for other in cell.organism.cells.values()
        if other is not cell and subject in other.blueprint.subscriptions and _in_reach(cell, other)
        if not answers.is_node(other)
    ]
    if not subscribers:
        return _spawn_consumer(cell, subject, text, wait)
    waiters = signals.waiters_for(cell)
    taker = min(subscribers, key=lambda other: (other.number in waiters, other.state in AT_WORK, len(other.inbox)))
    return _send(cell, taker, text, wait, is_work=True, subject=subject)


def _spawn_consumer(cell: Cell, subject: str, text: str, wait: bool) -> Ask | str:
    organism = cell.organism
    name = subject.removeprefix("phenotype.")
    if name not in organism.genome:
        name = next((n for n, gene in organism.genome.items() if subject in gene.blueprint.subscriptions), name)
    gene = lineage.find_gene(organism, name)
    params = gene.blueprint.fill_params({})
    stem: Cell | None = cell
    while stem and "spawn" not in outfit_of(stem).tools:
        stem = organism.cells.get(stem.parent or 0)
    with signals.steps(cell, signals.STEPS_OF_AN_ASK + 1):
        cell.emit("no_consumer", {"subject": subject})
        signals.record(None, stem or cell, "system.no_consumer", subject)
        if stem is None:
            raise Refusal(f"No {name} is alive, and neither you nor an ancestor can spawn one.")
        consumer = lineage.spawn(stem, gene, text)
    ask = Ask(cell.number, consumer.number, "message" if wait else "task")
    signals.post(cell, consumer, "task", text, signals.task_data("task", params), ask=ask, subject=subject)
    return ask if wait else f"No {name} was alive, so {consumer} was spawned. Its reply will come as a message."


@tool(Scope.UNIVERSAL)
def introspect(cell: Cell) -> str:
    """See your place in the organism, the living cells, and what is left of the prompt's limits."""
    left, others = cell.run.budget.left(closing=False), cell.organism.cells.values()
    lines = [
        f"You are {cell}, in generation {cell.generation}, with {cell.energy:g} energy.",
        f"Left for the whole prompt: ${max(left.cost, 0):.4f}, {max(left.tokens, 0)} tokens, {left.turns} turns.",
        f"You await cells: {sorted({ask.callee for ask in cell.awaits})}.",
        f"Awaiting you are cells: {sorted({ask.asker for ask in cell.owed})}.",
        *(
            f"{other}: {other.state}, parent {other.parent or 'none'}, energy {other.energy:g}"
            for other in others
            if _in_reach(cell, other)
        ),
    ]
    return "\n".join(lines)
