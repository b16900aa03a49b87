"""Testing a provider's key, and keeping a typed key through a form error."""

import json
import re

import pytest
from playwright.sync_api import expect

from accounts.vault import unseal
from tests.accounts.servers import site
from tests.support.browser import sign_in, violations

MODEL_LIST = {"data": [{"id": "house"}], "models": [{"name": "house", "model": "house"}]}
KINDS = ["openai_compatible", "openai", "anthropic", "ollama"]


def serve_public_list(status_with_valid_key=400, status_with_invalid_key=401):
    def respond(request):
        if request.command == "GET" or request.route == "/api/show":
            return MODEL_LIST | {"model_info": {}}
        valid = request.headers["Authorization"] == "Bearer valid-key"
        return status_with_valid_key if valid else status_with_invalid_key

    return site(respond)


def run_provider_test(user, server, api_key, kind="openai_compatible"):
    fields = {"name": f"p{user.providers.count()}", "kind": kind, "base_url": server.url, "api_key": api_key}
    return user.web.post(f"/providers/{user.api('POST', 'providers/', 201, **fields)['id']}/test/").text


def get_hidden_inputs(page):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("status", [401, 403])
def test_a_public_model_list_does_not_validate_a_key(root, kind, status):
    with serve_public_list(status_with_invalid_key=status) as server:
        for api_key in ("wrong-key", ""):
            assert "The test failed" in run_provider_test(root, server, api_key, kind)
        assert "It works" in run_provider_test(root, server, "valid-key", kind)
    bodies = [json.loads(visit.body) for visit in server.visits if visit.body and visit.route != "/api/show"]
    assert bodies and all(body == {"model": "house", "messages": 0, "input": 0} for body in bodies)


def test_a_provider_with_a_wrong_key_is_not_saved(root):
    with serve_public_list() as server:
        page = root.web.post("/start/", {"kind": "openai_compatible", "base_url": server.url, "api_key": "wrong-key"})
    assert "The test failed" in page.text and not root.providers.exists()


def test_a_forbidden_model_is_not_a_wrong_key(root):
    with serve_public_list(status_with_valid_key=403) as server:
        assert "It works" in run_provider_test(root, server, "valid-key")


def test_a_key_is_unverified_if_the_server_validates_the_body_first(root):
    with serve_public_list(status_with_invalid_key=400) as server:
        assert "The key is not verified" in run_provider_test(root, server, "wrong-key")
        assert "It works" in run_provider_test(root, server, "")


def test_a_private_model_list_validates_the_key_by_itself(root):
    with site(lambda request: MODEL_LIST if request.headers["Authorization"] == "Bearer valid-key" else 401) as server:
        assert "It works" in run_provider_test(root, server, "valid-key")
    assert {visit.command for visit in server.visits} == {"GET"}


@pytest.mark.parametrize("invalid_fields", [{"max_concurrency": 0}, {"name": "taken"}])
def test_without_javascript_the_edit_form_requires_a_dropped_key_again(ada, invalid_fields):
    ada.api("POST", "providers/", 201, name="taken", kind="groq", api_key="other")
    provider_id = ada.api("POST", "providers/", 201, name="p", kind="anthropic", api_key="old-key")["id"]
    path, fields = f"/providers/{provider_id}/", {"name": "p", "max_concurrency": 2}
    page = ada.web.post(path, fields | invalid_fields | {"api_key": "new-key"})
    for _ in range(2):
        assert "Enter the key again" in page.text and "new-key" not in page.text
        page = ada.web.post(path, get_hidden_inputs(page) | fields)
    assert ada.web.post(path, get_hidden_inputs(page) | fields | {"api_key": "new-key"}).status_code == 302
    assert unseal(ada.providers.get(name="p").sealed_key) == "new-key"


def test_without_javascript_a_new_provider_is_not_saved_without_its_dropped_key(root):
    with site(lambda _: 404) as server:
        fields = {"kind": "openai_compatible", "base_url": server.url}
        page = root.web.post("/providers/new/", fields | {"api_key": "new-key"})
        page = root.web.post("/providers/new/", get_hidden_inputs(page) | fields | {"untested": ""})
    assert "Enter the key again" in page.text and not root.providers.exists()


def test_the_edit_form_keeps_the_typed_key_through_an_error(served, page):
    user = served.user(admin=True)
    with serve_public_list() as server:
        user.create("providers/", name="taken", kind="groq", api_key="other")
        provider = user.create("providers/", name="p", kind="openai_compatible", base_url=server.url, api_key="old-key")
        sign_in(page, user)
        page.goto(f"{user.url}/providers/{provider['id']}/")
        page.get_by_label("Name").fill("taken")
        page.get_by_label("API key").fill("valid-key")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#faults")).to_contain_text("You already have a provider of this name.")
        assert "valid-key" not in page.content() and violations(page) == []

        page.get_by_label("Name").fill("renamed")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("renamed is saved.")).to_be_visible()
        page.get_by_role("region", name="renamed").get_by_role("button", name="Test").click()
        expect(page.get_by_text("It works.")).to_be_visible()
