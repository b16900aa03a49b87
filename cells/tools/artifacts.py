"""The blackboard."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from accounts.errors import Refusal
from cells.life import blackboard
from cells.life.cell import Cell
from cells.tools.base import tool
from genome.registry import Scope
from organisms import artifacts
from organisms.documents.models import Document, Progress
from organisms.quarantine.access import held_back
from organisms.text import clean, preview

LISTED = 200
"""For a mind at one time. A script gets them all."""


@tool(Scope.UNIVERSAL)
def artifact_put(cell: Cell, slug: Annotated[str, Field(description="Such as plan-v2.")], content: str) -> str:
    """Store a text that every cell can read by its slug."""
    blackboard.put(cell, slug, content)
    return f"Stored as {slug}."


@tool(Scope.UNIVERSAL)
async def artifact_get(cell: Cell, slug: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
    """Read a stored text, from a character offset if it is long."""
    if not (artifact := await blackboard.read(cell, slug)):
        if reason := (await cell.organism.read(held_back, cell.organism.id)).get(slug):
            raise Refusal(f"{slug} is in quarantine, and only a person can read it. {reason}", code="quarantined")
        document = await cell.organism.read(_find_document_slug, cell.organism.id, slug)
        hint = f"That file's slug is {document}." if document else "artifact_list shows what there is."
        raise Refusal(f"There is no artifact {preview(slug, 130)!r}. {hint}")
    size = len(artifact.content)
    if offset and offset >= size:
        raise Refusal(f"{slug} has only {size} characters.")
    end = offset + blackboard.room(cell) - 100 if cell.kind.has_context else size
    more = f"\n[{size:,} characters in all. Read on with offset={end}.]" if end < size else ""
    return artifact.content[offset:end] + more


def _find_document_slug(organism_id: UUID, file_name: str) -> str | None:
    documents = Document.objects.filter(organism_id=organism_id, name=clean(file_name), status=Progress.READY)
    return documents.values_list("slug", flat=True).first()


@tool(Scope.UNIVERSAL)
async def artifact_list(cell: Cell, after: str = "") -> str:
    """List the stored texts."""
    await cell.organism.pending.commit()
    most = LISTED if cell.kind.has_context else None
    return "\n".join(await cell.organism.read(_listing, cell.organism.id, after, most)) or "There are no artifacts."


def _listing(organism_id: UUID, after: str, most: int | None) -> list[str]:
    held = held_back(organism_id)
    later = artifacts.current(organism_id).filter(slug__gt=clean(after))
    rows = list(later.values_list("slug", "size", "cell")[: most and most + len(held) + 1])  # type: ignore[misc]
    rows = [row for row in rows if row[0] not in held]
    lines = [
        f"{slug}: {size} characters, by {f'cell {cell}' if cell else 'a person'}" for slug, size, cell in rows[:most]
    ]
    if most and len(rows) > most:
        lines.append(f"There are more. Go on with after={rows[most - 1][0]!r}.")
    return [*lines, f"In quarantine, and not listed: {len(held)}."] if held else lines
