"""MCP servers as cells' tools: the reference servers for time and git, and one that misbehaves."""

import json
import random
import subprocess

import pytest
from mcp_types import CallToolResult

from accounts.connections.access import Target
from accounts.errors import Refusal
from accounts.outbound import Guard
from cells.external import servers, sessions
from cells.external.catalogue import alias, catalogue_of
from tests.reach import odd_server
from tests.reach.cast import Cast
from tests.reach.sites import moved, page
from tests.support.scripted import TOOL_NAME, call

HEADERS = {"Authorization": "Bearer the-users-token"}


def over_http(site):
    """The odd server at /mcp. It forgets its sessions when the set that this returns is cleared."""
    known = set()

    def answer(request):
        session = request.headers["Mcp-Session-Id"]
        if request.command != "POST":
            return page(status=405)
        if request.headers["Authorization"] != HEADERS["Authorization"]:
            return page(status=401)
        if request.body.get("method") == "initialize":
            known.add(session := str(len(site.requests)))
        elif session not in known:
            return page(status=404 if session else 400)
        if (request.body.get("params") or {}).get("name") == "die":
            return None
        reply = odd_server.answer(request.body, f"{request.path} {request.headers['Authorization']}")
        event = f"event: message\ndata: {json.dumps(reply)}\n\n"
        return page(event, "text/event-stream", Mcp_Session_Id=session) if reply else page(status=202)

    site.pages["/mcp"] = answer
    return known


