"""Reading what an organism's earlier prompts left: the parents of the dead, and the authors of artifacts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from accounts.compiled import Slot, compiled, pieces
from cells.models import Cell
from organisms.models import Artifact

type Parents = dict[int, int | None]
type Authors = dict[str, int | None]
"""By slug, the cell that wrote the newest version; None is a person."""


class Past(NamedTuple):
    authors: Authors
    parents: Parents
    """With every ancestor of each cell that is named."""


def _written(organism_id: UUID) -> QuerySet[Any]:
    return Artifact.objects.filter(organism_id=organism_id).order_by("id").values_list("slug", "cell")


def _born(organism_id: UUID) -> QuerySet[Any]:
    return Cell.objects.filter(organism_id=organism_id).values_list("number", "parent")


@compiled
def _authors(organism_id: Slot, slugs: Slot) -> QuerySet[Any]:
    return _written(organism_id).filter(slug__in=slugs)


@compiled
def _parents(organism_id: Slot, numbers: Slot) -> QuerySet[Any]:
    return _born(organism_id).filter(number__in=numbers)


def of_cells(organism_id: UUID, numbers: Iterable[int | None]) -> Past:
    parents: Parents = {}
    while wanted := [number for number in set(numbers) if number and number not in parents]:
        found = dict(row for some in pieces(wanted) for row in _parents(organism_id, some))
        parents |= found
        numbers = found.values()
    return Past({}, parents)


def of_slugs(organism_id: UUID, slugs: Sequence[str]) -> Past:
    return _with_lineage(organism_id, dict(row for some in pieces(slugs) for row in _authors(organism_id, some)))


def of_copies(organism_id: UUID, slug: str) -> Past:
    """The slug, and those that add a hyphen and a number to it."""
    # The range lets both databases use their index, whatever their collation.
    copies = _written(organism_id).filter(slug__range=(slug, f"{slug}z"), slug__startswith=slug)
    return _with_lineage(organism_id, dict(copies))


def of_all(organism_id: UUID) -> Past:
    return Past(dict(_written(organism_id)), dict(_born(organism_id)))


def _with_lineage(organism_id: UUID, authors: Authors) -> Past:
    return Past(authors, of_cells(organism_id, authors.values()).parents)
