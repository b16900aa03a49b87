"""Asking the person who sent the prompt."""

from typing import Annotated

from pydantic import Field

from cells.life import people
from cells.life.cell import Cell
from cells.tools.base import tool
from genome.registry import Scope


@tool(Scope.ASSIGNABLE)
async def ask_user(cell: Cell, question: Annotated[str, Field(min_length=1, max_length=10_000)]) -> str:
    """Ask the user what only they can tell you. The result is their answer, which may take long."""
    return await people.ask(cell, question)
