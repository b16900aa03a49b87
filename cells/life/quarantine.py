"""Keeping a cell's flagged work from the other cells, until a person releases it."""

import re
from collections.abc import Sequence

from cells.life import blackboard, lineage, signals
from cells.life.cell import Cell
from cells.life.commands import handles
from cells.life.organism import LiveOrganism
from cells.store.statements import Write
from organisms.log import Json, now
from organisms.quarantine.models import Hold

HOLDS = Write("insert", Hold)
GRAVE_FLAGS = ("harm", "injected_instructions")
WORD = re.compile(r"\w+")
QUOTED_WORDS = 3


def hold(cell: Cell, answer: str, flags: Sequence[str], reason: str) -> str:
    """Holds all that the cell and its descendants made, and gives the reason. The caller ends the cell itself."""
    organism, history = cell.organism, cell.organism.history
    assert history.whole
    family = {number for number in history.parents if history.descends(number, cell.number)}
    while cell.children:  # a death hands hibernating descendants up
        lineage.kill(next(iter(cell.children.values())), "cancelled", "An ancestor's work was quarantined.")
    for other in organism.cells.values():
        for signal in [signal for signal in other.inbox if signal.data.get("from") in family]:
            if signal.topic in ("message", "broadcast") and not signal.ask:
                signals.remove(other, signal)
    grave = " and ".join(flag.replace("_", " ") for flag in flags if flag in GRAVE_FLAGS)
    reason = f"Flagged for {grave}. {reason}".strip()
    artifacts = {slug: author for slug, author in history.authors.items() if author in family}
    if artifacts and (root := organism.root):  # for its closing answer, which lists slugs
        root.notes["held"] = [*root.notes.get("held", ()), *artifacts]
        root.touch()
    genes = cell.notes.get("invented", [])
    organism.barred.update(genes)
    organism.renew_genome()
    row = {
        "cell": cell.number,
        "prompt": cell.run.id,
        "phenotype": cell.blueprint.name,
        "at": now(),
        "flags": flags,
        "reason": reason,
        "answer": answer,
        "artifacts": artifacts,
        "cells": sorted(family),
        "genes": genes,
        "released_by": "",
    }
    organism.pending.add(HOLDS, row)
    return reason


def without_quotes(reason: str, work: Sequence[str]) -> str:
    """Cells read the judge's reason, so it must not carry the work's own words to them."""
    words = list(WORD.finditer(reason))
    folded = [word[0].casefold() for word in words]
    source = f" {' '.join(word for text in work for word in WORD.findall(text.casefold()))} "
    quoted: set[int] = set()
    for at in range(len(words) - QUOTED_WORDS + 1):
        if f" {' '.join(folded[at : at + QUOTED_WORDS])} " in source:
            quoted.update(range(at, at + QUOTED_WORDS))
    for at in sorted(quoted, reverse=True):
        end = words[at + 1].start() if at + 1 in quoted else words[at].end()
        reason = reason[: words[at].start()] + ("" if at + 1 in quoted else "[…]") + reason[end:]
    return reason


@handles("release")
def release(organism: LiveOrganism, data: Json) -> None:
    """The nearest living ancestor gets the answer, and is not woken for it."""
    organism.barred.difference_update(data["genes"])
    organism.renew_genome()
    if (root := organism.root) and "held" in root.notes:
        root.notes["held"] = [slug for slug in root.notes["held"] if slug not in data["artifacts"]]
        root.touch()
    number = data["cell"]
    while number is not None and number not in organism.cells:
        number = organism.history.parents.get(number)
    reader = organism.cells.get(number or 0) or organism.root
    if reader and reader.kind.has_context:
        heading = f"A person released the reply of cell {data['cell']} ({data['phenotype']}) from quarantine:"
        text = blackboard.fit(reader, data["answer"])
        signals.post(None, reader, "released", text, {"heading": heading, "answer_of": data["cell"]}, quiet=True)
