"""The sandbox's worker processes. Each payer has their own, so that no process serves two people."""

import asyncio
import sys
from collections import Counter, deque
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

from cells.llm.per_loop import PerLoop

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, AsyncMontySession

WARM = 4
"""Workers that short runs share. Waiting for one of these is quicker than starting another."""
PATIENCE_SECONDS = 0.03
"""When no worker has come free for this long, the runs that hold them are long ones, and another is started."""
MOST = 128
MOST_FOR_ONE = 32
"""For one organism, so that its endless loops leave workers to the others."""
IDLE_SECONDS = 30
WATCHDOG_SECONDS = 3600

Clock = Literal["cpu", "wall"]
"""What a run's seconds are counted by. Reading a worker's CPU time adds a third to a short run."""


class Pool:
    def __init__(self, payer: Hashable, clock: Clock) -> None:
        self.key = payer, clock
        self.opening = asyncio.ensure_future(_open(clock))
        self.held: Counter[Hashable] = Counter()
        self.busy = 0
        self.waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}
        self.returned = 0
        self.watch: asyncio.TimerHandle | None = None
        self._close_if_idle(-1)

    async def take(self, tenant: Hashable, **options: Any) -> AsyncMontySession:
        if self.busy < WARM:
            self._admit(tenant)
        else:
            await self._wait(tenant)
        try:
            workers = self.opening.result() if self.opening.done() else await asyncio.shield(self.opening)
            return await workers.checkout(**options).__aenter__()
        except BaseException:
            self._free(tenant)
            raise

    async def give_back(self, tenant: Hashable, session: AsyncMontySession) -> None:
        try:
            await session.__aexit__(None, None, None)
        finally:
            self._free(tenant)

    async def _wait(self, tenant: Hashable) -> None:
        turn = asyncio.get_running_loop().create_future()
        self.waiting.setdefault(tenant, deque()).append(turn)
        if not self.watch:
            self._watch(-1)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._free(tenant)
            raise

    def _admit(self, tenant: Hashable) -> None:
        self.busy += 1
        self.held[tenant] += 1

    def _free(self, tenant: Hashable) -> None:
        self.busy -= 1
        self.returned += 1
        self.held[tenant] -= 1
        if not self.held[tenant]:
            del self.held[tenant]
        self._serve_one()

    def _serve_one(self) -> None:
        """Organisms take turns."""
        while self.waiting and self.busy < MOST:
            tenant = next((each for each in self.waiting if self.held[each] < MOST_FOR_ONE), None)
            if tenant is None:
                break
            queue = self.waiting.pop(tenant)
            turn = queue.popleft()
            if queue:
                self.waiting[tenant] = queue
            if not turn.done():
                self._admit(tenant)
                turn.set_result(None)
                break

    def _watch(self, returned_before: int) -> None:
        if self.returned == returned_before:
            self._serve_one()
        later = asyncio.get_running_loop().call_later
        self.watch = later(PATIENCE_SECONDS, self._watch, self.returned) if self.waiting else None

    def _close_if_idle(self, returned_before: int) -> None:
        if self.busy or self.returned != returned_before:
            asyncio.get_running_loop().call_later(IDLE_SECONDS, self._close_if_idle, self.returned)
            return
        del _POOLS.here()[self.key]
        if not self.opening.exception():
            self.closing = asyncio.ensure_future(self.opening.result().__aexit__(None, None, None))


async def _open(clock: Clock) -> AsyncMonty:
    from pydantic_monty import AsyncMonty

    workers = AsyncMonty(
        min_processes=0,
        max_processes=MOST,
        max_checkouts_per_worker=20_000,
        request_timeout=WATCHDOG_SECONDS,
        execution_clock=clock if sys.platform == "linux" else "wall",
    )
    return await workers.__aenter__()


_POOLS: PerLoop[Hashable, Pool] = PerLoop()


def pool_of(payer: Hashable, clock: Clock = "cpu") -> Pool:
    pools = _POOLS.here()
    return pools.get((payer, clock)) or pools.setdefault((payer, clock), Pool(payer, clock))
