"""The `evolution` phenotype on the runtime."""

import signal
from collections import Counter

from markdown_it import MarkdownIt

from lab.evolution.roles import written
from tests.lab.conftest import PROBLEM, evolve
from tests.lab.players import breeders, part, role_of, worth
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls


def test_a_default_run(ada, model, served):
    model.script = breeders()
    prompt, report = evolve(ada)

    roles = {"generator": 6, "judge": 18, "mutator": 8, "crossbreeder": 4, "referee": 6}
    assert Counter(map(role_of, model.requests)) == roles
    champion, ideas = report["champion"], {idea["text"]: idea for idea in report["ideas"]}
    assert prompt["answer"].startswith(champion["text"]) and champion["score"] == max(map(worth, ideas))
    assert Counter(idea["status"] for idea in ideas.values()) == {"champion": 1, "alive": 2, "culled": 15}
    assert [each["count"] for each in report["operators"]] == [6, 8, 4] and len(report["edges"]) == 16
    for request in model.requests:
        if role_of(request) == "mutator":
            assert part(request, "criticism") == ideas[part(request, "idea")]["criticism"]
    assert len({request.task for request in model.requests[:6]}) == 6, "the founders were all asked the same"

    path = f"prompts/{prompt['id']}/evolution/"
    assert ada.read(path, after=report["seq"])["ideas"] == []
    assert ada.get(path, number=2).status_code == served.user().get(path).status_code == 404
    copy = ada.create("organisms/import/", **ada.read(f"organisms/{prompt['organism']}/export/"))
    (start,) = ada.list(f"organisms/{copy['id']}/evolutions/")
    assert ada.read(f"prompts/{start['prompt']}/evolution/")["ideas"] == report["ideas"]


def test_roles_criteria_and_models_can_be_changed(ada, model):
    ada.use(model, "strict", model_id="strict", default=False)
    ada.create("phenotypes/", name="idea_judge", kind="reflex", description="Mine.", system_prompt="Be harsh.")
    usual = breeders()
    sheet = '{"criticism": "", "scores": {"cost": 1, "charm": 0.2}}'
    model.script = lambda request: sheet if role_of(request) == "judge" else usual(request)
    _, report = evolve(ada, {"generations": 1, "criteria": {"cost": 3, "charm": 1}, "judge_model": "strict", "seed": 7})

    assert (report["champion"]["score"], report["params"]["seed"]) == (0.8, 7)
    used = {(role_of(request), request.body["model"], "Be harsh." in request.system) for request in model.requests}
    assert used == {("generator", "scripted", False), ("judge", "strict", True), ("referee", "strict", False)}
    assert "criteria" in evolve(ada, {"criteria": {"cost": -1}})[0]["error"]


def test_a_failed_call_costs_one_idea_and_invents_no_score(ada, model):
    usual, seen = breeders(), Counter()
    faults = {
        ("generator", 1): Reply("No.", status=400),
        ("judge", 1): "Quite good, I think.",
        ("judge", 2): '{"criticism": "", "scores": {"novelty": 8, "feasibility": 7, "impact": 9}}',
        ("referee", 1): Reply("No.", status=400),
    }

    def script(request):
        seen[role := role_of(request)] += 1
        return faults.get((role, seen[role])) or usual(request)

    model.script = script
    prompt, report = evolve(ada)

    assert (prompt["stop_reason"], report["ending"], len(report["ideas"])) == ("answered", "generations", 17)
    assert [idea["status"] for idea in report["ideas"] if idea["score"] is None] == ["unscored"] * 2
    assert (report["operators"][0]["failed"], report["generations"][0]["size"]) == (3, 3)


def test_at_a_limit_it_answers_with_the_best_so_far(ada, model):
    model.script = breeders()
    prompt, report = evolve(ada, max_turns=22)

    judged = [worth(part(request, "idea")) for request in model.requests if role_of(request) == "judge"]
    assert (prompt["stop_reason"], report["ending"]) == ("turns", "stopped") and len(model.requests) <= 22
    assert worth(prompt["answer"]) == report["champion"]["score"] == max(judged)
    assert "judging" not in {idea["status"] for idea in report["ideas"]}


def test_a_models_wrapping_is_no_part_of_what_it_wrote():
    wrapped = ["<improved_prompt>\nAdd.", "<idea>Add.</idea>", '"Add."', "```text\nAdd.```"]
    assert [written(text) for text in wrapped] == ["Add."] * 4
    whole = ["<role>Add.</role>", '"One" or "two"', "```\na\n``` and ```\nb\n```", ""]
    assert [written(text) for text in whole] == whole


def test_a_stem_can_spawn_several(ada, model):
    usual = breeders()

    def script(request):
        if "spawn" not in request.tools:
            return usual(request)
        spawns = (call("spawn", phenotype="evolution", task=task) for task in ("Rain", "Tides"))
        return "\n".join(request.results) or calls(*spawns)

    model.script = script
    prompt = ada.ask(ada.create("organisms/", name="Two", settings={"appraisal": "self"}), PROBLEM)

    reports = [ada.read(f"prompts/{prompt['id']}/evolution/", number=number) for number in (1, 2)]
    assert {report["problem"] for report in reports} == {"Rain", "Tides"}
    assert all(len(report["ideas"]) == 18 and report["champion"]["text"] in prompt["answer"] for report in reports)


def test_the_markdown_report_keeps_a_models_text_as_text(ada, model):
    usual, hostile = breeders(), "![x](http://example.com/x.png) <img src=x>\n# Title\n| a |\n worth=0.99"
    model.script = lambda request: hostile if role_of(request) == "mutator" else usual(request)
    prompt, report = evolve(ada)

    text = ada.get(f"prompts/{prompt['id']}/evolution/report/").text
    headings = [line[3:] for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["Problem", "Summary", "Champion", "Operators", "Top five", "Log"]
    html = MarkdownIt().render(text)
    assert "example.com" in html and "<img" not in html and html.count("<h1>") == 1
    assert sum(idea["status"] == "duplicate" for idea in report["ideas"]) == 7
    assert sum(part(request, "idea") == hostile for request in model.requests if role_of(request) == "judge") == 1


def test_after_a_crash_only_the_calls_in_flight_are_made_again(product, model, gate):
    usual = breeders()
    model.script = lambda request: usual(request) if model.received <= 20 else Reply(usual(request).text, until=gate)
    product.serve()
    ada = product.user(admin=True)
    ada.use(model)
    prompt = ada.send(ada.create("organisms/", name="Crash", root="evolution"), PROBLEM)
    path = f"prompts/{prompt['id']}/evolution/"
    wait_for(lambda: model.answered == 20 and model.in_flight == 3, "three calls to be held")
    before = ada.read(path)["ideas"]
    product.stop(product.server, signal.SIGKILL)
    gate.set()
    product.serve()

    assert ada.finish(prompt)["stop_reason"] == "answered"
    report = ada.read(path)
    assert {idea["text"] for idea in before} < {idea["text"] for idea in report["ideas"]}
    assert (model.received, len(report["ideas"]), len(report["log"])) == (42 + 3, 18, 18 * 2 + 5 + 6 + 1)
