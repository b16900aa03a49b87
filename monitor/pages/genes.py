"""The Genome tab, and keeping a phenotype that an organism invented."""

from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from accounts.access import role_in
from accounts.errors import NotFound
from accounts.models import Role
from accounts.pages import SignedIn
from cells.models import Cell
from genome.access import Shelf
from genome.actions import save_phenotype
from genome.groups import grouped
from genome.schema import Blueprint
from organisms.access import organism_for
from organisms.genes import INVENTED, genome_of, stored_genes
from organisms.models import Organism


class Gene(NamedTuple):
    blueprint: Blueprint
    origin: str
    cells: int
    mine: bool


def _invented(organism: Organism) -> dict[str, Blueprint]:
    """The newest version of each, whether or not a kept copy now stands in for it."""
    genes = stored_genes([organism.pk])[organism.pk]
    return {found.blueprint.name: found.blueprint for _, found in genes if found.origin == INVENTED}


def _panel(request: SignedIn, organism: Organism) -> HttpResponse:
    genome, invented = genome_of(organism), _invented(organism)
    born = dict(Cell.objects.filter(organism=organism).values_list("phenotype").annotate(Count("number")))
    mine = set(Shelf(owner=request.user).rows.filter(name__in=invented).values_list("name", flat=True))
    genes = [Gene(*found, born.get(name, 0), name in mine) for name, found in sorted(genome.items())]
    others = [gene for gene in genes if gene.blueprint.name not in invented]
    context: dict[str, Any] = {
        "organism": organism,
        "invented": [gene for gene in genes if gene.blueprint.name in invented],
        "used": [gene for gene in others if gene.cells],
        "unused": grouped(gene for gene in others if not gene.cells).items(),
    }
    context["leads_team"] = organism.team_id and role_in(request.user, organism.team_id) == Role.ADMIN
    return render(request, "monitor/genome.html", context)


@login_required
def genome(request: SignedIn, id: UUID) -> HttpResponse:
    return _panel(request, organism_for(request.user, id))


@login_required
@require_POST
def keep(request: SignedIn, id: UUID, name: str) -> HttpResponse:
    organism = organism_for(request.user, id)
    if not (blueprint := _invented(organism).get(name)):
        raise NotFound
    team = organism.team if "team" in request.POST else None
    save_phenotype(request.user, blueprint.dump(), team, note="Invented by an organism")
    kept = f"{name} is now in {f'the library of {team.name}' if team else 'your library'}."
    return trigger_client_event(_panel(request, organism), "toast", {"value": kept, "target": "body"})
