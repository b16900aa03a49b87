"""A form that is submitted twice takes effect once. These tests send the duplicates themselves, with no JavaScript."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Semaphore

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone

from accounts import actions
from accounts.models import Team, User
from accounts.vault import unseal
from genome.models import Phenotype
from monitor.models import Submission
from tests.support.served import PASSWORD
from zygote_site.web import idempotency

KEY_HEADER = {"X-Submission-Key": "0123456789abcdef"}
WELCOME_FORM = {"username": "grace", "password": PASSWORD, "again": PASSWORD}


def get_csrf_field(client, path):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
    return {"csrfmiddlewaretoken": token}


def post_concurrently(client, path, data):
    """Sends four identical requests, each with the cookies that `client` has now."""
    requests = [client.build_request("POST", path, data=data) for _ in range(4)]
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(client.send, requests))


@pytest.fixture
def user(db):
    return User.objects.create(username="ada", is_superuser=True)


@pytest.fixture
def browser(user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    return client


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, migrated_product):
    if request.param == "sqlite":
        yield request.getfixturevalue("served")
        return
    with migrated_product(DATABASE_URL=request.getfixturevalue("postgres").new_database()) as product:
        product.serve()
        yield product


@pytest.fixture
def session(server, model):
    """An HTTP client with an admin's session cookie. `session.user` is the same user's REST client."""
    user = server.user(admin=True)
    user.use(model)
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        credentials = {"login": user.username, "password": user.password}
        client.post("/accounts/login/", data=credentials | get_csrf_field(client, "/accounts/login/"))
        client.user = user
        yield client


@pytest.mark.parametrize(
    ("path", "data", "collection"),
    [
        ("/start/prompt/", {"text": "Name a bakery."}, "organisms/"),
        ("/organisms/", {"text": "Name a bakery.", "root": "stem"}, "organisms/"),
        ("/organisms/new/", {"name": "Tides", "root": "stem"}, "organisms/"),
        ("/teams/", {"name": "Crew"}, "teams/"),
        ("/tokens/", {"name": "Laptop"}, "tokens/"),
        ("/connections/new/brave/", {"name": "brave", "api_key": "KEY"}, "connections/"),
    ],
)
def test_concurrent_and_later_duplicates_get_the_first_response(session, path, data, collection):
    initial_count = len(session.user.list(collection))
    data = data | get_csrf_field(session, "/teams/")

    responses = [*post_concurrently(session, path, data), session.post(path, data=data)]

    assert responses[0].status_code in (200, 302)
    assert len({(each.status_code, each.headers.get("Location"), each.text) for each in responses}) == 1
    assert len(session.user.list(collection)) == initial_count + 1


def test_concurrent_submissions_of_an_invitation_all_sign_in(session, server):
    invitation = {"make": "invitation"} | get_csrf_field(session, "/invitations/")
    path = re.search(r"/welcome/[\w-]+/", session.post("/invitations/", data=invitation).text)[0]
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:
        data = WELCOME_FORM | {"username": f"guest-of-{session.user.username}"} | get_csrf_field(visitor, path)
        responses = post_concurrently(visitor, path, data)
    assert [(each.status_code, "sessionid" in each.cookies) for each in responses] == [(302, True)] * 4


@pytest.mark.parametrize("response_lost", [True, False])
@pytest.mark.parametrize("purpose", ["setup", "invitation", "password"])
def test_a_welcome_form_that_is_sent_again_signs_in(db, purpose, response_lost):
    path = {
        "setup": actions.setup_path,
        "invitation": lambda: actions.invite(actions.first_admin()),
        "password": lambda: actions.add_user("grace")[2],
    }[purpose]()
    client = Client(enforce_csrf_checks=True)
    data = WELCOME_FORM | get_csrf_field(client, path)
    assert purpose != "password" or 'name="username" autocomplete="username" value="grace"' in client.get(path).text
    csrf_cookie = client.cookies["csrftoken"].value
    first = client.post(path, data)
    if response_lost:
        client.cookies.clear()
        client.cookies["csrftoken"] = csrf_cookie

    assert client.post(path, data).url == first.url == "/start/"
    assert client.get("/api/v1/me/").json()["username"] == "grace"


def test_a_used_link_signs_nobody_in_without_the_password_or_a_csrf_token(db):
    path = actions.setup_path()
    assert Client(enforce_csrf_checks=True).post(path, WELCOME_FORM).status_code == 403
    Client().post(path, WELCOME_FORM)
    assert Client(enforce_csrf_checks=True).post(path, WELCOME_FORM).status_code == 403

    wrong_password = WELCOME_FORM | dict.fromkeys(("password", "again"), "not the password")
    assert {Client().post(path, wrong_password).status_code for _ in range(6)} == {404}
    assert Client().post(path, WELCOME_FORM).status_code == 404  # the sign-in rate limit applies


def test_a_new_page_or_different_data_is_a_new_submission(browser):
    token = get_csrf_field(browser, "/teams/")
    for data in (token, token, token | {"name": "Other"}, get_csrf_field(browser, "/teams/")):
        browser.post("/teams/", {"name": "Crew"} | data)
    assert [team.name for team in Team.objects.order_by("pk")] == ["Crew", "Other", "Crew"]


def test_uploads_are_compared_by_content(browser):
    token = get_csrf_field(browser, "/library/import/")
    for name in ("first", "first", "other"):
        upload = SimpleUploadedFile("a.yaml", f"{{name: {name}, description: A test., system_prompt: Hi.}}".encode())
        assert browser.post("/library/import/", token | {"file": upload}).status_code == 302
    assert sorted(Phenotype.objects.values_list("name", flat=True)) == ["first", "other"]


def test_a_refused_submission_can_be_retried(browser, user):
    token = get_csrf_field(browser, "/library/import/")
    data = {"yaml": "{name: taken, description: A test., system_prompt: Hi.}"}
    browser.post("/library/import/", data | get_csrf_field(browser, "/library/import/"))
    assert browser.post("/library/import/", data | token).status_code == 400
    Phenotype.objects.all().delete()
    assert browser.post("/library/import/", data | token).status_code == 302


def test_an_update_from_an_earlier_page_applies_again(browser, user):
    path = f"/teams/{actions.create_team(user, 'Crew').pk}/"
    earlier_page = get_csrf_field(browser, path) | {"name": "First"}
    for data in (earlier_page, get_csrf_field(browser, path) | {"name": "Second"}, earlier_page):
        browser.post(path, data)
        assert Team.objects.get().name == data["name"]


def test_every_update_view_exists():
    assert set(get_resolver().reverse_dict) >= idempotency.UPDATE_VIEWS


def test_a_rest_call_from_a_page_is_replayed_only_to_its_user(user):
    ids = []
    for caller in (user, user, User.objects.create(username="bob")):
        client = Client(headers=KEY_HEADER)
        client.force_login(caller)
        ids.append(client.post("/api/v1/teams/", {"name": "Crew"}, content_type="application/json").json()["id"])
    assert ids[0] == ids[1] != ids[2] and Team.objects.count() == 2


def test_a_stored_response_is_not_readable_from_the_database(browser):
    data = {"name": "Laptop"} | get_csrf_field(browser, "/tokens/")
    token = re.search(r"zyg_[\w-]{20,}", browser.post("/tokens/", data).text)[0]
    stored = Submission.objects.values().get()
    assert token not in str(stored) and data["csrfmiddlewaretoken"] not in str(stored)
    assert unseal(stored["response"]) is None


def test_an_interrupted_submission_is_not_repeated(browser):
    data = {"name": "Crew"} | get_csrf_field(browser, "/teams/")
    browser.post("/teams/", data)
    Submission.objects.update(response="", created_at=timezone.now() - idempotency.WAIT_TIMEOUT)

    response = browser.post("/teams/", data)

    assert (response.status_code, Team.objects.count()) == (409, 1) and "already submitted" in response.text


def test_a_duplicate_does_not_wait_if_too_many_threads_already_do(browser, monkeypatch):
    data = {"name": "Crew"} | get_csrf_field(browser, "/teams/")
    browser.post("/teams/", data)
    Submission.objects.update(response="")
    monkeypatch.setattr(idempotency, "_waiting_threads", Semaphore(0))

    assert browser.post("/teams/", data).status_code == 409
    assert timezone.now() < Submission.objects.get().created_at + idempotency.WAIT_TIMEOUT


def test_stored_submissions_are_bounded_by_count_and_age(browser, user, monkeypatch):
    monkeypatch.setattr(idempotency, "MAX_SUBMISSIONS_PER_USER", 3)
    token = get_csrf_field(browser, "/teams/")
    for index in range(5):
        browser.post("/teams/", token | {"name": f"Team {index}"})
    assert Submission.objects.count() == 3

    Submission.objects.update(created_at=timezone.now() - timedelta(hours=25))
    browser.post("/teams/", token | {"name": "Last"})
    assert Submission.objects.count() == 1
