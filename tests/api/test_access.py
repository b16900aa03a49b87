"""Who may do what, on every path."""

import uuid

import pytest
from django.test import Client

from accounts.actions import delete_team, remove_member, set_role
from organisms.actions import put_artifact
from organisms.models import Organism
from tests.api.people import body_of, commands, faults, grow, set_status

READS = [
    *("{o}", "{o}prompts/", "{o}events/", "{o}genome/", "{o}snapshot/", "{o}export/", "{o}export/?format=markdown"),
    *("{o}cells/", "{o}cells/1/", "{o}cells/1/transcript/", "{p}", "{p}?wait=0.01"),
    *("{o}artifacts/", "{o}artifacts/notes/", "{o}artifacts/notes/versions/", "{o}artifacts/notes/diff/"),
]
MEMBERS_WRITES = [
    ("POST", "{o}prompts/", {"text": "More"}),
    ("PUT", "{o}artifacts/notes/", {"content": "changed"}),
    ("POST", "{o}cells/1/cancel/", None),
    ("POST", "{p}pause/", None),
    ("POST", "{p}cancel/", None),
]
PAYERS_WRITES = [("POST", "{p}resume/", None), ("POST", "{o}cells/1/message/", {"text": "Hurry"})]
MANAGERS_WRITES = [
    ("PATCH", "{o}", {"settings": {"max_turns": 7}}),
    ("PUT", "{o}", {"name": "Renamed"}),
    ("DELETE", "{o}", None),
]
WRITES = MEMBERS_WRITES + PAYERS_WRITES + MANAGERS_WRITES


@pytest.fixture
def places(owner, organism, path):
    grow(organism, 1)
    put_artifact(owner.user, organism, "notes", "first")
    return {"o": path, "p": f"prompts/{owner.send(organism)['id']}/"}


def statuses(person, attempts, places):
    return {person.call(method, path.format(**places), body).status_code for method, path, body in attempts}


def test_to_an_outsider_it_is_missing_whatever_they_send(outsider, places):
    missing = {"o": f"organisms/{uuid.uuid4()}/", "p": f"prompts/{uuid.uuid4()}/"}
    reads = [("GET", path, None) for path in [*READS, "{o}events/?after=x", "{p}?wait=x", "{o}export/?format=x"]]
    for method, path, body in [*reads, *WRITES, ("POST", "{p}fork/", {})]:
        for sent in (body, b"{broken"):
            hidden, absent = (outsider.call(method, path.format(**at), sent) for at in (places, missing))
            assert body_of(hidden, 404) == body_of(absent, 404), path
    assert outsider.list("organisms/") == []


def test_a_site_admin_is_an_outsider_too(outsider, path):
    outsider.user.is_superuser = True
    outsider.user.save()
    assert outsider.get(path).status_code == 404


def test_nobody_without_credentials_gets_in(places):
    assert {Client().get("/api/v1/" + path.format(**places)).status_code for path in READS} == {401}


def test_a_viewer_reads_all_and_changes_nothing(viewer, organism, places):
    before = commands(organism)
    assert statuses(viewer, [("GET", path, None) for path in READS], places) == {200}
    assert statuses(viewer, WRITES, places) == {403}
    assert commands(organism) == before


def test_a_teammate_prompts_and_stops_but_neither_steers_nor_manages(teammate, places):
    assert statuses(teammate, MEMBERS_WRITES, places) == {200, 202}
    assert statuses(teammate, PAYERS_WRITES + MANAGERS_WRITES, places) == {403}


def test_a_team_admin_manages_but_does_not_steer(admin, places):
    assert statuses(admin, PAYERS_WRITES, places) == {403}
    assert statuses(admin, MANAGERS_WRITES, places) == {200, 204}


def test_the_owner_who_pays_may_do_everything(owner, places):
    assert statuses(owner, WRITES, places) == {200, 202, 204}


def test_not_even_the_owner_steers_a_prompt_that_another_pays_for(owner, teammate, organism, path):
    grow(organism, 1)
    places = {"o": path, "p": f"prompts/{teammate.send(organism)['id']}/"}
    owner.send(organism)
    assert statuses(owner, PAYERS_WRITES, places) == {403}
    assert statuses(teammate, PAYERS_WRITES, places) == {202}


def test_a_session_needs_its_csrf_token(owner, path):
    browser = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "t" * 32})
    browser.force_login(owner.user)
    send = {"path": f"/api/v1/{path}prompts/", "data": {"text": "Hi"}, "content_type": "application/json"}
    assert browser.post(**send).status_code == 403
    browser.cookies["csrftoken"] = "t" * 32
    assert browser.post(**send).status_code == 202


def test_only_a_member_shares_with_a_team(viewer, outsider, team):
    hidden = faults(outsider.post("organisms/", name="x", team=team.pk))
    assert hidden == faults(outsider.post("organisms/", name="x", team=team.pk + 1))
    assert hidden == faults(viewer.post("organisms/", name="x", team=team.pk))


def test_a_team_admin_unshares_but_cannot_pass_it_on(admin, path):
    other = body_of(admin.post("teams/", name="rivals"), 201)
    assert admin.patch(path, team=other["id"]).status_code == 403
    assert admin.patch(path, team=None).status_code == 200
    assert admin.get(path).status_code == 404


def deactivate(person):
    person.user.is_active = False
    person.user.save()


@pytest.mark.parametrize("loss", ["unshared", "removed", "lowered", "team deleted", "deactivated"])
def test_losing_access_cancels_that_payers_unfinished_prompts(
    loss, owner, admin, teammate, team, organism, path, django_capture_on_commit_callbacks
):
    set_status(teammate.send(organism), "done")
    theirs = [teammate.send(organism)["id"] for _ in range(2)]
    owner.send(organism)
    with django_capture_on_commit_callbacks(execute=True):
        {
            "unshared": lambda: owner.patch(path, team=None),
            "removed": lambda: remove_member(admin.user, team, "tom"),
            "lowered": lambda: set_role(admin.user, team, "tom", "viewer"),
            "team deleted": lambda: delete_team(admin.user, team),
            "deactivated": lambda: deactivate(teammate),
        }[loss]()
    assert {command["prompt"] for command in commands(organism, "cancel")} == set(theirs)


def test_an_owner_who_leaves_the_team_takes_the_organism_along(
    owner, teammate, team, organism, path, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        remove_member(owner.user, team, "olive")
    assert Organism.objects.get().team is None
    assert (owner.get(path).status_code, teammate.get(path).status_code) == (200, 404)
    assert commands(organism) == ["reload"]
