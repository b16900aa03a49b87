"""One run of code in the sandbox. While it only waits, it is put away as a snapshot and holds no worker."""

import asyncio
import os
import sys
import time
from collections.abc import Hashable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any, Self

from accounts.errors import Refusal
from cells.scripts import limits
from cells.scripts.pool import pool_of
from organisms.text import clean, preview

if TYPE_CHECKING:
    from pydantic_monty import AsyncMontySession, AsyncSnapshot, MontyError, OSPolicy, ResourceLimits

LINGER_SECONDS = 0.05
LONG_RUN_SECONDS = 0.5
LOW_PRIORITY = 15
"""For a worker that one run has kept that long, so that busy code leaves the processor to the runner."""
SMALL_SNAPSHOT = 2**18
SHOWN_FRAMES = 4


class Session:
    """The sandbox's errors leave it as a `Refusal` that says what went wrong and where."""

    def __init__(
        self, payer: Hashable, tenant: Hashable, policy: OSPolicy, seconds: float = 0, memory: int = 0
    ) -> None:
        self.caps: ResourceLimits = {
            "max_feed_duration_secs": seconds or limits.CPU_SECONDS,
            "max_memory": memory or limits.MEMORY,
            "max_suspensions": limits.HOST_CALLS,
        }
        self.payer, self.tenant, self.policy = payer, tenant, policy
        self.worker: AsyncMontySession | None = None
        self.may_run_long = not seconds
        self.demotion: asyncio.TimerHandle | None = None
        self.printed = ""
        self.unprinted = 0
        self.parking_seconds = 0.0

    async def __aenter__(self) -> Self:
        await self._take()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self._give_back()
        if isinstance(error, Exception):
            from pydantic_monty import MontyError

            if isinstance(error, MontyError):
                raise _explained(error) from None

    async def start(self, code: str, inputs: dict[str, Any] | None = None) -> AsyncSnapshot:
        assert self.worker
        return await self.worker.feed_start(code, inputs=inputs, print_callback=self._print)

    async def evaluate(self, code: str, inputs: dict[str, Any] | None = None) -> Any:
        assert self.worker
        return await self.worker.feed_run(code, inputs=inputs, print_callback=self._print)

    async def wait(self, snapshot: AsyncSnapshot, ready: asyncio.Future[Any]) -> Any:
        """Gives the snapshot to go on from, once `ready` is done."""
        if not ready.done() and (self.parking_seconds > LINGER_SECONDS / 10 or not self.pool.waiting):
            await asyncio.wait([ready], timeout=max(LINGER_SECONDS, 10 * self.parking_seconds))
        if ready.done():
            return snapshot
        assert self.worker
        with SpooledTemporaryFile(SMALL_SNAPSHOT) as shelf:
            began, dump = time.monotonic(), await self.worker.dump()
            if small := len(dump) <= SMALL_SNAPSHOT:
                shelf.write(dump)
            else:
                await asyncio.to_thread(shelf.write, dump)
                self.parking_seconds = time.monotonic() - began
            del dump
            await self._give_back()
            await asyncio.wait([ready])
            worker = await self._take()
            shelf.seek(0)
            dump = shelf.read() if small else await asyncio.to_thread(shelf.read)
            return await worker.load_snapshot(dump, print_callback=self._print)

    @property
    def output(self) -> str:
        left_out = f"\n[{self.unprinted:,} more characters were printed.]" if self.unprinted else ""
        return clean(self.printed) + left_out

    def _print(self, stream: str, text: str) -> None:
        kept = text[: limits.PRINTED - len(self.printed)]
        self.printed += kept
        self.unprinted += len(text) - len(kept)

    async def _take(self) -> AsyncMontySession:
        self.pool = pool_of(self.payer, "cpu" if self.may_run_long else "wall")
        self.worker = await self.pool.take(self.tenant, limits=self.caps, os_policy=self.policy)
        if self.may_run_long and (pid := self.worker.worker_pid):
            self.demotion = asyncio.get_running_loop().call_later(LONG_RUN_SECONDS, _demote, pid)
        return self.worker

    async def _give_back(self) -> None:
        if self.demotion:
            self.demotion.cancel()
        if worker := self.worker:
            self.worker = None
            await self.pool.give_back(self.tenant, worker)


def _demote(pid: int) -> None:
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task") if sys.platform == "linux" else [pid]:  # Linux ranks each thread
            os.setpriority(os.PRIO_PROCESS, int(thread), LOW_PRIORITY)


def _explained(error: MontyError) -> Refusal:
    from pydantic_monty import MontyCrashedError, MontyRuntimeError, MontySyntaxError

    said = preview(clean(str(error)), 2000)
    if getattr(error, "timed_out", False) or said.startswith("TimeoutError: feed time limit"):
        return Refusal(f"The code was stopped at its limit of {limits.CPU_SECONDS} CPU seconds.", code="cpu_limit")
    if said.startswith("MemoryError"):
        return Refusal(f"The code was stopped at its limit of {limits.MEMORY >> 20} MB.", code="memory_limit")
    if isinstance(error, MontyCrashedError):
        return Refusal(f"The sandbox's process ended while it ran this code: {said}", code="sandbox_crashed")
    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return Refusal(said, code="script_error")
    if isinstance(error.exception(), PermissionError):
        said += " The sandbox has no files: use artifacts."
    frames = error.traceback()[-SHOWN_FRAMES:]
    places = [f"Line {frame.line}: {preview(clean(frame.source_line or '').strip(), 200)}" for frame in frames]
    return Refusal("\n".join([*places, said]), code="script_error")
