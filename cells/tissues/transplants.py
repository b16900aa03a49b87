"""Taking a whole tissue out of an organism, and putting one in."""

from collections.abc import Iterator

from django.db import transaction

from accounts.errors import Invalid
from accounts.models import User
from cells.tissues import diffs, mutations, stored
from cells.tissues.folders import files_of, head_of
from cells.tissues.graph import Change, Member
from cells.tissues.models import Mutation
from cells.tissues.stored import Place
from genome.faults import refuse
from genome.library import Found
from genome.wiring import TISSUE, Copy
from organisms.access import Need, require
from organisms.actions import create_organism
from organisms.genes import genome_of
from organisms.log import Log, changing
from organisms.models import Gene, Organism


def as_it_is(organism: Organism, place: Place) -> Copy:
    """The tissue with its mutations, and those of the tissues in it, as one phenotype."""
    graph = place.graph
    parts = {name: _current(organism, place, name) for name in graph.nodes}
    cells = {name: {"phenotype": each.copy.blueprint.name, "params": each.params} for name, each in graph.nodes.items()}
    blueprint = graph.blueprint.model_copy(update={"cells": cells, "edges": graph.edges})
    return Copy(Found(blueprint, graph.base.gene.origin), parts)


def _current(organism: Organism, place: Place, name: str) -> Copy:
    copy = place.graph.nodes[name].copy
    return as_it_is(organism, stored.enter(organism, place, name)) if copy.blueprint.kind == TISSUE else copy


@transaction.atomic
def plant(user: User, copy: Copy, name: str = "") -> Organism:
    """A new organism around this tissue. The library is left as it is."""
    blueprint = copy.blueprint
    with changing(create_organism(user, name or blueprint.name).pk) as log:
        organism = log.organism
        known = genome_of(organism).get(blueprint.name)
        # A prompt is checked against the library's phenotype of that name.
        if known and (known.blueprint.kind, known.blueprint.params) != (TISSUE, blueprint.params):
            fault = f"Your library has a {blueprint.name} of another kind, or with other params. Rename one of them."
            raise Invalid.field("name", fault)
        origin = known.origin if known else "owner"
        Gene.objects.create(
            organism=organism, digest=blueprint.digest, name=blueprint.name, origin=origin, blueprint=blueprint.dump()
        )
        organism.root = blueprint.name
        organism.save(update_fields=["root"])
        stored.sow(organism, blueprint.name, copy)
        log.event("tissue_imported", {"phenotype": blueprint.name, "by": user.username})
    return organism


def graft(user: User, organism: Organism, copy: Copy, scope: str = "", reason: str = "") -> list[Mutation]:
    """Makes a live tissue the same as this one: all of it or none, with one mutation for each scope that differs."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        place = stored.locate(log.organism, scope)
        if not _same_outside(place.graph.base, copy):
            raise Invalid.field("folder", "Its name, params or ttl are not this tissue's. Import it as a new organism.")
        if place.unsown:
            stored.sow(log.organism, *place.unsown)
        return list(_graft(log, stored.locate(log.organism, scope), copy, user.username, reason))


def _same_outside(one: Copy, other: Copy) -> bool:
    heads = [head_of(each.blueprint) | {"description": ""} for each in (one, other)]
    return heads[0] == heads[1]


def _graft(log: Log, place: Place, wanted: Copy, by: str, reason: str) -> Iterator[Mutation]:
    organism, graph, cells = log.organism, place.graph, wanted.blueprint.cells
    change = Change({name: member for name, member in graph.nodes.items() if name not in cells})
    changed = []
    for name, part in wanted.parts.items():
        member = graph.nodes.get(name)
        if member and member.params == cells[name].params:
            if part.blueprint.kind == TISSUE and _same_outside(member.copy, part):
                yield from _graft(log, stored.enter(organism, place, name), part, by, reason)
                continue
            if files_of(member.copy) == files_of(part):
                continue
        changed.append(name)
    number = mutations.next_number(organism)
    change.removed_nodes |= {name: graph.nodes[name] for name in changed if name in graph.nodes}
    change.added_nodes = {name: Member(wanted.parts[name], cells[name].params, number) for name in changed}
    standing, edges = {e.identity: e for e in graph.edges}, {e.identity: e for e in wanted.blueprint.edges}
    change.removed_edges = [edge for key, edge in standing.items() if key not in edges]
    change.added_edges = [edge for key, edge in edges.items() if key not in standing]
    if change:
        means = mutations.means_of(organism)
        objections = ((name, means.objection(wanted.parts[name])) for name in changed)
        refuse((f"nodes/{stored.inner_scope(place.scope, name)}", why) for name, why in objections if why)
        diffs.check(place, change)
        yield mutations.commit(log, mutations.Plan(place, change), by, reason)
