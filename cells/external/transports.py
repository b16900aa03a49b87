"""The two ways to an MCP server: HTTP behind the outbound guard, and a process with a bare environment."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
import httpx2
from django.conf import settings
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

from accounts.connections.access import Target
from accounts.connections.configured import ConfiguredServer
from accounts.errors import Refusal
from accounts.outbound import chunks, guarded_session, unreachable, user_agent

MAX_ANSWER_BYTES = 16 << 20
MAX_LOG_BYTES = 1 << 20
DECODED_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


def streams_to(target: Target) -> Any:
    if target.configured and target.configured.command:
        return _over_stdio(target.name, target.configured)
    return _over_http(target)


@asynccontextmanager
async def _over_stdio(name: str, server: ConfiguredServer) -> AsyncIterator[Any]:
    with (_folder(name) / "stderr.log").open("a") as log:
        if log.tell() > MAX_LOG_BYTES:
            log.truncate(0)
        async with stdio_client(_command(name, server), log) as streams:
            yield streams


def _folder(name: str) -> Path:
    """A server starts in a folder of its own, since many read the .env that they find where they start."""
    folder = Path(settings.ZYGOTE_HOME) / "mcp" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _command(name: str, server: ConfiguredServer) -> StdioServerParameters:
    cwd = Path(server.cwd).expanduser() if server.cwd else _folder(name)
    command = str(cwd / Path(server.command).expanduser()) if "/" in server.command else server.command
    if not (program := shutil.which(command, path=server.env.get("PATH"))):
        raise Refusal("Its command was not found. The operator can mend it in config.yaml.", code="unreachable")
    # The SDK adds HOME, PATH and a few more by itself; `env -u` takes them away again.
    unset = [word for each in DEFAULT_INHERITED_ENV_VARS if each not in server.env for word in ("-u", each)]
    return StdioServerParameters(command="/usr/bin/env", args=[*unset, program, *server.args], env=server.env, cwd=cwd)


@asynccontextmanager
async def _over_http(target: Target) -> AsyncIterator[Any]:
    headers = httpx2.Headers({"User-Agent": user_agent()})
    headers.update(target.headers)
    async with (
        guarded_session(target.admit, seconds=None) as session,
        httpx2.AsyncClient(transport=Guarded(session, target.url), headers=headers, trust_env=False) as http,
        # The SDK logs the addresses that it is given, so the query, which may hold a key, is added beneath it.
        streamable_http_client(target.url.partition("?")[0], http_client=http, max_sse_event_size=None) as streams,
    ):
        yield streams


class Guarded(httpx2.AsyncBaseTransport):
    """Carries the SDK's requests over the guard's session."""

    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self.session, self.query = session, url.partition("?")[2]

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url = URL(
            f"{request.url}?{self.query}" if self.query and not request.url.query else str(request.url), encoded=True
        )
        headers = [(name, value) for name, value in request.headers.items() if name != "accept-encoding"]
        body = await request.aread() or None
        try:
            reply = await self.session.request(request.method, url, headers=headers, data=body, allow_redirects=False)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise unreachable(error) from None
        if reply.status in (401, 403) and request.method == "POST":
            reply.close()
            raise Refusal(f"It refuses the saved headers (HTTP {reply.status}).", code="not_authorized")
        kept = [pair for pair in reply.raw_headers if pair[0].decode("latin-1").lower() not in DECODED_HEADERS]
        return httpx2.Response(reply.status, headers=kept, stream=Body(reply))


class Body(httpx2.AsyncByteStream):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self.reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in chunks(self.reply, MAX_ANSWER_BYTES):
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise unreachable(error) from None

    async def aclose(self) -> None:
        self.reply.release()
