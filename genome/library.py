"""Which phenotype a name means, for an owner or a team."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import QuerySet

from accounts.compiled import compiled
from genome.folders import built_in, operator_folder, operator_listing
from genome.models import Phenotype, Revision
from genome.schema import Blueprint

type Holder = tuple[int | None, int | None]  # an organism's owner and team


class Found(NamedTuple):
    blueprint: Blueprint
    origin: str  # from far to near: builtin, operator, site, owner or team; or invented


def from_files() -> list[Found]:
    """The farthest first."""
    return [
        *(Found(blueprint, "builtin") for blueprint in built_in().values()),
        *(Found(blueprint, "operator") for blueprint in operator_folder().blueprints.values()),
    ]


def stored_for(owner: int | None, team: int | None) -> QuerySet[Phenotype]:
    """With neither, the whole site's."""
    return Phenotype.objects.filter(team=team) if team else Phenotype.objects.filter(owner=owner, team=None)


@lru_cache(maxsize=256)
def _on_shelf(owner: int | None, team: int | None, stamps: Hashable) -> dict[str, Found]:
    return {row.name: Found(row.blueprint, row.origin) for row in stored_for(owner, team).order_by("name")}


@compiled
def _stamps() -> QuerySet[Any]:
    return Revision.objects.values_list("stamp", flat=True)


def libraries(holders: Iterable[Holder]) -> dict[Holder, dict[str, Found]]:
    """The nearest wins a name. A shared organism has its team's phenotypes in place of its owner's."""
    stamps = tuple(_stamps())
    common = {found.blueprint.name: found for found in from_files()} | _on_shelf(None, None, stamps)
    return {(owner, team): common | _on_shelf(None if team else owner, team, stamps) for owner, team in holders}


def revision() -> Hashable:
    """Changes whenever a stored phenotype, a tool profile or an operator's file does."""
    return tuple(_stamps()), operator_listing()


def broken_files() -> list[str]:
    """Why each of the operator's phenotypes that was skipped could not be used."""
    return list(operator_folder().faults)
