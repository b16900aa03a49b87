"""An organism's genome: the library that it draws on, and the phenotypes that it has used or invented."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from accounts.compiled import Slot, compiled
from genome.library import Found, libraries
from genome.schema import Blueprint
from organisms.models import Gene, Organism
from organisms.quarantine.access import held_genes

INVENTED = "invented"
PERSONAL = ("owner", "team")

_parsed = lru_cache(maxsize=512)(Blueprint.model_validate_json)


@compiled
def _rows(ids: Slot) -> QuerySet[Any]:
    rows = Gene.objects.filter(organism_id__in=ids).order_by("id")
    return rows.values_list("organism_id", "digest", "origin", Cast("blueprint", TextField()))


def stored_genes(organism_ids: Iterable[UUID]) -> dict[UUID, list[tuple[str, Found]]]:
    """Each organism's genes with their digests, oldest first."""
    genes: dict[UUID, list[tuple[str, Found]]] = {id: [] for id in organism_ids}
    for id, digest, origin, text in _rows(genes):
        genes[id].append((digest, Found(_parsed(text), origin)))
    return genes


def combine(library: Mapping[str, Found], genes: Iterable[Found], shared: bool) -> dict[str, Found]:
    """`genes` are ordered oldest first, and the newest of a name decides what that name resolves to."""
    genome = dict(library)
    team_digests = set()
    for gene in genes:
        name = gene.blueprint.name
        given = library.get(name)
        if given is None:
            if gene.origin in (*PERSONAL, INVENTED):
                genome[name] = gene
        elif shared and given.origin == "team":
            # An owner's gene overrides only the team's versions that were recorded before it, so a later edit applies.
            genome[name] = gene if gene.origin == "owner" and given.blueprint.digest in team_digests else given
            if gene.origin == "team":
                team_digests.add(gene.blueprint.digest)
        elif shared:
            # Sharing takes the owner's phenotypes out of the library, so those in use stand in for them.
            genome[name] = gene if gene.origin in PERSONAL else given
    return genome


def genome_of(organism: Organism) -> dict[str, Found]:
    holder = (organism.owner_id, organism.team_id)
    may_have_genes = organism.fence or organism.last_seq or organism.team_id
    genes = stored_genes([organism.pk])[organism.pk] if may_have_genes else []
    barred = held_genes([organism.pk]) if any(gene.origin == INVENTED for _, gene in genes) else ()
    usable = (gene for digest, gene in genes if digest not in barred)
    return combine(libraries([holder])[holder], usable, organism.team_id is not None)


def pin_root(organism: Organism, previous_genome: Mapping[str, Found]) -> None:
    """Stores the root and its nodes as genes, where a change of `organism.team` would remove or replace them."""
    genome = genome_of(organism)
    for name in _collect_dependencies(organism.root, previous_genome):
        previous, current = previous_genome[name], genome.get(name)
        if previous.origin not in PERSONAL or (current and current.blueprint.digest == previous.blueprint.digest):
            continue
        overridden = [current] if current and current.origin == "team" else []
        for blueprint, origin in (*overridden, previous):
            Gene.objects.create(
                organism=organism, digest=blueprint.digest, name=name, origin=origin, blueprint=blueprint.dump()
            )


def _collect_dependencies(root: str, genome: Mapping[str, Found]) -> list[str]:
    """`root` and, for a tissue, the phenotypes of its nodes at every depth. Omits names that `genome` lacks."""
    names, pending = set(), [root]
    while pending:
        if (name := pending.pop()) in genome and name not in names:
            names.add(name)
            pending += (node.phenotype for node in genome[name].blueprint.cells.values())
    return sorted(names)


def can_go_on(root: Found | None) -> bool:
    """After a limit. Any root but a mind would take the words that tell it to for a new task."""
    return root is not None and root.blueprint.kind == "mind"
