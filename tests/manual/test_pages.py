"""The manual's links, data and lists, against the files and the code."""

import json
import re
import tomllib

import pytest
import yaml
from playwright.sync_api import expect

from cells.tools.base import TOOLS
from genome.schema import Blueprint, parse_blueprint
from tests.manual.pages import PAGES, anchors, blocks, everywhere, links, text_of
from tests.support.served import REPOSITORY
from tests.web.conftest import ada, organism, tab  # noqa: F401
from tests.web.stories import watch
from zygote_site.config import parse_config


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for address in links(name):
        if not address.startswith("http"):
            path, _, anchor = address.partition("#")
            target = ((REPOSITORY / name).parent / path).resolve() if path else REPOSITORY / name
            assert target.exists(), address
            assert not anchor or anchor in anchors(target), address


def test_every_page_and_example_is_listed():
    assert {name for name in PAGES if name.startswith("docs/")} <= set(links("README.md"))
    examples = {str(path.relative_to(REPOSITORY / "examples")) for path in REPOSITORY.glob("examples/*/README.md")}
    assert examples <= set(links("examples/README.md"))


def test_every_tool_and_field_is_described():
    tools, phenotypes = text_of("docs/tools.md"), text_of("docs/phenotypes.md")
    built_in = [name for name, tool in TOOLS.items() if tool.function.__module__.startswith("cells.tools.")]
    assert built_in and [name for name in built_in if f"`{name}(" not in tools] == []
    assert [name for name in Blueprint.model_fields if f"`{name}`" not in phenotypes] == []


def test_the_samples_of_configuration_are_valid(monkeypatch):
    for name in ("TICKETS_TOKEN", "TRACKER_TOKEN"):
        monkeypatch.setenv(name, "token")
    for name in ("docs/settings.md", "docs/tools.md", "docs/mcp.md"):
        assert all(parse_config(block, name) for block in blocks(name, "yaml"))
    [params] = [block for block in blocks("docs/phenotypes.md", "yaml") if block.startswith("params:")]
    assert parse_blueprint({"name": "x", "description": "x", "system_prompt": "x"} | yaml.safe_load(params)).params
    for _, block in everywhere("json"):
        assert all(json.loads(value) for value in re.split(r"\n(?=\{)", block))
    assert all(tomllib.loads(block) for _, block in everywhere("toml"))


def test_the_monitors_plugin(tab, ada, organism):  # noqa: F811
    [plugin] = blocks("docs/architecture.md", "js")
    ada.ask(organism, "Hello")
    tab.route("**/plugins/ledger.js", lambda route: route.fulfill(body=plugin, content_type="text/javascript"))
    watch(tab, ada, organism)
    tab.get_by_role("tab", name="Census").click()
    expect(tab.get_by_role("tabpanel")).to_have_text("1 cells")
