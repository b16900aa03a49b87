"""Asking a parent for energy, and deciding."""

from typing import Annotated

from pydantic import Field

from accounts.errors import Refusal
from cells.life import economy, signals
from cells.life.cell import Ask, Cell
from cells.life.outfit import outfit_of
from cells.tools.base import tool
from cells.tools.messages import living
from genome.registry import Scope

Amount = Annotated[float, Field(gt=0)]
CellId = Annotated[str, Field(description="The cell's id.")]


@tool(Scope.ASSIGNABLE, free=True)
def request_energy(cell: Cell, amount: Amount, reason: str) -> Ask | str:
    """Ask your parent for more energy. The result is its decision."""
    parent = cell.organism.cells.get(cell.parent or 0)
    if not (parent and parent.kind.burns_energy and "grant_energy" in outfit_of(parent).tools):
        return "Denied: nobody above you can grant energy."
    if not economy.can_take_turn(parent):
        return "Denied: your parent has none left."
    if parent.transcript.listeners:
        return "Denied: your parent runs code that awaits other cells, so it cannot decide."
    ask = Ask(cell.number, parent.number, "energy")
    heading = f"{cell} has {cell.energy:g} energy, and asks for {amount:g} more. Grant or deny it in this turn:"
    with signals.steps(cell, 2):
        signals.post(cell, parent, signals.ENERGY, reason, {"heading": heading}, ask=ask)
    return ask


@tool(Scope.BOOTSTRAP, free=True)
def grant_energy(giver: Cell, cell: CellId, amount: Amount) -> str:
    """Move some of your energy to one of your descendants."""
    taker = _descendant(giver, cell)
    amount = min(amount, economy.get_capacity(taker))
    economy.pay(giver, amount)
    if giver.kind.burns_energy:
        giver.emit("energy", {"amount": -amount, "reason": "grant", "energy": giver.energy, "peer": taker.number})
    economy.grant(taker, amount, "grant", peer=giver.number)
    signals.settle(giver, _requests(giver, taker), f"Granted {amount:g} energy.", {}, "energy_granted")
    taker.stir()
    return f"Gave {amount:g} energy to {taker}."


@tool(Scope.BOOTSTRAP, free=True)
def deny_energy(giver: Cell, cell: CellId, reason: str) -> str:
    """Turn down a child's request for energy."""
    taker = _descendant(giver, cell)
    if not (requests := _requests(giver, taker)):
        raise Refusal(f"There is no open request from {taker}.")
    signals.settle(giver, requests, f"Denied: {reason}", {}, "energy_denied")
    return f"Told {taker}."


def _descendant(giver: Cell, name: str) -> Cell:
    taker = living(giver, name)
    if not giver.organism.history.descends(taker.number, giver.number):
        raise Refusal(f"{taker} is not your descendant.")
    return taker


def _requests(giver: Cell, taker: Cell) -> list[Ask]:
    return [ask for ask in giver.owed if ask.kind == "energy" and ask.asker == taker.number]
