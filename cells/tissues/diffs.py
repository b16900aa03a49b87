"""Checking a wish to rewire a tissue, as a whole, and turning it into a change."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from pydantic import Field, ValidationError

from accounts.errors import Invalid
from cells.tissues.graph import Change, Member
from cells.tissues.stored import Place
from genome import limits
from genome.faults import refuse, sentence, unknown
from genome.library import Found
from genome.parts import Edge, Label, Modifier, Node, Part
from genome.profiles import held_tools
from genome.values import storable
from genome.wiring import Copier, Copy, Faults, edge_faults, flattened, name_faults, size_faults
from genome.yaml_files import read_yaml
from organisms.genes import INVENTED


class NamedNode(Node):
    name: Label


class Ends(Part):
    """Every edge between two nodes or, with a condition, only the one that has it."""

    source: Label = Field(alias="from")
    to: Label
    condition: str | None = None
    default: bool | None = None
    modifier: Modifier | None = None

    def fits(self, edge: Edge) -> bool:
        return all(getattr(self, name) == getattr(edge, name) for name in self.model_fields_set)


class Diff(Part):
    """Removals apply first. Removing a node removes its edges; a swapped node keeps its edges and starts afresh."""

    add_nodes: tuple[NamedNode, ...] = Field((), max_length=limits.CELLS)
    remove_nodes: tuple[Label, ...] = Field((), max_length=limits.CELLS)
    swap_nodes: tuple[NamedNode, ...] = Field((), max_length=limits.CELLS)
    add_edges: tuple[Edge, ...] = Field((), max_length=limits.EDGES)
    remove_edges: tuple[Ends, ...] = Field((), max_length=limits.EDGES)


SHAPES: dict[object, type[Part]] = {"add_edges": Edge, "remove_edges": Ends, "modifier": Modifier}
SHAPES |= {"add_nodes": NamedNode, "swap_nodes": NamedNode}


def parse_diff(data: Any) -> Diff:
    """It may be given as text: people type YAML, and small models write an object as a string."""
    if isinstance(data, str):
        documents = read_yaml(data)
        data = documents[0] if len(documents) == 1 else documents
    try:
        return Diff.model_validate(storable(data, "diff"))
    except ValidationError as error:
        refuse(map(_shape_fault, error.errors()))
        raise


def _shape_fault(error: Mapping[str, Any]) -> tuple[str, str]:
    place = error["loc"]
    field = ".".join(map(str, place)) or "diff"
    if error["type"] != "extra_forbidden":
        return field, sentence(error)
    shape = next((SHAPES[step] for step in reversed(place[:-1]) if step in SHAPES), Diff)
    return field, unknown("field", place[-1], [about.alias or name for name, about in shape.model_fields.items()])


@dataclass(frozen=True)
class Means:
    """What an organism has to build with."""

    genome: Mapping[str, Found]
    profiles: Mapping[str, tuple[str, ...]]
    switched_on: Collection[str]

    def objection(self, copy: Copy) -> str:
        """Why no mutation may add this, if so."""
        for part in copy.closure().values():
            blueprint = part.blueprint
            named = {*blueprint.tools, *filter(None, [blueprint.tool])}
            if "mutate" in named:
                return f"{blueprint.name} holds mutate, which no mutation can give."
            asking = blueprint if blueprint.tool is None else blueprint.model_copy(update={"tools": sorted(named)})
            held = held_tools(asking, self.profiles, self.switched_on, invented=part.gene.origin == INVENTED)
            off = [*sorted(named - set(held)), *(p for p in blueprint.tool_profiles if p not in self.switched_on)]
            if off:
                return f"{blueprint.name} needs {', '.join(off)}, which this organism has not switched on."
        return ""


def change_for(place: Place, diff: Diff, means: Means, number: int) -> Change:
    change = Change()
    refuse(chain(_remove(place, diff, change), _place_nodes(place, diff, means, number, change)))
    change.added_edges = list(diff.add_edges)
    check(place, change)
    return change


def _remove(place: Place, diff: Diff, change: Change) -> Faults:
    graph = place.graph
    for index, name in enumerate(diff.remove_nodes):
        if name in graph.nodes:
            change.removed_nodes[name] = graph.nodes[name]
        else:
            yield f"remove_nodes.{index}", unknown("node", name, graph.nodes)
    between: dict[tuple[str, str], list[Edge]] = {}
    for edge in graph.edges:
        between.setdefault((edge.source, edge.to), []).append(edge)
    cut = {edge.identity: edge for edge in edges_of(place, change.removed_nodes)}
    for index, ends in enumerate(diff.remove_edges):
        if found := {edge.identity: edge for edge in between.get((ends.source, ends.to), ()) if ends.fits(edge)}:
            cut |= found
        else:
            yield f"remove_edges.{index}", f"There is no such edge from {ends.source} to {ends.to}."
    change.removed_edges = list(cut.values())


def edges_of(place: Place, names: Collection[str]) -> list[Edge]:
    return [edge for edge in place.graph.edges if edge.source in names or edge.to in names]


def _place_nodes(place: Place, diff: Diff, means: Means, number: int, change: Change) -> Faults:
    graph, copier, objections = place.graph, Copier(means.genome), {}
    for field in ("swap_nodes", "add_nodes"):
        for index, node in enumerate(getattr(diff, field)):
            at, name = f"{field}.{index}", node.name
            exists = name in graph.nodes and name not in change.removed_nodes
            if name in change.added_nodes or (exists and field == "add_nodes"):
                yield f"{at}.name", f"There is already a node {name}. Choose another name, or swap it."
            elif field == "swap_nodes" and not exists:
                yield f"{at}.name", unknown("node", name, graph.nodes.keys() - change.removed_nodes)
            elif exists:
                change.removed_nodes[name] = graph.nodes[name]
            yield from name_faults(f"{at}.name", name)
            try:
                copy = copier.node(at, node, graph.blueprint, place.names)
            except Invalid as error:
                yield from flattened(error)
                continue
            if copy.key not in objections:
                objections[copy.key] = means.objection(copy)
            if objections[copy.key]:
                yield f"{at}.phenotype", objections[copy.key]
            change.added_nodes[name] = Member(copy, node.params, number)


def check(place: Place, change: Change) -> None:
    """Refuses a change that would leave an unsound graph."""
    if not change:
        raise Invalid.field("diff", "It changes nothing.")
    kept = place.graph.after(Change(change.removed_nodes, change.added_nodes, change.removed_edges))
    faults = [*size_faults("add_nodes", [member.copy for member in kept.nodes.values()], len(place.names) - 1)]
    if len(kept.edges) + len(change.added_edges) > limits.EDGES:
        faults.append(("add_edges", f"A tissue has at most {limits.EDGES:,} edges."))
    refuse(faults or edge_faults("add_edges", change.added_edges, kept.nodes, kept.edges))


def undoing(place: Place, done: Change) -> Change:
    """Takes out what is left of the change, and puts back what it took. Later changes stay where they can."""
    graph = place.graph
    standing = {edge.identity for edge in graph.edges}
    removed = {name: graph.nodes[name] for name in (*done.added_nodes, *done.removed_nodes) if name in graph.nodes}
    added = {name: member for name, member in done.removed_nodes.items() if not _same(removed.get(name), member)}
    removed = {name: member for name, member in removed.items() if name in added or name not in done.removed_nodes}
    cut = {edge.identity: edge for edge in done.added_edges if edge.identity in standing}
    cut |= {edge.identity: edge for edge in edges_of(place, removed.keys() - added.keys())}
    restored = [edge for edge in done.removed_edges if edge.identity not in standing or edge.identity in cut]
    return Change(removed, added, list(cut.values()), restored)


def _same(one: Member | None, other: Member) -> bool:
    return one is not None and one.since == other.since
