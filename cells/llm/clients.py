"""Finds the client for an endpoint."""

import asyncio
import importlib
import importlib.util

from cells.llm.client import Client
from cells.llm.messages import Endpoint, Listed
from cells.llm.per_loop import PerLoop

KEPT_CLIENTS = 512

_protocols: dict[str, type[Client]] = {}
_clients: PerLoop[Endpoint, Client] = PerLoop()


def _protocol(kind: str) -> type[Client]:
    if kind not in _protocols:
        module = f"cells.llm.protocols.{kind}"
        if importlib.util.find_spec(module) is None:
            module = "cells.llm.protocols.chat_completions"
        _protocols[kind] = importlib.import_module(module).Protocol
    return _protocols[kind]


async def prepare(kind: str) -> None:
    """Imports a kind's SDK in a thread: it takes seconds, in which the loop would stand still."""
    if kind not in _protocols:
        await asyncio.to_thread(_protocol, kind)


def client_for(endpoint: Endpoint) -> Client:
    clients = _clients.here()
    client = clients.get(endpoint)
    if client is None:
        if len(clients) >= KEPT_CLIENTS:
            # A client owns no connection, so whoever still holds this one can go on using it.
            del clients[next(iter(clients))]
        client = clients[endpoint] = _protocol(endpoint.kind)(endpoint)
    while client.replacement:
        client = client.replacement
    return client


async def list_models(endpoint: Endpoint) -> list[Listed]:
    await prepare(endpoint.kind)
    return await client_for(endpoint).list_models()


async def close_clients() -> None:
    """Closes this loop's connections. Call it before the loop ends."""
    _clients.here().clear()
    if _protocols:
        from cells.llm.transport import close_pools

        await close_pools()
