"""Finding the fossils most like a task."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from math import log, sqrt
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.compiled import compiled
from cells.fossils import index
from cells.fossils.access import blueprints_of, from_kin, quarantined, shelf
from cells.fossils.models import LONGEST_TEXT, NOTABLE, Fossil
from cells.fossils.words import words_of
from cells.life.cell import Cell
from genome.schema import Blueprint
from organisms.models import Organism

MOST_WORDS = 16
CANDIDATES = 80
LEAST_LIKENESS = 0.2
PROVEN_SCORE = 60


@dataclass(frozen=True, slots=True)
class Recalled:
    fossil: Fossil
    blueprint: Blueprint
    score: float
    likeness: float
    """From 0 to 1."""
    whole: bool
    """Whether its task and result may be shown."""


async def recall(cell: Cell, text: str, wanted: Q | None = None) -> list[Recalled]:
    """The best first. Each has a phenotype that the organism has, or an invented one that it could bring back."""
    organism, row, settings = cell.organism, cell.organism.row, cell.run.settings
    if settings.fossils == "none":
        return []
    has_dead = organism.last_cell > len(organism.cells)
    if has_dead:
        await organism.pending.commit()
    elif settings.fossils != "all" and not await organism.host.read_shared(_any_notable, row.owner_id, row.team_id):
        return []
    found = await organism.read(most_like, row, text, settings.fossils == "all", has_dead, wanted or Q())
    return [each for each in found if _is_usable(cell, each, settings.tool_profiles)]


def _is_usable(cell: Cell, found: Recalled, switched_on: Collection[str]) -> bool:
    blueprint, present = found.blueprint, cell.organism.genome.get(found.blueprint.name)
    if not blueprint.allows_generation(cell.generation + 1):
        return False
    if present:
        return present.blueprint.digest == blueprint.digest
    return found.fossil.invented and all(profile in switched_on for profile in blueprint.tool_profiles)


async def proven(cell: Cell, text: str, kind: str = "script", limit: int = 8) -> list[Recalled]:
    """Invented blueprints that scored well on work like `text`: the best first, and one for each name."""
    good = Q(quality__gte=PROVEN_SCORE) | Q(quality=None, value__gte=PROVEN_SCORE)
    best: dict[str, Recalled] = {}
    for found in await recall(cell, text, good & Q(invented=True)):
        if found.blueprint.kind == kind and len(best) < limit:
            best.setdefault(found.blueprint.name, found)
    announce(cell, list(best.values()), [])
    return list(best.values())


def announce(cell: Cell, offered: list[Recalled], shown_whole: list[Recalled]) -> None:
    """`sources` are the organisms whose tasks and results are now in this one's history."""
    if offered:
        sources = {str(each.fossil.organism_id) for each in shown_whole} - {str(cell.organism.id)}
        names = list(dict.fromkeys(each.blueprint.name for each in offered))
        cell.emit("fossils_recalled", {"phenotypes": names, "sources": sorted(sources)})


def _one_notable(organisms: QuerySet[Organism]) -> QuerySet[Any]:
    return organisms.filter(Exists(Fossil.objects.filter(NOTABLE, organism=OuterRef("pk")))).values_list("pk")[:1]


_of_anyone = compiled(lambda: Fossil.objects.filter(NOTABLE).values_list("organism")[:1])
_of_owner = compiled(lambda id: _one_notable(shelf(id, None)))
_of_team = compiled(lambda id: _one_notable(shelf(0, id)))


def _any_notable(owner_id: int, team_id: int | None) -> bool:
    return bool(_of_anyone() and (_of_team(team_id) if team_id else _of_owner(owner_id)))


def most_like(organism: Organism, text: str, whole: bool, own: bool, wanted: Q) -> list[Recalled]:
    """With `whole`, other organisms' tasks and results may be shown. With `own`, its own fossils count too."""
    if not (words := words_of(text[:LONGEST_TEXT])):
        return []
    scope = from_kin(organism) if whole else from_kin(organism) & NOTABLE
    scope = scope | Q(organism=organism) if own else scope
    fossils = _candidates(scope & wanted & Q(value__isnull=False), words)
    held, blueprints = quarantined(fossils), blueprints_of(fossils)
    described = {digest: words_of(f"{each.name} {each.description}") for digest, each in blueprints.items()}
    found, asked = [], set(words)
    for fossil in fossils:
        if fossil.pk in held or fossil.gene not in blueprints:
            continue
        likeness = max(_likeness(asked, words_of(fossil.task)), _likeness(asked, described[fossil.gene]))
        shown = fossil.organism_id == organism.pk or (whole and "personal_data" not in fossil.flags)
        if likeness >= LEAST_LIKENESS:
            found.append(Recalled(fossil, blueprints[fossil.gene], fossil.score or 0, likeness, shown))
    return sorted(found, key=lambda each: (each.likeness * (50 + each.score), each.fossil.pk), reverse=True)


def _candidates(wanted: Q, words: list[str]) -> list[Fossil]:
    """Those that share the most of the longest words, with rare words counting for more."""
    hits: Counter[int] = Counter()
    for ids in index.matches(Fossil.objects.filter(wanted), sorted(words, key=len, reverse=True)[:MOST_WORDS]):
        hits.update(dict.fromkeys(ids, round(100 / log(2 + len(ids)))))
    best = sorted(hits, key=lambda id: (hits[id], id), reverse=True)[:CANDIDATES]
    return list(Fossil.objects.filter(id__in=best).defer("words"))


def _likeness(asked: set[str], words: list[str]) -> float:
    return len(asked.intersection(words)) / sqrt(len(asked) * len(words)) if words else 0
