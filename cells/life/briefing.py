"""What a mind is told beside a new task, such as which documents there are."""

from collections.abc import Awaitable, Callable

from cells.life.cell import Cell

type Briefing = Callable[[Cell], Awaitable[str]]
BRIEFINGS: list[Briefing] = []


def briefs(briefing: Briefing) -> Briefing:
    """Registers a function that gives a few lines for the cell's latest task, or nothing."""
    BRIEFINGS.append(briefing)
    return briefing


async def for_new_task(cell: Cell) -> str:
    return "".join([f"{text}\n\n" for briefing in BRIEFINGS if (text := await briefing(cell))])
