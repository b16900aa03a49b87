import random
from uuid import uuid4

import pytest

from accounts.compiled import compiled
from accounts.models import User
from organisms.models import Organism


def owned(names, ids, least):
    rows = Organism.objects.filter(owner__username__in=names, last_seq__gte=least, root="stem")
    return rows.filter(pk__in=ids).select_related("owner").order_by("name")


@pytest.mark.django_db
def test_a_compiled_query_finds_what_the_orm_does():
    dice, quick = random.Random(0), compiled(owned)
    users = [User.objects.create(username=name) for name in ("ada", "50%", "o'brien")]
    made = [Organism.objects.create(name=f"{n:02}", owner=dice.choice(users), last_seq=n) for n in range(20)]
    found = 0
    for _ in range(60):
        names = {user.username for user in dice.sample(users, dice.randint(0, 3))}
        arguments = names, dice.sample([uuid4(), *(each.pk for each in made)], dice.randint(0, 21)), dice.randrange(9)
        rows = quick(*arguments)
        assert [(row.pk, row.owner, row.created_at) for row in rows] == [
            (row.pk, row.owner, row.created_at) for row in owned(*arguments)
        ]
        found += len(rows)
    assert found > 100
