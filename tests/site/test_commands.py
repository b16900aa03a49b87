"""serve, watch, adduser, doctor, and what every command shares."""

import json
import re
import signal
import socket
import subprocess
import sys

import pytest

from tests.site.conftest import delegating
from tests.support.served import Client, Product


@pytest.fixture
def blank(tmp_path):
    with Product(tmp_path) as product:
        yield product


def test_help_loads_no_django_and_touches_no_data(blank):
    done = blank.run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "doctor" in done.stdout
    assert not re.search(r"\| +(django|asyncio|pydantic)$", done.stderr, re.MULTILINE)
    assert list(blank.home.iterdir()) == []


def test_starting_up_loads_no_slow_library(product):
    loaded = product.run("adduser", "ada", PYTHONPROFILEIMPORTTIME="1").stderr
    assert re.findall(r"\| +(anthropic|openai|ollama|mcp|celery|numpy|trafilatura)$", loaded, re.MULTILINE) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask"], "Give a prompt"),
        (["ask", "x", "--max-cost", "1,50"], "--max-cost: must be a number"),
        (["ask", "x", "--energy", "nan"], "--energy: must be a number"),
        (["ask", "x", "--param", "depth"], "must look like NAME=VALUE"),
        (["ask", "x", "--resume", "7"], "takes only --json"),
        (["serve", "--port", "70000"], "from 0 to 65535"),
        (["sevre"], "Did you mean serve?"),
        (["worker"], "needs REDIS_URL"),
        (["movedb"], "Set DATABASE_URL"),
        (["backup", "x.zip"], "There is no data"),
        (["restore", "x.zip"], "x.zip: No such file"),
        (["watch", "--url", "http://127.0.0.1:1"], "needs a token"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(blank, arguments, message):
    failed = blank.run(*arguments, check=False)
    assert failed.returncode in (1, 2)
    assert message in failed.stderr
    assert "Traceback" not in failed.stderr


def test_a_broken_config_or_a_taken_port_stops_serve_with_one_line(blank):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in blank.run("serve", "--port", str(taken.getsockname()[1]), check=False).stderr
    (blank.home / "config.yaml").write_text("max_cost: 5\n")
    [line] = blank.run("serve", "--port", "0", check=False).stderr.splitlines()
    assert line == f"zygote: {blank.home}/config.yaml: max_cost: Unknown key. Did you mean max_cost_usd?"


def test_processes_that_start_together_migrate_once_and_agree_on_the_secret(blank):
    (blank.folder / ".env").write_text("ZYGOTE_URL=http://zygote.test:8000\n")
    started = [blank.start("adduser", name, "--json", stdout=subprocess.PIPE) for name in ("ada", "bob", "ada")]
    users = [json.loads(process.communicate()[0] or blank.log) for process in started]
    assert all(user["password_link"].startswith("http://zygote.test:8000/welcome/") for user in users)
    blank.serve("--no-runner")
    blank.clients += [Client(blank.url, user["username"], user["token"]) for user in users]
    assert [client.list("organisms/") for client in blank.clients] == [[], [], []]


def events_until(watcher, ending):
    events = []
    while not events or events[-1]["type"] != ending:
        events.append(json.loads(watcher.stdout.readline()))
    return events


def test_watch_misses_no_event_across_a_restart_of_the_server(product, model):
    model.script = delegating()
    ada = product.user(admin=True)
    product.serve()
    ada.use(model)
    organism = ada.create("organisms/", name="Watched")
    ada.ask(organism, "How many planets?")
    ways = [["--url", product.url, "--token", ada.token], [organism["id"]]]
    watchers = [product.start("watch", "--json", *way, stdout=subprocess.PIPE) for way in ways]
    first = [events_until(watcher, "prompt_finished") for watcher in watchers]

    product.stop(product.server, signal.SIGKILL)
    product.serve()
    ada.ask(organism, "Sure?")
    stored = ada.list(f"organisms/{organism['id']}/events/")
    for watcher, events in zip(watchers, first, strict=True):
        events += events_until(watcher, "prompt_finished")
        assert events == stored[: len(events)]
        assert product.stop(watcher, signal.SIGINT) == 130

    plain = product.start("watch", stdout=subprocess.PIPE)
    assert re.match(rf" +\d+ [\d:]+ prompt {ada.username} asks: How many planets\?", plain.stdout.readline())
    refused = product.run("watch", "--url", product.url, "--token", "zyg_wrong", check=False)
    assert "does not accept this token" in refused.stderr


def test_watch_can_replay_the_past_and_exit(product, model):
    ada = product.user(admin=True)
    product.serve()
    ada.use(model)
    model.script = delegating()
    organism = ada.create("organisms/", name="Watched")
    ways = [["--url", product.url, "--token", ada.token], []]
    assert [product.run("watch", "--no-follow", *way).stdout for way in ways] == ["", ""]
    ada.ask(organism, "How many planets?")
    for way in ways:
        assert "prompt done My researcher says" in product.run("watch", "--no-follow", *way).stdout


def test_a_second_admin_is_told_whom_the_commands_act_as(product):
    assert "act as" not in product.run("adduser", "ada", "--admin").stderr
    assert "zygote adduser ada" in product.run("adduser", "bob", "--admin").stderr


def test_doctor_is_content_with_a_healthy_site(operator):
    servers = {"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}
    (operator.home / "config.yaml").write_text(json.dumps({"external_mcps": servers}))
    report = operator.run("doctor")
    assert re.search(r"ok +models +openai_compatible:scripted from the environment", report.stdout)
    assert re.search(r"ok +tools +The MCP server time: It offers 2 tools", report.stdout)
    assert report.stderr == ""


def test_doctor_names_each_fault_with_its_remedy(product):
    for name, text in {
        "phenotypes/torn.yaml": "name: [",
        "tools/torn.py": "def (",
        "config.yaml": "external_mcps: {gone: {command: no-such-program}}",
    }.items():
        (product.home / name).parent.mkdir(exist_ok=True)
        (product.home / name).write_text(text)
    report = product.run("doctor", check=False)
    assert report.returncode == 1
    faults = re.findall(r"^FAIL +(\w+) +(.*)\n +-> \w", report.stdout, re.MULTILINE)
    assert [subject for subject, _ in faults] == ["phenotypes", "tools", "tools", "models"]
    for (_, text), expected in zip(faults, ["torn.yaml", "torn.py", "gone", "no model"], strict=True):
        assert expected in text

    (product.home / "zygote.sqlite3").write_bytes(b"not a database" * 100)
    assert re.match(r"FAIL +database .*not a database", product.run("doctor", check=False).stdout)
