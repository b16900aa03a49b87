"""The pages' rules, without a browser."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.models import Membership, Team, User
from cells.models import Cell, Entry
from genome.models import Phenotype
from monitor.templatetags.pages import usd
from organisms.actions import create_organism, settings_of
from organisms.models import Artifact, Gene, Organism, Prompt

pytestmark = pytest.mark.django_db

READS = ["organism", "organism_genome", "replay_file"]
MANAGES = ["organism_settings", "rename_organism", "share_organism", "decompose_organism"]


@pytest.fixture
def owner(client):
    user = User.objects.create(username="owner")
    client.force_login(user)
    return user


@pytest.fixture
def shared(owner):
    team = Team.objects.create(name="Crew")
    Membership.objects.create(team=team, user=owner, role="member")
    organism = create_organism(owner, "Tides", team=team)
    blueprint = {"name": "reader", "description": "Reads.", "system_prompt": "Read."}
    Gene.objects.create(organism=organism, digest="d", name="reader", origin="invented", blueprint=blueprint)
    return organism


def become(client, organism, role):
    user = User.objects.create(username=f"a-{role}")
    if role:
        Membership.objects.create(team=organism.team, user=user, role=role)
    client.force_login(user)
    return user


def spend(payer, organism, days_ago=0, **costs):
    return Prompt.objects.create(
        organism=organism,
        seq=organism.prompts.count() + 1,
        payer=payer,
        status="done",
        settings=settings_of(organism).model_dump(mode="json"),
        created_at=timezone.now() - timedelta(days=days_ago),
        cost_usd=sum(costs.values()),
        turns=len(costs),
        by_model={name: {"turns": 1, "tokens": 10, "cost_usd": cost} for name, cost in costs.items()},
    )


@pytest.mark.parametrize(
    ("role", "read", "prompt", "manage"),
    [(None, 404, 404, 404), ("viewer", 200, 403, 403), ("member", 200, 400, 403), ("admin", 200, 400, 200)],
)
def test_who_may_open_and_post_what(client, shared, role, read, prompt, manage):
    become(client, shared, role)
    for name in READS + MANAGES:
        assert client.get(reverse(name, args=[shared.id])).status_code == (read if name in READS else manage), name
    assert client.post(reverse("send_prompt", args=[shared.id])).status_code == prompt
    if manage != 200:
        for name in MANAGES:
            assert client.post(reverse(name, args=[shared.id]), {"name": "Mine"}).status_code == manage
        assert Organism.objects.values_list("name", "team").get() == ("Tides", shared.team_id)
    for name in ("organisms", "switcher"):
        assert (b"Tides" in client.get(reverse(name)).content) == bool(role)


@pytest.mark.parametrize(("role", "own", "for_team"), [(None, 404, 404), ("member", 200, 403), ("admin", 200, 200)])
def test_only_a_team_admin_keeps_a_phenotype_for_the_team(client, shared, role, own, for_team):
    become(client, shared, role)
    url = reverse("keep_phenotype", args=[shared.id, "reader"])
    assert (client.post(url).status_code, client.post(url, {"team": "yes"}).status_code) == (own, for_team)
    assert Phenotype.objects.filter(team=shared.team).exists() == (for_team == 200)


def test_someone_with_no_model_and_nothing_to_see_is_sent_to_the_first_run(client, owner):
    assert client.get("/").url == reverse("first_run")
    create_organism(owner, "Tides")
    assert b"have no model yet" in client.get("/").content


def test_a_refused_first_prompt_leaves_no_organism(client, owner):
    response = client.post(reverse("organisms"), {"text": "Hello", "root": "stem"})
    assert (response.status_code, Organism.objects.count()) == (400, 0)
    assert b"no model" in response.content


def test_settings_store_only_what_changed_and_name_what_is_wrong(client, shared):
    url = reverse("organism_settings", args=[shared.id])
    usual = {field.name: field.value() for field in client.get(url).context["form"] if field.value() is not None}
    form = client.post(url, usual | {"name": "Ebb", "settings.max_depth": 99}).context["form"]
    assert list(form.errors) == ["settings.max_depth"]
    client.post(url, usual | {"settings.max_cost_usd": "0.25", "settings.max_turns": "", "ttl_seconds": 86400})
    assert Organism.objects.values_list("name", "ttl_seconds", "settings").get() == (
        "Tides",
        86400,
        {"max_cost_usd": 0.25},
    )


def test_spending_counts_only_what_the_payer_sent_in_the_period(client, owner, shared):
    other = create_organism(owner, "Other")
    spend(owner, shared, big=1.0, small=0.25)
    spend(owner, other, days_ago=3, big=0.5)
    spend(owner, other, days_ago=7, big=8)
    spend(User.objects.create(username="bo"), shared, big=100)

    page = client.get(reverse("spending"), {"days": 7}).context
    assert [row["total"].cost_usd for row in page["days"]] == [0, 0, 0, 0.5, 0, 0, 1.25]
    assert [(row["key"], row["total"].cost_usd) for row in page["models"]] == [("big", 1.5), ("small", 0.25)]
    assert [(row["name"], row["total"].cost_usd) for row in page["organisms"]] == [("Tides", 1.25), ("Other", 0.5)]
    assert client.get(reverse("spending"), {"days": "x"}).context["spent"].total.cost_usd == 9.75


def test_spending_does_not_name_an_organism_that_is_no_longer_shared(client, shared):
    spend(become(client, shared, None), shared, big=1.0)
    content = client.get(reverse("spending")).content
    assert b"$1.00" in content and b"Tides" not in content


def test_spending_outlasts_a_decomposed_organism_but_its_name_does_not(client, owner, shared):
    spend(owner, shared, big=1.25)
    client.post(reverse("decompose_organism", args=[shared.id]), follow=True)
    page = client.get(reverse("spending"))
    assert [(row["key"], row["total"].cost_usd) for row in page.context["models"]] == [("big", 1.25)]
    assert "Decomposed organisms" in page.text and "Tides" not in page.text


def test_small_amounts_keep_two_figures():
    assert [usd(n) for n in (None, 0.000123, 0.005, 0.00999, 1234.5)] == [
        "$0.00",
        "$0.00012",
        "$0.005",
        "$0.01",
        "$1,234.50",
    ]


def test_every_page_makes_as_many_queries_for_many_cells_as_for_few(client, owner, shared):
    urls = [reverse(name, args=[shared.id]) for name in [*READS, *MANAGES, "standing_approvals"]]
    urls += [reverse(name) for name in ("home", "switcher", "spending")]

    def queries_after_growing(numbers):
        body = {"generation": 1, "phenotype": "writer", "state": "dead", "memory": {}}
        figures = dict.fromkeys(["energy", "turns", "tokens", "cost_usd"], 0)
        Cell.objects.bulk_create(Cell(organism=shared, number=n, **body, **figures) for n in numbers)
        Entry.objects.bulk_create(Entry(organism=shared, cell=n, number=1, role="user", data={}) for n in numbers)
        Artifact.objects.bulk_create(Artifact(organism=shared, slug=f"a{n}", at=0) for n in numbers)
        spend(owner, shared, big=1)
        spend(owner, create_organism(owner, "Another"), big=1)
        counts = []
        for url in urls:
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200
            counts.append(len(queries))
        return counts

    assert queries_after_growing(range(1, 11)) == queries_after_growing(range(11, 1001))
