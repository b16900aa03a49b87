"""Every write to a stored phenotype."""

import json
from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction

from accounts.access import one
from accounts.errors import Conflict, Invalid
from accounts.models import Team, User
from genome.access import Shelf, phenotype_for, shelf_for
from genome.faults import refuse
from genome.library import Found, libraries
from genome.models import Phenotype
from genome.profiles import tool_profiles
from genome.schema import Blueprint, parse_blueprint
from genome.wiring import check_nodes

type Beside = dict[str, Found] | None
"""The phenotypes that are stored together with one, and that it may name as its nodes."""


def save_phenotype(
    user: User,
    data: Any,
    team: Team | int | str | None = None,
    *,
    site: bool = False,
    replace: bool = False,
    note: str = "",
) -> Phenotype:
    """Stores it for the user, a team or the site. A name that is taken there is a `Conflict`, unless `replace`."""
    shelf = shelf_for(user, team, site=site, change=True)
    return _put(shelf, parse_blueprint(data, tool_profiles()), user, replace, note)


def update_phenotype(user: User, id: int, data: Any, *, version: int | None = None, note: str = "") -> Phenotype:
    """`version` is the one that the user was looking at."""
    row = phenotype_for(user, id, change=True)
    return store(row, parse_blueprint(data, tool_profiles()), user, note, version)


def restore_version(user: User, id: int, version: int) -> Phenotype:
    old = phenotype_for(user, id, change=True).versions.filter(version=version).first()
    if not old:
        raise Invalid.field("version", f"There is no version {version}.")
    return update_phenotype(user, id, old.blueprint.dump(), note=f"Restored version {version}")


def delete_phenotype(user: User, id: int) -> None:
    phenotype_for(user, id, change=True).delete()


def import_phenotypes(
    user: User, documents: Sequence[Any], team: Team | None = None, *, replace: bool = False
) -> list[Phenotype]:
    """Stores all of them, or none."""
    shelf, profiles = shelf_for(user, team, change=True), tool_profiles()
    blueprints: dict[str, Blueprint] = {}
    faults = []
    for number, data in enumerate(documents, 1):
        place = f"Phenotype {number}, " if len(documents) > 1 else ""
        try:
            blueprint = parse_blueprint(data, profiles)
            if blueprints.setdefault(blueprint.name, blueprint) is not blueprint:
                raise Invalid.field("name", f"{blueprint.name} is given twice.")
        except Invalid as error:
            faults += [(place + field, " ".join(texts)) for field, texts in error.fields.items()]
    refuse(faults)
    with transaction.atomic():
        beside = {name: Found(blueprint, "") for name, blueprint in blueprints.items()}
        return [_put(shelf, blueprint, user, replace, "Imported", beside) for blueprint in blueprints.values()]


def _put(
    shelf: Shelf, blueprint: Blueprint, author: User, replace: bool, note: str, beside: Beside = None
) -> Phenotype:
    existing = shelf.rows.filter(name=blueprint.name).first() if replace else None
    return store(existing or Phenotype(owner=shelf.owner, team=shelf.team), blueprint, author, note, beside=beside)


def _source(blueprint: Blueprint) -> str:
    return json.dumps(blueprint.dump(), ensure_ascii=False)


def check_version(current: Phenotype, version: int | None) -> None:
    """Raises `Conflict` if `version`, which an edit was based on, is not the current one. None skips the check."""
    if version not in (None, current.version):
        raise Conflict(
            f"Version {current.version} was saved after the version {version} that you changed.", code="stale_version"
        )


def store(
    row: Phenotype,
    blueprint: Blueprint,
    author: User,
    note: str = "",
    version: int | None = None,
    beside: Beside = None,
) -> Phenotype:
    """Makes the blueprint the row's next version, unless nothing changed. The caller has checked access."""
    if blueprint.cells:
        holder = (row.owner_id or 0, row.team_id)
        check_nodes(blueprint, libraries([holder])[holder] | (beside or {}))
    try:
        with transaction.atomic():
            if row.pk:
                current = one(Phenotype.objects.select_for_update(), row.pk)
                if (current.source, current.owner_id, current.team_id) == (
                    _source(blueprint),
                    row.owner_id,
                    row.team_id,
                ):
                    return current
                check_version(current, version)
                row.version = current.version + 1
            row.name, row.source = blueprint.name, _source(blueprint)
            row.save()
            row.versions.create(version=row.version, source=row.source, author=author, note=note)
    except IntegrityError:
        raise Conflict(f"There is already a phenotype named {blueprint.name} here.", code="name_taken") from None
    return row
