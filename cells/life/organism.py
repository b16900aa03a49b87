"""An organism while a runner holds it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from cells.life.cell import Cell
from cells.life.history import History
from cells.life.run import Run
from cells.store.pending import GENES, Pending
from cells.store.thread import DatabaseThread, is_outage
from genome.library import Found
from organisms.bus import Sharing
from organisms.genes import combine
from organisms.log import Json
from organisms.models import Organism

QUERIES_AT_ONCE = 2
"""For one organism, on threads that all share. Its other queries wait here, behind those of other organisms."""


@dataclass
class Host:
    """What a runner lends to its organisms."""

    reader: DatabaseThread
    look_again: Callable[[], None]
    watched: dict[str, dict[int | None, float]] = field(default_factory=dict)
    """By organism, until when someone reads the words of each cell as they come; None is the root."""
    sharing: Sharing = field(default_factory=Sharing)

    async def read[*Arguments, Result](
        self, turns: asyncio.Semaphore, query: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        return await in_turn(turns, lambda: self.reader.run(query, *arguments))

    async def read_shared[*Arguments, Result](
        self, query: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Organisms that ask the same thing at the same time share one query."""
        reading = partial(self.read, asyncio.Semaphore(), query, *arguments)
        return await self.sharing.result((query, arguments), reading)


class LiveOrganism:
    def __init__(self, host: Host, row: Organism, pending: Pending) -> None:
        self.host, self.row, self.pending = host, row, pending
        self.id: UUID = row.pk
        self.run: Run | None = None
        self.root: Cell | None = None
        self.cells: dict[int, Cell] = {}
        """The living."""
        self.last_cell = 0
        self.last_signal = 0
        self.has_uploads = False
        self.genes: list[tuple[str, Found]] = []
        self.barred: set[str] = set()
        """The digests of its inventions that are in quarantine."""
        self.library: Mapping[str, Found] = {}
        self.genome: dict[str, Found] = {}
        self.profiles: Mapping[str, tuple[str, ...]] = {}
        self.queued = False
        """Whether another prompt waits for this one to end."""
        self.begun: set[UUID] = set()
        self.wants_orders = False
        self.keep = False
        """Held even when it has nothing to do."""
        self.reading, self.studying = asyncio.Semaphore(QUERIES_AT_ONCE), asyncio.Semaphore(QUERIES_AT_ONCE)
        self.history = History(self.id, partial(host.read, self.reading))
        self._newest_genes: dict[str, tuple[str, str]] = {}

    @property
    def working(self) -> bool:
        return self.run is not None and self.pending.open

    def emit(self, type: str, data: Json, cell: int | None = None) -> None:
        self.pending.event(type, cell, self.run.id if self.run else None, data)

    def adopt(self, cell: Cell) -> None:
        self.cells[cell.number] = cell
        self.history.parents[cell.number] = cell.parent
        if cell.parent is None:
            self.root = cell
        else:
            self.cells[cell.parent].children[cell.number] = cell

    def know_gene(self, digest: str, gene: Found) -> None:
        self.genes.append((digest, gene))
        self._newest_genes[gene.blueprint.name] = (digest, gene.origin)

    def record_gene(self, gene: Found) -> None:
        blueprint = gene.blueprint
        if self._newest_genes.get(blueprint.name) != (blueprint.digest, gene.origin):
            self.know_gene(blueprint.digest, gene)
            row = {"digest": blueprint.digest, "name": blueprint.name, "origin": gene.origin}
            self.pending.add(GENES, row | {"blueprint": blueprint.dump()})

    def renew_genome(self) -> None:
        usable = (gene for digest, gene in self.genes if digest not in self.barred)
        self.genome = combine(self.library, usable, bool(self.row.team_id))

    def is_watched(self, cell: Cell) -> bool:
        until = self.host.watched.get(self.pending.key)
        return bool(until and until.get(None if cell.parent is None else cell.number, 0) > time.monotonic())

    def ask_for_orders(self) -> None:
        self.wants_orders = True
        self.host.look_again()

    def halt(self) -> None:
        for cell in self.cells.values():
            cell.halt()

    def release(self, wake_at: float | None) -> None:
        self.halt()
        if self.run:
            self.run.give_up_all()
            self.pending.touch(self.run)
        self.pending.release(wake_at)

    def release_if_still(self) -> None:
        """An organism at rest, or paused with nothing in flight, holds no memory."""
        if self.keep or self.wants_orders or not self.pending.open:
            return
        if self.run is None:
            self.release(None)
        elif self.run.paused and self.run.quiet:
            self.release(self.run.retry_at)

    def hand_over(self, patient: bool) -> None:
        """Lets another runner go on with it, once nothing is in flight or patience has run out."""
        run = self.run
        if run:
            run.gate.clear()
        if self.pending.open and not (patient and run and not run.quiet):
            self.release(run.retry_at if run and run.paused and not self.wants_orders else 0)

    def forget(self) -> None:
        """Breaks the cycles between it and its cells, so that its memory is freed at once."""
        self.halt()
        for cell in self.cells.values():
            cell.body = None
        self.cells, self.root = {}, None

    async def read[*Arguments, Result](self, query: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await self.host.read(self.reading, query, *arguments)


async def in_turn[Result](turns: asyncio.Semaphore, query: Callable[[], Awaitable[Result]]) -> Result:
    """Runs a query, and waits out an outage."""
    async with turns:
        while True:
            try:
                return await query()
            except Exception as error:
                if not is_outage(error):
                    raise
            await asyncio.sleep(1)
