"""Whose fossils a person may read, and whose an organism may learn from."""

from collections.abc import Iterable
from functools import partial
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from accounts.listing import Listing
from accounts.models import User
from cells.fossils import index
from cells.fossils.models import Fossil
from cells.fossils.words import words_of
from genome.models import stored_blueprint
from genome.schema import Blueprint
from organisms.access import organism_for, organisms_for
from organisms.artifacts import UPLOADS
from organisms.models import Artifact, Gene, Organism
from organisms.quarantine.access import in_force

FEW_ORGANISMS, LATEST = 30, 2000


def fossils_for(user: User, organism: UUID | str | None = None, q: str = "", phenotype: str = "") -> Listing[Fossil]:
    """The newest first. With `q`, those whose phenotype, task and result together have all of its words."""
    fossils = Fossil.objects.order_by("-id").defer("words")
    if phenotype:
        fossils = fossils.filter(phenotype=phenotype)
    if words := words_of(q):
        fossils = index.with_all(fossils, words)
    elif q := q.strip():
        fossils = fossils.filter(Q(task__icontains=q) | Q(result__icontains=q))
    if organism:
        chosen = organism_for(user, organism)
        return Listing(fossils, lambda rows, _: rows.filter(organism=chosen))
    organisms = organisms_for(user)
    if words:
        return Listing(fossils, lambda rows, _: rows.filter(_is_of(organisms)))
    return Listing(fossils, partial(_first_of, organisms))


def _is_of(organisms: QuerySet[Organism]) -> Exists:
    return Exists(organisms.filter(pk=OuterRef("organism")))


def _first_of(organisms: QuerySet[Organism], rows: QuerySet[Fossil], count: int) -> QuerySet[Fossil]:
    """For whoever has many organisms, the site's latest fossils fill a page sooner than asking each organism would."""
    if organisms[FEW_ORGANISMS:].exists():
        latest = Fossil.objects.aggregate(id=Max("id", default=0))["id"]
        near = list(rows.filter(_is_of(organisms), pk__gt=latest - LATEST).values_list("pk", flat=True)[:count])
        if len(near) == count:
            return rows.filter(pk__in=near)
    return rows.filter(organism__in=organisms)


def shelf(owner_id: int | None, team_id: int | None) -> QuerySet[Organism]:
    """A team's organisms, or those that a person has not shared."""
    return Organism.objects.filter(team=team_id) if team_id else Organism.objects.filter(owner=owner_id, team=None)


def without_uploads(organisms: QuerySet[Organism]) -> QuerySet[Organism]:
    return organisms.filter(~Exists(Artifact.objects.filter(UPLOADS, organism=OuterRef("pk"))))


def kin_of(organism: Organism) -> QuerySet[Organism]:
    return without_uploads(shelf(organism.owner_id, organism.team_id)).exclude(pk=organism.pk)


def from_kin(organism: Organism) -> Q:
    """The fossils of other organisms that this one may learn from."""
    return Q(organism__in=kin_of(organism), crosses=True)


def quarantined(fossils: list[Fossil]) -> set[int]:
    """The ids of those that quarantined work left, or whose phenotype it invented."""
    held: set[tuple[UUID, int | str]] = set()
    holds = in_force({fossil.organism_id for fossil in fossils})
    for organism_id, cells, genes in holds.values_list("organism_id", "cells", "genes"):
        held.update((organism_id, mark) for mark in (*cells, *genes))
    return {
        each.pk for each in fossils if (each.organism_id, each.cell) in held or (each.organism_id, each.gene) in held
    }


def blueprints_of(fossils: Iterable[Fossil]) -> dict[str, Blueprint]:
    """By digest."""
    homes = {fossil.gene: fossil.organism_id for fossil in fossils}
    genes = Gene.objects.filter(organism_id__in=set(homes.values()), digest__in=homes)
    return {
        digest: stored_blueprint(text) for digest, text in genes.values_list("digest", Cast("blueprint", TextField()))
    }
