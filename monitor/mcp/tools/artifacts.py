"""The blackboard and documents."""

from django.core.files.base import ContentFile
from mcp.server.mcpserver import Context
from pydantic import BaseModel

from accounts.errors import Conflict, NotFound
from accounts.models import User
from monitor.mcp.caller import act
from monitor.mcp.server import ADDS, READS, Offset, page_of, server
from organisms import actions, artifacts
from organisms.access import Need, organism_for
from organisms.documents.actions import upload
from organisms.quarantine.access import held_back


class Document(BaseModel):
    slug: str


class Stored(BaseModel):
    slug: str
    version: int
    size: int


class Artifact(Stored):
    content: str


class Artifacts(BaseModel):
    artifacts: list[Stored]
    next_offset: int | None


@server.tool(annotations=ADDS)
async def add_document(context: Context, organism_id: str, name: str, content: str) -> Document:
    """Add a text, under a file name such as lease.md, for cells to search and cite. Later prompts wait for it."""
    file = ContentFile(content.encode(errors="replace"), name)
    document = await act(context, lambda user: upload(user, organism_for(user, organism_id, Need.PROMPT), file))
    return Document(slug=document.slug)


@server.tool(annotations=ADDS)
async def artifact_put(context: Context, organism_id: str, slug: str, content: str) -> Stored:
    """Store a text that the organism's cells can read by its slug. Earlier versions are kept."""
    put = await act(context, lambda user: actions.put_artifact(user, organism_for(user, organism_id), slug, content))
    return Stored(slug=slug, version=put.version, size=len(put.content))


@server.tool(annotations=READS)
async def artifact_get(context: Context, organism_id: str, slug: str) -> Artifact:
    """Read the newest version of an artifact."""

    def read(user: User) -> Artifact:
        organism = organism_for(user, organism_id)
        if not (found := artifacts.read(organism.pk, slug)):
            raise NotFound
        if reason := held_back(organism.pk).get(slug):  # whoever calls this is a model
            raise Conflict(f"{slug} is in quarantine: {reason}", code="quarantined")
        return Artifact(slug=slug, version=found.version, size=len(found.content), content=found.content)

    return await act(context, read)


@server.tool(annotations=READS)
async def list_artifacts(context: Context, organism_id: str, offset: Offset = 0) -> Artifacts:
    """List an organism's artifacts, its uploaded documents and the pages that it has fetched."""
    rows, more = await act(context, lambda user: page_of(artifacts.current(organism_for(user, organism_id).pk), offset))
    return Artifacts(artifacts=[Stored.model_validate(row, from_attributes=True) for row in rows], next_offset=more)
