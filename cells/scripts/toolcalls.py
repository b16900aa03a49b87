"""A tool call that code makes. It is charged, checked and approved as a mind's is."""

from accounts.errors import Refusal
from cells.life import calls
from cells.life.budget import LimitReachedError
from cells.life.cell import Ask, Cell
from cells.life.outfit import outfit_of
from cells.life.transcript import BEGUN
from cells.llm.messages import ToolCall
from cells.scripts.steps import Pending, Steps, finished
from cells.tools.base import Tool
from organisms.log import Json
from organisms.text import preview


def held_tool(cell: Cell, name: str) -> Tool:
    tools = outfit_of(cell).tools
    if tool := tools.get(name):
        return tool
    raise Refusal(f"This cell holds no tool {preview(name, 80)!r}. It holds: {', '.join(tools)}.", code="no_such_tool")


def start(steps: Steps, name: str, arguments: Json) -> Pending:
    """A call that takes time is two steps, so that a replay does not charge it again."""
    cell, key = steps.cell, steps.key(name, arguments)
    begun = steps.stored(key + BEGUN)
    if step := steps.stored(key):
        return finished(step)
    if begun and (ask := next((ask for ask in cell.awaits if ask.call_id == key), None)):
        return steps.await_answer(key, ask)
    event, before = {} if begun else calls.announce(cell, name, arguments), cell.energy
    if not (begun or cell.run.take_steps(1)):
        raise LimitReachedError("steps")
    try:
        tool = held_tool(cell, name)
        parsed = tool.parse(arguments)
        if not begun:
            calls.charge(cell, tool, event)
        with calls.faults_as_refusals(tool):
            outcome = None if tool.slow else tool.function(cell, **parsed)
    except Refusal as refusal:
        calls.record_refusal(cell, event, refusal, before)
        return finished(steps.store_failure(key, name, refusal, arguments=arguments))
    if isinstance(outcome, str):
        return finished(steps.store(key, name, outcome, arguments=arguments))
    if not begun:
        steps.store(key + BEGUN, name, arguments=arguments, begun=True)
    if isinstance(outcome, Ask):
        return steps.await_answer(key, outcome)
    return steps.start(key, name, lambda: calls.perform(cell, ToolCall(key, name, arguments), tool, parsed))
