"""Keeping CPU-bound work from holding the event loop, which serves all users."""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future

from cells.llm.per_loop import PerLoop

TIME_SLICE_SECONDS = 0.01
MIN_ITEMS_PER_SLICE = 8
"""So that a small amount of work takes the same path however busy the machine is."""
MAX_INLINE_BYTES = 2000
"""The largest schema, value or argument list that is checked on the loop."""

_locks: PerLoop[Hashable, asyncio.Lock] = PerLoop()


class TimeSlice:
    """The share of one event loop iteration that a prompt's synchronous work may use."""

    def __init__(self) -> None:
        self._deadline: float | None = None
        self._item_count = 0

    def is_exhausted(self) -> bool:
        """The first call in an iteration starts the slice."""
        now = time.monotonic()
        if self._deadline is None:
            self._deadline = now + TIME_SLICE_SECONDS
            asyncio.get_running_loop().call_soon(self._reset)
        self._item_count += 1
        return self._item_count > MIN_ITEMS_PER_SLICE and now > self._deadline

    async def yield_if_exhausted(self) -> None:
        while self.is_exhausted():  # noqa: ASYNC110  (each iteration of the loop resets it)
            await asyncio.sleep(0)

    def _reset(self) -> None:
        self._deadline, self._item_count = None, 0


async def run_in_thread[Result](lock_key: Hashable, function: Callable[[], Result]) -> Result:
    """Call `function` off the loop, one call at a time for each `lock_key`, which includes the payer's id.

    Cancellation cannot stop the call: it keeps the lock until it returns, and does not delay process exit.
    """
    loop, lock = asyncio.get_running_loop(), _locks.here().setdefault(lock_key, asyncio.Lock())
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def call_function() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)
        if not loop.is_closed():
            loop.call_soon_threadsafe(lock.release)

    await lock.acquire()
    try:
        threading.Thread(target=call_function, name="zygote-cpu", daemon=True).start()
    except RuntimeError:
        lock.release()
        raise
    return await asyncio.wrap_future(future)
