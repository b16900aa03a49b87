"""Every URL, socket and MCP tool, tried by an outsider, by a viewer, and signed out.

A route that names an object is held to the usual rules unless a table here excepts it. Any other must be listed.
"""

import re
import sqlite3
import uuid
from contextlib import closing

import httpx
import pytest
from django.urls import get_resolver
from django.urls.resolvers import RegexPattern

from monitor.routing import websocket_application
from tests.api.test_sockets import is_refused, post_form
from tests.inputs.world import KEY, PARAMETER, PRIVATE, SHARED, new_world
from tests.reach.test_mcp_server import connect, use

API = "/api/v1/"


def routes(written):
    return {word.replace("API/", API) for word in written.split()}


PUBLIC = routes("""
    /accounts/login/ /accounts/logout/ /accounts/inactive/ /accounts/password/reset/ /accounts/signup/
    /welcome/{token}/ API/webhooks/{id}/ /admin/login/ API/schema/ API/docs/
""")
ONES_OWN = routes("""
    API/me/ API/connections/ API/providers/ API/models/ API/teams/ API/tokens/ API/phenotypes/ API/organisms/
    API/organisms/import/ API/fossils/ API/fossils/suggestions/ API/fossils/suggestions/{digest}/accept/ API/trials/
    API/improvements/
    / /accounts/password/ /accounts/password/none/ /tokens/ /teams/ /spending/ /examples/lanes/
    /library/ /library/new/ /library/import/ /library/export/ /fossils/ /fossils/suggestions/
    /fossils/suggestions/{digest}/ /connections/ /connections/new/{kind}/ /connections/site/{name}/test/
    /trials/ /trials/new/ /trials/improve/ /trials/sample/
    /organisms/ /organisms/switcher/ /organisms/params/ /organisms/new/ /organisms/import/
    /start/ /start/prompt/ /providers/ /providers/new/ /providers/found/ /models/
""")
"""They show or make only what is the caller's."""
FOR_ADMINS = routes("/invitations/ /invitations/{id}/revoke/ API/invitations/ API/invitations/{pk}/")
OF_THE_TEAM = re.compile(rf"({API}|/)(organisms|prompts|teams|triggers)/")
"""A viewer sees these, and no other object of the owner's."""
HARMLESS = routes("""
    API/organisms/{id}/mutations/preview/ API/organisms/{id}/exports/ /organisms/{id}/exports/ API/prompts/{id}/fork/
    API/organisms/{id}/approvals/{tool}/ /organisms/{id}/genome/{name}/keep/
""")
"""Writes that a viewer may make, since they change only what is the viewer's own."""
READ_ONLY_PAGES = routes("""
    /organisms/{id}/ /organisms/{id}/triggers/ /organisms/{id}/genome/ /organisms/{id}/replay/ /prompts/{id}/evolution/
""")
"""They answer a POST as they do a GET."""
FORMS = routes("""
    /organisms/{id}/triggers/new/{kind}/ /triggers/{id}/ /organisms/{id}/rename/ /organisms/{id}/share/
    /organisms/{id}/decompose/ /organisms/{id}/settings/ /organisms/{id}/approvals/ /teams/{id}/delete/
""")
"""Pages that a viewer may not even open."""
VERBS = {
    "triggers": ("start", "stop", "delete", "secret"),
    "trials": ("cancel", "resume", "discard", "accept", "delete"),
}
BODIES = {
    "teams/{pk}/": {"name": "Taken"},
    "members/": {"username": "otto", "role": "admin"},
    "members/{username}/": {"username": "olive", "role": "viewer"},
    "artifacts/{slug}/": {"content": "Changed"},
    "triggers/": {"kind": "webhook"},
    "message/": {"text": "Hurry"},
}
FIELDS = {"name": "Taken", "text": "Hello", "username": "olive", "role": "viewer", "tool": "browser_fetch"}


def every_route(patterns, prefix="/"):
    for each in patterns:
        route = str(each.pattern)
        if isinstance(each.pattern, RegexPattern):
            route = re.sub(r"\(\?P<(\w+)>[^)]*\)", r"{\1}", route).strip("^$")
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
        if hasattr(each, "url_patterns"):
            yield from every_route(each.url_patterns, route)
        elif "{verb}" in route:
            yield from (route.replace("{verb}", verb) for verb in VERBS[route.split("/")[1]])
        else:
            yield route


