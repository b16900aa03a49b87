"""Running a turn's tool calls. Each gets exactly one result, whatever happens."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import blackboard, economy, people, signals
from cells.life.budget import LimitReachedError
from cells.life.cell import Ask, Cell
from cells.life.cpu_work import MAX_INLINE_BYTES, run_in_thread
from cells.life.outfit import outfit_of
from cells.life.transcript import fingerprint
from cells.llm.messages import ToolCall
from cells.tools.base import Tool
from organisms.log import Json
from organisms.text import clean, preview

UNKNOWN_OUTCOME = "The system restarted during this call, so whether it took effect is unknown. Check before repeating."

logger = logging.getLogger(__name__)


async def prepare(cell: Cell, calls: Sequence[ToolCall]) -> None:
    """Do the waiting that `calls` need, so that those of plain tools can then run at once."""
    await blackboard.prepare(cell, calls)
    for call in calls:
        tool = outfit_of(cell).tools.get(call.name)
        if tool and tool.warm_up and len(to_json(call.arguments)) > MAX_INLINE_BYTES:
            with suppress(Refusal):  # the call itself reports it
                await run_in_thread(cell.run.prompt.payer_id, partial(tool.warm_up, call.arguments))


def begin(cell: Cell, call: ToolCall, repeated: set[bytes]) -> None:
    """Charges the call, and runs it if that takes no waiting."""
    event = announce(cell, call.name, call.arguments)
    before = cell.energy
    try:
        tool = _check(cell, call, repeated)
        arguments = tool.parse(call.arguments)
        if tool.ending:
            return
        with signals.steps(cell, 1):
            charge(cell, tool, event)
        if tool.slow:
            cell.slow_calls.append(cell.transcript.open[call.id])
        else:
            with faults_as_refusals(tool):
                _take_outcome(cell, call, tool.function(cell, **arguments))
    except Refusal as refusal:
        record_refusal(cell, event, refusal, before)
        refuse(cell, call, refusal.detail, refusal.code)


def announce(cell: Cell, name: str, arguments: Json) -> Json:
    """The event of a call. It can be added to until the next await."""
    shown = ", ".join([f"{argument}: {preview(str(value), 60)}" for argument, value in arguments.items()])
    event: Json = {"tool": preview(name, 80), "arguments": preview(shown, 200), "energy": cell.energy}
    cell.emit("tool_call", event)
    return event


def charge(cell: Cell, tool: Tool, event: Json) -> None:
    economy.pay(cell, 0 if tool.free else cell.run.settings.cost_per_tool_call)
    event["energy"] = cell.energy


def record_refusal(cell: Cell, event: Json, refusal: Refusal, energy_before: float) -> None:
    if isinstance(refusal, economy.FreeRefusal):
        cell.energy = event["energy"] = energy_before
    event["refused"] = preview(refusal.detail, 300)


def _check(cell: Cell, call: ToolCall, repeated: set[bytes]) -> Tool:
    tools = outfit_of(cell).tools
    if not (tool := tools.get(call.name)):
        raise Refusal(f"You have no tool {preview(call.name, 80)!r}. Yours are: {', '.join(tools)}.")
    if call.fault:
        raise Refusal(f"The call was not run. {call.fault}")
    if repeated and not tool.ending and fingerprint(call) in repeated:
        raise Refusal("You made this same call in each of your last two turns. Use what you have, or try another way.")
    return tool


def refuse(cell: Cell, call: ToolCall, reason: str, code: str = "refused") -> None:
    cell.transcript.add_result(call, clean(reason), failed=code)
    cell.touch()


def _take_outcome(cell: Cell, call: ToolCall, outcome: Ask | str) -> None:
    if isinstance(outcome, Ask):
        outcome.call_id, outcome.turn = call.id, cell.transcript.turn
        cell.blocked_calls.add(call.id)
    else:
        cell.transcript.add_result(call, blackboard.fit(cell, clean(outcome)))
        cell.touch()


@contextmanager
def faults_as_refusals(tool: Tool) -> Iterator[None]:
    try:
        yield
    except Refusal, LimitReachedError:
        raise
    except Exception as error:
        logger.exception("The tool %s failed", tool.name)
        raise Refusal(f"The tool failed with {type(error).__name__}.", code="tool_error") from error


async def finish_slow(cell: Cell) -> None:
    calls, cell.slow_calls = cell.slow_calls, []
    if len(calls) == 1:
        return await run_slow(cell, calls[0])
    try:
        async with asyncio.TaskGroup() as group:
            for call in calls:
                group.create_task(run_slow(cell, call))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def run_slow(cell: Cell, call: ToolCall) -> None:
    try:
        tool = _check(cell, call, set())
        arguments = tool.parse(call.arguments)
        outcome = await perform(cell, call, tool, arguments)
    except Refusal as refusal:
        if cell.transcript.open.get(call.id) is call:
            refuse(cell, call, refusal.detail, refusal.code)
    else:
        if cell.transcript.open.get(call.id) is call:  # else it was cancelled in the instant that it ended
            _take_outcome(cell, call, outcome)


async def perform(cell: Cell, call: ToolCall, tool: Tool, arguments: Json) -> Ask | str:
    """Runs an async tool, once the payer has approved the call if it needs that."""
    people.CALL_ID.set(call.id)
    run, mark = cell.run, f"started {call.id}"
    if cell.notes.pop(mark, False):
        raise Refusal(UNKNOWN_OUTCOME, code="unknown_outcome")
    with faults_as_refusals(tool), run.calling():
        if tool.caution and (why := await tool.caution(cell, arguments)):
            await people.approve(cell, tool.name, arguments, why)
        if tool.outside:
            return await _run_outside(cell, mark, tool, arguments)
        return await tool.function(cell, **arguments)


async def _run_outside(cell: Cell, mark: str, tool: Tool, arguments: Json) -> Any:
    run = cell.run
    await run.gate.wait()
    cell.notes[mark] = True
    cell.touch()
    run.outside_calls += 1
    try:
        await cell.organism.pending.commit()
        return await tool.function(cell, **arguments)
    finally:
        run.outside_calls -= 1
        if cell.organism.pending.open:  # a runner that lets go leaves the mark for the next
            cell.notes.pop(mark, None)


def run_endings(cell: Cell) -> None:
    """What is left open of a turn, once nothing is running or awaited."""
    for call in list(cell.transcript.open.values()):
        try:
            if cell.answer:
                raise Refusal("You have already answered in this turn.")
            tool = _check(cell, call, set())
            _take_outcome(cell, call, tool.function(cell, **tool.parse(call.arguments)))
        except Refusal as refusal:
            refuse(cell, call, refusal.detail)


def stop_waiting(cell: Cell) -> None:
    """Frees the cell to take a turn. The answers that it waited for will come as signals."""
    for ask in cell.awaits:
        if ask.call_id in cell.blocked_calls and ask.turn == cell.transcript.turn:
            news = f"Cell {ask.callee} is still working. Its answer will come as a message."
            cell.transcript.add_result(cell.transcript.open[ask.call_id], news)
    cell.blocked_calls.clear()
    cell.touch()


def close_all(cell: Cell, why: str) -> None:
    for call in list(cell.transcript.open.values()):
        started = cell.notes.pop(f"started {call.id}", False)
        refuse(cell, call, f"{why} Whether this call took effect is unknown." if started else why, "cancelled")
    cell.blocked_calls.clear()
    cell.slow_calls = []
