"""What a living tissue keeps in memory: its graph, its nodes' cells, and the signals between them."""

import asyncio
from collections import deque
from typing import Any
from uuid import UUID

from accounts.compiled import compiled
from accounts.errors import Conflict
from cells.life import lineage, signals
from cells.life.cell import AT_WORK, DEAD, IDLE, Cell, Signal
from cells.life.economy import FreeRefusal
from cells.life.run import Run
from cells.tissues import stored
from cells.tissues.graph import Graph, Member
from cells.tissues.models import Errand
from genome.library import Found
from genome.wiring import Copier, Copy, node_params
from organisms.genes import INVENTED
from organisms.log import Json, changing
from organisms.models import Organism

HELD = "held"
"""The topic of a signal that a tissue holds. It is stored in the tissue's inbox until its node is done with it."""
UNROUTED = ""
"""The queue of what nodes emitted while the graph was being read, or that is too slow to route at once."""
JOB = "$job"
"""As a node's param, an id of the signal that entered the tissue, so that its state can tell one from the next."""
BUILDER = "(builder)"
"""The node that serves a person's request to the builder. No node of a graph can have this name."""


class Body:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.instance: str
        self.scope: str
        if node := cell.notes.get("node"):
            outer = body_of(cell.organism.cells[cell.parent or 0])
            self.instance = stored.inner_instance(outer.instance, node["name"], node["since"])
            self.scope = stored.inner_scope(outer.scope, node["name"])
        else:
            self.scope = "" if cell.parent is None else str(cell.number)
            self.instance = self.scope or cell.blueprint.name
        self.graph: Graph
        self.read_for: Run | None = None
        self.rewirings = 0
        self.reading = asyncio.Lock()
        self.errand: Json | None = None
        self.nodes = {child.notes["node"]["name"]: child for child in cell.children.values() if "node" in child.notes}
        self.params: dict[str, Json] = {}
        self.busy = {ask.call_id for ask in cell.awaits}
        self.queues: dict[str, deque[Signal]] = {}
        """By node, and never empty. A busy node has the first of its queue in hand."""
        for signal in cell.inbox:
            if signal.topic == HELD:
                self.queues.setdefault(signal.data["queue"], deque()).append(signal)
        cell.inbox = deque(signal for signal in cell.inbox if signal.topic != HELD)

    @property
    def fresh(self) -> bool:
        return self.read_for is not None and self.read_for is self.cell.organism.run

    def expire(self) -> None:
        """Nothing more is routed until the graph has been read again."""
        self.read_for, self.rewirings = None, self.rewirings + 1
        self.cell.stir()

    async def refresh(self) -> None:
        async with self.reading:
            while not self.fresh:
                await self._read()
            for name in list(self.nodes):
                self.shed(name)

    async def _read(self) -> None:
        cell, organism, run, rewirings = self.cell, self.cell.organism, self.cell.run, self.rewirings
        if not (key := cell.notes.get("node", cell.notes).get("copy")):
            await organism.pending.commit()  # so that no other cell can ever have its number
            key = await organism.read(_seed, organism.row, self.instance, cell.gene, dict(organism.genome))
            cell.notes["copy"] = key
            cell.touch()
        prompt = run.prompt.pk if cell.parent is None else None
        self.graph, self.errand = await organism.read(_wiring, organism.id, self.instance, key, prompt)
        self.read_for, self.params = run if rewirings == self.rewirings else None, {}

    def hold(self, queue: str, text: str, wire: Json) -> None:
        organism = self.cell.organism
        organism.last_signal += 1
        signal = Signal(self.cell.number, organism.last_signal, HELD, text, {"queue": queue, "wire": wire})
        organism.pending.touch(signal)
        self.queues.setdefault(queue, deque()).append(signal)

    def release(self, queue: str) -> tuple[str, Json]:
        """Takes the first signal out of a queue, for good."""
        signal = self.queues[queue].popleft()
        if not self.queues[queue]:
            del self.queues[queue]
        signals.unstore(self.cell, signal)
        return signal.text, signal.data["wire"]

    def member(self, name: str) -> Member:
        if name == BUILDER:
            return Member(Copy(lineage.find_gene(self.cell.organism, "builder"), {}), {})
        if member := self.graph.nodes.get(name) or self.graph.retired.get(name):
            return member
        raise FreeRefusal(f"There is no node {name}.", code="node_removed")

    def shed(self, name: str) -> None:
        """Ends the cell of a node that was swapped or removed, once it has no more to do."""
        node = self.nodes.get(name)
        if node is None or name in self.busy:
            return
        member = self.graph.nodes.get(name)
        outlived = node.notes["node"]["since"] != member.since if member else name not in self.queues
        if node.state == DEAD:
            del self.nodes[name]
        elif outlived and not (node.state in AT_WORK and signals.all_asks(node)):
            lineage.kill(self.nodes.pop(name), "died")

    def node(self, name: str) -> tuple[Cell, Json]:
        """A node's cell, which is born with its first signal, and its params."""
        member, job = self.member(name), self.cell.notes["job"]
        if name not in self.params:
            params = node_params(member.params, member.copy.blueprint, self.graph.blueprint, job["params"])
            self.params[name] = {key: job["id"] if value == JOB else value for key, value in params.items()}
        self.shed(name)
        if name not in self.nodes:
            self.nodes[name] = _bear(self.cell, name, member)
        return self.nodes[name], self.params[name]


