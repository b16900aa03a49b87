"""The event socket of a real server."""

import asyncio
import json
import re
import uuid
from contextlib import asynccontextmanager

import aiohttp
import httpx
import pytest

from tests.support.processes import free_port


@pytest.fixture
def ada(served, model):
    user = served.user(admin=True)
    user.use(model)
    return user


@pytest.fixture
def organism(ada):
    made = ada.create("organisms/", name="Tides")
    ada.ask(made, "Hello")
    return made


@asynccontextmanager
async def watching(user, organism, after=0, headers=None):
    address = f"{user.url}/ws/organisms/{organism['id']}/?after={after}"
    async with (
        asyncio.timeout(60),
        aiohttp.ClientSession(headers=user.headers if headers is None else headers) as http,
        http.ws_connect(address) as socket,
    ):
        yield socket


async def events_until(socket, last):
    events = []
    while not events or events[-1]["seq"] < last:
        events += json.loads(await socket.receive_str()).get("events", [])
    return events


async def closing_code(socket):
    async for _ in socket:
        pass
    return socket.close_code


async def is_refused(user, organism, **options):
    try:
        async with watching(user, organism, **options):
            return False
    except aiohttp.WSServerHandshakeError as refusal:
        return refusal.status in (400, 403)


def log_of(user, organism):
    return user.list(f"organisms/{organism['id']}/events/", limit=1000)


def post_form(browser, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
    assert browser.post(path, data=fields | {"csrfmiddlewaretoken": token}).status_code == 302


@pytest.fixture
def browser(ada):
    with httpx.Client(base_url=ada.url, timeout=60, trust_env=False) as client:
        post_form(client, "/accounts/login/", login=ada.username, password=ada.password)
        yield client


def cookies_of(browser):
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}


async def test_it_catches_up_from_any_number_and_then_follows(ada, organism):
    stored = len(log_of(ada, organism))
    async with watching(ada, organism, 2) as behind, watching(ada, organism, stored) as level:
        ada.ask(organism, "Again")
        log = log_of(ada, organism)
        assert await events_until(behind, len(log)) == log[2:]
        assert await events_until(level, len(log)) == log[stored:]


async def test_a_log_longer_than_a_frame_arrives_whole_while_it_grows(ada, organism):
    export = ada.read(f"organisms/{organism['id']}/export/")
    events = export["events"]
    note = events[-1] | {"type": "progress", "data": {"text": "x"}}
    events += [note | {"seq": seq} for seq in range(len(events) + 1, 2501)]
    long = ada.create("organisms/import/", **export)
    async with watching(ada, long) as socket:
        ada.ask(long, "Again")
        last = ada.read(f"organisms/{long['id']}/")["last_seq"]
        assert [event["seq"] for event in await events_until(socket, last)] == list(range(1, last + 1))


@pytest.mark.parametrize("after", ["x", "-1", "999999", "9" * 30])
async def test_a_number_outside_the_log_closes_it(ada, organism, after):
    async with watching(ada, organism, after) as socket:
        assert await closing_code(socket) == 4400


async def test_odd_messages_from_a_viewer_are_ignored(ada, organism):
    async with watching(ada, organism) as socket:
        for odd in ("{", "[" * 5000, '{"open_cell": "x"}', '{"open_cell": 1e99}', '{"open_cell": 1}'):
            await socket.send_str(odd)
        await socket.send_bytes(b"\xff")
        ada.ask(organism, "Again")
        log = log_of(ada, organism)
        assert await events_until(socket, len(log)) == log


async def test_outsiders_strangers_and_missing_organisms_are_refused_alike(served, ada, organism):
    assert await is_refused(served.user(admin=True), organism)
    assert await is_refused(ada, organism, headers={})
    assert await is_refused(ada, organism, headers={"Authorization": "Bearer wrong"})
    assert await is_refused(ada, {"id": uuid.uuid4()})


async def test_a_session_counts_only_from_our_own_pages(ada, organism, browser):
    cookies = cookies_of(browser)
    assert not await is_refused(ada, organism, headers=cookies | {"Origin": ada.url})
    assert await is_refused(ada, organism, headers=cookies)
    for origin in ("https://elsewhere.example", f"http://127.0.0.1:{free_port()}", "null", "http://["):
        assert await is_refused(ada, organism, headers=cookies | {"Origin": origin}), origin


async def test_signing_out_closes_it(ada, organism, browser):
    async with watching(ada, organism, headers=cookies_of(browser) | {"Origin": ada.url}) as socket:
        post_form(browser, "/accounts/logout/")
        assert await closing_code(socket) == 4401


@pytest.mark.parametrize("loss", ["removed", "unshared", "team deleted", "decomposed"])
async def test_losing_access_closes_it(served, ada, organism, loss):
    bo, crew = served.user(), ada.create("teams/", name="Crew")
    team, path = f"teams/{crew['id']}/", f"organisms/{organism['id']}/"
    ada.create(team + "members/", username=bo.username, role="viewer")
    ada.patch(path, team=crew["id"])
    async with watching(bo, organism) as socket:
        await events_until(socket, 1)
        {
            "removed": lambda: ada.delete(f"{team}members/{bo.username}/"),
            "unshared": lambda: ada.patch(path, team=None),
            "team deleted": lambda: ada.delete(team),
            "decomposed": lambda: ada.delete(path),
        }[loss]().raise_for_status()
        assert await closing_code(socket) == 4404
    assert await is_refused(bo, organism)


async def test_long_answers_arrive_in_frames_that_a_default_client_accepts(ada, model):
    ada.create("phenotypes/", name="long", description="Long.", kind="script", code="emit('é' * 150_000)")
    organism = ada.create("organisms/", name="Long", root="long")
    for _ in range(8):
        ada.ask(organism, "Go.")
    last_seq, seqs = ada.read(f"organisms/{organism['id']}/")["last_seq"], []
    async with watching(ada, organism) as socket:
        while len(seqs) < last_seq:
            frame = await socket.receive_str()
            assert len(frame.encode()) <= 1_000_000
            seqs += [event["seq"] for event in json.loads(frame)["events"]]
    assert seqs == list(range(1, last_seq + 1))


async def test_one_event_over_the_frame_limit_is_sent_and_a_clients_message_stays_bounded(ada):
    ada.create("phenotypes/", name="huge", description="Huge.", kind="script", code="emit('x' * 2_000_000)")
    organism = ada.create("organisms/", name="Huge", root="huge")
    async with watching(ada, organism) as socket:
        ada.ask(organism, "Go.")
        events = await events_until(socket, ada.read(f"organisms/{organism['id']}/")["last_seq"])
        assert len(events[-1]["data"]["answer"]) == 2_000_000
        await socket.send_str("x" * 2_000_000)
        assert await closing_code(socket) in (1006, 1009)
