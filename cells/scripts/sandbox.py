"""Running Python in the sandbox, and answering what it asks of its cell."""

import asyncio
import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Coroutine, Hashable
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, FiniteFloat, ValidationError, validate_call

from accounts.errors import Invalid, Refusal
from cells.life.outfit import outfit_of
from cells.scripts import express, limits
from cells.scripts.checks import check_code
from cells.scripts.script import Script
from cells.scripts.session import Session
from cells.scripts.steps import Pending, finished, value_of
from cells.scripts.thoughts import Thought
from cells.scripts.toolcalls import held_tool
from genome.values import storable
from organisms.log import Json

if TYPE_CHECKING:
    from pydantic_monty import AsyncFunctionSnapshot, AsyncFutureSnapshot, AsyncSnapshot, OSPolicy

CLOCKS: dict[str, Callable[[float, Any], object]] = {
    "time.time": lambda now, arguments: now,
    "date.today": lambda now, arguments: datetime.fromtimestamp(now, UTC).date(),
    "datetime.now": lambda now, arguments: datetime.fromtimestamp(now, arguments[0] or UTC).replace(
        tzinfo=arguments[0]
    ),
}
checked = validate_call(config=ConfigDict(defer_build=True, coerce_numbers_to_str=True))


def python_name(tool: str) -> str:
    """An MCP server's tool may have characters that a function's name cannot."""
    return tool if tool.isidentifier() else "".join(letter if letter.isalnum() else "_" for letter in tool)


class Sandbox:
    """Results go in one at a time, in the order in which they were stored, so a replay takes the same course."""

    def __init__(self, script: Script, code: str, *, is_cell: bool) -> None:
        self.script, self.code = script, code
        self.is_cell = is_cell
        """Else it is `run_python`, which neither answers for its cell nor chooses its model."""
        self.results: list[tuple[float, int, Pending]] = []
        self.arrival: asyncio.Future[None] | None = None
        self.new_readings: list[float] = []
        self.old_readings: deque[float] = deque()
        self.failure: Refusal | None = None
        cell, policy = script.cell, {"datetime": "call_host", "sleep": "call_host"}
        seeded: OSPolicy = policy  # type: ignore[assignment]
        if "random" in code:
            seeded["random_start"] = {"seed": f"{cell.run.id} {cell.number} {script.steps.scope}"}
        self.session = Session(cell.run.prompt.payer_id, cell.organism.id, seeded)

    async def run(self) -> str:
        """For `run_python`, gives the last value as text."""
        script, session, code = self.script, self.session, self.code
        inputs = _inputs(script, code) if self.is_cell else {}
        try:
            async with session:
                value = await self._drive(await session.start(code, inputs))
                if "state" in inputs:
                    script.state = await session.evaluate("state")
                if self.is_cell or value is None:
                    return ""
                if isinstance(value, float | int) and abs(value) < 1e100:
                    return repr(value)
                if not isinstance(value, str):  # in the sandbox, where the cost of a huge repr is capped
                    value = await session.evaluate(f"repr(value)[:{limits.EMITTED}]", {"value": value})
                return value[: limits.EMITTED]
        except Refusal as refusal:
            if self.failure and f"RuntimeError: {self.failure.code}: " in refusal.detail:
                refusal.code = self.failure.code  # nothing caught it
            raise
        finally:
            script.printed = session.output

    async def _drive(self, snapshot: AsyncSnapshot) -> Any:
        from pydantic_monty import AsyncFunctionSnapshot, AsyncFutureSnapshot, MontyComplete

        while not isinstance(snapshot, MontyComplete):
            if isinstance(snapshot, AsyncFunctionSnapshot):
                snapshot = await self._answer(snapshot)
            elif isinstance(snapshot, AsyncFutureSnapshot):
                snapshot = await self._deliver(snapshot)
            elif self._function(name := snapshot.variable_name):
                snapshot = await snapshot.resume(value=_stand_in(name))
            else:
                snapshot = await snapshot.resume()
        return snapshot.output

    async def _answer(self, call: AsyncFunctionSnapshot) -> AsyncSnapshot:
        name, system = str(call.function_name), call.is_os_function
        if system and name in CLOCKS:
            return await call.resume({"return_value": CLOCKS[name](self._read_clock(), call.args)})
        if system and name not in ("time.sleep", "asyncio.sleep"):
            return await call.resume_not_handled()
        if not (function := self._sleep if system else self._function(name)):
            return await call.resume({"exception": NameError(f"name {name!r} is not defined, or not a held tool")})
        try:
            if self.new_readings and name not in ("emit", "progress"):
                self._store_readings()
            pending = function(*call.args, **call.kwargs)
            pending = await pending if isinstance(pending, Coroutine) else pending
        except ValidationError as error:
            return await call.resume({"exception": TypeError(f"{name}: {Invalid.of(error).detail}")})
        except Refusal as refusal:
            return await call.resume(self._raising(refusal))
        if pending is None:
            return await call.resume({"return_value": None})
        if name == "time.sleep":
            call = await self.session.wait(call, pending)
            return await call.resume({"return_value": None})
        if pending.done():
            self._arrive(call.call_id, pending)
        else:
            pending.add_done_callback(partial(self._arrive, call.call_id))
        return await call.resume({"future": ...})

    def _arrive(self, call_id: int, pending: Pending) -> None:
        broken = pending.cancelled() or pending.exception()
        heapq.heappush(self.results, (math.inf if broken else pending.result().number, call_id, pending))
        if self.arrival and not self.arrival.done():
            self.arrival.set_result(None)

    async def _deliver(self, blocked: AsyncFutureSnapshot) -> AsyncSnapshot:
        if not self.results:
            self.arrival = asyncio.get_running_loop().create_future()
            blocked = await self.session.wait(blocked, self.arrival)
        _, call_id, pending = heapq.heappop(self.results)
        try:
            result = {"return_value": value_of(pending.result())}
        except Refusal as refusal:
            result = self._raising(refusal)
        return await blocked.resume({call_id: result})  # type: ignore[dict-item]

    def _raising(self, refusal: Refusal) -> Any:
        self.failure = refusal
        return {"exception": RuntimeError(f"{refusal.code}: {refusal.detail}")}

    def _read_clock(self) -> float:
        steps = self.script.steps
        if not (self.old_readings or self.new_readings):
            self.readings_key = steps.key("clock")
            if step := steps.stored(self.readings_key):
                self.old_readings.extend(value_of(step))
        if self.old_readings:
            return self.old_readings.popleft()
        self.new_readings.append(time.time())
        return self.new_readings[-1]

    def _store_readings(self) -> None:
        """Before a call whose arguments may depend on them."""
        self.script.steps.store(self.readings_key, "clock", self.new_readings, quiet=True)
        self.new_readings = []

    def _function(self, name: str) -> Callable[..., Any] | None:
        if name == "emit":
            return self._emit if self.is_cell else None
        if name in ("think", "progress", "sleep"):
            return getattr(self, f"_{name}")
        tool = next((tool for tool in outfit_of(self.script.cell).tools if python_name(tool) == name), None)
        return partial(self._call, tool) if tool else None

    def _emit(self, /, *given: Any, **hop: Any) -> None:
        script = self.script
        script.steps.check_live()
        _emit(script, given, hop)
        script.cell.transcript.draft.append(script.outputs[-1][0])

    @checked
    def _progress(self, percent: FiniteFloat, message: str = "") -> None:
        self.script.progress(percent, message)

    @checked
    def _sleep(self, seconds: FiniteFloat) -> Pending:
        return self.script.start_sleeping(seconds)

    @checked
    def _think(
        self, prompt: str, schema: Json | None = None, phenotype: str | None = None, model: str | None = None
    ) -> Pending:
        if model and not self.is_cell:
            raise Refusal("run_python cannot choose a model.", code="invalid")
        return self.script.start_thinking(Thought(prompt, storable(schema, "schema"), phenotype, model))

    async def _call(self, name: str, /, *given: Any, **named: Any) -> Pending:
        script, tool = self.script, held_tool(self.script.cell, name)
        parameters = list(tool.spec.parameters.get("properties", ()))
        if len(given) > len(parameters) or named.keys() & parameters[: len(given)]:
            raise Refusal(f"{name} takes: {', '.join(parameters) or 'no arguments'}.", code="invalid")
        arguments = dict(zip(parameters, given, strict=False)) | named
        if not tool.ending:
            return await script.start_call(name, arguments)
        if not self.is_cell:
            raise Refusal(f"Code cannot {name} for you: print the result, then call {name} yourself.", code="invalid")
        script.ending = name, tool.parse(storable(arguments, "arguments"))
        key = script.steps.key(name)
        return finished(script.steps.stored(key) or script.steps.store(key, name, quiet=True))


