"""Short scripts that ask nothing of their cell. All that are ready cross to the sandbox in one round trip.

Such code has no effects, so whatever goes wrong here, it is simply run again by itself.
"""

import asyncio
import re
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from accounts.errors import Refusal
from cells.llm.per_loop import PerLoop
from cells.scripts.session import Session
from organisms import bus
from organisms.log import Json

OUTWARD = re.compile(
    r"\b(await|async|think|sleep|progress|print|open|eval|exec|__\w+__|time|datetime|random|decimal|os|sys|pathlib)\b"
)
"""Words by which code could turn to the runner, or to something that the scripts of one session would share."""
RUNNER = """
import json

def run(code, names):
    emitted = []

    def emit(*given, **hop):
        emitted.append("!")  # spoils the outcome if the next line fails and the script catches that
        emitted[-1] = json.dumps((given, hop))

    names["emit"] = emit
    try:
        exec(code, names)
        return f"[[{','.join(emitted)}],{json.dumps(names.get('state'))}]"
    except BaseException:
        return "null"
"""
BATCH = 20
"""Few enough that the sandbox works on one batch while the runner routes what came of another."""
BATCH_SECONDS = 0.05
MEMORY = 64 * 2**20
RUNS_A_SESSION = 5000
"""A session never frees the code that it has compiled."""
IDLE_SECONDS = 1

type Outcome = list[Any] | None
"""The arguments of each `emit`, and the state; or None if the code must be run by itself."""


@lru_cache(maxsize=1024)
def suits(code: str) -> bool:
    return not OUTWARD.search(code)


def _read(outcome: str) -> Outcome:
    """Text crosses from the sandbox more cheaply than nested values."""
    try:
        return from_json(outcome)
    except ValueError:  # spoilt, or nested too deeply
        return None


class Lane:
    def __init__(self, payer: Hashable) -> None:
        self.payer = payer
        self.queue: list[tuple[bytes, asyncio.Future[Outcome]]] = []
        self.batch: list[tuple[bytes, asyncio.Future[Outcome]]] = []
        self.news = asyncio.Event()
        self.task = bus.background(self._serve())

    async def _serve(self) -> None:
        try:
            while self.queue:
                with suppress(Refusal):
                    await self._serve_one_session()
                self._settle([None] * len(self.batch))
        finally:
            del _LANES.here()[self.payer]
            self.batch += self.queue
            self._settle([None] * len(self.batch))

    async def _serve_one_session(self) -> None:
        self._fill()
        async with Session(self.payer, self, {}, BATCH_SECONDS, MEMORY) as session:
            await session.evaluate(RUNNER)
            runs = 0
            while self.batch:
                jobs = b"[%b]" % b",".join([job for job, _ in self.batch])
                runs += len(self.batch)
                outcomes = await session.evaluate("[run(*job) for job in json.loads(jobs)]", {"jobs": jobs.decode()})
                self._settle([_read(outcome) for outcome in outcomes])
                if runs < RUNS_A_SESSION:
                    await self._wait_for_more()
                    self._fill()

    async def _wait_for_more(self) -> None:
        if not self.queue:
            self.news.clear()
            timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.news.set)
            await self.news.wait()
            timer.cancel()

    def _fill(self) -> None:
        self.batch, self.queue = self.queue[:BATCH], self.queue[BATCH:]

    def _settle(self, outcomes: list[Outcome]) -> None:
        batch, self.batch = self.batch, []
        for (_, waiter), outcome in zip(batch, outcomes, strict=True):
            if not waiter.done():
                waiter.set_result(outcome)


_LANES: PerLoop[Hashable, Lane] = PerLoop()


def run(payer: Hashable, code: str, inputs: Json) -> asyncio.Future[Outcome]:
    lanes, outcome = _LANES.here(), asyncio.get_running_loop().create_future()
    lane = lanes.get(payer) or lanes.setdefault(payer, Lane(payer))
    lane.queue.append((to_json([code, inputs]), outcome))
    lane.news.set()
    return outcome
