"""Reading the blackboard, and the rules for what goes on it."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Length

from accounts.errors import Invalid
from organisms.models import Artifact

MAX_CHARACTERS = 2_000_000
SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
DOCUMENT, PAGE, RESULT = "doc.", "web.", "result."
# The range lets both databases use their index, whatever their collation.
UPLOADS = Q(slug__range=("doc", "dod"), slug__startswith=DOCUMENT)


def check_slug(slug: str) -> None:
    """Refuses a slug that a cell or a person may not write to."""
    if not SLUG.fullmatch(slug):
        raise Invalid.field("slug", "Use 1 to 128 letters, digits, dots, hyphens and underscores, such as plan-v2.")
    if slug.startswith((DOCUMENT, PAGE, RESULT)):
        raise Invalid.field("slug", f"Slugs that begin with {DOCUMENT} {PAGE} or {RESULT} cannot be written to.")


def check_content(content: str) -> None:
    if len(content) > MAX_CHARACTERS:
        raise Invalid.field("content", f"At most {MAX_CHARACTERS:,} characters; this has {len(content):,}.")


def current(organism_id: UUID) -> QuerySet[Artifact]:
    """The newest version of each artifact, with its `version` and `size`, by slug. `content` is deferred."""
    versions = Artifact.objects.filter(organism_id=organism_id, slug=OuterRef("slug")).values("slug")
    return (
        Artifact.objects.filter(~Exists(versions.filter(id__gt=OuterRef("id"))), organism_id=organism_id)
        .annotate(version=Subquery(versions.annotate(count=Count("id")).values("count")), size=Length("content"))
        .defer("content")
        .order_by("slug")
    )


@dataclass(frozen=True, slots=True)
class Version:
    slug: str
    version: int
    content: str
    cell: int | None
    at: float
    source: dict[str, Any] | None


def read(organism_id: UUID, slug: str, version: int | None = None) -> Version | None:
    if not SLUG.fullmatch(slug):
        return None
    rows = Artifact.objects.filter(organism_id=organism_id, slug=slug)
    ids = list(rows.order_by("id").values_list("id", flat=True))
    version = len(ids) if version is None else version
    if not 1 <= version <= len(ids):
        return None
    row = rows.filter(id=ids[version - 1]).values_list("content", "cell", "at", "source").first()
    return row and Version(slug, version, *row)
