"""Following an organism on a server, by its REST API and its socket."""

import asyncio
import sys
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import aiohttp

from accounts.errors import Refusal
from monitor.terminal.words import Json, one_line

RETRY_SECONDS = 2
NO_ORGANISMS = "There is no organism to watch yet. Start one with `zygote ask`, or in the web app."


async def remote_events(url: str, token: str, organism: str | None, only_past: bool) -> AsyncIterator[list[Json]]:
    """Every event once and in order, across restarts of the server, until the organism is out of reach."""
    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=60)
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}, timeout=timeout) as session:
        path, seq, connected = f"organisms/{quote(organism, safe='')}/" if organism else None, 0, None
        while True:
            try:
                path = path or await _last_used(session, url)
                last = (await _read(session, f"{url}/api/v1/{path}"))["last_seq"]
                if only_past and seq >= last:
                    return
                async with session.ws_connect(f"{url}/ws/{path}?after={seq}", heartbeat=20, max_msg_size=0) as socket:
                    connected = True
                    async for message in socket:
                        if message.type == aiohttp.WSMsgType.TEXT and (events := message.json().get("events")):
                            seq = events[-1]["seq"]
                            yield events
                            if only_past and seq >= last:
                                return
            except (aiohttp.ClientError, TimeoutError) as error:
                if connected is None:
                    raise Refusal(f"Cannot reach Zygote at {url}: {one_line(error)}") from None
                if connected:
                    print("The connection is lost. Trying again.", file=sys.stderr)
                connected = False
            await asyncio.sleep(RETRY_SECONDS)


async def _last_used(session: aiohttp.ClientSession, url: str) -> str:
    organisms = (await _read(session, f"{url}/api/v1/organisms/"))["results"]
    if not organisms:
        raise Refusal(NO_ORGANISMS)
    return f"organisms/{max(organisms, key=lambda each: each['last_used_at'])['id']}/"


async def _read(session: aiohttp.ClientSession, address: str) -> Any:
    async with session.get(address) as response:
        if response.status in (401, 403):
            raise Refusal("The server does not accept this token. Make one in the web app, or with `zygote adduser`.")
        if response.status == 404:
            raise Refusal("The server has no such organism for this token.")
        response.raise_for_status()
        return await response.json()
