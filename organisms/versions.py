"""An artifact's versions, and the differences between them."""

from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Length

from accounts.errors import Conflict, NotFound
from genome.changes import Changes
from organisms.artifacts import SLUG, Version, read
from organisms.models import Artifact

MAX_COMPARED_LINES = 20_000


def version_of(organism_id: UUID, slug: str, version: int | None = None) -> Version:
    if found := read(organism_id, slug, version):
        return found
    raise NotFound


def versions(organism_id: UUID, slug: str) -> QuerySet[Artifact]:
    """Each with its `size`. `content` is deferred."""
    rows = Artifact.objects.filter(organism_id=organism_id, slug=slug)
    if not (SLUG.fullmatch(slug) and rows.exists()):
        raise NotFound
    return rows.annotate(size=Length("content")).defer("content").order_by("id")


def difference(old: Version | None, new: Version) -> str:
    """A unified diff. With no `old`, every line is new."""
    before, after = (version.content.split("\n") if version and version.content else [] for version in (old, new))
    if max(len(before), len(after)) > MAX_COMPARED_LINES:
        raise Conflict(f"Versions of more than {MAX_COMPARED_LINES:,} lines are not compared.", code="too_large")
    names = f"{new.slug} v{old.version if old else 0}", f"{new.slug} v{new.version}"
    return "\n".join(Changes(before, after).unified(*names))
