"""How many calls one key has in flight, and whose turn is next."""

import asyncio
import random
from collections import OrderedDict, deque
from collections.abc import Hashable

from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Endpoint
from cells.llm.per_loop import PerLoop

FIRST_HOLD = 0.5
LONGEST_GUESS = 30.0
LONGEST_HOLD = 300.0
JITTER = 0.25
WIDENING = 0.25
"""Slots regained for each success."""


class Limiter:
    """A rate limit halves the number of slots and holds every caller back; successes bring the slots back."""

    def __init__(self, max_concurrency: int) -> None:
        self.max_concurrency = max_concurrency
        self.in_flight = 0
        self._narrowed_to: float | None = None
        self._guess = FIRST_HOLD
        self._hold: asyncio.TimerHandle | None = None
        self._waiting: OrderedDict[Hashable, deque[asyncio.Future[None]]] = OrderedDict()

    @property
    def width(self) -> int:
        return self.max_concurrency if self._narrowed_to is None else min(int(self._narrowed_to), self.max_concurrency)

    async def acquire(self, tenant: Hashable) -> None:
        if self._has_room() and not self._waiting:
            self.in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # the slot came in the same instant
                self.in_flight -= 1
                self._admit()
            raise

    def release(self, error: ModelError | None = None) -> None:
        if error is not None:
            if error.failure in (Failure.RATE_LIMIT, Failure.CONTENTION):
                self._back_off(error.retry_after)
        elif self._narrowed_to is not None and self._hold is None:
            self._guess = FIRST_HOLD
            self._narrowed_to += WIDENING
            if self._narrowed_to >= self.max_concurrency:
                self._narrowed_to = None
        self.in_flight -= 1
        self._admit()

    def resize(self, max_concurrency: int) -> None:
        self.max_concurrency = max_concurrency
        self._admit()

    def _has_room(self) -> bool:
        return self._hold is None and self.in_flight < self.width

    def _back_off(self, retry_after: float | None) -> None:
        seconds = min(self._guess if retry_after is None else retry_after, LONGEST_HOLD)
        loop = asyncio.get_running_loop()
        if self._hold is None:
            # Calls that left together are refused together: that is one piece of news, not many.
            self._narrowed_to = max(1, min(self.width, self.in_flight) / 2)
            self._guess = min(self._guess * 2, LONGEST_GUESS)
        elif retry_after is None or loop.time() + seconds <= self._hold.when():
            return
        else:
            self._hold.cancel()
        self._hold = loop.call_later(seconds * random.uniform(1, 1 + JITTER), self._lift_hold)

    def _lift_hold(self) -> None:
        self._hold = None
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            tenant, queue = next(iter(self._waiting.items()))
            turn = queue.popleft()
            if not turn.cancelled():
                self.in_flight += 1
                turn.set_result(None)
                self._waiting.move_to_end(tenant)
            if not queue:
                del self._waiting[tenant]


_limiters: PerLoop[tuple[str, str], Limiter] = PerLoop()


def limiter_for(endpoint: Endpoint, max_concurrency: int) -> Limiter:
    limiters, key = _limiters.here(), (endpoint.base_url, endpoint.api_key)
    limiter = limiters.get(key)
    if limiter is None:
        limiter = limiters[key] = Limiter(max_concurrency)
    elif limiter.max_concurrency != max_concurrency:
        limiter.resize(max_concurrency)
    return limiter
