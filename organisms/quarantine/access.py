from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from accounts.errors import NotFound
from organisms.models import Artifact, Organism
from organisms.quarantine.models import Hold


def hold_for(organism: Organism, cell: int) -> Hold:
    try:
        return Hold.objects.get(organism=organism, cell=cell)
    except Hold.DoesNotExist:
        raise NotFound from None


def in_force(organism_ids: Iterable[UUID]) -> QuerySet[Hold]:
    return Hold.objects.filter(organism_id__in=organism_ids, released_by="")


def held_back(organism_id: UUID) -> dict[str, str]:
    """By slug, why each quarantined artifact is kept from cells and searches."""
    reasons = {
        (slug, author): reason
        for artifacts, reason in in_force([organism_id]).values_list("artifacts", "reason")
        for slug, author in artifacts.items()
    }
    if not reasons:
        return {}
    versions = Artifact.objects.filter(organism_id=organism_id, slug__in=[slug for slug, _ in reasons])
    newest = dict(versions.order_by("id").values_list("slug", "cell"))
    return {slug: reason for (slug, author), reason in reasons.items() if newest.get(slug) == author}


def held_genes(organism_ids: Iterable[UUID]) -> set[str]:
    """The digests of the phenotypes that quarantined cells invented."""
    return {digest for genes in in_force(organism_ids).values_list("genes", flat=True) for digest in genes}
