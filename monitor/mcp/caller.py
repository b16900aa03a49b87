from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from channels.db import database_sync_to_async
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from accounts.errors import Refusal
from accounts.models import User


@dataclass(slots=True)
class Caller:
    """Who sent one HTTP request."""

    user: User
    site: str
    session: str
    cancelled: bool = False

    def key_of(self, request_id: object) -> str:
        """How the idempotency key of the prompt that this request sent begins."""
        return f"mcp:{sha256(ascii((self.session, str(request_id))).encode()).hexdigest()[:32]}:"


def caller_of(context: Context[Any, Any]) -> Caller:
    request: Any = context.request_context.request
    return request.scope["caller"]


async def act[Result](context: Context[Any, Any], work: Callable[[User], Result]) -> Result:
    """Does it as the caller, on the database. A refusal becomes the tool's error, with the code that REST gives."""
    try:
        return await database_sync_to_async(work, thread_sensitive=False)(caller_of(context).user)
    except Refusal as refusal:
        raise ToolError(f"{refusal.detail} ({refusal.code})") from None
