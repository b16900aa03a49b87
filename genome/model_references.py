"""Phenotypes that name a model."""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import partial, reduce
from operator import or_
from typing import Any

from django.db.models import Q

from accounts.errors import Invalid
from accounts.model_references import ModelReference
from accounts.models import Membership, User
from accounts.offers import Offers
from genome.actions import update_phenotype
from genome.models import Phenotype
from genome.schema import Blueprint


def find_phenotype_references(user: User, names: Collection[str], **_: Any) -> list[ModelReference]:
    teams = Membership.objects.filter(user=user).values("team")
    mentions = reduce(or_, (Q(source__contains=json.dumps(name, ensure_ascii=False)) for name in names))
    return [
        ModelReference("phenotype", str(row.pk), row.name, partial(_rewrite, user, row) if row.owner_id else None)
        for row in Phenotype.objects.filter(Q(owner=user) | Q(team__in=teams), mentions)
        if row.blueprint.model in names
    ]


def _rewrite(user: User, row: Phenotype, name: str) -> None:
    with suppress(Invalid):  # one that can no longer be saved keeps the former name, which still resolves
        update_phenotype(user, row.pk, row.blueprint.dump() | {"model": name}, note="Its model was renamed")


def list_model_warnings(blueprint: Blueprint, offers: Offers) -> list[str]:
    """An unknown model is no error, since each payer has their own models."""
    if not blueprint.model or offers.get(blueprint.model):
        return []
    return [
        f"{blueprint.name} has model={blueprint.model!r}, and you have no model of that name. "
        "In your prompts it will use the prompt's model, the organism's or your default."
    ]
