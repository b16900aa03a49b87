"""Searching the web, and reading its pages."""

import asyncio
import re
from hashlib import sha256
from typing import Annotated
from uuid import UUID
from weakref import WeakValueDictionary

from pydantic import Field, StringConstraints
from yarl import URL

from accounts.addresses import web_url
from accounts.connections.access import search_services_for
from accounts.errors import Refusal
from cells.external import caution, fetching, searching
from cells.life import blackboard
from cells.life.cell import Cell
from cells.tools.base import tool
from genome.registry import Scope
from organisms import artifacts
from organisms.log import Json, iso, now
from organisms.quarantine.access import held_back
from organisms.text import clean, preview

MAX_PAGES = 10
WORD = re.compile(r"""[^\s.,;:!?"()]+""")

_fetches: WeakValueDictionary[tuple[UUID, URL], asyncio.Lock] = WeakValueDictionary()


async def _about_search(cell: Cell, arguments: Json) -> str:
    """A query in the prompt's own words carries no document's text."""
    if set(WORD.findall(arguments["query"].casefold())) <= set(WORD.findall(cell.run.prompt.text.casefold())):
        return ""
    return await caution.about_external(cell, read_only=True)


@tool(Scope.ASSIGNABLE, caution=_about_search)
async def browser_search(
    cell: Cell,
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)],
    page: Annotated[int, Field(ge=1, le=MAX_PAGES)] = 1,
) -> str:
    """Search the web by keywords. Read a result with browser_fetch before you cite it."""
    query, faults = clean(query), []
    services = await cell.organism.read(search_services_for, cell.run.prompt.payer_id)
    for service in services or filter(None, [searching.wikipedia()]):
        try:
            found = await searching.search(service, query, page)
        except Refusal as refusal:
            faults.append(refusal)
            continue
        name = searching.label(service)
        cell.emit(caution.SEARCHED, {"service": name, "query": query, "urls": [hit.url for hit in found.hits]})
        heading = f"{'Results' if found.hits else 'No results'} from {name}{'' if services else ' alone'}."
        lines = [*(fault.detail for fault in faults), heading, found.note]
        for hit in found.hits:
            lines.append(f"\n{hit.title}{hit.date and f' ({hit.date})'}\n{hit.url}\n{hit.snippet}".rstrip())
        if found.more and page < MAX_PAGES:
            lines.append(f"\n[For more, search with page={page + 1}.]")
        return "\n".join(filter(None, lines))
    if not faults:
        raise Refusal("There is no search service. The user can add one under Connections.", code="search_failed")
    detail = " ".join(fault.detail for fault in faults)
    cell.emit("web_failed", {"what": f"search for {preview(query, 80)}", "detail": detail})
    raise Refusal(detail, code=faults[-1].code)


@tool(Scope.ASSIGNABLE, caution=caution.about_fetch)
async def browser_fetch(
    cell: Cell,
    url: str,
    fresh: Annotated[bool, Field(description="Fetch it again even if it is stored.")] = False,
) -> str:
    """Read a web page, PDF or JSON as text. It is stored under a slug, by which you cite it."""
    address = web_url(url)
    async with _fetches.setdefault((cell.organism.id, address), asyncio.Lock()):
        page = (None if fresh else await _stored(cell, address)) or await _fetch(cell, address, fresh)
    source = page.source or {}
    head = f"Stored as {page.slug}, from {source.get('url')} at {iso(page.at)[:16]} UTC.\n\n"
    size, end = len(page.content), max(blackboard.room(cell) - len(head) - 250, 0)
    if size <= end or not cell.kind.has_context:
        return head + page.content
    more = f"[{size:,} characters in all. Read on with artifact_get({page.slug!r}, offset={end}).]"
    return f"{head}{page.content[:end]}\n{more}"


async def _fetch(cell: Cell, address: URL, fresh: bool) -> artifacts.Version:
    try:
        page = await fetching.fetch(address)
        final = web_url(page.url)
    except Refusal as refusal:
        cell.emit("web_failed", {"what": f"fetch {preview(str(address), 200)}", "detail": refusal.detail})
        raise
    if (stored := await _stored(cell, final)) and (not fresh or stored.content == page.text):
        return stored
    # A page that has changed gets a new slug, so that citations of the old text stay true.
    copy = max(_copies(cell, final), default=0) + 1
    slug = _slug(final) + (f"-{copy}" if copy > 1 else "")
    source = {"url": str(final), "title": page.title}
    blackboard.store(cell, slug, page.text, source)
    return artifacts.Version(slug, 1, page.text, cell.number, now(), source)


async def _stored(cell: Cell, address: URL) -> artifacts.Version | None:
    await cell.organism.history.look_up_copies(_slug(address))
    if not (copies := _copies(cell, address)):
        return None
    page = await blackboard.read(cell, slug := copies[max(copies)])
    if not page and slug in await cell.organism.read(held_back, cell.organism.id):
        raise Refusal(f"This page is in quarantine as {slug}. Try another source.", code="quarantined")
    return page


def _copies(cell: Cell, address: URL) -> dict[int, str]:
    pattern = re.compile(rf"{re.escape(_slug(address))}(?:-([0-9]+))?")
    matches = map(pattern.fullmatch, cell.organism.history.authors)
    return {int(found[1] or 1): found[0] for found in matches if found}


def _slug(address: URL) -> str:
    site = re.sub(r"[^a-z0-9.]+", "-", (address.raw_host or "").removeprefix("www."))[-40:]
    return f"{artifacts.PAGE}{site}-{sha256(str(address).encode()).hexdigest()[:10]}"
