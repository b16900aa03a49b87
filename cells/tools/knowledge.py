"""Searching what the organism holds, and telling a mind which documents there are."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from accounts.errors import Refusal
from cells.apps import COMPANIONS
from cells.life import blackboard
from cells.life.briefing import briefs
from cells.life.cell import Cell
from cells.life.outfit import outfit_of
from cells.life.study import study
from cells.tools.base import tool
from genome.registry import Scope
from organisms.documents.models import Document, Progress
from organisms.documents.neglected import read_neglected
from organisms.models import Organism
from organisms.shapes import Json
from organisms.text import preview

PASSAGES = 8
LISTED = 25
HOW_TO_CITE = 'To cite, copy a sentence from the text into [[{}: "..."]].'
"""With a real slug and no sample quote, since a small model would copy a placeholder."""
NOTHING = "No passage matches. Try other words, or artifact_list."

COMPANIONS.append(read_neglected)


@tool(Scope.ASSIGNABLE)
async def search_knowledge(
    cell: Cell, query: str, slug: Annotated[str, Field(description="Search only this artifact.")] = ""
) -> str:
    """Find passages in the user's documents, fetched pages and artifacts. Use words that the text would contain."""
    await cell.organism.history.look_up_slugs([slug])
    if slug and slug not in cell.organism.history.authors:
        raise Refusal(f"There is no artifact {preview(slug, 130)!r}. Leave the slug out to search them all.")
    hits, unread = await study(cell, _search, query, slug)
    ending = [f"Still being read, and not searched: {preview(', '.join(unread), 200)}."] if unread else []
    if not hits:
        return " ".join([NOTHING, *ending])
    hint = HOW_TO_CITE.format(hits[0]["slug"])
    room = blackboard.room(cell) - sum(map(len, [hint, *ending])) - 4
    shown: list[str] = []
    for hit in hits:
        text = f"[{', '.join(filter(None, (hit['slug'], hit['place'])))}, offset {hit['start']}]\n{hit['text']}"
        if len(text) > room and shown:
            break
        shown.append(text[:room])
        room -= len(text) + 2
    # A small model repeats the end of a result in its answer. Code gets the passages first.
    return "\n\n".join([hint, *shown, *ending] if cell.kind.has_context else [*shown, *ending, hint])


def _search(organism_id: UUID, query: str, slug: str) -> tuple[list[Json], list[str]]:
    from organisms.documents.search import search  # NumPy is slow to import

    organism = Organism.objects.only("last_seq").get(pk=organism_id)
    unread = list(organism.documents.filter(status=Progress.READING).values_list("slug", flat=True))
    return search(organism, query, PASSAGES, slug), unread


@briefs
async def uploads(cell: Cell) -> str:
    organism, searches = cell.organism, "search_knowledge" in outfit_of(cell).tools
    is_root = cell.parent is None
    # A root that can search hears even when every upload has failed, which leaves no artifact to tell by.
    if not (searches or is_root) or not ((searches and is_root) or organism.has_uploads):
        return ""
    if not (documents := await organism.read(_documents, organism.id)):
        return ""
    lines = [_line(document) for document in documents[-LISTED:]]
    if len(documents) > LISTED:
        lines.insert(0, f"- {len(documents) - LISTED} earlier ones; artifact_list names them")
    how = "Find passages with search_knowledge, or read" if searches else "Read"
    readable = [document.slug for document in documents if document.status != Progress.FAILED]
    citing = HOW_TO_CITE.format(readable[-1] if readable else "slug")
    return "\n".join(["[The user's documents:", *lines, f"{how} with artifact_get. {citing}]"])


def _documents(organism_id: UUID) -> list[Document]:
    return list(Document.objects.filter(organism_id=organism_id).order_by("seq"))


def _line(document: Document) -> str:
    name = repr(preview(document.name, 80))
    if document.status == Progress.FAILED:
        return f"- {name} could not be read. {document.error}"
    size = f"{document.characters:,} characters" if document.status == Progress.READY else "still being read"
    return f"- {document.slug} ({name}, {size})"
