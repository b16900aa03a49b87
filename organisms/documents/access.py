from django.db.models import Exists, OuterRef

from accounts.errors import NotFound
from organisms.artifacts import SLUG
from organisms.documents.models import Document, Progress
from organisms.models import Event, Organism

WAITS_FOR_DOCUMENTS = Exists(
    Document.objects.filter(organism=OuterRef("organism"), seq__lt=OuterRef("seq"), status=Progress.READING)
)
"""Of a prompt: a file that was uploaded before it is still being read, so it must not start yet."""


def document_for(organism: Organism, slug: str) -> Document:
    if SLUG.fullmatch(slug) and (document := Document.objects.filter(organism=organism, slug=slug).first()):
        return document
    raise NotFound


def cited_slugs(organism: Organism) -> set[str]:
    """The artifacts in which a quote was found. An imported event may hold anything."""
    recorded = Event.objects.of_type("citations").filter(organism=organism).values_list("data__citations", flat=True)
    citations = (each for some in recorded if isinstance(some, list) for each in some if isinstance(each, dict))
    return {str(citation.get("slug")) for citation in citations if citation.get("found")}
