"""What one user may send."""

import json

import pytest
from asgiref.sync import async_to_sync
from django.test import Client

from accounts import allowance
from monitor.mcp.gate import mcp_application
from tests.api.conftest import admin, organism, outsider, owner, path, team  # noqa: F401
from tests.api.people import body_of

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(allowance, "_buckets", {})
    monkeypatch.setattr(allowance, "time", made := Clock())
    return made


def test_too_many_requests_wait_and_hold_up_nobody_else(owner, outsider, monkeypatch, clock):
    monkeypatch.setattr(allowance, "REQUESTS_A_MINUTE", 3)
    assert [owner.get("me/").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert owner.get("me/")["Retry-After"] == "20" and outsider.get("me/").status_code == 200
    browser = Client()
    browser.force_login(owner.user)
    assert browser.post("/teams/", {"name": "x"}).status_code == 429
    clock.now = 20
    assert [owner.get("me/").status_code for _ in range(2)] == [200, 429]


def test_past_a_days_data_one_can_still_read_and_delete(owner, path, monkeypatch):
    monkeypatch.setattr(allowance, "BYTES_A_DAY", 2500)
    replies = [owner.put(path + "artifacts/notes/", content=letter * 1000) for letter in "abc"]
    assert body_of(replies[2], 429)["code"] == "too_much_data"
    assert owner.read(path + "artifacts/notes/")["content"] == "b" * 1000
    assert owner.call("DELETE", path).status_code == 204


def test_a_site_admin_has_no_allowance(owner, monkeypatch):
    monkeypatch.setattr(allowance, "REQUESTS_A_MINUTE", 1)
    owner.user.is_superuser = True
    owner.user.save()
    assert {owner.get("me/").status_code for _ in range(3)} == {200}


def test_mcp_counts_against_the_same_allowance(transactional_db, owner, monkeypatch):
    monkeypatch.setattr(allowance, "REQUESTS_A_MINUTE", 1)
    owner.read("me/")
    sent = []

    async def send(message):
        sent.append(message)

    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {owner.token}".encode())]
    async_to_sync(mcp_application)({"headers": headers}, None, send)
    assert (sent[0]["status"], json.loads(sent[1]["body"])["code"]) == (429, "too_many_requests")
