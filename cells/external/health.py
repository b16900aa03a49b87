"""How a connection is doing: as an organism's cells last found it, and when a person tests it."""

from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from accounts.connections.access import Target
from accounts.connections.models import Service
from accounts.errors import Refusal
from cells.external import imported, searching
from organisms.log import Json, iso
from organisms.models import Event

HEALTH = "server_health"
LOOK_BACK = 1000

Status = Literal["ok", "degraded", "down"]


class ServerHealth(BaseModel):
    server: str
    status: Status
    detail: str = Field(description="Why it is down.")
    tools: int = Field(description="How many of its tools the cell got.")
    left_out: dict[str, str] = Field(description="Each tool that the cell did not get, and why.")
    at: str
    seq: int


class TestedTool(BaseModel):
    name: str = Field(description="As phenotypes and approvals name it.")
    description: str
    read_only: bool


class Tested(BaseModel):
    status: Status
    code: str = Field("", description="Why it is down, such as `target_blocked` or `timeout`.")
    detail: str
    tools: list[TestedTool] = []
    left_out: dict[str, str] = Field({}, description="Each tool that no cell can hold, and why.")


def last_seen(organism_id: UUID) -> list[Json]:
    events = Event.objects.of_type(HEALTH).filter(organism_id=organism_id).order_by("-seq")[:LOOK_BACK]
    newest: dict[str, Json] = {}
    for seq, at, data in events.values_list("seq", "at", "data"):
        newest.setdefault(str(data.get("server")), data | {"at": iso(at), "seq": seq})
    return [newest[server] for server in sorted(newest)]


async def try_out(target: Target, user_id: int | None) -> Tested:
    """Lists a server's tools, or makes one search."""
    try:
        if target.kind != Service.MCP:
            found = await searching.search(target, "zygote")
            return Tested(status="ok", detail=f"A search found {len(found.hits)} results. {found.note}".strip())
        sessions = await imported("cells.external.sessions")
        catalogue = (await sessions.session_with(target, user_id, retry=True)).catalogue
    except Refusal as refusal:
        return Tested(status="down", code=refusal.code, detail=refusal.detail)
    tools = [
        TestedTool(name=name, description=offered.spec.description, read_only=offered.read_only)
        for name, offered in sorted(catalogue.tools.items())
    ]
    detail = f"It offers {len(tools)} tool{'' if len(tools) == 1 else 's'}."
    return Tested(
        status="degraded" if catalogue.left_out else "ok", detail=detail, tools=tools, left_out=catalogue.left_out
    )
