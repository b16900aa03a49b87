"""Energy: what things cost, and what good work earns."""

from accounts.errors import Refusal
from cells.life.cell import Cell
from genome.schema import Blueprint
from organisms.settings import Settings


class FreeRefusal(Refusal):
    """A call that would pass a limit or that the cell cannot afford. It costs nothing."""


def spawn_cost(settings: Settings, blueprint: Blueprint) -> float:
    return max(blueprint.min_boot_energy, settings.cell_min_boot_energy_default)


def ceiling(settings: Settings) -> float:
    return max(settings.stem_max_energy, settings.energy_budget)


def can_take_turn(cell: Cell) -> bool:
    return cell.energy >= cell.run.settings.cost_per_llm_turn


def pay(cell: Cell, cost: float) -> None:
    """Takes energy from a mind, unless that would leave it less than two turns."""
    if not (cost and cell.kind.burns_energy):
        return
    kept = 2 * cell.run.settings.cost_per_llm_turn
    if (shortfall := cost + kept - cell.energy) > 1e-9:
        raise FreeRefusal(
            f"This costs {cost:g} energy, and {kept:g} must be left for two turns: {cell} is {shortfall:g} short."
        )
    cell.energy -= cost


def get_capacity(cell: Cell) -> float:
    """The energy that still fits under the ceiling. A cell from a prompt with a higher ceiling can be above it."""
    return max(ceiling(cell.run.settings) - cell.energy, 0)


def receive(cell: Cell, amount: float) -> float:
    """Adds what fits under the ceiling, and gives the change."""
    received = min(amount, get_capacity(cell))
    cell.energy += received
    return received


def grant_budget(root: Cell) -> None:
    """Add the prompt's `energy_budget`. Energy left above this prompt's ceiling lapses."""
    root.energy = min(root.energy, ceiling(root.run.settings))
    grant(root, root.run.settings.energy_budget, "prompt")


def grant(cell: Cell, amount: float, reason: str, **more: object) -> None:
    cell.emit("energy", {"amount": receive(cell, amount), "reason": reason, "energy": cell.energy, **more})


def reward(parent: Cell, child: Cell, value: float) -> None:
    settings, multiplier = child.run.settings, child.blueprint.biomass_multiplier
    if child.invented:
        multiplier = min(multiplier, settings.max_phenotype_biomass_multiplier)
    if parent.kind.burns_energy and (biomass := value / 100 * multiplier * spawn_cost(settings, child.blueprint)):
        earned = receive(parent, biomass)
        parent.emit("biomass", {"amount": earned, "from": child.number, "value": value, "energy": parent.energy})
