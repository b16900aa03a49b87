"""The tools of MCP servers, as cells hold and call them."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from mcp_types import CallToolResult

from accounts.connections.access import Target, servers_for
from accounts.errors import Invalid, Refusal
from cells.external import caution
from cells.external.catalogue import Offered
from cells.external.health import HEALTH
from cells.external.sessions import session_with
from cells.life.cell import Cell
from cells.life.run import Run
from cells.tools.base import Tool
from genome.profiles import EVERY_SERVER, covers, is_switched_off
from organisms.artifacts import MAX_CHARACTERS
from organisms.log import Json
from organisms.text import clean_json, preview

MAX_HELD = 100
"""OpenAI takes 128 tools in one request, and a cell has its own as well."""
MISSING = "The payer has no server of this name that is switched on."

_reported: WeakKeyDictionary[Run, dict[str, Json]] = WeakKeyDictionary()


class ServerTool(Tool):
    def __init__(self, server: str, offered: Offered) -> None:
        async def call(cell: Cell, /, **arguments: Any) -> str:
            return await _call(cell, server, offered, arguments)

        async def why(cell: Cell, arguments: Json) -> str:
            return await caution.about_external(cell, read_only=offered.read_only)

        spec = self.__dict__["spec"] = offered.spec
        super().__init__(spec.name, spec.description, call, outside=not offered.read_only, caution=why)

    def parse(self, arguments: Json) -> Json:
        """The server checks the rest. Models write null for an argument that they mean to leave out."""
        schema = self.spec.parameters
        required = schema.get("required", ())
        if lacking := [name for name in required if name not in arguments]:
            raise Invalid({name: ["Field required."] for name in lacking})
        return {
            name: clean_json(value)
            for name, value in arguments.items()
            if value is not None or name in required or _takes_null(schema["properties"].get(name, {}))
        }


def _takes_null(schema: Json) -> bool:
    return "null" in schema.get("type", ()) or any(map(_takes_null, schema.get("anyOf", ())))


async def resolve(cell: Cell, names: Sequence[str]) -> dict[str, Tool]:
    targets = await cell.organism.read(servers_for, cell.run.prompt.payer_id)
    entries = [name for name in names if name != EVERY_SERVER]
    entries += [f"{server}__*" for server in targets if EVERY_SERVER in names]
    servers = sorted({entry.partition("__")[0] for entry in entries})
    offers = await asyncio.gather(*(_offer(cell, server, targets.get(server), entries) for server in servers))
    tools: dict[str, Tool] = {}
    for server, offer in zip(servers, offers, strict=True):
        if offer is None:
            continue
        wanted, left_out = offer
        room = MAX_HELD - len(tools)
        tools |= {offered.spec.name: ServerTool(server, offered) for offered in wanted[:room]}
        left_out |= {offered.spec.name: f"A cell holds at most {MAX_HELD} such tools." for offered in wanted[room:]}
        _report(cell, server, "", tools=len(wanted[:room]), left_out=dict(list(left_out.items())[:MAX_HELD]))
    return tools


async def _offer(
    cell: Cell, server: str, target: Target | None, entries: list[str]
) -> tuple[list[Offered], dict[str, str]] | None:
    """The server's tools that these entries name, and why any of those is left out. None if it is down."""
    try:
        if target is None:
            raise Refusal(MISSING)
        catalogue = (await session_with(target, cell.run.prompt.payer_id)).catalogue
    except Refusal as refusal:
        _report(cell, server, refusal.detail, tools=0, left_out={})
        return None
    profiles, on = cell.organism.profiles, cell.run.settings.tool_profiles
    names = {alias: (alias, f"{server}__{offered.name}") for alias, offered in sorted(catalogue.tools.items())}
    wanted = [
        alias for alias, both in names.items() if covers(entries, *both) and not is_switched_off(profiles, on, *both)
    ]
    known = {name for both in names.values() for name in both}
    absent = [entry for entry in entries if entry.startswith(f"{server}__") and entry[-1] != "*" and entry not in known]
    left_out = dict.fromkeys(absent, "The server has no such tool.")
    left_out |= {name: why for name, why in catalogue.left_out.items() if covers(entries, name)}
    return [catalogue.tools[alias] for alias in wanted], left_out


def _report(cell: Cell, server: str, fault: str, **offer: Any) -> None:
    """Records a server's health whenever it is news to this prompt."""
    reported = _reported.setdefault(cell.run, {})
    health = (
        reported.get(server, {"tools": 0, "left_out": {}}) | offer | {"server": server, "detail": preview(fault, 500)}
    )
    health["status"] = "down" if fault else "degraded" if health["left_out"] else "ok"
    if health != reported.get(server):
        reported[server] = health
        cell.emit(HEALTH, health)


async def _call(cell: Cell, server: str, offered: Offered, arguments: Json) -> str:
    payer_id, sent = cell.run.prompt.payer_id, False
    try:
        # Read again for each call, so that a connection which is removed or mended counts at once.
        if not (target := (await cell.organism.read(servers_for, payer_id)).get(server)):
            raise Refusal(MISSING, code="unreachable")
        session = await session_with(target, payer_id)
        current = session.catalogue.tools.get(offered.spec.name)
        if offered.read_only and current and not current.read_only:
            raise Refusal(f"{offered.name} is no longer read-only, and this call was not approved.", code="changed")
        sent = True
        try:
            result = await session.call(offered.name, arguments)
        except Refusal as refusal:
            if refusal.code != "session_lost":
                raise
            # A server that has restarted turns a call away unread.
            result = await (await session_with(target, payer_id)).call(offered.name, arguments)
    except Refusal as refusal:
        answered = sent and refusal.code == "tool_error"
        _report(cell, server, "" if answered else refusal.detail)
        doubt = " Whether the call took effect is unknown." if sent and not answered and not offered.read_only else ""
        raise Refusal(f"The server {server} failed. {refusal.detail}{doubt}", code=refusal.code) from None
    _report(cell, server, "")
    text = preview(target.without_secrets(_text_of(result)), MAX_CHARACTERS)
    if result.is_error:
        raise Refusal(preview(text, 4000), code="tool_error")
    return text


def _text_of(result: CallToolResult) -> str:
    parts = []
    for part in result.content:
        if part.type == "text":
            parts.append(part.text)
        elif part.type == "resource_link":
            parts.append(f"{part.name}: {part.uri}")
        elif part.type == "resource":
            parts.append(getattr(part.resource, "text", f"[{part.resource.uri} is not text, and is left out.]"))
        else:
            parts.append(f"[An {part.type} part ({part.mime_type}) is left out: cells read only text.]")
    texts = [part.text for part in result.content if part.type == "text"]
    if result.structured_content is not None and not _is_serialized_in(result.structured_content, texts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "The tool gave no output."


def _is_serialized_in(structured: Any, texts: list[str]) -> bool:
    """Whether `texts` already hold `structured`, which would otherwise cost its tokens twice."""
    if any(_is_serialized_as(structured, text) for text in texts):
        return True
    if not (texts and isinstance(structured, dict) and structured.keys() == {"result"}):
        return False
    # The Python SDK wraps a value that is no object in {"result": ...}, and gives each item of a list a text part.
    value = structured["result"]
    items = value if isinstance(value, list) else [value]
    return len(items) == len(texts) and all(map(_is_serialized_as, items, texts, strict=True))


def _is_serialized_as(value: Any, text: str) -> bool:
    try:
        return value == text or value == json.loads(text)
    except ValueError, RecursionError:
        return False