async def run_script(script: Script, code: str) -> None:
    """A script cell's own code."""
    if express.suits(code):
        inputs = _inputs(script, code)
        if outcome := await express.run(script.cell.run.prompt.payer_id, code, inputs):
            try:
                for given, hop in outcome[0]:
                    _emit(script, given, hop)
            except Refusal:
                script.outputs.clear()
                script.emitted = 0
            else:
                if "state" in inputs:
                    script.state = outcome[1]
                return
    await Sandbox(script, code, is_cell=True).run()


def _inputs(script: Script, code: str) -> Json:
    inputs = {"text": script.text, "hop": script.hop, "context": script.context, "params": script.params}
    return inputs | {"state": script.cell.notes.get("state", {})} if "state" in code else inputs


def _emit(script: Script, given: tuple[Any, ...], hop: Json) -> None:
    if len(given) > 1:
        raise Refusal("emit takes one text, and the hop as keywords: emit(text, route='a').", code="invalid")
    script.emit(given[0] if given else hop.pop("text", ""), **hop)


def _stand_in(name: str) -> Callable[[], None]:
    """The sandbox knows a host function by its name alone."""

    def function() -> None: ...

    function.__name__ = name
    return function


async def run_snippet(code: str, inputs: Json, payer: Hashable = None) -> Any:
    """The last value of code that has only its inputs: no model and no tools. Raises a `Refusal` with its error."""
    check_code(code, inputs)
    async with Session(payer, "snippets", {"sleep": "zero"}) as session:
        return storable(await session.evaluate(code, inputs), "value")
