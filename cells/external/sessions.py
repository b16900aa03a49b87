"""Sessions with MCP servers: one for each payer and server, so that no two users share a server's state."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, Implementation, ListToolsResult
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from accounts.connections.access import Target
from accounts.connections.configured import CALL_SECONDS
from accounts.errors import Refusal
from cells.external.catalogue import Catalogue, catalogue_of
from cells.external.transports import streams_to
from cells.llm.per_loop import PerLoop
from organisms.bus import background
from organisms.text import clean, preview

START_SECONDS = 30
IDLE_SECONDS = 300
TRUSTED_SECONDS = 10
"""After this long a silence, a server must list its tools again before it is sent a call."""
RETRY_SECONDS = 30
GLANCE_SECONDS = 2
"""How long a cell waits for a server that hung last time."""
FORGET_SECONDS = 24 * 3600
CLOSE_SECONDS = 6
MAX_TOOLS = 1000
MAX_STALE_PAGES = 10
"""A listing ends after this many consecutive pages without a new tool."""


class Session:
    """The SDK's client must be opened and closed by one task. Cells call through it from their own."""

    def __init__(self, target: Target, hung_before: bool) -> None:
        self.target, self.hung_before = target, hung_before
        self.seconds = target.configured.timeout_seconds if target.configured else CALL_SECONDS
        self.catalogue = Catalogue()
        self.fault: Refusal | None = None
        self.worked = self.doubted = False
        self.heard_at = time.monotonic()
        """When it last answered, or ended."""
        self.calls = 0
        self.listed: list[Any] = []
        self.page: list[Any] = []
        self.listing = asyncio.Lock()
        self.opened, self.ended = asyncio.Event(), asyncio.Event()
        self.task, self.starting = background(self._hold()), background(self._check())

    async def _hold(self) -> None:
        try:
            if self.target.fault:
                raise Refusal(self.target.fault, code="unreachable")
            self.client = Client(
                streams_to(self.target),
                client_info=Implementation(name="zygote", version="0.1"),
                middleware=[self._sift],
                validate_tool_results=False,  # that would run the server's own patterns in this process
            )
            async with self.client:
                self.opened.set()
                while not self.ended.is_set() and (self.calls or self.silence < IDLE_SECONDS):
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self.ended.wait(), IDLE_SECONDS / 4)
                self.end()
        except Exception as error:
            self.end(self._explain(error))
        finally:
            self.end()

    @property
    def silence(self) -> float:
        return time.monotonic() - self.heard_at

    def end(self, fault: Refusal | None = None) -> None:
        if not self.ended.is_set():
            self.fault, self.heard_at = fault, time.monotonic()
            self.ended.set()
            if not self.opened.is_set() and self.task is not asyncio.current_task():
                self.task.cancel()
        self.opened.set()

    async def _sift(self, message: Any, call_next: Any) -> Any:
        """Keeps a list of tools as it came, since the SDK would refuse all of it for one odd entry."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self.page, version = result["tools"][:MAX_TOOLS], self.client.protocol_version
        return result | {"tools": [entry for entry in self.page if _conforms(result | {"tools": [entry]}, version)]}

    async def ready(self, *, patient: bool) -> None:
        """Returns once the server is known to be up."""
        if not self.starting.done():
            await asyncio.wait([self.starting], timeout=GLANCE_SECONDS if self.hung_before and not patient else None)
        if not self.starting.done():
            raise Refusal("It has stopped answering.", code="timeout")
        await self._check()
        if self.ended.is_set():
            raise self._lost()

    async def _check(self) -> None:
        """A server that is busy with a call is left to it."""
        async with self.listing:
            stale = not self.calls and (self.doubted or self.silence > TRUSTED_SECONDS)
            if not self.ended.is_set() and (stale or not self.worked):
                try:
                    await self._within(START_SECONDS, self._list())
                except Refusal as refusal:
                    self.end(refusal)

    async def _list(self) -> None:
        await self.opened.wait()
        if self.ended.is_set():
            return
        listed = await self._fetch_tool_pages()
        if listed != self.listed:
            self.catalogue = await asyncio.to_thread(catalogue_of, self.target, listed[:MAX_TOOLS])
            self.listed = listed
        self.worked, self.doubted, self.heard_at = True, False, time.monotonic()

    async def _fetch_tool_pages(self) -> list[Any]:
        """Only a missing `nextCursor` marks the last page: "" is a valid cursor. A server that loops is cut off."""
        entries: dict[str, Any] = {}
        cursor, seen_cursors, stale_page_count = None, set[str | None](), 0
        while cursor not in seen_cursors and len(entries) < MAX_TOOLS and stale_page_count < MAX_STALE_PAGES:
            seen_cursors.add(cursor)
            entry_count, self.page = len(entries), []
            try:
                cursor = (await self.client.list_tools(cursor=cursor)).next_cursor
            except MCPError as error:
                if cursor == "" and error.code == INVALID_PARAMS:  # older servers end a listing with ""
                    break
                raise
            for entry in self.page:
                if isinstance(entry, dict) and isinstance(entry.get("name"), str):
                    entries.setdefault(entry["name"], entry)
            stale_page_count = 0 if len(entries) > entry_count else stale_page_count + 1
        return list(entries.values())

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        result = await self._within(self.seconds, self.client.call_tool(name, arguments))
        self.heard_at = time.monotonic()
        return result

    async def _within[Result](self, seconds: float, work: Awaitable[Result]) -> Result:
        self.calls += 1
        try:
            async with asyncio.timeout(seconds):
                return await work
        except TimeoutError:
            self.doubted = True
            raise Refusal(f"It did not answer within {seconds:g} seconds.", code="timeout") from None
        except (ConnectionClosedError, SessionNotFoundError) as error:
            await asyncio.wait([self.task], timeout=0.1)  # which may be about to learn the cause
            self.end(self._explain(error))
            raise self._lost() from None
        except Exception as error:
            raise self._explain(error) from None
        finally:
            self.calls -= 1

    def _lost(self) -> Refusal:
        fault = self.fault or Refusal("Its session has ended.", code="unreachable")
        return Refusal(fault.detail, code=fault.code)

    def _explain(self, error: BaseException) -> Refusal:
        match error:
            case BaseExceptionGroup():
                return self._explain(error.exceptions[0])
            case Refusal():
                return error
            case SessionNotFoundError():
                return Refusal("It has forgotten this session.", code="session_lost")
            case ConnectionClosedError():
                return Refusal("It stopped, or closed the connection.", code="unreachable")
            case MCPError() if error.code == METHOD_NOT_FOUND and not self.worked:
                return Refusal(
                    "No MCP server with tools answers there. Its address often ends in /mcp.", code="tool_error"
                )
            case MCPError():
                said = clean(preview(self.target.without_secrets(error.message), 2000))
                return Refusal(f"It answered with an error: {said}", code="tool_error")
            case OSError():
                return Refusal(f"It could not be started: {error.strerror}.", code="unreachable")
        return Refusal(f"What it answered is not MCP ({type(error).__name__}).", code="tool_error")


def _conforms(listing: dict[str, Any], version: str) -> bool:
    try:
        validate_server_result("tools/list", version, listing)
        ListToolsResult.model_validate(listing, by_name=False)
    except ValidationError:
        return False
    return True


_sessions: PerLoop[tuple[int | None, str], Session] = PerLoop()


async def session_with(target: Target, user_id: int | None, *, retry: bool = False) -> Session:
    """A session that works, or a Refusal. A server that would not start is left alone for a while, unless `retry`."""
    session = _current(target, user_id, retry)
    session.doubted |= retry and session.worked
    if session.worked:
        with suppress(Refusal):
            await session.ready(patient=retry)
            return session
        session = _current(target, user_id, retry)
    await session.ready(patient=retry)
    return session


def _current(target: Target, user_id: int | None, retry: bool) -> Session:
    sessions, key = _sessions.here(), (user_id, target.name)
    if (old := sessions.get(key)) and old.target != target:
        old.end()
    elif old and not (old.ended.is_set() and (old.worked or retry or old.silence > RETRY_SECONDS)):
        return old
    for gone in [other for other, each in sessions.items() if each.ended.is_set() and each.silence > FORGET_SECONDS]:
        del sessions[gone]
    hung = bool(old and old.target == target and old.fault and old.fault.code == "timeout")
    sessions[key] = Session(target, hung)
    return sessions[key]


async def close_all() -> None:
    if sessions := list(_sessions.here().values()):
        for session in sessions:
            session.end()
        await asyncio.wait([session.task for session in sessions], timeout=CLOSE_SECONDS)
