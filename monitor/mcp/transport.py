"""Streamable HTTP with no session on the server, so that any process can take any request."""

import asyncio
import json
from contextlib import suppress
from typing import Any
from uuid import uuid4

from channels.db import database_sync_to_async
from django.conf import settings
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from accounts.errors import Refusal
from accounts.models import User
from monitor.mcp.caller import Caller
from monitor.mcp.tools import server
from organisms import actions
from organisms.bus import supervise

SESSION = "mcp-session-id"
LONGEST_NOTICE = 10_000

_started = asyncio.Event()
_manager: asyncio.Task[None] | None = None


async def _manage() -> None:
    """Daphne sends no lifespan events, so the SDK's manager runs in a task of its own."""
    checked_by_the_gate = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    server.streamable_http_app(stateless_http=True, transport_security=checked_by_the_gate, max_request_body_size=limit)
    async with server.session_manager.run():
        _started.set()
        try:
            await asyncio.Future()
        finally:
            _started.clear()


async def serve(user: User, headers: dict[str, str], scope: Any, receive: Any, send: Any) -> None:
    """Since 2026 a client cancels a call by hanging up. Before, it sends a notice, which may reach another process.

    So an older client is given a session id, which names nothing but the prompts that its calls have sent.
    """
    global _manager
    _manager = _manager or supervise(_manage)
    await _started.wait()
    older = headers.get("mcp-protocol-version") in (None, *HANDSHAKE_PROTOCOL_VERSIONS)
    site = settings.ZYGOTE_URL or f"http://{headers['host']}"
    caller = Caller(user, site, headers.get(SESSION, "") if older else "")

    async def watching() -> Any:
        message = await receive()
        if message["type"] == "http.disconnect":
            caller.cancelled = not older
        elif caller.session and len(message.get("body", b"")) < LONGEST_NOTICE:
            await _obey_notice(caller, message.get("body", b""))
        return message

    async def naming_session(message: Any) -> None:
        if message["type"] == "http.response.start" and older and not caller.session:
            message = message | {"headers": [*message["headers"], (SESSION.encode(), uuid4().hex.encode())]}
        await send(message)

    await server.session_manager.handle_request(scope | {"caller": caller}, watching, naming_session)


async def _obey_notice(caller: Caller, body: bytes) -> None:
    with suppress(ValueError, LookupError, TypeError, RecursionError, Refusal):
        if b"cancelled" in body and (notice := json.loads(body))["method"] == "notifications/cancelled":
            await _cancel(caller.user, caller.key_of(notice["params"]["requestId"]))


def _cancel_prompts(user: User, key: str) -> None:
    for prompt in user.prompts.unfinished().filter(idempotency_key__startswith=key):
        actions.cancel_prompt(user, prompt)


_cancel = database_sync_to_async(_cancel_prompts, thread_sensitive=False)
