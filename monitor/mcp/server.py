"""Zygote's MCP server, and what its tools share."""

from typing import Annotated, Any, override

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import BaseModel, Field

PAGE = 200
INSTRUCTIONS = """\
Zygote grows a team of agents for a goal, within a spending limit. An organism is a lasting workspace: create one for \
a goal and send it prompts. Each prompt spends the user's money. Work may take minutes, so prefer prompt_async and \
poll_result if your calls time out. Pass long texts as documents. If a limit cuts an answer short, a stem \
remembers its work: to go on, send it another prompt that says so."""
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
SPENDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
ENDS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
Offset = Annotated[int, Field(ge=0, lt=2**31, description="The `next_offset` of the page before.")]


class ZygoteServer(MCPServer[Any]):
    @override
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """The specification makes an unknown tool a protocol error. The SDK would return it as a tool result."""
        if name not in {tool.name for tool in await self.list_tools()}:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {name}")
        return await super().call_tool(name, arguments, context)


server = ZygoteServer("zygote", instructions=INSTRUCTIONS, version="0.1", log_level=None, subscriptions=False)


class OrganismId(BaseModel):
    organism_id: str


def page_of(rows: Any, offset: int) -> tuple[list[Any], int | None]:
    found = list(rows[offset : offset + PAGE + 1])
    return found[:PAGE], offset + PAGE if len(found) > PAGE else None
