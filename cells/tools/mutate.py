"""Rewiring the tissue that a cell is a node of."""

from hashlib import sha256
from typing import Annotated, Any
from uuid import uuid4

from pydantic import Field, WithJsonSchema
from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import people
from cells.life.briefing import briefs
from cells.life.cell import Cell
from cells.life.organism import LiveOrganism
from cells.tissues import mutations, stored
from cells.tissues.access import mutations_of
from cells.tissues.body import body_of, require_lease
from cells.tissues.graph import edge_words, summary
from cells.tissues.models import Mutation
from cells.tools.base import tool
from genome.registry import Scope
from genome.wiring import Copier
from organisms.log import Json, changing
from organisms.models import Organism, Prompt
from organisms.text import preview

MOST_LISTED = 200


def _objects(required: list[str], **properties: Json) -> Json:
    return {"type": "array", "items": {"type": "object", "properties": properties, "required": required}}


TEXT: Json = {"type": "string"}
ENDS = {"from": TEXT, "to": TEXT}
NODES = _objects(["name", "phenotype"], name=TEXT, phenotype=TEXT, params={"type": "object"})
EDGES = _objects([*ENDS], **ENDS, condition=TEXT, default={"type": "boolean"}, modifier={"type": "object"})
PARTS = {"add_nodes": NODES, "swap_nodes": NODES, "remove_nodes": {"type": "array", "items": TEXT}}
PARTS |= {"add_edges": EDGES, "remove_edges": _objects([*ENDS], **ENDS)}


@tool(Scope.BOOTSTRAP)
async def mutate(
    cell: Cell,
    diff: Annotated[Any, WithJsonSchema({"type": "object", "properties": PARTS})],
    reason: Annotated[str, Field(description="Why, in a sentence.")] = "",
) -> str:
    """Rewire the tissue that you are a node of. The diff applies whole or not at all, removals first.
    A change to live routes waits for the user's approval."""
    organism, scope = cell.organism, _own_scope(cell)
    # The token is stored before the mutation is, so the same call after a crash finds it and does not apply it twice.
    mark = f"mutating {sha256(to_json(diff)).hexdigest()[:12]}"
    origin = {"cell": cell.number, "token": cell.notes.setdefault(mark, uuid4().hex), "approved": False}
    cell.touch()
    try:
        await organism.pending.commit()
        while isinstance(outcome := await _attempt(organism, cell.run.prompt, scope, diff, reason, origin), str):
            await people.approve(cell, "mutate", {"scope": scope, "diff": diff, "reason": reason}, outcome)
            origin["approved"] = True
    finally:
        if organism.pending.open:
            cell.notes.pop(mark, None)
    tissue = organism.cells[cell.parent or 0]
    body_of(tissue).expire()
    await tissue.kind.prepare(tissue)
    return f"Committed as mutation {outcome.number}: {'; '.join(summary(outcome.change))}."


def _own_scope(cell: Cell) -> str:
    if not (node := cell.notes.get("node")):
        raise Refusal("You are not a node of a tissue, so there is nothing that you may rewire.", code="no_tissue")
    return node.get("scope", body_of(cell.organism.cells[cell.parent or 0]).scope)


async def _attempt(
    organism: LiveOrganism, prompt: Prompt, scope: str, diff: Any, reason: str, origin: Json
) -> Mutation | str:
    """The mutation, or why it needs approval."""

    def attempt() -> Mutation | str:
        with changing(organism.id) as log:
            require_lease(organism.row, log.organism)
            if done := mutations_of(log.organism).filter(token=origin["token"]).first():
                return done
            plan = mutations.plan(log.organism, scope, diff)
            if not origin["approved"] and plan.place.graph.is_disturbed_by(plan.change):
                return f"This changes the tissue's live routes: {'; '.join(summary(plan.change.dump()))}."
            return mutations.commit(log, plan, prompt.payer.username if prompt.payer else "", reason, **origin)

    return await organism.read(attempt)


@briefs
async def wiring(cell: Cell) -> str:
    if "mutate" not in cell.blueprint.tools or "node" not in cell.notes:
        return ""
    return await cell.organism.read(_describe, cell.organism.row, _own_scope(cell))


def _describe(organism: Organism, scope: str) -> str:
    means = mutations.means_of(organism)
    place, copier, usable = stored.locate(organism, scope, means.genome), Copier(means.genome), []
    for name, gene in sorted(means.genome.items(), key=lambda item: (item[1].origin == "builtin", item[0])):
        try:
            if name in place.names or means.objection(copier.whole(gene)):
                continue
        except Refusal:
            continue
        params = f" Params: {', '.join(gene.blueprint.params)}." if gene.blueprint.params else ""
        usable.append(f"{name} ({gene.blueprint.kind}): {preview(gene.blueprint.description, 400)}{params}")
    nodes = [
        f"{name}: {member.copy.blueprint.name} {preview(to_json(member.params).decode()) if member.params else ''}"
        for name, member in place.graph.nodes.items()
    ]
    edges = [edge_words(edge.dump()) for edge in place.graph.edges]
    sections = {"The tissue's nodes": nodes, "Its edges": edges, "Phenotypes that you can add": usable}
    return "\n\n".join(f"[{title}:]\n{_listed(lines)}" for title, lines in sections.items())


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LISTED:,} more"] if len(lines) > MOST_LISTED else []
    return "\n".join(line.strip() for line in [*lines[:MOST_LISTED], *more]) or "none"
