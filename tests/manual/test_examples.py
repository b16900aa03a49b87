"""Runs the commands of each example's README. tests/tissues/test_example.py runs those of `lanes`."""

import json
import re
import shutil

import pytest

from tests.lab.players import schema_of
from tests.llm import dialects
from tests.manual.pages import blocks
from tests.manual.shell import Shell
from tests.reach.sites import Site, page
from tests.support.scripted import call, calls
from tests.support.served import REPOSITORY


@pytest.fixture
def shell(new_product, model):
    return Shell(new_product(OPENAI_BASE_URL=model.url))


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def follow(shell):
    def run(example, **env):
        shutil.copytree(shell.product.home, shell.folder / f"zygote-{example}")  # already migrated
        return shell.run("".join(blocks(f"examples/{example}/README.md", "sh")), **env)

    return run


def spawn(phenotype, task):
    return call("spawn", phenotype=phenotype, task=task)


def test_every_example_has_a_test():
    examples = {path.parent.name for path in REPOSITORY.glob("examples/*/README.md")} - {"lanes"}
    assert {name for name in examples if f"test_{name.replace('-', '_')}" not in globals()} == set()


def test_minimal(follow, model):
    model.script = lambda request: "The Sun helps." if request.turn else "The Moon pulls."

    assert follow("minimal") == "The Moon pulls.\nThe Sun helps.\n"
    assert "two tides" in model.requests[1].heard and "spawn" not in model.requests[1].tools


def test_general(follow, model):
    def script(request):
        if "Estimate the quantity" in request.system:
            return request.results[-1] if request.turn else calls(call("run_python", code="20_000 // 8"))
        if "spawn" not in request.tools:
            return "Nothing that matters."
        if "You advise" in request.system:
            assert "the bakery's bank" in request.task
            team = [calls(spawn("researcher", "Find."), spawn("estimator", "Count.")), calls(spawn("critic", "Check."))]
        else:
            team = [calls(call("get_phenotypes")), calls(spawn("estimator", "Count."))]
        return team[request.turn] if request.turn < 2 else json.dumps(request.results)

    model.script = script
    (listing, estimate), advice = map(json.loads, follow("general").splitlines())

    assert "estimator" in listing and "2500" in estimate
    assert re.findall(r"Reply from cell \d+ \((\w+)\)", "".join(advice)) == ["researcher", "estimator", "critic"]


def test_outside_apis(follow, model, site):
    site.pages["/forecast"] = page({"daily": {"temperature_2m_min": [-3.5]}})
    site.pages["/chat"] = page("ok")
    turns = [
        calls(call("forecast", latitude=59.9, longitude=10.7), call("time__get_current_time", timezone="Europe/Oslo")),
        calls(call("send_alert", text="Frost tonight.")),
    ]
    model.script = lambda request: turns[request.turn] if request.turn < 2 else json.dumps(request.results)

    output = follow("outside-apis", FORECAST_URL=f"{site.url}/forecast", ALERT_URL=f"{site.url}/chat")

    (_, _, refused), (forecast, time, sent) = map(json.loads, output.splitlines())
    assert "-3.5" in forecast and "Europe/Oslo" in time and "Sent." in sent and "Sent." not in refused
    assert [request.body for request in site.requests if request.route == "/chat"] == [{"text": "Frost tonight."}]


def test_documents(follow, shell, model):
    def script(request):
        if not request.last.count("31 March 2030"):
            return calls(call("search_knowledge", query="lease ends, contract ends"))
        assert "31 December 2027" in request.last and "browser_fetch" not in request.tools
        return 'Butter [[doc.suppliers.csv: "31 December 2027"]], then [[doc.lease.md: "ends on 31 March 2030"]].'

    model.script = script
    output = follow("documents")

    assert output.count("found: doc.lease.md") == output.count("found: doc.suppliers.csv") == 2
    assert "NOT FOUND" not in output and "Warning" not in shell.errors


def test_providers(follow, site):
    def speaking(kind, answer):
        def respond(request):
            judging = '"verdict"' in json.dumps(request.body.get("tools"))
            verdict = json.dumps({"quality": 90, "intent": 90, "flags": [], "reason": "Fine."})
            text, made = ("", [("verdict", verdict)]) if judging else answer(request.body["messages"])
            body = dialects.reply(kind, text, made, streamed=request.body.get("stream", False))
            return page(body, type="text/event-stream")

        return respond

    def editor(messages):
        if len(messages) == 1:
            return "", [("spawn", json.dumps({"phenotype": "reader", "task": text})) for text in ("Bridge", "Ferry")]
        return f"Digest of {json.dumps(messages[-1]).count('Shortened.')} texts.", []

    site.pages["/v1/messages"] = speaking("anthropic", editor)
    site.pages["/api/chat"] = speaking("ollama", lambda messages: ("Shortened.", []))

    output = follow("providers", ANTHROPIC_API_KEY="test-key", ANTHROPIC_BASE_URL=site.url, OLLAMA_HOST=site.address)

    assert "Digest of 2 texts." in output
    asked = {(request.route, request.body["model"]) for request in site.requests if request.route in site.pages}
    assert asked == {("/v1/messages", "claude-sonnet-5-6"), ("/api/chat", "qwen3")}


def test_everything(follow, shell, model):
    def script(request):
        if "route" in schema_of(request):
            return json.dumps({"route": "sensitive" if "lawyer" in request.task else "routine"})
        if "order_status" not in request.tools:
            return "Sound."
        if not request.turn:
            number = int(re.search(r"order (\d+)", request.task)[1])
            return calls(call("order_status", number=number), call("search_knowledge", query="late orders"))
        if request.turn == 1 and "refund its postage" in request.last:
            return calls(spawn("critic", "May I refund the postage?"))
        late = re.search(r'"days_late":(\d+)', request.results[0])[1]
        return f'We [[doc.policy.md: "refund its postage"]].\nAnswer: {late}'

    model.script = script
    output = follow("everything", MODEL="openai_compatible:scripted")

    assert "For a person to answer: Your kettle" in output
    report = (shell.folder / "zygote-everything/report.md").read_text()
    assert "Answer: 7" in report and "critic" in report
    assert re.findall(r"^(.+?) +2 +100%", output, re.MULTILINE) == ["help_desk", "single cell"], output
