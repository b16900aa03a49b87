"""What refers to a saved model by name. The apps above this one each report their own rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.dispatch import Signal

from accounts.models import SavedModel

references_requested = Signal()
"""Sent with `user` and `names`. Each receiver returns a list of `ModelReference`."""


@dataclass(frozen=True, slots=True)
class ModelReference:
    kind: str
    id: str
    name: str
    rewrite: Callable[[str], None] | None = None
    """Stores the model's new name. None where the name must stay, because other users resolve it too."""


def find_references(models: Iterable[SavedModel]) -> list[ModelReference]:
    """The rows that name any of `models`, which have one owner, by a current or a former name."""
    if not (models := list(models)):
        return []
    names = {name for model in models for name in (model.name, *model.former_names)}
    responses: list[tuple[Any, Any]] = references_requested.send(sender=None, user=models[0].owner, names=names)
    references = [reference for _, response in responses for reference in response]
    return sorted(references, key=lambda reference: (reference.kind, reference.name))
