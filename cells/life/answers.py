"""Delivering a cell's answer, and what becomes of the cell."""

from collections import deque

from cells.life import citations, economy, lineage, prompts, signals
from cells.life.appraisal import Appraisal, appraise
from cells.life.cell import AT_WORK, HIBERNATING, IDLE, Answer, Cell
from organisms.log import Json
from organisms.models import Status

HEADINGS = {
    "idle": "Reply from {}:",
    "hibernate": "Reply from {}, which now hibernates:",
    "die": "Last reply from {}, which has died:",
    "starve": "Last reply from {}, which ran out of energy and died:",
    "expire": "Last reply from {}, which reached its own limit and died:",
    "quarantine": "No reply from {}, which was stopped:",
}
CAUSES = {"die": "died", "starve": "starvation", "expire": "died", "quarantine": "quarantine"}


def give(cell: Cell, answer: Answer) -> None:
    cell.answer = answer
    cell.touch()


def emit(cell: Cell, outputs: list[tuple[str, Json]]) -> None:
    """Ends its work on one signal, with a text and a hop for each output.

    A tissue routes each of them. Anyone else gets their texts as one answer, or the first that is a failure.
    """
    if routed := signals.routed(cell):
        _forget_task(cell)
        _drop_work(cell)
        signals.settle(cell, routed, "", {"outputs": outputs})
    elif failure := next((output for output in outputs if output[1].get("error_code")), None):
        cell.kind.fail(cell, failure[0], str(failure[1]["error_code"]))
    else:
        give(cell, Answer("\n\n".join(text for text, _ in outputs)))


def is_node(cell: Cell) -> bool:
    parent = cell.organism.cells.get(cell.parent or 0)
    return parent is not None and parent.kind.keeps(parent, cell)


def give_up(cell: Cell, detail: str, code: str) -> None:
    """A node outlives its failure, with its state, and goes on to its next signal."""
    cell.halt()
    unread, cell.inbox = cell.inbox, deque()
    _drop_work(cell)
    cell.kind.tidy(cell, detail)
    cell.inbox = unread
    _forget_task(cell)
    cell.become(IDLE)
    failure = {"failed": code, "ending": "error", "detail": detail}
    signals.settle(cell, cell.owed, f"No answer: {cell} failed. {detail}", failure, "failure")
    cell.stir()


async def deliver(cell: Cell, answer: Answer) -> None:
    if cell.parent is None:
        await citations.check(cell, answer.text or "")
        return prompts.finish(cell.organism, Status.DONE, cell.run.closing or "answered", answer.text or "")
    if is_node(cell):
        return _deliver_from_node(cell, answer)
    appraisal = None if answer.text is None else await appraise(cell, answer.text, answer.value)
    signals.deny_energy(cell, "it was left undecided.", unread_too=True)
    if appraisal:
        _tell(cell, answer, appraisal)
    elif answer.then == "hibernate":
        signals.settle(cell, cell.owed, f"No answer: {cell} now hibernates.", {"ending": "sleep"}, "sleep")
    _forget_task(cell)
    if answer.then in CAUSES:
        return lineage.kill(cell, CAUSES[answer.then])
    if answer.then == "idle":
        _drop_work(cell)
    signals.stop_awaiting(cell)
    return cell.become(HIBERNATING if answer.then == "hibernate" else IDLE)


def _deliver_from_node(cell: Cell, answer: Answer) -> None:
    """A tissue earns no biomass, so nobody judges the answer. A node lasts without hibernating."""
    _forget_task(cell)
    _drop_work(cell)
    cell.become(IDLE)
    asks, data = cell.owed, {"heading": HEADINGS["idle"].format(cell), "answer_of": cell.number}
    if answer.then in CAUSES:
        if answer.text is not None:
            cell.owed = []
        lineage.kill(cell, CAUSES[answer.then])  # first, or the tissue would hand it the next signal
    if answer.text is None:
        signals.settle(cell, signals.routed(cell), "", {"outputs": []})
    signals.settle(cell, asks, answer.text or "", data)


def _forget_task(cell: Cell) -> None:
    cell.answer = None
    for name in prompts.PASSING_NOTES.intersection(cell.notes):
        del cell.notes[name]
    cell.touch()


def _drop_work(cell: Cell) -> None:
    signals.stop_awaiting(cell)
    for child in children_at_work(cell):
        lineage.kill(child, "cancelled")


def children_at_work(cell: Cell) -> list[Cell]:
    return [child for child in cell.children.values() if child.state in AT_WORK and not cell.kind.keeps(cell, child)]


def nodes_at_work(cell: Cell) -> list[Cell]:
    return [child for child in cell.children.values() if child.state in AT_WORK and cell.kind.keeps(cell, child)]


def _tell(cell: Cell, answer: Answer, appraisal: Appraisal) -> None:
    parent = cell.organism.cells[cell.parent or 0]
    if not cell.notes.get("answered"):
        cell.notes["answered"] = True
        economy.reward(parent, cell, appraisal.value)
    data: Json = {"heading": HEADINGS[answer.then].format(cell) + appraisal.remark, "answer_of": cell.number}
    data |= appraisal.data
    awaited = any(signals.asker_of(cell, ask) for ask in cell.owed)
    signals.settle(cell, cell.owed, appraisal.text, data)
    if not awaited and cell.run.take_steps(1):  # finished work is never dropped
        signals.post(cell, parent, signals.REPLY, appraisal.text, data, quiet=True)
