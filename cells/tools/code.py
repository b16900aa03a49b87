"""Computing in the sandbox."""

from typing import Annotated

from pydantic import Field

from accounts.errors import Refusal
from cells.life import people
from cells.life.cell import Cell
from cells.life.outfit import outfit_of
from cells.scripts import limits
from cells.scripts.checks import LACKS, check_code
from cells.scripts.sandbox import Sandbox, python_name
from cells.scripts.script import Script
from cells.tools.base import tool
from genome.registry import Scope


@tool(Scope.ASSIGNABLE)
async def run_python(cell: Cell, code: Annotated[str, Field(description=LACKS)]) -> str:
    """Run Python in a fresh sandbox, and get what it printed and its last value.
    It can `await think(prompt, schema=None)`, one model call, and `await` each of your other tools as a function."""
    check_code(code, ["progress"], ["think", "sleep", *map(python_name, outfit_of(cell).tools)])
    if (scope := people.CALL_ID.get()).count("/") >= limits.NESTING:
        raise Refusal(f"run_python may be nested at most {limits.NESTING} deep.", code="too_deep")
    run, script = cell.run, Script(cell, "", {}, scope)
    run.slow_calls -= 1  # only the code's own calls count, so that the prompt can pause while it awaits a person
    try:
        value = await Sandbox(script, code, is_cell=False).run()
    except Refusal as refusal:
        raise Refusal(_joined(script.printed, refusal.detail), code=refusal.code) from None
    finally:
        run.slow_calls += 1
        script.steps.end()
    return _joined(script.printed, value) or "It ran, printed nothing, and ended in no value."


def _joined(printed: str, last: str) -> str:
    return "\n".join(part for part in (printed.rstrip("\n"), last) if part)
