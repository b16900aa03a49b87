import pytest

from accounts.signals import access_changed


@pytest.fixture
def team(ada, bob):
    path = f"teams/{ada.api('POST', 'teams/', 201, name='analysts')['id']}/"
    assert ada.api("POST", f"{path}members/", 201, username="Bob") == {"username": "bob", "role": "member"}
    return path


def test_a_member_reads_and_an_outsider_finds_nothing(team, bob, root):
    assert [member["role"] for member in bob.api("GET", f"{team}members/", 200)["results"]] == ["admin", "member"]
    root.api("GET", team, 404)
    root.api("GET", f"{team}members/", 404)
    assert root.web.get(f"/{team}").status_code == 404
    for person, status in ((bob, 403), (root, 404)):
        person.api("PATCH", team, status, name="mine")
        person.api("DELETE", team, status)
        person.api("POST", f"{team}members/", status, username="root", role="admin")
        person.api("PATCH", f"{team}members/bob/", status, role="admin")
        person.api("DELETE", f"{team}members/ada/", status)
        assert person.web.post(f"/{team}member/", {"member": "bob", "role": "admin"}).status_code == status
        assert person.web.post(f"/{team}", {"username": "root", "role": "admin"}).status_code == status
        assert person.web.post(f"/{team}delete/").status_code == status


def test_a_team_keeps_an_admin(team, ada, bob):
    ada.api("DELETE", f"{team}members/ada/", 409)
    ada.api("PATCH", f"{team}members/ada/", 409, role="viewer")
    ada.api("PATCH", f"{team}members/bob/", 200, role="admin")
    ada.api("DELETE", f"{team}members/ada/", 204)
    assert ada.api("GET", "teams/", 200)["results"] == []


def test_bad_members(team, ada):
    ada.api("POST", f"{team}members/", 409, username="bob")
    assert "username" in ada.api("POST", f"{team}members/", 400, username="nobody")["fields"]
    assert "viewer, member, admin" in ada.api("PATCH", f"{team}members/bob/", 400, role="king")["detail"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [("DELETE", "members/bob/", {}, 204), ("PATCH", "members/bob/", {"role": "viewer"}, 200), ("DELETE", "", {}, 204)],
)
def test_a_loss_of_rights_is_announced(team, ada, bob, django_capture_on_commit_callbacks, method, path, body, status):
    heard = []

    def listen(user_id, **_):
        heard.append(user_id)

    access_changed.connect(listen)
    with django_capture_on_commit_callbacks(execute=True):
        ada.api(method, team + path, status, **body)
    assert bob.pk in heard


def test_the_pages_do_what_rest_does(team, ada, bob):
    assert "2 people" in bob.web.get("/teams/").text
    assert "Nobody has this name" in ada.web.post(f"/{team}", {"username": "nobody", "role": "viewer"}).text
    assert "needs an admin" in ada.web.post(f"/{team}member/", {"member": "ada"}, follow=True).text
    assert "&lt;b&gt;new" in ada.web.post(f"/{team}", {"name": "<b>new"}, follow=True).text
    assert bob.web.post(f"/{team}member/", {"member": "bob"}).url == "/teams/"
    bob.api("GET", team, 404)