@pytest.fixture(scope="module")
def world(migrated_product):
    with new_world(migrated_product) as made:
        yield made


@pytest.fixture(scope="module")
def everything():
    return list(every_route(get_resolver().url_patterns))


@pytest.fixture(scope="module")
def objects(everything):
    listed = PUBLIC | ONES_OWN | FOR_ADMINS
    return [route for route in everything if route not in listed and not route.startswith("/admin/")]


class Visitor:
    """Opens pages with a session, and calls REST with a token."""

    def __init__(self, world, person=None):
        self.browser = httpx.Client(base_url=world.product.url, trust_env=False, timeout=60)
        self.rest = person.http if person else self.browser
        self.url = world.product.url
        self.browser.get("/accounts/login/")
        if person:
            post_form(self.browser, "/accounts/login/", login=person.username, password=person.password)
        self.browser.headers["X-CSRFToken"] = self.browser.cookies["csrftoken"]

    def call(self, method, route, path):
        if route.startswith(API):
            body = next((body for ending, body in BODIES.items() if route.endswith(ending)), {})
            path += "?q=x" if route.endswith("/search/") else ""
            response = self.rest.request(method, self.url + path, json=None if method == "GET" else body)
        else:
            response = self.browser.request(method, path, data=None if method == "GET" else FIELDS)
        assert response.status_code < 500 and KEY not in response.text, f"{method} {route}"
        return response

    def walk(self, routes, address):
        """Each route with each method that it takes."""
        for route in routes:
            for method in ("GET", "POST", *(("PUT", "PATCH", "DELETE") if route.startswith(API) else ())):
                if (response := self.call(method, route, address(route))).status_code != 405:
                    yield method, route, response


@pytest.fixture(scope="module")
def visitors(world):
    made = {name: Visitor(world, getattr(world, name, None)) for name in ("owner", "viewer", "outsider", "nobody")}
    yield made
    for visitor in made.values():
        visitor.browser.close()


@pytest.fixture
def nothing_changes(world, visitors):
    def rows():
        with closing(sqlite3.connect(world.product.home / "zygote.sqlite3")) as database:
            return {
                row for row in database.iterdump() if not re.match(r'INSERT INTO "(django_session|accounts_cache)', row)
            }

    before = rows()
    yield
    assert not rows() ^ before


def anywhere(world):
    return lambda route: route.format(**{name: value or 1 for name, value in world.values(route).items()})


def test_every_route_is_accounted_for(everything, objects, world):
    assert (PUBLIC | ONES_OWN | FOR_ADMINS | HARMLESS | READ_ONLY_PAGES | FORMS) - set(everything) == set()
    assert [route for route in objects if not PARAMETER.search(route) or None in world.values(route).values()] == []


def test_the_owner_finds_each_object(world, visitors, objects):
    """So a 404 in the other tests is a refusal."""
    found = {route: visitors["owner"].call("GET", route, world.real(route)).status_code for route in objects}
    assert {route: status for route, status in found.items() if status not in (200, 302, 405)} == {}


def test_signed_out_one_is_asked_to_sign_in(world, visitors, everything, nothing_changes):
    let_in = [
        f"{method} {route}: {response.status_code}"
        for method, route, response in visitors["nobody"].walk(set(everything) - PUBLIC, anywhere(world))
        if response.status_code != 401
        and not re.match("/(accounts/login|admin)/", response.headers.get("location", ""))
    ]
    assert let_in == []
    hook = world.real(API + "webhooks/{id}/")
    assert {visitors[name].call("POST", API, hook).status_code for name in visitors} == {404}


def test_to_an_outsider_each_object_is_missing(world, visitors, objects, nothing_changes):
    def seen(response, path):
        return response.status_code, re.sub(r"\b\w{64}\b", "CSRF", response.text.replace(path, ""))

    outsider, told = visitors["outsider"], []
    for method, route, response in outsider.walk(objects, world.real):
        absent = outsider.call(method, route, path := world.missing(route))
        if response.status_code != 404 or seen(response, world.real(route)) != seen(absent, path):
            told.append(f"{method} {route}: {response.status_code}, and {absent.status_code} if it is missing")
    assert told == []


