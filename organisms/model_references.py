"""Organisms and unfinished prompts that name a model."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q

from accounts.errors import NotFound
from accounts.model_references import ModelReference
from accounts.models import User
from organisms.log import changing
from organisms.models import Organism
from organisms.text import preview


def find_organism_references(user: User, names: Collection[str], **_: Any) -> list[ModelReference]:
    organisms = Organism.objects.filter(Q(model__in=names) | Q(settings__judge_model__in=list(names)), owner=user)
    references = [
        ModelReference("organism", str(id), name, None if team_id else partial(_rewrite, user, id, names))
        for id, name, team_id in organisms.values_list("pk", "name", "team")
    ]
    prompts = user.prompts.unfinished().values_list("pk", "text", "model", "progress__pinned_models")
    return references + [
        ModelReference("prompt", str(id), preview(text, 60))
        for id, text, model, pinned_models in prompts
        if any(name in names for name in (model, *(pinned_models or ())))
    ]


def _rewrite(user: User, organism_id: UUID, old_names: Collection[str], new_name: str) -> None:
    with suppress(NotFound), changing(organism_id) as log:
        organism, changed = log.organism, []
        if organism.model in old_names:
            organism.model = new_name
            changed.append("model")
        if organism.settings.get("judge_model") in old_names:
            organism.settings["judge_model"] = new_name
            changed.append("settings")
        organism.save(update_fields=changed)
        log.event("organism_changed", {"fields": changed, "name": organism.name, "by": user.username})
