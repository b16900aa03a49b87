"""Loads phenotypes for a user, or refuses."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from accounts.access import one, require_admin, team_for, teams_for
from accounts.errors import Forbidden, NotFound
from accounts.models import Role, Team, User
from genome.library import Holder, from_files, libraries, stored_for
from genome.models import Phenotype
from genome.schema import Blueprint

SITE_WIDE = Q(owner=None, team=None)


@dataclass(frozen=True)
class Shelf:
    """Where phenotypes are stored: with a person, with a team, or, with neither, for the whole site."""

    owner: User | None = None
    team: Team | None = None

    @property
    def rows(self) -> QuerySet[Phenotype]:
        return stored_for(*self.holder)

    @property
    def holder(self) -> Holder:
        return self.owner.pk if self.owner else None, self.team.pk if self.team else None

    def holds(self, row: Phenotype | None) -> bool:
        return row is not None and (row.owner_id, row.team_id) == self.holder


@dataclass(frozen=True)
class Entry:
    """A phenotype as the library lists it. Those from files have no row."""

    blueprint: Blueprint
    origin: str
    row: Phenotype | None = None

    @classmethod
    def of(cls, row: Phenotype) -> Entry:
        return cls(row.blueprint, row.origin, row)


def shelf_for(user: User, team: Team | int | str | None = None, *, site: bool = False, change: bool = False) -> Shelf:
    if team:
        id = team.pk if isinstance(team, Team) else team
        return Shelf(team=team_for(user, id, Role.ADMIN if change else Role.VIEWER))
    if site and change:
        require_admin(user)
    return Shelf() if site else Shelf(owner=user)


def phenotype_for(user: User, id: int | str, *, change: bool = False) -> Phenotype:
    row = one(Phenotype.objects.filter(SITE_WIDE | Q(owner=user) | Q(team__in=teams_for(user).values("pk"))), id)
    if change:
        shelf_for(user, row.team_id, site=row.origin == "site", change=True)
    return row


def may_change(user: User, row: Phenotype | None) -> bool:
    try:
        return bool(row and phenotype_for(user, row.pk, change=True))
    except Forbidden:
        return False


def layers(shelf: Shelf, names: Collection[str] | None = None) -> list[Entry]:
    """Every definition that the shelf's organisms could use, the farthest first."""
    named = Q() if names is None else Q(name__in=names)
    stored = [Entry.of(row) for each in dict.fromkeys([Shelf(), shelf]) for row in each.rows.filter(named)]
    return [Entry(*found) for found in from_files() if names is None or found.blueprint.name in names] + stored


def names_on(shelf: Shelf) -> list[str]:
    """Of all that its organisms could use, in order."""
    return sorted(libraries([shelf.holder])[shelf.holder])


def entries(shelf: Shelf, names: Collection[str] | None = None) -> list[Entry]:
    """What each name means on this shelf, in the order of names."""
    nearest = {entry.blueprint.name: entry for entry in layers(shelf, names)}
    return [nearest[name] for name in sorted(nearest)]


def entry_for(user: User, shelf: Shelf, key: str, origin: str | None = None) -> Entry:
    """`key` is a stored phenotype's id, or a name. `origin` reaches one that a nearer one hides."""
    if key.isdecimal():
        return Entry.of(phenotype_for(user, key))
    found = [entry for entry in layers(shelf, [key]) if origin in (None, entry.origin)]
    if not found:
        raise NotFound
    return found[-1]
