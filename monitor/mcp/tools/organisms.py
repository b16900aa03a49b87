"""Organisms and their cells."""

from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from accounts.models import User
from cells import snapshot
from cells.access import living_cell_for
from cells.models import LIVING
from cells.portable import fork_organism
from monitor.mcp.caller import act
from monitor.mcp.server import ADDS, ENDS, READS, SPENDS, Offset, OrganismId, page_of, server
from organisms import actions
from organisms.access import Need, listed_for, organism_for, prompt_for


class Named(OrganismId):
    name: str
    root: str


class Organisms(BaseModel):
    organisms: list[Named]
    next_offset: int | None


class Cells(BaseModel):
    cells: list[snapshot.Cell]
    next_offset: int | None


@server.tool(annotations=ADDS)
async def create_organism(
    context: Context, name: str, ttl_seconds: int | None = None, root: str = "stem", model: str = ""
) -> OrganismId:
    """Create a workspace for one goal. It is deleted `ttl_seconds` after its last use.

    `root` names a phenotype, and `model` one of the user's saved models in place of their default.
    """
    organism = await act(
        context, lambda user: actions.create_organism(user, name, root, model, ttl_seconds=ttl_seconds)
    )
    return OrganismId(organism_id=str(organism.pk))


@server.tool(annotations=READS)
async def list_organisms(context: Context, offset: Offset = 0) -> Organisms:
    """List the user's organisms and those of their teams, the newest first."""
    rows, more = await act(context, lambda user: page_of(listed_for(user).order_by("-created_at", "-id"), offset))
    return Organisms(
        organisms=[Named(organism_id=str(row.pk), name=row.name, root=row.root) for row in rows], next_offset=more
    )


@server.tool(annotations=ENDS)
async def decompose_organism(context: Context, organism_id: str) -> OrganismId:
    """Delete an organism for good, with its history and its artifacts."""
    await act(context, lambda user: actions.decompose(user, organism_for(user, organism_id, Need.MANAGE)))
    return OrganismId(organism_id=organism_id)


@server.tool(annotations=ADDS)
async def fork_task(context: Context, task_id: str, name: str = "") -> OrganismId:
    """Make a new organism from the state after a finished prompt. The original does not change."""
    fork = await act(context, lambda user: fork_organism(user, prompt_for(user, task_id), name))
    return OrganismId(organism_id=str(fork.pk))


@server.tool(annotations=READS)
async def list_cells(context: Context, organism_id: str, offset: Offset = 0) -> Cells:
    """List an organism's living cells, with their state and spending. The first is the root."""

    def read(user: User) -> Cells:
        living = snapshot.cell_rows(organism_for(user, organism_id)).filter(LIVING)
        rows, more = page_of(living.order_by("number"), offset)
        return Cells(cells=[snapshot.Cell(**snapshot.cell_json(row)) for row in rows], next_offset=more)

    return await act(context, read)


@server.tool(annotations=SPENDS)
async def message_cell(
    context: Context, organism_id: str, cell: Annotated[int, Field(ge=1, lt=2**31)], text: str
) -> snapshot.Cell:
    """Steer a cell while the user's prompt runs. It reads the message at its next turn."""

    def send(user: User) -> snapshot.Cell:
        organism = organism_for(user, organism_id, Need.PROMPT)
        found = living_cell_for(organism, cell)
        actions.message_cell(user, organism, cell, text)
        return snapshot.Cell(**snapshot.cell_json(found))

    return await act(context, send)
