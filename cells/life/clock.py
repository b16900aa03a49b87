"""What happens to a prompt because time passes."""

import time

from cells.life import people, prompts
from cells.life.cell import ACTIVE, WAITING, Cell
from cells.life.organism import LiveOrganism
from cells.life.run import Run


def tick(organism: LiveOrganism, seconds: float) -> None:
    if not (organism.working and (run := organism.run)):
        return
    if run.paused:
        if run.retry_at and run.retry_at <= time.time():
            organism.ask_for_orders()
        organism.release_if_still()
    elif run.gate.is_set():  # else its runner is draining
        run.seconds += seconds
        if (root := organism.root) and not run.closing:
            _watch(organism, run, root)


def _watch(organism: LiveOrganism, run: Run, root: Cell) -> None:
    if run.seconds >= min(run.settings.max_seconds, root.notes.get("deadline", run.settings.max_seconds)):
        prompts.close(organism, "time")
        return
    for cell in [cell for cell in organism.cells.values() if cell.notes.get("deadline", run.seconds) < run.seconds]:
        if cell.notes.get("deadline", run.seconds) < run.seconds:  # else it went with an earlier one's failure
            del cell.notes["deadline"]
            cell.kind.fail(cell, f"It passed its limit of {cell.blueprint.max_seconds:g} seconds.", "timeout")
    people.withdraw_orphans(organism)
    if any(cell.state == ACTIVE for cell in organism.cells.values()):
        return
    if run.requests:
        people.pause_if_only_awaited(run)
    else:
        waiters = [cell for cell in organism.cells.values() if cell.state == WAITING]
        deepest = max(waiters, key=lambda cell: cell.generation, default=root)
        deepest.kind.stalled(deepest)
