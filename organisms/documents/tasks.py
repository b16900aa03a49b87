from importlib.util import find_spec
from uuid import UUID

from organisms.documents import reading
from organisms.jobs import job

RESTARTS_AT_ONCE = 20
HAS_SEMANTIC = find_spec("fastembed") is not None


@job
def read_document(document_id: int) -> None:
    document = reading.read(document_id)
    if HAS_SEMANTIC and document and document.characters:
        embed.later(str(document.organism_id))


@job(every=5)
def restart_reading() -> None:
    for document_id in reading.unclaimed().order_by("pk").values_list("pk", flat=True)[:RESTARTS_AT_ONCE]:
        read_document.later(document_id)


@job
def embed(organism_id: str) -> None:
    """A little at a time, so that uploads get their turn."""
    from organisms.documents.search import embed_more  # NumPy is slow to import

    if embed_more(UUID(organism_id)):
        embed.later(organism_id)
