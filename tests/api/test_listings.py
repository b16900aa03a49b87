"""Lists that are put together from several queries hold what one plain query would."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.actions import add_member, create_team
from cells.fossils import access
from cells.fossils.models import Fossil
from organisms.access import listed_for, organisms_for
from organisms.log import changing
from organisms.models import Organism

REMAINS = {"phenotype": "worker", "gene": "", "invented": False, "generation": 1, "cause": "died", "flags": []}
REMAINS |= dict.fromkeys(("cell", "at", "seconds", "energy", "tokens", "cost_usd"), 1)


@pytest.fixture(params=range(3))
def site(request, owner, admin, team):
    """Organisms of two people and three teams, of which the owner is in two. Many share a time."""
    dice = random.Random(request.param)
    second, foreign = (create_team(admin.user, name) for name in ("second", "foreign"))
    add_member(admin.user, second, "olive")
    times = [timezone.now() - timedelta(hours=hours) for hours in range(25)]
    organisms = Organism.objects.bulk_create(
        Organism(
            name=dice.choice("ab"),
            owner=dice.choice([owner.user, admin.user]),
            team=dice.choice([None, None, team, second, foreign]),
            listed=dice.random() < 0.9,
            created_at=dice.choice(times),
            last_used_at=dice.choice(times),
        )
        for _ in range(90)
    )
    Fossil.objects.bulk_create(
        Fossil(organism=dice.choice(organisms), task=dice.choice(["glacier", "river"]), **REMAINS) for _ in range(120)
    )
    return organisms_for(owner.user)


def test_organisms_come_in_order_across_teams(owner, site):
    listed = site.filter(listed=True)
    for query, wanted in {"": listed, "&q=a": listed.filter(name="a")}.items():
        paged = [each["id"] for each in owner.list(f"organisms/?limit=7{query}")]
        assert paged == [str(each.pk) for each in wanted.order_by("-created_at", "-id")]
    by_use = ("-last_used_at", "-id")
    assert list(listed_for(owner.user).order_by(*by_use)[10:25]) == list(listed.order_by(*by_use)[10:25])


def test_the_home_page_leads_through_every_organism(owner, site, client):
    client.force_login(owner.user)
    pages = [client.get("/organisms/", {"page": page}).context for page in range(1, 6)]

    assert [each for page in pages for each in page["cards"]] == list(
        site.filter(listed=True).order_by("-last_used_at", "-id")
    )
    assert [page["has_older"] for page in pages[:-1]] == [bool(page["cards"]) for page in pages[1:]]
    assert all(client.get("/organisms/", {"page": odd}).context["page"] == 1 for odd in ("0", "x", "-1", "9" * 5000))


@pytest.mark.parametrize("latest", [5, 60, 2000])
def test_fossils_come_in_order_however_far_back_they_lie(owner, site, latest, monkeypatch):
    monkeypatch.setattr(access, "LATEST", latest)
    assert site.count() > access.FEW_ORGANISMS
    seen = Fossil.objects.filter(organism__in=site).order_by("-id")
    for query, wanted in {"": seen, "&q=glacier": seen.filter(task="glacier")}.items():
        assert [each["id"] for each in owner.list(f"fossils/?limit=9{query}")] == [each.pk for each in wanted]


@pytest.mark.parametrize("types", ["verdict", "verdict,compaction,absent", "verdict,signal"])
def test_events_of_some_types_come_in_order(owner, organism, path, types):
    made = random.Random(1).choices(["verdict", "compaction", "signal", "progress"], [5, 1, 5, 5], k=120)
    with changing(organism.pk) as log:
        seqs = [log.event(type, {}) for type in made]

    paged = [event["seq"] for event in owner.list(f"{path}events/?limit=7&type={types}")]

    assert paged == [seq for seq, type in zip(seqs, made, strict=True) if type in types.split(",")]
