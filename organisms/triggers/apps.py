from collections.abc import Collection
from functools import partial
from typing import Any
from uuid import UUID

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_save


class TriggersConfig(AppConfig):
    name = "organisms.triggers"

    def ready(self) -> None:
        from accounts.model_references import references_requested
        from accounts.signals import access_changed

        access_changed.connect(on_access_changed)
        references_requested.connect(find_trigger_references)
        post_save.connect(on_organism_saved, sender="organisms.Organism")


def on_access_changed(user_id: int, **_: Any) -> None:
    _check(payer=user_id)


def find_trigger_references(user: Any, names: Collection[str], **_: Any) -> list[Any]:
    from accounts.model_references import ModelReference

    def rewrite(trigger_id: UUID, name: str) -> None:
        user.triggers.filter(pk=trigger_id).update(model=name)

    triggers = user.triggers.filter(model__in=names).values_list("pk", "name")
    return [ModelReference("trigger", str(id), name, partial(rewrite, id)) for id, name in triggers]


def on_organism_saved(instance: Any, update_fields: frozenset[str] | None, **_: Any) -> None:
    if "team" in (update_fields or ()):
        transaction.on_commit(lambda: _check(organism=instance.pk))


def _check(**which: Any) -> None:
    from organisms.triggers.firing import stop_unauthorised
    from organisms.triggers.models import Trigger

    stop_unauthorised(Trigger.objects.filter(**which))
