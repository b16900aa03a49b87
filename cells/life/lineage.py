"""Births and deaths."""

import re
from collections.abc import Callable
from difflib import get_close_matches

from accounts.errors import Refusal
from cells.life import economy, signals
from cells.life.cell import AT_WORK, DEAD, HIBERNATING, IDLE, Cell
from cells.life.economy import FreeRefusal
from cells.life.organism import LiveOrganism
from cells.life.rest import undisturbed
from cells.life.transcript import Transcript
from genome.library import Found
from organisms.log import Json, now
from organisms.text import preview

ENDINGS = {
    "rest": "ended with the prompt",
    "died": "died",
    "starvation": "ran out of energy and died",
    "error": "failed",
    "cancelled": "was cancelled",
    "quarantine": "was stopped, and its work quarantined",
}
MAX_COMPARED_CHARACTERS = 400_000
ON_DEATH: list[Callable[[Cell], None]] = []


def find_gene(organism: LiveOrganism, name: str) -> Found:
    if gene := organism.genome.get(name):
        return gene
    near = get_close_matches(name[:100], organism.genome, n=5, cutoff=0.4) or sorted(organism.genome)[:20]
    raise Refusal(f"There is no phenotype {preview(name, 60)!r}. Some that exist: {', '.join(near)}.")


def same_words(one: str, other: str) -> bool:
    if not len(other) // 2 <= len(one) <= 2 * len(other) + 16:
        return False
    if len(one) > MAX_COMPARED_CHARACTERS:
        return one.strip() == other.strip()
    return re.findall(r"\w+", one.casefold()) == re.findall(r"\w+", other.casefold())


def create(organism: LiveOrganism, gene: Found, parent: Cell | None, energy: float) -> Cell:
    organism.record_gene(gene)
    number = organism.last_cell = organism.last_cell + 1
    transcript = Transcript(organism.pending, number)
    above, generation = (parent.number, parent.generation + 1) if parent else (None, 0)
    cell = Cell(organism, number, above, generation, gene, transcript)
    cell.energy, cell.notes["born"] = energy, [now(), energy]
    organism.adopt(cell)
    if parent:
        parent.run.lines.bequeath(parent, cell)
    return cell


def boot(organism: LiveOrganism, gene: Found) -> Cell:
    root = create(organism, gene, None, 0)
    root.state = IDLE
    root.emit("cell_boot", {"phenotype": gene.blueprint.name, "kind": gene.blueprint.kind, "energy": 0})
    return root


def spawn(parent: Cell, gene: Found, task: str, energy: float = 0) -> Cell:
    """Pays for a child and creates it. The caller gives it its task."""
    run, blueprint, generation = parent.run, gene.blueprint, parent.generation + 1
    if blueprint.node_only:
        raise FreeRefusal(f"{blueprint.name} works only as a node of a tissue.")
    if not blueprint.allows_generation(generation):
        first, last = blueprint.generation_range
        lives = f"from generation {first} on" if last < 0 else f"in generations {first} to {last}"
        raise FreeRefusal(f"{blueprint.name} lives only {lives}, and this child would be in generation {generation}.")
    if generation > run.settings.max_depth:
        raise FreeRefusal(f"No cell may be deeper than generation {run.settings.max_depth}. Do this work yourself.")
    if run.born >= run.settings.max_cells:
        raise FreeRefusal(f"This prompt has spawned all of its {run.settings.max_cells} cells. Use those that live.")
    if blueprint.name == parent.blueprint.name and any(same_words(task, own) for own in parent.transcript.tasks):
        raise FreeRefusal("That only hands your own task to a copy of yourself. Split the task, or do it.")
    cost = economy.spawn_cost(run.settings, blueprint)
    gift = max(min(energy, economy.ceiling(run.settings)) - cost, 0) if parent.kind.burns_energy else 0
    try:
        economy.pay(parent, cost + gift)
    except FreeRefusal as refusal:
        raise FreeRefusal(refusal.detail + (f" Leave out energy, and it costs {cost:g}." if gift else "")) from None
    run.born += 1
    child = create(parent.organism, gene, parent, min(cost + gift, economy.ceiling(run.settings)))
    parent.touch()
    parent.organism.pending.touch(run)
    born = {"parent": parent.number, "phenotype": blueprint.name, "kind": blueprint.kind, "generation": generation}
    child.emit("cell_spawned", born | {"energy": child.energy, "parent_energy": parent.energy, "task": preview(task)})
    return child


def kill(cell: Cell, cause: str, detail: str = "") -> None:
    """Ends a cell and its descendants. Hibernating ones pass to its parent, and whoever awaits it is told."""
    heir = cell.organism.cells.get(cell.parent or 0)
    _end(cell, cause, detail, heir)
    if heir:
        del heir.children[cell.number]


def _end(cell: Cell, cause: str, detail: str, heir: Cell | None) -> None:
    organism = cell.organism
    findings = signals.answers_had(cell) if cell.state in AT_WORK and cause != "quarantine" else []
    cell.halt()
    cell.state, cell.cause = DEAD, cause
    del organism.cells[cell.number]
    for child in cell.children.values():
        if heir and child.state == HIBERNATING:
            child.parent = heir.number
            organism.adopt(child)
            child.emit("cell_adopted", {"parent": heir.number})
        else:
            _end(child, "rest" if cause == "rest" and child.state not in AT_WORK else "cancelled", "", heir)
    cell.kind.tidy(cell, f"The cell {ENDINGS[cause]}.")
    news = f"No answer: {cell} {ENDINGS[cause]}. {detail}".strip()
    if findings:
        news += "\n\nIt had these answers from others:\n\n" + "\n\n".join(findings)
    signals.settle(cell, cell.owed, news, {"failed": True, "ending": cause}, "death")
    death: Json = {"cause": cause, "detail": detail} if detail else {"cause": cause}
    cell.emit("cell_death", death)
    cell.kind.died(cell)
    for mourner in ON_DEATH:
        mourner(cell)
    if organism.root is cell:
        organism.root = None


def come_to_rest(organism: LiveOrganism, why: str) -> None:
    """Only the root and the lasting cells stay, with no call open and nothing owed."""
    organism.halt()
    for cell in organism.cells.values():
        cell.awaits.clear()
    if organism.root:
        _rest(organism.root, why)


def _rest(cell: Cell, why: str) -> None:
    rested: set[Cell] = set()
    while children := [child for child in cell.children.values() if child not in rested]:  # deaths bring heirs
        for child in children:
            rested.add(child)
            if not (child.state == HIBERNATING or cell.kind.keeps(cell, child)):
                kill(child, "cancelled" if child.state in AT_WORK else "rest")
            elif not undisturbed(child):
                _rest(child, why)
    cell.kind.tidy(cell, why)
    cell.owed, cell.answer = [], None
    cell.touch()
    if cell.state in AT_WORK:
        cell.become(IDLE)
