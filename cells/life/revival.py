"""Rebuilding an organism's living cells from what is stored."""

from cells import models
from cells.life import signals
from cells.life.cell import Answer, Ask, Cell, Signal
from cells.life.organism import LiveOrganism
from cells.life.transcript import Transcript
from cells.store.loading import Stored
from cells.tools.base import TOOLS
from genome.library import Found


def revive(organism: LiveOrganism, stored: Stored) -> None:
    organism.last_cell, organism.has_uploads, organism.barred = stored.last_cell, stored.has_uploads, stored.barred
    organism.history.whole = not stored.has_artifacts and stored.last_cell == len(stored.cells)
    for digest, gene in stored.genes:
        organism.know_gene(digest, gene)
    genes = dict(stored.genes)
    for row in stored.cells:
        organism.adopt(_cell(organism, row, genes[row.gene], stored))
    for number, recipient, signal in stored.inbox:
        ask = signal["ask"] and Ask(*signal["ask"])
        restored = Signal(recipient, number, signal["topic"], signal["text"], signal["data"], ask, signal["quiet"])
        organism.cells[recipient].inbox.append(restored)
        organism.last_signal = number
    for cell in organism.cells.values():
        for ask in signals.all_asks(cell):
            _await_again(organism, ask)
    for cell in organism.cells.values():
        unanswered = [call for call in cell.transcript.open.values() if call.id not in cell.blocked_calls]
        cell.slow_calls = [call for call in unanswered if not (call.name in TOOLS and TOOLS[call.name].ending)]


def _cell(organism: LiveOrganism, row: models.Cell, gene: Found, stored: Stored) -> Cell:
    memory = row.memory
    transcript = Transcript(organism.pending, row.number, memory["entries"], memory["first"])
    transcript.tasks = memory.get("tasks", [])
    for entry in stored.entries[row.number]:
        transcript.absorb(*entry)
    cell = Cell(organism, row.number, row.parent, row.generation, Found(gene.blueprint, memory["origin"]), transcript)
    cell.energy, cell.state, cell.model, cell.notes = row.energy, row.state, row.model, memory["notes"]
    cell.turns, cell.tokens, cell.cost_usd = row.turns, row.tokens, row.cost_usd
    cell.owed = [Ask(*ask) for ask in memory.get("owed", ())]
    cell.answer = Answer(*memory["answer"]) if "answer" in memory else None
    return cell


def _await_again(organism: LiveOrganism, ask: Ask) -> None:
    if (asker := organism.cells.get(ask.asker)) and ask.round == asker.notes.get("round", 0):
        asker.awaits[ask] = None
        if ask.call_id in asker.transcript.open and ask.turn == asker.transcript.turn:
            asker.blocked_calls.add(ask.call_id)
