"""Creating, changing and decomposing an organism."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.access import role_in
from accounts.errors import Forbidden, Invalid
from accounts.models import Role, Team, User
from accounts.offers import offers_for
from genome.library import Found
from organisms import bus, shapes
from organisms.access import Need, require
from organisms.actions.checks import check_model, checked_name, root_blueprint
from organisms.actions.standing import enforce_sharing
from organisms.defaults import check_profiles, checked_ttl, default_ttl, own_settings, settings_of
from organisms.genes import PERSONAL, genome_of, pin_root
from organisms.log import changing
from organisms.models import Organism
from organisms.sources import check_sharing

CHANGEABLE = ("name", "team", "root", "model", "ttl_seconds", "settings")


def create_organism(
    user: User,
    name: str,
    root: str = "stem",
    model: str | None = "",
    team: Team | int | None = None,
    ttl_seconds: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Organism:
    organism = Organism(owner=user, root="")
    ttl_seconds = default_ttl() if ttl_seconds is None else ttl_seconds
    given = {"name": name, "team": team, "root": root, "model": model, "ttl_seconds": ttl_seconds, "settings": settings}
    previous_genome = genome_of(organism) if team else {}
    changed = _apply(user, organism, given, previous_genome)
    with transaction.atomic(savepoint=False):
        organism.save(force_insert=True)
        _keep_root(organism, changed, previous_genome)
    return organism


def update_organism(user: User, organism: Organism, *, reveal_sources: bool = False, **changes: Any) -> Organism:
    """Takes any of `CHANGEABLE`. `settings` replaces all of the organism's own; prompts already sent keep theirs."""
    with changing(organism.pk) as log:
        fresh = log.organism
        require(user, fresh, Need.MANAGE)
        previous_genome = genome_of(fresh) if "team" in changes else {}
        changed = _apply(user, fresh, changes, previous_genome)
        if "team" in changed and not reveal_sources:
            check_sharing(user, fresh, fresh.team_id)
        if changed:
            fresh.last_used_at = timezone.now()
            fresh.save(update_fields=[*changed, "last_used_at"])
            log.event("organism_changed", {"fields": changed, "name": fresh.name, "by": user.username})
        if "team" in changed:
            _keep_root(fresh, changed, previous_genome)
            enforce_sharing(log)
    organism.refresh_from_db()
    return organism


def decompose(user: User, organism: Organism) -> None:
    with changing(organism.pk) as log:
        require(user, log.organism, Need.MANAGE)
        log.organism.delete()
    bus.nudge()


def organism_json(organism: Organism) -> shapes.Json:
    """Reads `organism.owner`: load a list of organisms with `select_related("owner")`."""
    return shapes.Organism(
        id=organism.id,
        name=organism.name,
        owner=organism.owner.username,
        team=organism.team_id,
        root=organism.root,
        model=organism.model or None,
        ttl_seconds=organism.ttl_seconds,
        settings=settings_of(organism),
        created_at=organism.created_at,
        last_used_at=organism.last_used_at,
        last_seq=organism.last_seq,
    ).model_dump(mode="json")


def _keep_root(organism: Organism, changed: list[str], previous_genome: Mapping[str, Found]) -> None:
    """A root that is set in the same call as the team resolves to the new library's own phenotype, if there is one."""
    if "team" not in changed:
        return
    current = genome_of(organism).get(organism.root)
    if not ("root" in changed and current and current.origin in PERSONAL):
        pin_root(organism, previous_genome)


def _apply(user: User, organism: Organism, given: Mapping[str, Any], previous_genome: Mapping[str, Found]) -> list[str]:
    """Checks and sets each field, names every wrong one at once, and returns those that changed.

    `previous_genome` is the genome before `given["team"]` applies. The root may come from it.
    """
    faults = {name: ["Unknown field."] for name in given if name not in CHANGEABLE}
    changed = []
    for name in filter(given.__contains__, CHANGEABLE):
        column = "team_id" if name == "team" else name
        try:
            value = _checked(user, organism, name, given[name], previous_genome)
        except Invalid as fault:
            faults |= fault.fields
            continue
        if value != getattr(organism, column):
            setattr(organism, column, value)
            changed.append(name)
    if faults:
        raise Invalid(faults)
    return changed


def _checked(user: User, organism: Organism, field: str, value: Any, previous_genome: Mapping[str, Found]) -> Any:
    match field:
        case "name":
            return checked_name(value)
        case "team":
            return _checked_team(user, organism, value.pk if isinstance(value, Team) else value)
        case "root":
            return _checked_root(organism, value, previous_genome)
        case "model":
            if value and value != organism.model:
                check_model(value, offers_for([user.pk])[user.pk])
            return value or ""
        case "ttl_seconds":
            return checked_ttl(value)
    own = own_settings(value or {})
    if own.get("tool_profiles") != organism.settings.get("tool_profiles"):
        check_profiles(own)
    return own


def _checked_team(user: User, organism: Organism, team_id: int | None) -> int | None:
    if team_id is None or team_id == organism.team_id:
        return team_id
    if user.pk != organism.owner_id:
        raise Forbidden("Only the organism's owner may share it with another team.")
    if role_in(user, team_id) not in (Role.MEMBER, Role.ADMIN):
        raise Invalid.field("team", "Must be the id of a team in which you are a member or an admin.")
    return team_id


def _checked_root(organism: Organism, root: str, previous_genome: Mapping[str, Found]) -> str:
    if root and root == organism.root:
        return root
    if not organism._state.adding and organism.prompts.unfinished().exists():
        raise Invalid.field("root", "The root cannot change while a prompt is unfinished.")
    return root_blueprint(root, {**previous_genome, **genome_of(organism)}).name
