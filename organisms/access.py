"""Who may do what to an organism. An outsider gets the same refusal as for one that does not exist."""

from enum import IntEnum
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.access import role_in
from accounts.compiled import Slot, compiled
from accounts.errors import Forbidden, NotFound
from accounts.listing import Listing, heads
from accounts.models import Membership, Role, User
from organisms.models import Organism, Prompt


class Need(IntEnum):
    """Each includes those before it."""

    READ = 1
    PROMPT = 2
    MANAGE = 3


GRANTS = {Role.VIEWER: Need.READ, Role.MEMBER: Need.PROMPT, Role.ADMIN: Need.MANAGE}
REFUSALS = {
    Need.PROMPT: "A viewer can read this organism, but not change it. Ask a team admin to make you a member.",
    Need.MANAGE: "Only the organism's owner or a team admin may do this.",
}


def organisms_for(user: User) -> QuerySet[Organism]:
    return Organism.objects.filter(Q(owner=user) | Q(team__in=Membership.objects.filter(user=user).values("team")))


def listed_for(user: User) -> Listing[Organism]:
    """Order it by `created_at` or by `last_used_at`."""

    def first(rows: QuerySet[Organism], count: int) -> QuerySet[Organism]:
        if not (teams := _teams_with_organisms(user.pk)):
            return rows.filter(owner=user)
        shelves = [rows.filter(owner=user), *(rows.filter(team=team) for team in teams)]
        return heads(rows, shelves, "pk", count)

    return Listing(Organism.objects.filter(listed=True).select_related("owner"), first)


@compiled
def _teams_with_organisms(user_id: Slot) -> QuerySet[Any]:
    shared = Organism.objects.filter(team=OuterRef("team"))
    return Membership.objects.filter(Exists(shared), user=user_id).values_list("team", flat=True)


def granted(user: User, organism: Organism) -> Need | None:
    """The most that the user may do, or None for an outsider."""
    if organism.owner_id == user.pk:
        return Need.MANAGE
    role = role_in(user, organism.team_id) if organism.team_id else None
    return GRANTS[role] if role else None


def may(user: User, organism: Organism, need: Need) -> bool:
    return (granted(user, organism) or 0) >= need


def require(user: User, organism: Organism, need: Need) -> None:
    most = granted(user, organism)
    if most is None:
        raise NotFound
    if most < need:
        raise Forbidden(REFUSALS[need])


def require_payer(user: User, prompt: Prompt, verb: str) -> None:
    if prompt.payer_id != user.pk:
        raise Forbidden(f"Only the person who pays for a prompt may {verb} it.")


@compiled
def _organism(id: Slot) -> QuerySet[Organism]:
    return Organism.objects.filter(pk=id)


@compiled
def with_organisms(ids: Slot) -> QuerySet[Prompt]:
    return Prompt.objects.select_related("organism", "payer").filter(pk__in=ids)


def organism_for(user: User, id: UUID | str, need: Need = Need.READ) -> Organism:
    if not (found := _organism(as_id(id))):
        raise NotFound
    require(user, found[0], need)
    return found[0]


def prompt_for(user: User, id: UUID | str, need: Need = Need.READ) -> Prompt:
    if not (found := with_organisms([as_id(id)])):
        raise NotFound
    require(user, found[0].organism, need)
    return found[0]


def as_id(id: UUID | str) -> UUID:
    try:
        return UUID(str(id))
    except ValueError:
        raise NotFound from None
