"""What lies outside Zygote: the web, MCP servers, and the operator's own functions."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cells.life.cell import Cell
    from cells.tools.base import Tool

logger = logging.getLogger(__name__)
_imported: dict[str, ModuleType] = {}


async def imported(name: str) -> ModuleType:
    """For a module that needs the MCP SDK, whose import would stall the loop for a second."""
    if name not in _imported:
        _imported[name] = await asyncio.to_thread(import_module, name)
    return _imported[name]


async def close_sessions() -> None:
    """Ends this loop's sessions with MCP servers, and with them the programs that they started."""
    if sessions := sys.modules.get("cells.external.sessions"):
        await sessions.close_all()


async def tools_for(cell: Cell, names: Sequence[str]) -> dict[str, Tool]:
    """The tools that these SERVER__TOOL entries stand for, from those of the payer's servers that are up."""
    try:
        servers = await imported("cells.external.servers")
        return await servers.resolve(cell, names)
    except Exception:
        logger.exception("%s goes without the tools of MCP servers", cell)
        return {}
