"""Leaving a fossil: one row, in the commit of the death."""

from cells.fossils.models import LONGEST_TEXT, Fossil
from cells.fossils.words import index_of
from cells.life.cell import Cell
from cells.life.lineage import ON_DEATH
from cells.store.statements import Write
from organisms.log import Json, now
from organisms.text import preview

FOSSILS = Write("insert", Fossil)
SCORES = ("value", "quality", "intent", "flags")


def remember_answer(cell: Cell, text: str, verdict: Json) -> None:
    scores = {} if "unjudged" in verdict else {name: verdict[name] for name in SCORES if name in verdict}
    cell.notes["last_answer"] = {"at": now(), "result": preview(text, LONGEST_TEXT), **scores}


def leave_fossil(cell: Cell) -> None:
    died, answer, name = now(), cell.notes.get("last_answer", {}), cell.blueprint.name
    born, energy = cell.notes.get("born", (died, 0))
    task, result = preview("\n\n".join(cell.transcript.tasks), LONGEST_TEXT), answer.get("result", "")
    row = {
        "cell": cell.number,
        "phenotype": name,
        "gene": cell.blueprint.digest,
        "invented": cell.invented,
        "crosses": True,
        "generation": cell.generation,
        "cause": cell.cause,
        "at": died,
        "seconds": round(max(answer.get("at", died) - born, 0), 3),
        "energy": energy,
        "tokens": cell.tokens,
        "cost_usd": cell.cost_usd,
        "value": answer.get("value"),
        "quality": answer.get("quality"),
        "intent": answer.get("intent"),
        "flags": answer.get("flags", ()),
        "task": task,
        "result": result,
        "words": index_of(name, task, result),
    }
    cell.organism.pending.add(FOSSILS, row)


ON_DEATH.append(leave_fossil)
