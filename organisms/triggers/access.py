from uuid import UUID

from django.db.models import QuerySet

from accounts.errors import NotFound
from accounts.models import User
from organisms.access import Need, require
from organisms.models import Organism
from organisms.triggers.models import Trigger


def triggers_of(organism: Organism) -> QuerySet[Trigger]:
    return organism.triggers.select_related("payer").order_by("created_at", "id")


def trigger_for(user: User, id: UUID, need: Need = Need.READ) -> Trigger:
    if not (trigger := Trigger.objects.select_related("organism", "payer").filter(pk=id).first()):
        raise NotFound
    require(user, trigger.organism, need)
    return trigger
