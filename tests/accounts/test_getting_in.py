import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts import actions
from accounts.errors import Invalid
from accounts.models import Link, User
from tests.support.processes import wait_for
from tests.support.served import PASSWORD

pytestmark = pytest.mark.django_db
NEW = "quite another passphrase"
LINK = re.compile(r"/welcome/[\w-]+/")


def use(path, password=NEW, **fields):
    return Client().post(path, {"password": password, "again": password, **fields})


def sign_in(name, password, **headers):
    return Client(**headers).post("/accounts/login/", {"login": name, "password": password})


def test_the_set_up_link_makes_the_first_admin_once():
    earlier, path = actions.setup_path(), actions.setup_path()
    assert use(path, username="Grace").url == "/start/"
    assert User.objects.get().is_superuser and sign_in("grace", NEW).status_code == 302
    assert use(path, username="x").status_code == use(earlier, username="x").status_code == 404
    assert actions.setup_path() is None


def test_the_set_up_link_takes_over_the_admin_that_ask_made():
    path, made = actions.setup_path(), actions.first_admin()
    assert made == actions.first_admin() and sign_in("admin", "!").status_code == 200
    use(path, username="grace")
    assert User.objects.get(pk=made.pk).username == "grace" and User.objects.count() == 1


def test_the_set_up_link_dies_once_any_admin_can_sign_in():
    path = actions.setup_path()
    use(actions.add_user("grace", admin=True)[2])
    assert Client().get(path).status_code == 404


def test_the_first_admin_never_takes_over_an_ordinary_user():
    ordinary = actions.add_user("Admin")[0]
    admin = actions.first_admin()
    assert admin.is_superuser and admin.username.lower() != ordinary.username.lower()


def test_adduser_again_replaces_the_link_and_demotes_nobody():
    first = actions.add_user("grace", admin=True)[2]
    user, _, second = actions.add_user("Grace")
    assert user.is_superuser and (use(first).status_code, use(second).status_code) == (404, 302)
    with pytest.raises(Invalid, match="username"):
        actions.add_user("two words")


def test_sign_up_is_closed_but_an_invitation_works_once(root, ada):
    assert Client().post("/accounts/signup/", {"username": "x", "password1": NEW}).status_code == 403
    assert ada.web.post("/invitations/", {"make": "invitation"}).status_code == 403
    path = LINK.search(root.web.post("/invitations/", {"make": "invitation", "note": "Grace"}).text)[0]
    assert path.split("/")[2] not in root.web.get("/invitations/").text + str(list(Link.objects.values()))

    assert "taken" in use(path, username="ADA").text
    assert "too short" in use(path, "brief", username="grace").text
    assert "differ" in use(path, username="grace", again="other").text
    assert use(path, username="grace").status_code == 302
    assert not User.objects.get(username="grace").is_superuser
    assert use(path, username="twin").status_code == 404


@pytest.mark.parametrize(
    "end",
    [
        lambda root: Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda root: root.web.post(f"/invitations/{Link.objects.get().pk}/revoke/"),
        lambda root: User.objects.update(is_superuser=False),
    ],
    ids=["expired", "revoked", "its maker demoted"],
)
def test_an_invitation_ends(root, end):
    path = actions.invite(root, admin=True)
    end(root)
    assert use(path, username="grace").status_code == 404


def test_an_admins_link_resets_a_password_and_ends_sessions_and_a_lock_out(root, ada):
    for _ in range(5):
        sign_in("ada", "wrong")
    assert "Too many" in sign_in("ada", PASSWORD).text
    use(LINK.search(root.web.post("/invitations/", {"make": "reset", "username": "ada"}).text)[0], username="other")
    assert (sign_in("ada", PASSWORD).status_code, sign_in("ada", NEW).status_code) == (200, 302)
    assert ada.web.get("/tokens/").url.startswith("/accounts/login/")


def test_changing_a_password_needs_the_old_one_and_ends_open_links(ada):
    path, change = actions.password_link(ada), {"password1": NEW, "password2": NEW}
    assert ada.web.post("/accounts/password/", change | {"oldpassword": "wrong"}).status_code == 200
    assert ada.web.post("/accounts/password/", change | {"oldpassword": PASSWORD}).status_code == 302
    assert (sign_in("ada", NEW).status_code, Client().get(path).status_code) == (302, 404)


def test_a_reset_by_mail_tells_nothing_of_who_has_an_account(ada, client, settings, mailoutbox):
    assert "Ask a site admin" in client.post("/accounts/password/reset/", {"email": "ada@example.com"}).text
    settings.ZYGOTE_MAIL, settings.ZYGOTE_URL = True, "https://zygote.example.com"
    User.objects.update(email="Ada@example.com")
    for email in ("nobody@example.com", "ada@example.com"):
        assert "Check your mail" in client.post("/accounts/password/reset/", {"email": email}).text
    wait_for(lambda: mailoutbox, "the letter", 5)
    [letter] = mailoutbox
    assert "https://zygote.example.com/welcome/" in letter.body
    assert use(LINK.search(letter.body)[0]).status_code == sign_in("ada", NEW).status_code == 302
    asked = [client.post("/accounts/password/reset/", {"email": "nobody@example.com"}) for _ in range(3)]
    assert asked[-1].status_code == 429


@pytest.mark.parametrize(("proxies", "neighbour_gets_in"), [(1, True), (0, False)])
def test_failures_count_against_the_address_that_a_trusted_proxy_saw(ada, settings, proxies, neighbour_gets_in):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    for n in range(10):
        sign_in(f"guess{n}", "wrong", HTTP_X_FORWARDED_FOR=f"198.51.100.{n}, 192.0.2.1")
    assert "Too many" in sign_in("ada", PASSWORD, HTTP_X_FORWARDED_FOR="198.51.100.99, 192.0.2.1").text
    assert (sign_in("ada", PASSWORD, HTTP_X_FORWARDED_FOR="192.0.2.2").status_code == 302) is neighbour_gets_in


@pytest.mark.parametrize("name", ["a\x00b", "x" * 5000, "spaces and ünïcode", "'; --"], ids=range(4))
def test_an_odd_name_is_just_wrong(name, recwarn):
    assert sign_in(name, "wrong").status_code == 200
    assert not recwarn


def test_the_admin_has_no_sign_in_of_its_own(root, ada, client):
    assert client.post("/admin/login/", {"username": "root", "password": PASSWORD}).url.startswith("/accounts/login/")
    assert ada.web.get("/admin/", follow=True).status_code == 403


def test_the_admin_manages_users_and_teams(root, ada):
    root.web.post(f"/admin/accounts/user/{ada.pk}/change/", {"username": "ada", "is_active": 1, "is_superuser": 1})
    assert ada.web.get("/admin/").status_code == 200
    root.web.post(f"/admin/accounts/user/{root.pk}/change/", {"username": "root"})
    assert root.web.get("/admin/").status_code == 200, "an admin locked themselves out"
    root.web.post("/admin/accounts/user/add/", {"username": "grace", "is_active": 1})
    assert not User.objects.get(username="grace").has_usable_password()

    team = {"name": "t", "memberships-TOTAL_FORMS": 1, "memberships-INITIAL_FORMS": 0, "memberships-0-user": ada.pk}
    assert "needs an admin" in root.web.post("/admin/accounts/team/add/", team | {"memberships-0-role": "viewer"}).text
    root.web.post("/admin/accounts/team/add/", team | {"memberships-0-role": "admin"})
    assert ada.api("GET", "teams/", 200)["results"][0]["role"] == "admin"
