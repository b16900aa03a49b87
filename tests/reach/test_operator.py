"""The operator's tools/*.py and external_mcps."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from cells.external import functions
from cells.tools.base import TOOLS
from genome import registry
from tests.support.scripted import call
from zygote_site.config import parse_config

FILE = '''
from functools import cache
from os.path import join
from pydantic import BaseModel
import socket

class Place(BaseModel):
    name: str

@cache
def cached(cell: int) -> int:
    """Is wrapped."""
    return cell + 1

def visit(place: Place) -> str:
    """Takes a model."""
    return place.name

def _helper(x): ...
def undescribed(x: int): ...
def untyped(x): "Has no type."
def reply(text: str): "Takes a name."
def unsayable(x: socket.socket): "Has no schema."
'''


def test_a_typed_function_is_a_tool(cast):
    days = [call("days_between", start="2024-02-01", end=end) for end in ("2024-03-01", "2023-01-01", "soon")]
    good, refused, invalid, crashed = cast.holding("days_between", "crash").make(*days, call("crash"))
    assert good == '{"days":29}' and "The end is before the start." in refused and "end: Input should be" in invalid
    assert "KeyError" in crashed and "INNER-DETAIL" not in crashed


def test_a_file_can_ask_for_approval(cast):
    cast.holding("send_mail").start(call("send_mail", to="ada", on="2030-01-02"))
    (request,) = cast.approvals()
    assert request["arguments"] == {"to": "ada", "on": "2030-01-02"}
    cast.decide(request, "once")
    assert cast.results() == ["Sent to ada in 2030."]


async def test_a_broken_file_or_function_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(functions, "TOOLS", tools := dict(TOOLS))
    monkeypatch.setattr(registry, "TOOLS", {})
    (tmp_path / "broken.py").write_text("def (")
    (tmp_path / "mixed.py").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    faults = functions.load_tools(tmp_path)

    assert set(registry.TOOLS) == {"cached", "visit"} and tools["reply"] is TOOLS["reply"]
    for name, fault in zip(("SyntaxError", "undescribed", "untyped", "reply", "unsayable"), faults, strict=True):
        assert name in fault
    for name, arguments, result in (("cached", {"cell": 1}, "2"), ("visit", {"place": {"name": "Oslo"}}, "Oslo")):
        assert await tools[name].function(None, **tools[name].parse(arguments)) == result


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{a: {}}", "either a command or a url"),
        ("{a: {command: x, headers: {b: c}}}", "headers with a url"),
        ("{a: {comand: x}}", "comand"),
        ("{a__b: {command: x}}", "single hyphens"),
        ("{a: {command: x, env: [NOT_SET_ANYWHERE]}}", "NOT_SET_ANYWHERE is not set"),
        ("[{command: x}]", "a name of its own"),
    ],
)
def test_a_wrong_server_is_named_at_start(entry, said):
    with pytest.raises(ImproperlyConfigured, match=said):
        parse_config(f"external_mcps: {entry}", "config.yaml")
