"""The organism's artifacts, as cells write and read them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from uuid import UUID

from accounts.errors import Refusal
from cells.llm.messages import ToolCall
from cells.store.pending import ARTIFACTS
from organisms import artifacts
from organisms.log import Json, now
from organisms.quarantine.access import held_back

if TYPE_CHECKING:
    from cells.life.cell import Cell

DEFAULT_ROOM = 8000


async def prepare(cell: Cell, calls: Iterable[ToolCall]) -> None:
    """Looks up the slugs that these calls write to, so that they can run at once."""
    if cell.parent is not None:
        puts = (call for call in calls if call.name == "artifact_put")
        await cell.organism.history.look_up_slugs(str(call.arguments.get("slug")) for call in puts)


def put(cell: Cell, slug: str, content: str) -> None:
    artifacts.check_slug(slug)
    artifacts.check_content(content)
    history = cell.organism.history
    if cell.parent is not None:
        assert history.knows(slug), "its author was not looked up"
        if not history.descends(author := history.authors.get(slug, cell.number), cell.number):
            owner = "a person" if author is None else f"cell {author}"
            raise Refusal(f"{slug} belongs to {owner}, so you may only read it. Choose another slug.")
    store(cell, slug, content)


def store(cell: Cell, slug: str, content: str, source: Json | None = None) -> None:
    organism = cell.organism
    organism.history.authors[slug] = cell.number
    row = {"slug": slug, "content": content, "cell": cell.number, "at": now(), "source": source}
    organism.pending.add(ARTIFACTS, row)
    organism.emit("artifact_put", {"slug": slug, "size": len(content)}, cell.number)


async def read(cell: Cell, slug: str) -> artifacts.Version | None:
    """None if there is none, or it is in quarantine."""
    organism = cell.organism
    await organism.pending.commit()
    return await organism.read(_unless_held, organism.id, slug)


def _unless_held(organism_id: UUID, slug: str) -> artifacts.Version | None:
    found = artifacts.read(organism_id, slug)
    return None if found and found.cell and slug in held_back(organism_id) else found


def room(cell: Cell) -> int:
    """How many characters one result may bring into the cell's context."""
    return cell.notes.get("room", DEFAULT_ROOM)


def fit(cell: Cell, text: str) -> str:
    """The text itself or, if it would crowd the cell's context, its head and the slug of the whole."""
    if len(text) <= (size := room(cell)) or not cell.kind.has_context:
        return text
    cell.notes["results"] = cell.notes.get("results", 0) + 1
    cell.touch()
    slug = f"{artifacts.RESULT}{cell.number}.{cell.notes['results']}"
    store(cell, slug, text)
    head = size // 2
    return f"{text[:head]}\n[{len(text):,} characters in all. Read on with artifact_get({slug!r}, offset={head}).]"
