"""Finding a tissue's graph in the database."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from accounts.compiled import Slot, compiled
from accounts.errors import Conflict, Invalid
from cells.models import Cell
from cells.tissues.graph import Change, Graph
from cells.tissues.models import Mutation, PhenotypeCopy, Seed
from genome.faults import quoted, unknown
from genome.library import Found
from genome.schema import Blueprint
from genome.wiring import MAX_NESTING, TISSUE, Copier, Copy
from organisms.genes import genome_of
from organisms.models import Organism


@dataclass(frozen=True)
class Place:
    """One tissue of an organism."""

    instance: str
    scope: str
    graph: Graph
    names: tuple[str, ...]
    """Its phenotype, after those of the tissues around it."""
    unsown: tuple[str, Copy] | None = None
    """The seed of the outermost, if nothing has stored it yet."""


class Copies(dict[str, Copy]):
    """An organism's stored copies, each parsed when it is first wanted."""

    def __init__(self, organism_id: UUID) -> None:
        self.rows = {row.key: row for row in PhenotypeCopy.objects.filter(organism_id=organism_id)}
        self.depth = 0

    def __missing__(self, key: str) -> Copy:
        row = self.rows.get(key)
        if row is None or self.depth > MAX_NESTING:  # only an edited export holds such rows
            raise Conflict("This tissue's stored wiring is damaged.", code="damaged")
        self.depth += 1
        parts = {name: self[part] for name, part in row.parts.items()}
        self.depth -= 1
        return self.setdefault(key, Copy(Found(Blueprint.model_validate(row.blueprint), row.origin), parts))


def keep_copies(organism_id: UUID, copies: Iterable[Copy]) -> None:
    closure: dict[str, Copy] = {}
    for copy in copies:
        copy.closure(closure)
    rows = [
        PhenotypeCopy(
            organism_id=organism_id,
            key=key,
            origin=copy.gene.origin,
            blueprint=copy.blueprint.dump(),
            parts={name: part.key for name, part in copy.parts.items()},
        )
        for key, copy in closure.items()
    ]
    PhenotypeCopy.objects.bulk_create(rows, 500, ignore_conflicts=True)


def seed_key(organism_id: UUID, instance: str) -> str | None:
    return Seed.objects.filter(organism_id=organism_id, instance=instance).values_list("key", flat=True).first()


def sow(organism: Organism, instance: str, copy: Copy) -> str:
    """Under the organism's lock. Gives the key of the seed, which is another's if that came first."""
    if key := seed_key(organism.pk, instance):
        return key
    keep_copies(organism.pk, [copy])
    return Seed.objects.create(organism=organism, instance=instance, key=copy.key, seq=organism.last_seq).key


def graph_of(organism_id: UUID, instance: str, base: str, until: int | None = None) -> Graph:
    """As it is now, or as the mutation `until` left it."""
    newest = _newest(organism_id, instance, 2**31 - 1 if until is None else until)
    return _graph(organism_id, instance, base, next(iter(newest), None))


@compiled
def _newest(organism_id: Slot, instance: Slot, until: Slot) -> QuerySet[Any]:
    mutations = Mutation.objects.filter(organism_id=organism_id, instance=instance, number__lte=until)
    return mutations.order_by("-number").values_list("number", "at")[:1]


@lru_cache(maxsize=256)
def _graph(organism_id: UUID, instance: str, base: str, newest: tuple[int, float] | None) -> Graph:
    copies = Copies(organism_id)
    if newest is None:
        return Graph(copies[base])
    mutations = Mutation.objects.filter(organism_id=organism_id, instance=instance, number__lte=newest[0])
    changes = mutations.order_by("number").values_list("change", flat=True)
    return Graph(copies[base], (Change.load(change, copies) for change in changes))


def inner_instance(instance: str, name: str, since: int) -> str:
    return f"{instance}/{name}@{since}"


def inner_scope(scope: str, name: str) -> str:
    return f"{scope}/{name}" if scope else name


def locate(organism: Organism, scope: str, genome: Mapping[str, Found] | None = None) -> Place:
    """A scope is a path of node names, which starts at the root or at the id of a spawned tissue's cell."""
    path = [name for name in scope.strip().split("/") if name]
    spawned = path and path[0].isascii() and path[0].isdecimal()
    place = _spawned(organism, path.pop(0)) if spawned else _root(organism, genome)
    for name in path:
        place = enter(organism, place, name)
    return place


def enter(organism: Organism, place: Place, name: str) -> Place:
    member = place.graph.nodes.get(name)
    if member is None or member.copy.blueprint.kind != TISSUE:
        tissues = [node for node, each in place.graph.nodes.items() if each.copy.blueprint.kind == TISSUE]
        raise Invalid.field("scope", unknown("nested tissue", name, tissues))
    instance = inner_instance(place.instance, name, member.since)
    graph = Graph(member.copy) if place.unsown else graph_of(organism.pk, instance, member.copy.key)
    return Place(instance, inner_scope(place.scope, name), graph, (*place.names, graph.blueprint.name), place.unsown)


def _root(organism: Organism, genome: Mapping[str, Found] | None) -> Place:
    name = organism.root
    if key := seed_key(organism.pk, name):
        return Place(name, "", graph_of(organism.pk, name, key), (name,))
    genome = genome or genome_of(organism)
    if name not in genome or genome[name].blueprint.kind != TISSUE:
        raise Invalid.field("scope", f"The root, {name}, is not a tissue. For a spawned tissue, give its cell's id.")
    copy = Copier(genome).whole(genome[name])
    return Place(name, "", Graph(copy), (name,), (name, copy))


def _spawned(organism: Organism, number: str) -> Place:
    if key := seed_key(organism.pk, number[:64]):
        graph = graph_of(organism.pk, number, key)
        return Place(number, number, graph, (graph.blueprint.name,))
    if len(number) < 10 and Cell.objects.filter(organism=organism, number=number, parent=None).exists():
        return _root(organism, None)
    raise Invalid.field("scope", f"Cell {quoted(number)} is not a spawned tissue.")
