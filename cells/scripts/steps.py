"""The calls of one run of code, each made once however often the code is replayed."""

import asyncio
import heapq
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from hashlib import blake2b
from typing import Any

from pydantic_core import from_json, to_json

from accounts.errors import Refusal
from cells.life import people
from cells.life.budget import LimitReachedError
from cells.life.cell import ACTIVE, WAITING, Ask, Cell
from cells.life.transcript import STEP, Step
from cells.llm.errors import ModelError
from cells.scripts import limits
from organisms.log import Json
from organisms.text import clean, preview

Pending = asyncio.Future[Step]
SETTLING_TURNS = 12
"""Turns of the event loop in which a result makes its way up through tasks and gathers."""


class Steps:
    """A call's key is what it asks and how often that was asked before, so concurrent calls find their own results."""

    def __init__(self, cell: Cell, scope: str) -> None:
        self.cell, self.scope, self.owner = cell, scope, cell.task
        self.transcript = cell.transcript
        self.first_live = self.transcript.count
        self.replays = sum([key.rpartition("/")[0] == scope for key in self.transcript.steps])
        """How many stored steps the code has yet to come to."""
        self.asked: defaultdict[str, int] = defaultdict(int)
        self.working: set[asyncio.Task[Any]] = set()
        cell.branches += (self.working,)
        self.asks: dict[str, Ask] = {}
        self.line: list[tuple[int, int, asyncio.Future[None]]] = []
        self.usher: asyncio.Task[None] | None = None
        self.ended = False

    def check_live(self) -> None:
        """A halted cell's tasks may run once more before they hear of it."""
        if self.ended or self.cell.task is not self.owner:
            raise asyncio.CancelledError

    def key(self, *what: object, counted: bool = True) -> str:
        self.check_live()
        digest = blake2b(to_json(what), digest_size=8).hexdigest()
        if counted:
            self.asked[digest] += 1
        return f"{self.scope}/{digest}.{self.asked[digest]}"

    def stored(self, key: str) -> Step | None:
        if step := self.transcript.steps.get(key):
            self.replays -= step.number < self.first_live
        elif len(self.transcript.steps) >= limits.STEPS:
            raise LimitReachedError("steps")
        return step

    def store(self, key: str, tool: str, value: Any = "", **data: Any) -> Step:
        self.check_live()
        if not isinstance(value, str):
            value, data["json"] = "" if value is None else to_json(value).decode(), True
        if arguments := data.get("arguments"):
            data["arguments"] = {name: _shown(value) for name, value in arguments.items() if value is not None}
        self.cell.touch()
        return self.transcript.add_step(key, clean(value), {"tool": tool, **data})

    def store_failure(self, key: str, tool: str, error: Refusal | ModelError, **data: Any) -> Step:
        code = error.code if isinstance(error, Refusal) else "model_error"
        return self.store(key, tool, error.detail, failed=code, **data)

    def start(self, key: str, tool: str, work: Callable[[], Awaitable[Any]], **data: Any) -> Pending:
        if step := self.stored(key):
            return finished(step)
        return self._launch(self._work(key, tool, work, data))

    async def _work(self, key: str, tool: str, work: Callable[[], Awaitable[Any]], data: Json) -> Step:
        self.check_live()
        try:
            value = await work()
        except (Refusal, ModelError) as error:
            return self.store_failure(key, tool, error, **data)
        return self.store(key, tool, value, **data)

    def _launch(self, work: Coroutine[Any, Any, Step]) -> Pending:
        task = asyncio.create_task(work)
        self.working.add(task)
        task.add_done_callback(self._done)
        self._show_state()
        return task

    def _done(self, task: asyncio.Task[Step]) -> None:
        self.working.discard(task)
        if not task.cancelled():
            task.exception()  # only the first of many that meet a limit is awaited
        self._show_state()

    def await_answer(self, key: str, ask: Ask) -> Pending:
        """Another cell's answer is stored as this step by whoever delivers it, even if no code is running."""
        answered: Pending = asyncio.get_running_loop().create_future()

        def hear(step: Step) -> None:
            del self.asks[key]
            self._show_state()
            if not answered.done():
                answered.set_result(step)

        ask.call_id, ask.turn = key, STEP
        self.asks[key], self.transcript.listeners[key] = ask, hear
        self._show_state()
        return answered

    def _show_state(self) -> None:
        """The cell waits while all that the code has under way is up to other cells and people."""
        cell = self.cell
        if self.ended or cell.task is not self.owner:
            return
        requests = len(people.waits_of(cell))
        cell.become(WAITING if (self.asks or requests) and len(self.working) <= requests else ACTIVE)

    async def in_order(self, pending: Pending) -> Step:
        """For built-in code: a replay hands out results in the order in which they first came."""
        try:
            step = await pending
        except LimitReachedError:
            await settle()  # so that the last results to come in are part of the draft
            raise
        if step.number < self.first_live or self.usher:
            turn = asyncio.get_running_loop().create_future()
            heapq.heappush(self.line, (step.number, id(turn), turn))
            self.usher = self.usher or asyncio.create_task(self._usher())
            await turn
        return step

    async def _usher(self) -> None:
        await settle()
        while self.line:
            number, _, turn = heapq.heappop(self.line)
            if not turn.done():
                turn.set_result(None)
            if number < self.first_live:
                await settle()
        self.usher = None

    def end(self) -> None:
        """Stops what the code left running. Answers that it no longer waits for will come as signals."""
        still_here = self.cell.task is self.owner
        self.ended = True
        self.cell.branches = tuple(calls for calls in self.cell.branches if calls is not self.working)
        for task in self.working:
            task.cancel()
        for key, ask in self.asks.items():
            self.transcript.listeners.pop(key, None)
            if still_here and (callee := self.cell.organism.cells.get(ask.callee)):
                ask.call_id, ask.turn = "", -1
                callee.touch()
        if still_here:
            self.cell.become(WAITING if people.waits_of(self.cell) else ACTIVE)


def value_of(step: Step) -> Any:
    """Always read from the stored text, so that it is the same live and in a replay."""
    if step.failed:
        raise Refusal(step.text, code=step.failed)
    return from_json(step.text or "null") if step.is_json else step.text


def finished(step: Step) -> Pending:
    future: Pending = asyncio.get_running_loop().create_future()
    future.set_result(step)
    return future


async def settle() -> None:
    for _ in range(SETTLING_TURNS):
        await asyncio.sleep(0)


def _shown(value: Any) -> Any:
    text = value if isinstance(value, str) else to_json(value).decode()
    return value if len(text) <= limits.SHOWN_ARGUMENT else preview(text, limits.SHOWN_ARGUMENT)