def body_of(cell: Cell) -> Body:
    if cell.body is None:
        cell.body = Body(cell)
    return cell.body


def _bear(tissue: Cell, name: str, member: Member) -> Cell:
    """The graph's size bounds its nodes, so only minds count against the prompt's limit of cells."""
    organism, run, gene = tissue.organism, tissue.run, member.copy.gene
    blueprint, generation = gene.blueprint, tissue.generation + 1
    if generation > run.settings.max_depth or -1 < blueprint.generation_range[1] < generation:
        raise FreeRefusal(f"{blueprint.name} cannot live as deep as generation {generation}.", code="too_deep")
    if blueprint.kind == "mind":
        if run.born >= run.settings.max_cells:
            raise FreeRefusal(f"This prompt has had all of its {run.settings.max_cells} cells.", code="too_many_cells")
        run.born += 1
    node = lineage.create(organism, gene, tissue, 0)
    if (current := organism.genome.get(blueprint.name)) and current.origin == INVENTED:
        organism.record_gene(current)  # the newest row of a name counts, and the copy may be an older version
    node.notes["node"] = {"name": name, "since": member.since, "copy": member.copy.key}
    if name == BUILDER:
        node.notes["node"]["scope"] = tissue.notes["job"].get("build", "")
    born: Json = {"parent": tissue.number, "phenotype": blueprint.name, "kind": blueprint.kind, "node": name}
    node.emit(
        "cell_spawned", born | {"generation": generation, "energy": 0, "parent_energy": tissue.energy, "task": ""}
    )
    node.become(IDLE)
    return node


def require_lease(held: Organism, locked: Organism) -> None:
    if held.runner_id != locked.runner_id:
        raise Conflict("Another runner has taken over this organism.")


def _seed(held: Organism, instance: str, gene: Found, genome: dict[str, Found]) -> str:
    if key := stored.seed_key(held.pk, instance):
        return key
    copy = Copier(genome).whole(gene)
    with changing(held.pk) as log:
        require_lease(held, log.organism)
        return stored.sow(log.organism, instance, copy)


_errand = compiled(lambda prompt_id: Errand.objects.filter(prompt_id=prompt_id).values_list("data", flat=True))


def _wiring(organism_id: UUID, instance: str, key: str, prompt_id: UUID | None) -> tuple[Graph, Any]:
    errand = prompt_id and next(iter(_errand(prompt_id)), None)
    return stored.graph_of(organism_id, instance, key), errand
