"""Which calls wait for the payer's approval. Whatever a cell sends out may hold the text of an uploaded document."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any
from uuid import UUID

from django.db.models import Q
from yarl import URL

from accounts.addresses import web_url
from accounts.errors import Invalid
from cells.life.cell import Cell
from cells.models import Entry
from organisms.artifacts import DOCUMENT, PAGE, UPLOADS
from organisms.log import Json
from organisms.models import Artifact, Event, Prompt

SEARCHED = "web_search"
MAY_CHANGE = "This tool is not known to be read-only, so it may change something outside Zygote."
MAY_LEAK = "This organism holds uploaded documents, and this call sends its arguments outside Zygote."
STRANGE_ADDRESS = (
    "This organism holds uploaded documents, and this address came from neither you, a search result nor a fetched"
    " page. An address can carry their text to another site."
)


async def about_external(cell: Cell, *, read_only: bool) -> str:
    if not read_only:
        return MAY_CHANGE
    return MAY_LEAK if await cell.organism.read(_holds_uploads, cell.organism.id) else ""


async def about_fetch(cell: Cell, arguments: Json) -> str:
    organism, url = cell.organism, web_url(arguments["url"])
    if not await organism.read(_holds_uploads, organism.id):
        return ""
    await organism.pending.commit()
    host = (url.raw_host or "").removeprefix("www.")
    word = max(re.findall("[A-Za-z0-9]+", url.path_qs), key=len, default="")  # narrows the search
    sources = await organism.read(lambda: list(_sources(organism.id, host, word)))
    sources.append(None if cell.invented else cell.blueprint.dump())
    return "" if await asyncio.to_thread(_is_among, sources, url, host, word) else STRANGE_ADDRESS


def _holds_uploads(organism_id: UUID) -> bool:
    # Asked of the database, where a cell can read a document a moment before its runner hears of it.
    return Artifact.objects.filter(UPLOADS, organism_id=organism_id).exists()


def _is_among(sources: list[Any], url: URL, host: str, word: str) -> bool:
    """Only the whole address counts: a part of one may be another host, and more of one may be a message."""
    wanted = _spelling(url)
    rest = rf"[^\s<>\"`]{{0,{3 * len(wanted) + 20}}}"
    mention = re.compile(rf"(?<![a-z0-9.@-])(?:www\.)?{re.escape(host)}(?=({rest}))", re.IGNORECASE)
    tails = {found[1] for text in _texts(sources) for found in mention.finditer(text) if word in found[1]}
    for tail in set().union(*map(_endings, tails)):
        with suppress(Invalid):
            if _spelling(web_url(f"{url.scheme}://{host}{tail}")) == wanted:
                return True
    return False


def _endings(written: str) -> set[str]:
    """Where an address in prose may end: before punctuation, or at the bracket that closes a link."""
    brackets = islice(re.finditer(r"[)\]]", written), 3)
    return {written, written.rstrip(".,;:!?'*\u3002\uff0c"), *(written[: bracket.start()] for bracket in brackets)}


def _spelling(url: URL) -> str:
    """The same for the usual ways to write one address."""
    return str(url).partition("://")[2].removeprefix("www.").removesuffix("/")


def _sources(organism_id: UUID, host: str, word: str) -> Iterator[Any]:
    """What people have said to the organism, what searches found, and the pages that it fetched."""
    yield from Prompt.objects.filter(organism_id=organism_id).values_list("text", "params")
    events = Event.objects.filter(organism_id=organism_id)
    yield from events.of_type(SEARCHED).values_list("data__urls")
    yield from events.of_type("request_closed").values_list("data__text")
    messages = Entry.objects.filter(organism_id=organism_id, role="user", text__icontains=host)
    yield from (text for text, data in messages.values_list("text", "data") if data.get("person"))
    artifacts = Artifact.objects.filter(organism_id=organism_id)
    yield from artifacts.filter(slug__startswith=PAGE).values_list("source__url")
    trusted = Q(slug__startswith=PAGE) | (Q(cell=None) & ~Q(slug__startswith=DOCUMENT))
    yield from artifacts.filter(trusted, content__icontains=host, content__contains=word).values_list("content")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