def test_a_viewer_reads_what_is_shared_and_changes_nothing(world, visitors, objects, nothing_changes):
    wrong = []
    for method, route, response in visitors["viewer"].walk(set(objects) - HARMLESS, world.real):
        reads = route in READ_ONLY_PAGES or (method == "GET" and route not in FORMS)
        wanted = (200 if reads else 403) if OF_THE_TEAM.match(route) else 404
        if response.status_code != wanted or PRIVATE in response.text:
            wrong.append(f"{method} {route}: {response.status_code}, not {wanted}")
    assert wrong == []


def test_a_viewers_own_writes_leave_the_organism_alone(world, visitors):
    paths = [f"organisms/{world.ids['organisms']}/{part}/" for part in ("export", "approvals")]
    before = [world.owner.read(path) for path in paths]
    assert all(PRIVATE not in response.text for *_, response in visitors["viewer"].walk(HARMLESS, world.real))
    assert [world.owner.read(path) for path in paths] == before


@pytest.mark.parametrize(("name", "hidden"), [("outsider", f"{SHARED}|{PRIVATE}"), ("viewer", PRIVATE)])
def test_no_list_or_form_shows_what_is_anothers(world, visitors, name, hidden):
    ids = world.ids
    filters = {"team": "teams", "organism": "organisms", "phenotype": "phenotypes", "provider": "providers"}
    for route in ONES_OWN:
        for query in ("", *(f"?{field}={ids[kind]}" for field, kind in filters.items())):
            response = visitors[name].call("GET", route, anywhere(world)(route) + query)
            assert not re.search(hidden, response.text), route + query


@pytest.mark.parametrize("name", ["outsider", "viewer"])
def test_only_an_admin_enters_the_admin(world, visitors, everything, name, nothing_changes):
    closed = {route for route in everything if route.startswith("/admin/")} - PUBLIC | FOR_ADMINS
    entered = [
        f"{method} {route}: {response.status_code}"
        for method, route, response in visitors[name].walk(closed, lambda route: PARAMETER.sub("1", route))
        if response.status_code not in (403, 404) and not response.headers.get("location", "").startswith("/admin/")
    ]
    assert entered == []


async def test_every_socket(world):
    assert list(every_route(websocket_application.routes)) == ["/ws/organisms/{id}/", "/"]
    organism = {"id": world.ids["organisms"]}
    assert not await is_refused(world.viewer, organism)
    assert await is_refused(world.outsider, organism)
    assert await is_refused(world.outsider, organism, headers={})


async def test_every_mcp_tool(world, nothing_changes):
    waiting = world.places["waiting"]["prompts"]
    real = {"organism_id": world.ids["organisms"], "task_id": waiting, "request_id": world.ids["request_id"]}
    real |= {"slug": "notes", "text": "Hello", "content": "Changed", "cell": 1, "name": "a.txt"}
    missing = real | {"organism_id": str(uuid.uuid4()), "task_id": str(uuid.uuid4())}
    async with connect(world.outsider) as outsider, connect(world.viewer) as viewer:
        tools = {tool.name: tool for tool in (await viewer.list_tools()).tools}
        del tools["create_organism"], tools["list_organisms"]
        assert (await use(outsider, "list_organisms"))["organisms"] == []
        for name, tool in tools.items():
            asked, absent = ({key: each[key] for key in tool.input_schema["required"]} for each in (real, missing))
            hidden = await use(outsider, name, **asked)
            assert "(not_found)" in hidden and hidden == await use(outsider, name, **absent), name
            if name == "fork_task":  # a viewer may fork, and this prompt has not finished
                assert "(unfinished)" in await use(viewer, name, **asked)
                continue
            seen = await use(viewer, name, **asked)
            assert isinstance(seen, dict) if tool.annotations.read_only_hint else "(forbidden)" in seen, name
    async with httpx.AsyncClient(trust_env=False) as nobody:
        assert (await nobody.post(world.product.url + "/mcp", json={})).status_code == 401
