import json
import re

import pytest

from accounts.connections import access
from accounts.connections.models import Connection
from tests.accounts.conftest import ada, person, root  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def server(site, settings):
    settings.ZYGOTE_ALLOW_PRIVATE = [site.address]
    return {"name": "tracker", "kind": "mcp", "url": f"{site.url}/mcp?key=IN-QUERY", "headers": {"X-Key": "IN-HEADER"}}


def test_secrets_are_sealed_and_never_shown(ada, server, site):
    made = ada.api("POST", "connections/", 201, **server)
    ada.api("POST", "connections/", 201, name="brave", kind="brave", api_key="IN-KEY")
    assert (made["url"], made["header_names"]) == (f"{site.url}/mcp", ["X-Key"])
    pages = [ada.web.get(path).text for path in ("/connections/", f"/connections/{made['id']}/")]
    retyped = ada.web.post("/connections/new/mcp/", {"name": "no name", "url": site.url, "headers": "A: IN-HEADER"})
    shown = [ada.api("GET", "connections/", 200), list(Connection.objects.values()), pages, retyped.text]
    assert not any(secret in json.dumps(shown) for secret in ("IN-QUERY", "IN-HEADER", "IN-KEY"))

    ada.api("PUT", f"connections/{made['id']}/", 200, **made | {"name": "issues"})
    target = access.servers_for(ada.pk)["issues"]
    assert (target.url, target.headers) == (server["url"], server["headers"])
    assert "IN-" not in repr(target)


def test_a_saved_secret_is_never_sent_to_a_new_address(ada, server, site):
    path = f"connections/{ada.api('POST', 'connections/', 201, **server)['id']}/"
    assert "headers" in ada.api("PATCH", path, 400, url=f"{site.url}/other")["fields"]
    assert "url" in ada.api("PATCH", path, 400, url=f"{site.url}/other", headers={})["fields"]
    assert access.servers_for(ada.pk)["tracker"].url == server["url"]
    ada.api("PATCH", path, 200, url=f"{site.url}/other?", headers={})
    target = access.servers_for(ada.pk)["tracker"]
    assert (target.url, target.headers) == (f"{site.url}/other", {})


@pytest.mark.parametrize(
    ("address", "expected"),
    [("/mcp", "/mcp?key=IN-QUERY"), ("/mcp?", "/mcp"), ("/mcp?key=NEW", "/mcp?key=NEW"), ("/v2?k=NEW", "/v2?k=NEW")],
)
def test_a_saved_query_is_kept_replaced_or_removed_as_the_address_says(ada, server, site, address, expected):
    path = f"/connections/{ada.api('POST', 'connections/', 201, **server | {'headers': {}})['id']}/"
    assert "has a saved query" in ada.web.get(path).text
    assert ada.web.post(path, {"name": "tracker", "url": site.url + address, "enabled": "on"}).status_code == 302
    assert access.servers_for(ada.pk)["tracker"].url == site.url + expected


@pytest.mark.parametrize(
    ("kind", "field", "value", "expected"),
    [("brave", "api_key", "NEW-KEY", "NEW-KEY"), ("mcp", "headers", "X-Key: NEW-KEY", {"X-Key": "NEW-KEY"})],
)
def test_without_javascript_a_secret_lost_to_a_form_error_is_required_again(ada, server, kind, field, value, expected):
    original = server if kind == "mcp" else {"name": "tracker", "kind": kind, "api_key": "OLD-KEY"}
    connection = ada.api("POST", "connections/", 201, **original)
    path, data = f"/connections/{connection['id']}/", {"name": "tracker", "url": connection["url"]}

    page = ada.web.post(path, data | {"name": "invalid name", field: value})
    for _ in range(2):
        assert "NEW-KEY" not in page.text
        data |= re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        page = ada.web.post(path, data)
        assert list(page.context["form"].errors) == [field]

    assert ada.web.post(path, data | {field: value}).status_code == 302
    assert Connection.objects.get().secrets[field] == expected


def test_a_key_in_the_path_is_a_secret_too(ada, server, site):
    address = f"{site.url}/api/v1/s/k3y-IN-THE-PATH/mcp"
    made = ada.api("POST", "connections/", 201, **server | {"url": address})
    path = f"connections/{made['id']}/"
    assert made["url"] == f"{site.url}/api/v1/s/***/mcp"
    assert "IN-THE-PATH" not in ada.web.get(f"/{path}").text + str(list(Connection.objects.values()))

    ada.api("PUT", path, 200, **made)
    ada.api("PATCH", path, 200, url=address)
    target = access.servers_for(ada.pk)["tracker"]
    assert target.url == address and target.without_secrets("Bad key k3y-IN-THE-PATH.") == "Bad key [secret]."

    assert "headers" in ada.api("PATCH", path, 400, url=address.replace("k3y", "n3w"))["fields"]
    assert "url" in ada.api("PATCH", path, 400, url=made["url"] + "/v2", headers={})["fields"]
    ada.api("PATCH", path, 200, url=f"{site.url}/mcp", headers={})
    assert access.servers_for(ada.pk)["tracker"].url == f"{site.url}/mcp"


def test_another_users_connection_looks_missing(ada, root, server):
    id = ada.api("POST", "connections/", 201, **server)["id"]
    assert root.api("GET", "connections/", 200)["results"] == [] and access.servers_for(root.pk) == {}
    for method in ("GET", "PATCH", "DELETE"):
        root.api(method, f"connections/{id}/", 404)
    assert [root.web.post(f"/connections/{id}/{verb}").status_code for verb in ("", "delete/")] == [404, 404]
    ada.api("DELETE", f"connections/{id}/", 204)


def test_only_an_admin_reaches_a_private_address_and_only_while_one(ada, root, hidden):
    near = {"name": "near", "kind": "mcp", "url": hidden.url}
    assert ada.api("POST", "connections/", 400, **near)["code"] == "target_blocked"
    root.api("POST", "connections/", 201, **near)
    assert access.servers_for(root.pk)["near"].admit is None
    root.is_superuser = False
    root.save()
    assert not access.servers_for(root.pk)["near"].admit.admits("127.0.0.1", hidden.server_port)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "two__parts"}, "name"),
        ({"name": "ends_"}, "name"),
        ({"name": "taken"}, "name"),
        ({"kind": "stdio"}, "kind"),
        ({"command": "program"}, "command"),
        ({"url": ""}, "url"),
        ({"url": "ftp://localhost"}, "url"),
        ({"headers": {"A": "one\r\nB: two"}}, "headers"),
        ({"headers": {"Host": "other"}}, "headers"),
        ({"headers": ["A: b"]}, "headers"),
        ({"api_key": "k"}, "api_key"),
        ({"kind": "tavily", "url": ""}, "api_key"),
    ],
)
def test_bad_input_is_named(ada, server, settings, change, field):
    settings.ZYGOTE_CONFIG = {"external_mcps": [{"name": "taken", "command": "program"}]}
    assert list(ada.api("POST", "connections/", 400, **server | change)["fields"]) == [field]
    assert not Connection.objects.exists()


def test_after_a_change_of_the_sites_secret_a_key_can_be_entered_again(ada, settings):
    id = ada.api("POST", "connections/", 201, name="brave", kind="brave", api_key="old")["id"]
    settings.SECRET_KEY = "another"
    assert "Enter it again" in access.search_services_for(ada.pk)[0].fault
    ada.api("PATCH", f"connections/{id}/", 200, api_key="new")
    assert access.search_services_for(ada.pk)[0].api_key == "new"
