"""What the fossils suggest for a person's or a team's library."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

from django.db.models import Avg, Q

from cells.fossils.access import blueprints_of, shelf, without_uploads
from cells.fossils.models import Fossil
from cells.fossils.records import STARVED, Record, records
from genome import access, limits
from genome.access import Shelf
from genome.schema import Blueprint
from organisms.quarantine.access import held_genes

GOOD_QUALITY, LEAST_JUDGED = 70, 2
LEAST_STARVED, STARVED_SHARE = 3, 0.3
MORE_ENERGY = 1.5
MOST_TO_KEEP = 6


@dataclass(frozen=True, slots=True)
class Suggestion:
    kind: Literal["keep", "feed"]
    digest: str
    """Of the version whose record it rests on."""
    record: Record
    blueprint: Blueprint
    """As it would be saved."""
    energy_now: float | None = None


def suggestions(library: Shelf) -> list[Suggestion]:
    organisms = shelf(library.owner.pk if library.owner else None, library.team.pk if library.team else None)
    present = {entry.blueprint.name: entry.blueprint for entry in access.entries(library)}
    everywhere = Q(organism__in=organisms, crosses=True)
    inventions = Q(organism__in=without_uploads(organisms), crosses=True, invented=True)
    held = held_genes(organisms.values_list("pk", flat=True))
    return [*_to_keep(inventions, set(present), held), *_to_feed(everywhere, list(present.values()))]


def _to_keep(inventions: Q, taken: set[str], held: set[str]) -> list[Suggestion]:
    good = {
        digest: record
        for digest, record in records(inventions).items()
        if record.judged >= LEAST_JUDGED and (record.quality or 0) >= GOOD_QUALITY and digest not in held
    }
    found: dict[str, Suggestion] = {}
    for digest in sorted(good, key=lambda digest: (good[digest].quality, good[digest].runs), reverse=True):
        blueprint = blueprints_of(Fossil.objects.filter(inventions, gene=digest)[:1]).get(digest)
        if blueprint and blueprint.name not in taken:
            found.setdefault(blueprint.name, Suggestion("keep", digest, good[digest], blueprint))
        if len(found) == MOST_TO_KEEP:
            break
    return list(found.values())


def _to_feed(scope: Q, present: list[Blueprint]) -> list[Suggestion]:
    known, found = records(scope), []
    for blueprint in present:
        record, now = known.get(blueprint.digest), blueprint.min_boot_energy
        if record and record.starved >= max(LEAST_STARVED, STARVED_SHARE * record.runs):
            had = Fossil.objects.filter(scope, STARVED, gene=blueprint.digest).aggregate(mean=Avg("energy"))["mean"]
            better = min(5 * ceil(max(had or 0, now, 1) * MORE_ENERGY / 5), limits.ENERGY)
            fed = blueprint.model_copy(update={"min_boot_energy": better})
            found.append(Suggestion("feed", blueprint.digest, record, fed, now))
    return found
