"""A runner: takes the organisms that have work, keeps them in memory while they do it, and lets them go."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Container, Hashable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.db.models import Q

from cells import llm
from cells.apps import COMPANIONS
from cells.external import close_sessions
from cells.life import clock, commands
from cells.life.organism import Host, LiveOrganism
from cells.life.revival import revive
from cells.store.abandon import abandon
from cells.store.journal import Journal
from cells.store.leases import CLAIMS_AT_ONCE, Leases, held_by
from cells.store.loading import Orders, Stored, orders_for, stored_state
from cells.store.pending import Pending
from cells.store.thread import DatabaseThread, is_outage
from genome.library import revision
from organisms import bus
from organisms.models import Organism

LOOK_SECONDS = 1
TICK_SECONDS = 0.2
WATCH_SECONDS = 3
DRAIN_SECONDS = 20

logger = logging.getLogger(__name__)


@dataclass
class News:
    lost: list[UUID]
    orders: dict[UUID, Orders]
    claimed: dict[UUID, Stored]


class Runner:
    def __init__(self, only: UUID | None, among: Q | None) -> None:
        self.leases, self.journal = Leases(only, among), Journal()
        self.nudged = asyncio.Event()
        self.host = Host(DatabaseThread("reader"), self.nudged.set)
        self.held: dict[UUID, LiveOrganism] = {}
        self.broken: dict[UUID, str] = {}
        self.revision: Hashable = None
        self.draining = False

    async def keep_looking(self) -> None:
        healthy = True
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await self.nudged.wait()
            self.nudged.clear()
            try:
                await self.look()
            except Exception as error:
                if healthy:
                    logger.error("The runner cannot use the database: %s", error, exc_info=not is_outage(error))
                healthy = False
                await asyncio.sleep(LOOK_SECONDS / 2)
            else:
                healthy = True

    async def look(self) -> None:
        held = dict(self.held)
        obeyed = {id: -1 if organism.wants_orders else organism.pending.obeyed for id, organism in held.items()}
        load = sum(len(each.cells) for each in held.values()) if self.leases.takes_any and not self.draining else None
        news = await self.host.reader.run(self._read, obeyed, load)
        for id in news.lost:
            if held[id].pending.open:
                held[id].pending.lose()
        for id, orders in news.orders.items():
            organism = self._hold(orders.organism) if id in news.claimed else held[id]
            try:
                if id in news.claimed:
                    revive(organism, news.claimed[id])
                if organism.pending.open and not self.draining:
                    commands.obey(organism, orders)
            except Exception as error:
                organism.pending.lose(error)
        if len(news.claimed) == CLAIMS_AT_ONCE:
            self.nudged.set()

    def _read(self, obeyed: dict[UUID, int], load: int | None) -> News:
        """On the reading thread."""
        leases = self.leases
        leases.beat(load)
        for id, reason in list(self.broken.items()):
            abandon(id, leases.id, reason)
            del self.broken[id]
        awake = leases.awake()
        lost = [id for id in obeyed if id not in awake or awake[id].runner_id != leases.id]
        claimed = [] if self.draining else leases.claim(awake, {*obeyed, *self.broken})
        if not (claimed or obeyed):
            return News(lost, {}, {})
        genome = revision()
        stale = [id for id in obeyed.keys() - lost if genome != self.revision or awake[id].last_command > obeyed[id]]
        news = News(lost, {}, {})
        self._load([*claimed, *held_by(leases.id, stale)] if stale else claimed, obeyed, news)
        self.revision = genome
        return news

    def _load(self, rows: list[Organism], held: Container[UUID], news: News) -> None:
        """All at once or, if that fails, one by one, so that an organism which cannot be read stops no other."""
        try:
            orders, stored = orders_for(rows), stored_state([row.pk for row in rows if row.pk not in held])
        except Exception as error:
            if is_outage(error):
                raise
            if len(rows) == 1:
                self._give_up(rows[0].pk, error)
            else:
                for row in rows:
                    self._load([row], held, news)
        else:
            news.orders |= orders
            news.claimed |= stored

    def _give_up(self, id: UUID, error: Exception) -> None:
        logger.error("Organism %s cannot go on", id, exc_info=error)
        self.broken[id] = f"An internal error ({type(error).__name__}) is in the server's log."

    def _hold(self, row: Organism) -> LiveOrganism:
        pending = Pending(self.journal, row.pk, row.fence, partial(self._let_go, row.pk))
        organism = self.held[row.pk] = LiveOrganism(self.host, row, pending)
        organism.keep = self.leases.only is not None
        return organism

    def _let_go(self, id: UUID, pending: Pending, error: Exception | None) -> None:
        if id not in self.held or self.held[id].pending is not pending:
            return
        self.held.pop(id).forget()
        if error:
            self._give_up(id, error)
            self.nudged.set()

    async def run_journal(self) -> None:
        """If the journal fails, a sealed batch may be unstored: unload every organism, for the next poll to reload."""
        try:
            await self.journal.keep_writing()
        finally:
            self.journal.stuck.clear()
            self._unload_all()

    def _unload_all(self) -> None:
        for organism in list(self.held.values()):
            organism.pending.lose()

    async def keep_time(self) -> None:
        while True:
            before = time.monotonic()
            await asyncio.sleep(TICK_SECONDS)
            self._tick(time.monotonic() - before)

    def _tick(self, seconds: float) -> None:
        for organism in list(self.held.values()):
            try:
                clock.tick(organism, 0 if organism.pending in self.journal.stuck else seconds)
            except Exception as error:
                organism.pending.lose(error)

    def hear(self, message: bus.Message) -> None:
        if message["type"] != "watched":
            return self.nudged.set()
        now, watched = time.monotonic(), self.host.watched
        for key in [key for key, until in watched.items() if until[None] < now]:
            del watched[key]
        for key, cells in message["cells"].items():
            watched.setdefault(key, {}).update(dict.fromkeys([None, *cells], now + WATCH_SECONDS))
        return None

    async def drain(self) -> None:
        """Starts nothing new, lets the calls in flight land, and hands each organism over as soon as they have."""
        self.draining, deadline = True, time.monotonic() + DRAIN_SECONDS
        self.leases.beat_at = 0  # so that the next look tells the others
        self.nudged.set()
        while self.held and time.monotonic() < deadline + 2:
            for organism in list(self.held.values()):
                organism.hand_over(patient=time.monotonic() < deadline)
            await asyncio.sleep(0.01)
        self._unload_all()


@asynccontextmanager
async def running(only: UUID | None = None, among: Q | None = None) -> AsyncIterator[Runner]:
    """A runner on the current loop. It takes and keeps the organism `only`, or takes those `among`, or any."""
    runner = Runner(only, among)
    tasks = [bus.listen(bus.RUNNERS, runner.hear, runner.nudged.set), bus.supervise(runner.run_journal)]
    runner.leases.start_renewal_thread()
    try:
        if runner.leases.takes_any:
            tasks += map(bus.supervise, COMPANIONS)
        else:
            await bus.background(runner.look())
        tasks += [bus.supervise(runner.keep_looking), bus.supervise(runner.keep_time)]
        yield runner
    finally:
        await runner.drain()
        for task in tasks:
            task.cancel()
        runner.leases.stopped.set()
        await asyncio.wait(tasks, timeout=2)
        with suppress(Exception):
            await asyncio.wait_for(runner.host.reader.run(runner.leases.retire), 2)
        await bus.outbox().flush()
        await llm.close_clients()
        await close_sessions()
        runner.host.reader.close()
        await runner.journal.line.close()
