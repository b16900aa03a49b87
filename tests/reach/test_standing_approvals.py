"""An approval of an MCP tool covers one server, and not a later one with the same name."""

from threading import Event

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from accounts.connections.models import Connection
from accounts.models import User
from organisms.consent.access import is_approved
from organisms.models import Organism
from tests.reach import odd_server
from tests.reach.test_servers import HEADERS, over_http
from tests.runtime.play import echo
from tests.support.scripted import call, calls

WRITE = call("mine__write", text="x")


def add_server(cast, site, name="mine"):
    created = cast.user.create("connections/", name=name, kind="mcp", url=f"{site.url}/mcp", headers=HEADERS)
    return f"connections/{created['id']}/"


def replace_connection(cast, site, path):
    cast.user.delete(path)
    add_server(cast, site)


def swap_names(cast, site, path):
    assert cast.user.patch(path, name="former").is_success
    assert cast.user.patch(add_server(cast, site, "other"), name="mine").is_success


def change_address(cast, site, path):
    site.pages["/other"] = site.pages["/mcp"]
    assert cast.user.patch(path, url=f"{site.url}/other", headers=HEADERS).is_success


@pytest.mark.parametrize("change", [replace_connection, swap_names, change_address])
@pytest.mark.parametrize("is_approved_first", [False, True])
def test_an_approval_ends_when_its_server_changes(cast, site, change, is_approved_first):
    over_http(site)
    approvals_path = cast.holding("mine__*").path + "approvals/"
    path = None if is_approved_first else add_server(cast, site)
    cast.user.create(approvals_path, tool="mine__write")
    path = path or add_server(cast, site)
    cast.make(WRITE)

    change(cast, site, path)

    assert cast.user.list(approvals_path) == []
    cast.start(WRITE)
    cast.decide(cast.approvals()[0], "always")
    cast.results()
    cast.make(WRITE)


def test_always_for_a_removed_server_stores_no_approval(cast, site):
    over_http(site)
    path = add_server(cast, site)
    cast.holding("mine__*").start(WRITE)
    (request,) = cast.approvals()
    cast.user.delete(path)
    cast.decide(request, "always")
    cast.results()
    assert cast.user.list(cast.path + "approvals/") == []


def test_a_read_only_tool_that_is_replaced_during_a_prompt_is_not_called(cast, site, model, monkeypatch):
    over_http(site)
    path, is_replaced = add_server(cast, site), Event()
    cast.holding("mine__*").turns["lead"] = [calls(call("mine__echo", text="x"), until=is_replaced), echo]
    prompt = cast.send()
    cast.heard_from("lead")
    monkeypatch.setattr(odd_server, "USUAL", [{"name": "echo", "inputSchema": odd_server.TEXT}])
    change_address(cast, site, path)
    is_replaced.set()

    assert "echo is no longer read-only" in cast.until(prompt, "done")["answer"]
    assert "tools/call" not in [request.body.get("method") for request in site.requests if request.command == "POST"]


def test_an_approval_outlasts_saving_and_disabling_its_connection(cast, site):
    over_http(site)
    path, approvals_path = add_server(cast, site), cast.holding("mine__*").path + "approvals/"
    cast.user.create(approvals_path, tool="mine__write")
    assert cast.user.patch(path, url=f"{site.url}/mcp", headers=HEADERS, enabled=False).is_success
    assert cast.user.list(approvals_path) == [{"tool": "mine__write"}]
    assert cast.user.patch(path, enabled=True).is_success
    cast.make(WRITE)


@pytest.mark.django_db(transaction=True)
def test_the_migration_binds_stored_approvals_to_the_current_servers(settings):
    settings.ZYGOTE_CONFIG = {"external_mcps": [{"name": "site", "command": "server"}]}
    user = User.objects.create(username="owner")
    organism = Organism.objects.create(owner=user, name="x")
    Connection.objects.create(owner=user, name="kept", kind="mcp", url="https://kept.example/mcp")
    tools = ["browser_fetch", "kept__write", "site__write", "removed__write"]
    state = MigrationExecutor(connection).migrate([("consent", "0001_initial")])
    for tool in tools:
        state.apps.get_model("consent", "Approval").objects.create(organism_id=organism.pk, user_id=user.pk, tool=tool)

    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    Connection.objects.create(owner=user, name="removed", kind="mcp", url="https://other.example/mcp")

    assert [is_approved(organism.pk, user.pk, tool) for tool in tools] == [True, True, True, False]
    Connection.objects.filter(name="kept").update(url="https://moved.example/mcp")
    assert not is_approved(organism.pk, user.pk, "kept__write")
