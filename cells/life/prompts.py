"""How a prompt starts, reaches a limit and ends."""

from accounts.errors import Refusal
from cells.life import economy, lineage, people, signals
from cells.life.cell import AT_WORK, Cell
from cells.life.organism import LiveOrganism
from cells.life.rest import state_to_fork
from cells.life.run import Run
from organisms.models import Status

PASSING_NOTES = {
    *("deadline", "warned", "stalled", "draft", "cuts", "nudges", "tokens_before"),
    *("offers", "salvage", "deferred", "approved"),
}
PROMPT_NOTES = PASSING_NOTES | {"compactions", "skipped"}


def start(organism: LiveOrganism, run: Run) -> None:
    # An import may have been exported in the middle of a prompt.
    _reset_cells(organism, "Its prompt did not finish, so whether this call took effect is unknown.")
    organism.run = run
    run.go("prompt_started")
    try:
        root = _root(organism)
    except Refusal as refusal:
        return finish(organism, Status.FAILED, error=refusal.detail)
    economy.grant_budget(root)
    run.steps = min(2, run.settings.max_steps)  # the prompt, and the call that answers it
    return signals.post(None, root, "prompt", run.prompt.text, signals.task_data("prompt", run.prompt.params))


def _root(organism: LiveOrganism) -> Cell:
    """The root keeps its context from prompt to prompt, and takes up any edit of its phenotype."""
    root, name = organism.root, organism.row.root
    if root and root.blueprint.name == name and name not in organism.genome:
        return root
    gene = lineage.find_gene(organism, name)
    if root and (root.blueprint.name, root.blueprint.kind) == (name, gene.blueprint.kind):
        root.kind.renew(root, gene)
        return root
    if root:
        lineage.kill(root, "rest")
    return lineage.boot(organism, gene)


def close(organism: LiveOrganism, reason: str) -> None:
    """Stops all work, and hands the root every finished answer that has not reached it, for its closing answer."""
    run, root = organism.run, organism.root
    assert run and root
    run.closing = reason
    run.emit("prompt_closing", {"reason": reason})
    salvage = [found for cell in organism.cells.values() if cell is not root for found in _salvage(cell)]
    answer = root.answer
    _stop_work(organism, run, "No result: the prompt reached a limit.")
    root.answer = answer  # one that it has already given stands
    if root.kind.has_context:
        for number, text in salvage:
            root.transcript.add("user", text, {"answer_of": number})
    else:
        root.notes["salvage"] = [text for _, text in salvage]
    root.stir()


def _salvage(cell: Cell) -> list[tuple[int, str]]:
    if cell.state not in AT_WORK:
        return []
    if cell.answer and cell.answer.text:
        return [(cell.number, f"From {cell}:\n{cell.answer.text}")]
    return [(cell.number, text) for text in cell.kind.work_so_far(cell)]


def finish(organism: LiveOrganism, status: str, stop_reason: str = "", answer: str = "", error: str = "") -> None:
    run = organism.run
    assert run
    _stop_work(organism, run, f"No result: the prompt {'ended' if status == Status.DONE else status}.")
    if (root := organism.root) and root.kind.has_context and status != Status.DONE:
        root.transcript.add("user", f"[The task above was left unfinished: {status}.]", {})
    run.finish(status, stop_reason, answer, error, rest=state_to_fork(organism))
    organism.run = None
    if organism.queued:
        organism.ask_for_orders()
    organism.release_if_still()


def _stop_work(organism: LiveOrganism, run: Run, why: str) -> None:
    _reset_cells(organism, why)
    people.withdraw_orphans(organism, everyone=True)
    run.give_up_all()


def _reset_cells(organism: LiveOrganism, reason: str) -> None:
    """Stop every cell, closing its open calls with `reason`, and delete its `PROMPT_NOTES`."""
    lineage.come_to_rest(organism, reason)
    for cell in organism.cells.values():
        cell.outfit = None
        for name in PROMPT_NOTES.intersection(cell.notes):
            del cell.notes[name]
            cell.touch()
