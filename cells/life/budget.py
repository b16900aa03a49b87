"""One prompt's money, tokens and turns. No call is sent unless its worst case fits beside all the others'."""

import asyncio
from collections import deque
from dataclasses import dataclass

from organisms.settings import Settings

LEAST_OUTPUT = 512
HELD_BACK = 0.1
"""The share of the money and tokens that only the root's closing answer may use."""


class LimitReachedError(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(slots=True)
class Amount:
    cost: float = 0
    tokens: int = 0
    turns: int = 0

    def add(self, cost: float, tokens: int, turns: int) -> None:
        self.tokens += tokens
        self.turns += turns
        self.cost = self.cost + cost if self.turns else 0  # sums of floats do not come back to 0 by themselves


@dataclass(slots=True, eq=False)
class Claim:
    """The worst case of one model call."""

    cell: int
    input_tokens: int
    output_tokens: int
    input_rate: float
    output_rate: float
    closing: bool = False
    reserved: bool = False
    """Stored, so that it is counted even if this runner dies."""
    sent: bool = False

    @property
    def cost(self) -> float:
        return self.input_tokens * self.input_rate + self.output_tokens * self.output_rate

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Budget:
    def __init__(self, settings: Settings, spent: Amount) -> None:
        self.limit = Amount(settings.max_cost_usd, settings.max_tokens, settings.max_turns)
        self.spent = spent
        self.admitted = Amount()
        self.reserved = Amount()
        self.claims: set[Claim] = set()
        self.queue: deque[tuple[Claim, asyncio.Future[None]]] = deque()

    def left(self, closing: bool) -> Amount:
        share = 1 if closing else 1 - HELD_BACK
        return Amount(
            self.limit.cost * share - self.spent.cost - self.admitted.cost,
            int(self.limit.tokens * share) - self.spent.tokens - self.admitted.tokens,
            self.limit.turns - (not closing) - self.spent.turns - self.admitted.turns,
        )

    async def admit(self, claim: Claim) -> None:
        """Waits until the claim fits, in turn. Raises LimitReachedError if it never can."""
        if not self.queue and not self._shortage(claim):
            return self._hold(claim)
        admitted = asyncio.get_running_loop().create_future()
        self.queue.append((claim, admitted))
        self._serve()
        return await admitted

    def reserve(self, claim: Claim) -> None:
        claim.reserved = True
        self.reserved.add(claim.cost, claim.tokens, 1)

    def close(self, claim: Claim, spent: Amount | None = None) -> None:
        if claim not in self.claims:
            return
        self.claims.remove(claim)
        self.admitted.add(-claim.cost, -claim.tokens, -1)
        if claim.reserved:
            self.reserved.add(-claim.cost, -claim.tokens, -1)
        if spent:
            self.spent.add(spent.cost, spent.tokens, spent.turns)
        self._serve()

    def _hold(self, claim: Claim) -> None:
        self.claims.add(claim)
        self.admitted.add(claim.cost, claim.tokens, 1)

    def _shortage(self, claim: Claim) -> str | None:
        left = self.left(claim.closing)
        if left.turns < 1:
            return "turns"
        if claim.cost > max(left.cost, 0):
            return "cost"
        return "tokens" if claim.tokens > left.tokens else None

    def _serve(self) -> None:
        while self.queue:
            claim, admitted = self.queue[0]
            if not admitted.cancelled():
                if self._shortage(claim):
                    if self.claims:
                        return
                    self._shrink(claim)
                if reason := self._shortage(claim):
                    admitted.set_exception(LimitReachedError(reason))
                else:
                    self._hold(claim)
                    admitted.set_result(None)
            self.queue.popleft()

    def _shrink(self, claim: Claim) -> None:
        left = self.left(claim.closing)
        room = left.tokens - claim.input_tokens
        if claim.output_rate:
            affordable = (left.cost - claim.input_tokens * claim.input_rate) / claim.output_rate
            room = int(min(room, affordable - 1e-6))
        claim.output_tokens = min(claim.output_tokens, max(room, LEAST_OUTPUT))
