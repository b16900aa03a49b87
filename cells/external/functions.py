"""The operator's tools: each public function of each file in the data folder's tools/."""

import asyncio
import inspect
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from accounts.errors import Refusal
from cells.life.cell import Cell
from cells.tools.base import TOOLS, Tool
from genome.registry import Scope, register_tool
from organisms.artifacts import MAX_CHARACTERS
from organisms.log import Json
from organisms.text import preview

SECONDS = 120
NAME = re.compile(r"(?!.*__)[A-Za-z][A-Za-z0-9_]{0,63}")
ASKS_FIRST = "The operator has set this tool to ask first."

_threads = ThreadPoolExecutor(16, "zygote-tools")


class OperatorTool(Tool):
    def parse(self, arguments: Json) -> Json:
        """As JSON, which a request for approval stores. The call makes dates and models of it again."""
        return to_jsonable_python(super().parse(arguments), by_alias=True)


def load_tools(folder: Path) -> list[str]:
    """Registers them, and returns what is wrong with the others. A broken one costs only itself."""
    faults = []
    for path in sorted(folder.glob("[!_.]*.py")):
        try:
            module = _run(path)
        except (Exception, SystemExit) as error:
            faults.append(f"{path} cannot be loaded: {type(error).__name__}: {error}")
            continue
        for name, function in list(vars(module).items()):
            if name[0] != "_" and inspect.isroutine(function) and function.__module__ == module.__name__:
                try:
                    TOOLS[name] = _tool(name, function, module)
                    register_tool(name, Scope.ASSIGNABLE, TOOLS[name].description)
                except Exception as error:
                    faults.append(f"{path}: {name} is left out. {str(error).splitlines()[0]}")
    return faults


def _run(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"zygote_tools_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _tool(name: str, function: Callable[..., Any], module: ModuleType) -> Tool:
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())
    if name in TOOLS:
        raise ValueError("There is already a tool of this name.")
    if not NAME.fullmatch(name):
        raise ValueError("A tool's name has up to 64 ASCII letters, digits and single underscores.")
    if not (description := inspect.getdoc(function)):
        raise ValueError("It needs a docstring, which tells a model what it does. Begin a helper's name with _.")
    for each in parameters:
        if each.annotation is each.empty or each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise ValueError(f"{each.name} must be an ordinary parameter with a type.")
    seconds = float(getattr(module, "TIMEOUT_SECONDS", SECONDS))

    async def call(cell: Cell, /, **arguments: Any) -> str:
        work = partial(function, **Tool.parse(tool, arguments))
        return await _call(name, work, inspect.iscoroutinefunction(function), seconds)

    async def asks_first(cell: Cell, arguments: Json) -> str:
        return ASKS_FIRST

    first = inspect.Parameter("_cell", inspect.Parameter.POSITIONAL_ONLY)
    call.__signature__ = inspect.Signature([first, *parameters])  # type: ignore[attr-defined]
    caution = asks_first if getattr(module, "NEEDS_APPROVAL", False) else None
    tool = OperatorTool(name, description, call, outside=True, caution=caution)
    _ = tool.spec  # a type that has no schema fails here, not in a cell's turn
    return tool


async def _call(name: str, work: Callable[[], Any], is_async: bool, seconds: float) -> str:
    try:
        async with asyncio.timeout(seconds) as limit:
            result = await (work() if is_async else asyncio.get_running_loop().run_in_executor(_threads, work))
    except ValueError as error:
        raise Refusal(preview(str(error), 2000) or "The tool refused.", code="tool_error") from None
    except SystemExit as error:
        raise RuntimeError(f"{name} called exit") from error
    except TimeoutError:
        if not limit.expired():
            raise
        raise Refusal(f"{name} took over {seconds:g} seconds, and may still take effect.", code="timeout") from None
    text = result if isinstance(result, str) else "" if result is None else to_json(result, fallback=str).decode()
    return preview(text, MAX_CHARACTERS) or "The tool gave no output."
