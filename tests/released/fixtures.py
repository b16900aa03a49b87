"""Reading and installing the fixtures that commit e5332d3 wrote."""

import gzip
import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from aiohttp import web

from tests.released.scenario import build_reply, get_request_key
from tests.support.scripted import ScriptedModel

FIXTURE_DIRECTORY = Path(__file__).parent / "e5332d3"
MANIFEST = json.loads((FIXTURE_DIRECTORY / "manifest.json").read_text())
# These are computed for each response, so they may change without any loss of stored data.
DERIVED_FIELDS = {"findings", "fault", "local", "reasons"}


def read_gzip(name):
    return gzip.decompress((FIXTURE_DIRECTORY / name).read_bytes())


RECORDED_RESPONSES = json.loads(read_gzip("responses.json.gz"))


def get_path(kind, name):
    """The REST path of the fixture's organism, prompt or trial of this name."""
    return f"{kind}/{MANIFEST[kind][name]}/"


def assert_contains(actual, expected, location, ignored_fields=DERIVED_FIELDS):
    """Asserts equality, except that an object in `actual` may have more fields."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict), location
        for field in expected.keys() - ignored_fields:
            assert field in actual, f"{location} lacks the field {field}"
            assert_contains(actual[field], expected[field], f"{location}.{field}", ignored_fields)
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{location}: expected {expected}, got {actual}"
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_contains(*pair, f"{location}[{index}]", ignored_fields)
    else:
        assert actual == (pytest.approx(expected) if isinstance(expected, float) else expected), (
            f"{location}: expected {expected!r}, got {actual!r}"
        )


class ScenarioModel(ScriptedModel):
    """Answers as scenario.py says, and also serves the fixture's search connection."""

    def __init__(self):
        super().__init__(build_reply)
        self.judge = build_reply
        self.search_api_keys = []
        self._ids = itertools.count(10_000)  # the stored transcripts hold the lower call ids

    def get_requests(self, key):
        return [request for request in list(self.requests) if get_request_key(request) == key]

    async def _route(self, http):
        if http.path.endswith("/web/search"):
            self.search_api_keys.append(http.headers.get("X-Subscription-Token"))
            return web.json_response({"query": {}, "web": {"results": [{"title": "A", "url": "https://a.example/"}]}})
        return await super()._route(http)


# Both functions put `model_url` into the released files. An edit over REST would require the stored keys again.
def install_data_directory(product, model_url):
    with ZipFile(FIXTURE_DIRECTORY / "home.zip") as archive:
        archive.extractall(product.home)
    with closing(sqlite3.connect(product.home / "zygote.sqlite3", autocommit=True)) as database:
        database.execute("UPDATE accounts_provider SET base_url = ?", [model_url])
        database.execute("UPDATE connections_connection SET url = ?", [model_url])
    if "DATABASE_URL" in product.env:
        product.run("movedb")


def restore_backup(product, model_url):
    path = product.folder / "backup.zip"
    with ZipFile(FIXTURE_DIRECTORY / "backup.zip") as source, ZipFile(path, "w") as target:
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(MANIFEST["model_url"].encode(), model_url.encode()))
    product.run("restore", path)
