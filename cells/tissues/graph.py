"""A tissue's nodes and edges at one moment, and the changes that lead from one moment to the next."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from genome.parts import Edge
from genome.wiring import IN, Copy
from organisms.log import Json

DEFAULT_TTL = 64


class Member(NamedTuple):
    copy: Copy
    params: Mapping[str, Any]
    since: int = 0
    """The mutation that placed it. Another value under the same name is another cell."""

    def public(self) -> Json:
        blueprint = self.copy.blueprint
        return {"phenotype": blueprint.name, "kind": blueprint.kind, "params": self.params}


@dataclass
class Change:
    """A diff with all that it implies written out, so that it can be shown and undone. A swap is a name in both."""

    removed_nodes: dict[str, Member] = field(default_factory=dict)
    added_nodes: dict[str, Member] = field(default_factory=dict)
    removed_edges: list[Edge] = field(default_factory=list)
    added_edges: list[Edge] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def dump(self) -> Json:
        def nodes(members: dict[str, Member]) -> Json:
            return {name: each.public() | {"key": each.copy.key, "since": each.since} for name, each in members.items()}

        return {
            "removed_nodes": nodes(self.removed_nodes),
            "added_nodes": nodes(self.added_nodes),
            "removed_edges": [edge.dump() for edge in self.removed_edges],
            "added_edges": [edge.dump() for edge in self.added_edges],
        }

    @classmethod
    def load(cls, data: Json, copies: Mapping[str, Copy]) -> Self:
        def members(nodes: Json) -> dict[str, Member]:
            return {name: Member(copies[node["key"]], node["params"], node["since"]) for name, node in nodes.items()}

        removed, added = ([*map(Edge.model_validate, data[side])] for side in ("removed_edges", "added_edges"))
        return cls(members(data["removed_nodes"]), members(data["added_nodes"]), removed, added)


def summary(change: Json, most: int = 12) -> list[str]:
    """One line for each part of a dumped change."""
    removed, added = change["removed_nodes"], change["added_nodes"]
    lines = [f"remove {name}" for name in removed if name not in added]
    lines += [f"{'swap' if name in removed else 'add'} {name} ({node['phenotype']})" for name, node in added.items()]
    lines += [f"cut {edge_words(edge)}" for edge in change["removed_edges"]]
    lines += [f"wire {edge_words(edge)}" for edge in change["added_edges"]]
    return [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most + 1 else lines


def edge_words(edge: Json) -> str:
    when = f" if {edge['condition']}" if "condition" in edge else " by default" if edge.get("default") else ""
    return f"{edge['from']} → {edge['to']}{when}" + (", changing the context" if edge.get("modifier") else "")


class Graph:
    """Not changed once it is made, so runners and pages can share it."""

    def __init__(self, base: Copy, changes: Iterable[Change] = ()) -> None:
        self.base, self.blueprint, self.changes = base, base.blueprint, tuple(changes)
        self.ttl = self.blueprint.ttl or DEFAULT_TTL
        self.nodes = {name: Member(base.parts[name], node.params) for name, node in self.blueprint.cells.items()}
        self.retired: dict[str, Member] = {}
        """Removed nodes. They finish the signals that they already had, which leave by the edges that they had."""
        self.exits: dict[str, list[Edge]] = defaultdict(list)
        edges = {edge.identity: edge for edge in self.blueprint.edges}
        last_exits: dict[str, list[Edge]] = {}
        for change in self.changes:
            for name, member in change.removed_nodes.items():
                self.nodes.pop(name, None)
                self.retired[name], last_exits[name] = member, []
            for edge in change.removed_edges:
                edges.pop(edge.identity, None)
                if edge.source in change.removed_nodes:
                    last_exits[edge.source].append(edge)
            for name, member in change.added_nodes.items():
                self.nodes[name] = member
                self.retired.pop(name, None)
            edges.update((edge.identity, edge) for edge in change.added_edges)
        self.edges = list(edges.values())
        for edge in self.edges:
            self.exits[edge.source].append(edge)
        self.exits = {**self.exits, **{name: last_exits[name] for name in self.retired}}

    def after(self, change: Change) -> Graph:
        return Graph(self.base, (*self.changes, change))

    def fed(self) -> set[str]:
        """`in`, and all that a signal can reach from there."""
        found, unvisited = {IN}, [IN]
        while unvisited:
            new = {edge.to for edge in self.exits.get(unvisited.pop(), ())} - found
            found |= new
            unvisited += new
        return found

    def is_disturbed_by(self, change: Change) -> bool:
        """Whether a signal could fare differently, or a node lose its state."""
        fed = self.fed()
        return bool(change.removed_nodes) or any(e.source in fed for e in (*change.removed_edges, *change.added_edges))

    def public(self) -> Json:
        return {
            "phenotype": self.blueprint.name,
            "nodes": {name: member.public() for name, member in self.nodes.items()},
            "edges": [edge.dump() for edge in self.edges],
        }
