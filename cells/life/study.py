"""Long reads of an organism's texts, on threads of their own: the runner's one reader must stay free for its leases."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING
from uuid import UUID

from channels.db import database_sync_to_async

from cells.life.organism import in_turn

if TYPE_CHECKING:
    from cells.life.cell import Cell


_threads = ThreadPoolExecutor(4, "study")


async def study[*Arguments, Result](
    cell: Cell, work: Callable[[UUID, *Arguments], Result], *arguments: *Arguments
) -> Result:
    """Calls `work(organism_id, ...)` once all that cells have written is stored, and waits out an outage."""
    await cell.organism.pending.commit()
    apart = database_sync_to_async(work, thread_sensitive=False, executor=_threads)
    return await in_turn(cell.organism.studying, lambda: apart(cell.organism.id, *arguments))
