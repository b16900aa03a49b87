"""The other organisms whose tasks and results an organism has been shown, and which sharing it would reveal."""

from contextlib import suppress
from uuid import UUID

from accounts.errors import Conflict
from accounts.models import User
from organisms.access import organisms_for
from organisms.models import Event, Organism


def sources_of(organism: Organism) -> set[UUID]:
    """Theirs too, since a result can repeat what its own organism was shown."""
    found: set[UUID] = set()
    newest = {organism.pk}
    while newest:
        found |= newest
        recalls = Event.objects.of_type("fossils_recalled").filter(organism_id__in=newest)
        newest = set()
        for data in recalls.values_list("data", flat=True):
            with suppress(KeyError, TypeError, ValueError):  # an imported log may hold anything
                newest |= {UUID(str(id)) for id in data["sources"]} - found
    return found - {organism.pk}


def source_names(user: User, organism: Organism, team_id: int | None = None) -> list[str]:
    """Without those that the team already sees."""
    ids = sources_of(organism)
    if team_id:
        ids -= set(Organism.objects.filter(pk__in=ids, team=team_id).values_list("pk", flat=True))
    names = sorted(f"“{name}”" for name in organisms_for(user).filter(pk__in=ids).values_list("name", flat=True))
    gone = len(ids) - len(names)
    return [*names, f"{gone} that you can no longer open"] if gone else names


def check_sharing(user: User, organism: Organism, team_id: int | None) -> None:
    """Refuses to share it with a new team until its sources have been named."""
    if team_id and (names := source_names(user, organism, team_id)):
        raise Conflict(
            f"Its history holds tasks and results from other organisms, which the team would see: {', '.join(names)}. "
            "To share it anyway, confirm with reveal_sources.",
            code="reveals_sources",
        )
