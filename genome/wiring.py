"""What makes a tissue sound, and the copy of it that an instance keeps."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from accounts.errors import Invalid
from genome import limits
from genome.conditions import ExpressionError, check_condition, compiled
from genome.faults import quoted, refuse, unknown
from genome.library import Found
from genome.parts import Edge, Node
from genome.schema import Blueprint

TISSUE, IN, OUT = "tissue", "in", "out"
NODE_NAME = re.compile(r"(?!\d+\Z)\w[\w-]{0,63}", re.ASCII)
MAX_NESTING = 8
MAX_NODES_IN_ALL = 20_000
NAMES_SEARCHED = 500  # for one like a misspelt name

Faults = Iterator[tuple[str, str]]


def check_tissue(blueprint: Blueprint) -> None:
    """All that can be told without the library."""
    refuse(_tissue_faults(blueprint))


def _tissue_faults(blueprint: Blueprint) -> Faults:
    for field in ("tools", "tool_profiles", "system_prompt", "model"):
        if getattr(blueprint, field):
            yield field, "A tissue only routes signals. Give this to the phenotypes of its nodes."
    for name, node in blueprint.cells.items():
        yield from name_faults(f"cells.{name}", name)
        if node.phenotype == blueprint.name:
            yield f"cells.{name}.phenotype", f"A tissue cannot contain itself: {blueprint.name} > {blueprint.name}."
    yield from edge_faults("edges", blueprint.edges, blueprint.cells)


def name_faults(place: str, name: str) -> Faults:
    if name in (IN, OUT):
        yield place, f"{name} is a port of every tissue. Give the node another name."
    elif not NODE_NAME.fullmatch(name):
        yield place, f"{quoted(name)} must be 1 to 64 letters, digits, underscores or hyphens, and not digits alone."


def edge_faults(field: str, edges: Iterable[Edge], nodes: Collection[str], existing: Iterable[Edge] = ()) -> Faults:
    seen = {edge.identity for edge in existing}
    for index, edge in enumerate(edges):
        place = f"{field}.{index}"
        for key, name, port, other in (("from", edge.source, IN, OUT), ("to", edge.to, OUT, IN)):
            if name == other:
                yield f"{place}.{key}", f"Signals come from {IN} and go to {OUT}, never the other way."
            elif name != port and name not in nodes:
                yield f"{place}.{key}", unknown("node", name, [port, *islice(nodes, NAMES_SEARCHED)])
        if edge.identity in seen:
            yield place, f"This edge from {edge.source} to {edge.to} is there already, and would deliver twice."
        seen.add(edge.identity)
        if edge.default and edge.condition:
            yield f"{place}.default", "A default edge fires when no other did, so it takes no condition."
        try:
            if edge.condition:
                check_condition(edge.condition)
        except ExpressionError as error:
            yield f"{place}.condition", str(error)
        for key, source in edge.modifier.set_context.items() if edge.modifier else ():
            try:
                compiled(source)
            except ExpressionError as error:
                yield f"{place}.modifier.set_context.{key}", str(error)


class Copy:
    """One version of a phenotype and, for a tissue, of each of its nodes, all the way down."""

    def __init__(self, gene: Found, parts: Mapping[str, Copy]) -> None:
        self.gene, self.blueprint, self.parts = gene, gene.blueprint, parts
        keys = [gene.blueprint.digest, *(parts[name].key for name in sorted(parts))]
        self.key: str = hashlib.sha256(" ".join(keys).encode()).hexdigest()[:16]
        self.size: int = sum(1 + part.size for part in parts.values())
        self.depth: int = (gene.blueprint.kind == TISSUE) + max((part.depth for part in parts.values()), default=0)

    def closure(self, found: dict[str, Copy] | None = None) -> dict[str, Copy]:
        """Itself and all that it holds, by key. Parts come before what holds them."""
        found = {} if found is None else found
        if self.key not in found:
            for part in self.parts.values():
                part.closure(found)
            found[self.key] = self
        return found


def size_faults(place: str, parts: Collection[Copy], above: int = 0) -> Faults:
    """Of a tissue with these nodes, inside `above` others."""
    if sum(1 + part.size for part in parts) > MAX_NODES_IN_ALL:
        yield place, f"A tissue holds at most {MAX_NODES_IN_ALL:,} nodes, with those of the tissues in it."
    if above + 1 + max((part.depth for part in parts), default=0) > MAX_NESTING:
        yield place, f"Tissues nest at most {MAX_NESTING} deep."
    if len(parts) > limits.CELLS:
        yield place, f"A tissue has at most {limits.CELLS:,} nodes of its own."


class Copier:
    """Looks up the phenotypes of nodes, each once."""

    def __init__(self, genome: Mapping[str, Found]) -> None:
        self.genome = genome
        self.known: dict[str, Copy | Invalid] = {}

    def whole(self, gene: Found, within: tuple[str, ...] = ()) -> Copy:
        blueprint, parts, faults = gene.blueprint, {}, []
        for name, node in blueprint.cells.items():
            try:
                parts[name] = self.node(f"cells.{name}", node, blueprint, (*within, blueprint.name))
            except Invalid as error:
                faults += flattened(error)
                if len(faults) > 10:
                    break
        refuse(faults or size_faults("cells", parts.values()))
        return Copy(gene, parts)

    def node(self, place: str, node: Node, tissue: Blueprint, within: tuple[str, ...]) -> Copy:
        name, field = node.phenotype, f"{place}.phenotype"
        if name in within:
            raise Invalid.field(field, f"A tissue cannot contain itself: {' > '.join((*within, name))}.")
        if name not in self.genome:
            raise Invalid.field(field, unknown("phenotype", name, self.genome))
        if len(within) > MAX_NESTING:
            raise Invalid.field(field, f"Tissues nest at most {MAX_NESTING} deep.")
        if name not in self.known:
            try:
                self.known[name] = self.whole(self.genome[name], within)
            except Invalid as error:
                self.known[name] = error
        if isinstance(copy := self.known[name], Invalid):
            raise Invalid.field(field, "In {}, {}: {}".format(name, *flattened(copy)[0]))
        refuse(param_faults(place, node.params, copy.blueprint, tissue))
        return copy


def flattened(error: Invalid) -> list[tuple[str, str]]:
    return [(field, " ".join(faults)) for field, faults in error.fields.items()]


def _reference(value: Any, tissue: Blueprint) -> str | None:
    """`$name` stands for the tissue's own param of that name."""
    return value[1:] if isinstance(value, str) and value[:1] == "$" and value[1:] in tissue.params else None


def param_faults(place: str, params: Mapping[str, Any], of: Blueprint, tissue: Blueprint) -> Faults:
    later = {f"params.{name}" for name, value in params.items() if name in of.params and _reference(value, tissue)}
    try:
        of.fill_params(params)
    except Invalid as error:
        yield from ((f"{place}.{field}", fault) for field, fault in flattened(error) if field not in later)


def node_params(params: Mapping[str, Any], of: Blueprint, tissue: Blueprint, own: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: own.get(ref) if (ref := _reference(value, tissue)) else value for name, value in params.items()}
    return of.fill_params(given)


def check_nodes(blueprint: Blueprint, library: Mapping[str, Found]) -> None:
    """Refuses a tissue whose nodes this library cannot supply."""
    Copier(library).whole(Found(blueprint, ""))
