"""A trial is its owner's alone."""

from uuid import UUID

from django.db.models import QuerySet

from accounts.access import one
from accounts.models import User
from lab.models import Trial
from organisms.access import as_id


def trials_for(user: User) -> QuerySet[Trial]:
    return Trial.objects.filter(owner=user)


def trial_for(user: User, id: UUID | str) -> Trial:
    return one(trials_for(user), str(as_id(id)))