def test_the_reference_time_server_through_a_profile(cast):
    convert = call("time__convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    cast.holding(on=["clock"], tool_profiles=["clock"])
    good, bad, lacking = cast.make(convert, call("time__get_current_time", timezone="Mars"), call("time__convert_time"))
    assert "T21:00:00+09:00" in good and "Mars" in bad and "source_timezone: Field required" in lacking
    assert cast.tools == ["time__convert_time", "time__get_current_time"]
    assert cast.health()["time"]["status"] == "ok"


def test_the_reference_git_server_reads_freely_and_writes_once_approved(cast, tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    git("init", "-q")
    (tmp_path / "plan.txt").write_text("A plan.")
    assert "plan.txt" in cast.holding("git__*").make(call("git__git_status", repo_path=str(tmp_path)))[0]

    arguments = {"repo_path": str(tmp_path), "files": ["plan.txt"]}
    for decision, status in (("refuse", "??"), ("always", "A ")):
        cast.start(call("git__git_add", **arguments))
        (request,) = cast.approvals()
        assert (request["tool"], request["arguments"]) == ("git__git_add", arguments)
        cast.decide(request, decision)
        cast.results()
        assert git("status", "--short")[:2] == status
    cast.make(call("git__git_add", **arguments))


def test_a_process_gets_only_the_listed_environment_and_serves_one_payer(new_cast, reaching):
    ada, bob = (json.loads(new_cast().holding("odd__where").make(call("odd__where"))[0]) for _ in range(2))
    set_by_python = ("LC_CTYPE", "__CF_USER_TEXT_ENCODING")
    env = {name: value for name, value in ada["env"].items() if name not in set_by_python}
    assert env == {"GIVEN": "plain", "API_TOKEN": "[secret]"}
    assert ada["pid"] != bob["pid"] and ada["cwd"] == str(reaching.home / "mcp" / "odd")


def test_an_odd_tool_or_an_absent_server_costs_only_itself(cast):
    short = alias(f"odd__{odd_server.LONG_NAME}")
    cast.holding("odd__*", "odd__missing", "absent__*", "unknown__tool")
    looked_up, picture = cast.make(call(short, text="x", other=None), call("odd__picture"))
    assert looked_up == f'{odd_server.LONG_NAME} got {{"text": "x"}}'
    assert "image/png" in picture and '{"a": 1}' in picture
    assert {"odd__echo", "odd__recursive", "odd__schemaless", "odd__good_header", short} <= set(cast.tools)
    assert "odd__die" not in cast.tools  # its profile is off
    health = cast.health()
    assert {name: each["status"] for name, each in health.items()} == {
        "odd": "degraded",
        "absent": "down",
        "unknown": "down",
    }
    assert set(health["odd"]["left_out"]) == {
        f"odd__{name}" for name in ("missing", "no_object", "no_such_type", "odd_argument", "bad_header")
    }


def test_a_server_that_dies_is_started_again(cast):
    (died,) = cast.holding("odd__*", on=["risky"]).make(call("odd__die"))
    assert "It stopped" in died and cast.health()["odd"]["status"] == "down"
    assert cast.make(call("odd__echo", text="back")) == ['echo got {"text": "back"}']
    assert cast.health()["odd"]["status"] == "degraded"


def test_a_call_that_hangs_holds_up_no_other_and_the_operator_says_what_reads(cast):
    hung, written = cast.holding("hasty__*").make(call("hasty__hang"), call("hasty__write", text="x"))
    assert "did not answer within 3 seconds" in hung and "write got" in written
    cast.start(call("hasty__echo"))
    cast.decide(*cast.approvals(), "once")
    assert cast.results() == ["echo got {}"]


def test_with_uploads_even_a_read_only_tool_asks(cast):
    cast.holding("odd__echo").upload("The code is 4711.")
    cast.start(call("odd__echo", text="4711"))
    (request,) = cast.approvals()
    assert "uploaded documents" in request["text"]
    cast.decide(request, "refuse", "Keep it here.")
    assert "Keep it here." in cast.results()[0]


def test_a_users_server_gets_their_secrets_and_serves_them_alone(new_cast, site, reaching):
    known, ada, bob = over_http(site), new_cast().holding("mine__*"), new_cast().holding("mine__*")
    made = ada.user.create(
        "connections/", name="mine", kind="mcp", url=f"{site.url}/mcp?key=in-the-query", headers=HEADERS
    )
    assert ada.make(call("mine__where")) == ["/mcp?key=[secret] Bearer [secret]"]
    assert "You have no tool" in bob.make(call("mine__where"))[0]
    assert bob.user.post(f"connections/{made['id']}/test/").status_code == 404
    assert bob.user.get(ada.path + "servers/").status_code == 404

    ada.act(ada.path + "approvals/", tool="mine__write")
    known.clear()
    assert ada.make(call("mine__write", text="x")) == ['write got {"text": "x"}']
    assert "failed" in ada.make(call("mine__die"))[0]
    assert "fail got {}" in ada.make(call("mine__fail"))[0]

    ada.user.patch(f"connections/{made['id']}/", headers={"Authorization": "Bearer wrong"})
    assert ada.user.post(f"connections/{made['id']}/test/").json()["code"] == "not_authorized"
    everything = reaching.log + str(ada.user.read(ada.path + "export/"))
    assert "in-the-query" not in everything and "the-users-token" not in everything


def test_the_profile_mcp_gives_every_server_and_zygote_can_be_its_own(new_product, model):
    product = new_product()
    product.serve()
    user = product.user(admin=True)
    user.use(model)
    user.create("connections/", name="zygote", kind="mcp", url=f"{product.url}/mcp", headers=user.headers)
    cast = Cast(user, model).holding(tool_profiles=["mcp"])
    cast.make()
    assert cast.tools == []
    user.patch(cast.path, settings={"tool_profiles": ["mcp"]})
    assert cast.organism["id"] in cast.make(call("zygote__list_organisms"))[0]


@pytest.mark.parametrize("fault", ["blocked", "redirects", "hangs", "no MCP", "too large"])
async def test_a_server_that_fails_is_refused_and_then_left_alone(site, hidden, monkeypatch, fault):
    monkeypatch.setattr(sessions, "START_SECONDS", 0.5 if fault == "hangs" else 30)
    answers = {
        "redirects": moved(hidden.url),
        "hangs": site.hang,
        "too large": page(bytes(17 << 20), "application/json"),
    }
    site.pages["/mcp"] = answers.get(fault, page("<html>Welcome</html>"))
    target = Target("x", "mcp", (hidden if fault == "blocked" else site).url + "/mcp", admit=Guard((site.address,)))
    codes = {"blocked": "target_blocked", "hangs": "timeout", "too large": "too_large"}
    made = []
    for _ in range(2):
        with pytest.raises(Refusal) as refusal:
            await sessions.session_with(target, 1)
        assert refusal.value.code == codes.get(fault, "tool_error")
        made.append(sessions._sessions.here()[1, "x"])
    assert made[0] is made[1] and hidden.dialled == 0


async def test_cells_do_not_wait_long_for_a_server_that_hung_last_time(site, monkeypatch):
    site.pages["/mcp"], target = site.hang, Target("x", "mcp", f"{site.url}/mcp", headers=HEADERS)
    monkeypatch.setattr(sessions, "RETRY_SECONDS", 0)
    monkeypatch.setattr(sessions, "GLANCE_SECONDS", 0.01)
    for seconds, said in ((0.2, "did not answer within"), (3600, "has stopped answering")):
        monkeypatch.setattr(sessions, "START_SECONDS", seconds)
        with pytest.raises(Refusal, match=said):
            await sessions.session_with(target, 1)
    sessions._sessions.here()[1, "x"].end()
    over_http(site)
    assert "x__echo" in (await sessions.session_with(target, 1, retry=True)).catalogue.tools


@pytest.mark.parametrize(
    ("get_page", "expected_tools", "request_count"),
    [
        ({None: ("a", ""), "": ("b", "2"), "2": ("", "3"), "3": ("c", None)}.get, "abc", 4),
        ({None: ("a", "1"), "1": ("b", "2"), "2": ("c", "1")}.get, "abc", 3),
        (lambda cursor: ("a", ""), "a", 2),
        ({None: ("a", "")}.get, "a", 2),
        (lambda cursor: ("a", f"{cursor}+"), "a", 11),
    ],
    ids=["empty cursor", "cycle", "empty cursor repeats", "empty cursor refused", "endless cursors"],
)
async def test_tool_listing_pagination(site, get_page, expected_tools, request_count):
    over_http(site)
    answer_other, cursors = site.pages["/mcp"], []

    def answer(request):
        if (request.body or {}).get("method") != "tools/list":
            return answer_other(request)
        cursors.append((request.body.get("params") or {}).get("cursor"))
        reply = {"error": {"code": -32602, "message": "Invalid cursor."}}
        if listing := get_page(cursors[-1]):
            names, next_cursor = listing
            tools = [{"name": name, "inputSchema": odd_server.TEXT} for name in names]
            reply = {"result": {"tools": tools} | ({} if next_cursor is None else {"nextCursor": next_cursor})}
        return page({"jsonrpc": "2.0", "id": request.body["id"]} | reply)

    site.pages["/mcp"] = answer
    session = await sessions.session_with(Target("x", "mcp", f"{site.url}/mcp", headers=HEADERS), 1)
    session.end()
    assert list(session.catalogue.tools) == [f"x__{name}" for name in expected_tools]
    assert len(cursors) == request_count


@pytest.mark.parametrize(
    ("texts", "structured", "expected"),
    [
        (["Found 1 row."], {"rows": ["é"]}, 'Found 1 row.\n{"rows": ["é"]}'),
        (['{"count": 1}'], {"count": 1, "id": 7}, '{"count": 1}\n{"count": 1, "id": 7}'),
        (["Found.", '{ "b":2, "a":1 }'], {"a": 1, "b": 2}, 'Found.\n{ "b":2, "a":1 }'),
        (["42"], {"result": "42"}, "42"),
        (["a", '{"b": 1}'], {"result": ["a", {"b": 1}]}, 'a\n{"b": 1}'),
        ([], {"result": []}, '{"result": []}'),
    ],
)
def test_structured_content_is_included_unless_the_text_repeats_it(texts, structured, expected):
    content = [{"type": "text", "text": text} for text in texts]
    result = CallToolResult.model_validate({"content": content, "structuredContent": structured})
    assert servers._text_of(result) == expected


def test_any_listing_gives_valid_distinct_names_and_storable_schemas():
    chance = random.Random(5)
    keys = ["type", "properties", "items", "$ref", "anyOf", "allOf", "enum", "required", "const", "not", "x"]

    def junk(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([None, True, 1, "object", "array", "#", "#/properties", "\x00\ud800", [], {}])
        if chance.random() < 0.2:
            return [junk(depth - 1) for _ in range(2)]
        return {key: junk(depth - 1) for key in chance.sample(keys, 2)}

    names = {"".join(chance.choices("a._é /", k=chance.choice([4, 70]))) for _ in range(400)}
    catalogue = catalogue_of(Target("s", "mcp"), [{"name": name, "inputSchema": junk(4)} for name in sorted(names)])
    assert catalogue.tools and catalogue.left_out and len(catalogue.tools) + len(catalogue.left_out) == len(names)
    for name, offered in catalogue.tools.items():
        assert TOOL_NAME.fullmatch(name) and offered.spec.parameters["type"] == "object"
        assert b"\\u0000" not in json.dumps(offered.spec.parameters, ensure_ascii=False).encode()
