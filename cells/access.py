"""A cell is as visible as its organism: load that with `organism_for` first."""

from accounts.errors import Conflict, NotFound
from cells.models import Cell, State
from organisms.models import Organism


def cell_for(organism: Organism, number: int) -> Cell:
    try:
        return Cell.objects.defer("memory").get(organism=organism, number=number)
    except Cell.DoesNotExist:
        raise NotFound from None


def living_cell_for(organism: Organism, number: int) -> Cell:
    cell = cell_for(organism, number)
    if cell.state == State.DEAD:
        raise Conflict(f"Cell {number} is dead.", code="dead")
    return cell
