"""What the end of a prompt records of the living cells, so that a fork can begin there."""

from hashlib import blake2b

from pydantic_core import from_json

from cells.life.cell import Cell
from cells.life.organism import LiveOrganism
from cells.store.journal import encode
from organisms.log import Json

MARK = "rested"


def state_to_fork(organism: LiveOrganism) -> Json:
    """Only the cells that differ from their last record, or each prompt would copy a whole tissue into the log."""
    changed = {}
    for number, cell in organism.cells.items():
        if not cell.untouched and (mark := _mark(cell)) != cell.notes.get(MARK):
            cell.notes[MARK] = mark
            changed[str(number)] = from_json(encode([cell.row()]))
            cell.touch()
    return {"cells": changed, "genes": [digest for digest, _ in organism.genes]}


def undisturbed(cell: Cell) -> bool:
    """Whether it is as the end of an earlier prompt left it, so that there is nothing to tidy or to store."""
    if MARK not in cell.notes or cell.children or cell.inbox:
        return False
    cell.untouched = cell.untouched or cell.notes[MARK] == _mark(cell)
    return cell.untouched


def _mark(cell: Cell) -> str:
    row = cell.row()
    row["energy"], row["cost_usd"] = float(cell.energy), float(cell.cost_usd)  # as they come back from the database
    row["memory"]["notes"] = {name: note for name, note in cell.notes.items() if name != MARK}
    return blake2b(encode([row]), digest_size=8).hexdigest()
