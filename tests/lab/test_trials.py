"""Trials through REST."""

import csv
import io
import json
import signal

import pytest

from tests.lab.conftest import ADDER, PRICES, finished
from tests.lab.players import doubled, part, schema_of, sums
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls

ALONE = {"variants": [{"root": "adder"}], "single": False}
ESSAYS = [{"text": f"Write essay {number}."} for number in range(30)]


def runs(user, trial):
    return user.list(f"trials/{trial['id']}/runs/")


def spendthrift(request):
    """Uses all the output that it is allowed, as a run and as a judge."""
    text = json.dumps({"reason": "Fine.", "score": 0.75}) if schema_of(request) else "An essay."
    return Reply(text, usage=(request.size // 4, request.max_tokens - 1))


def test_a_team_against_a_single_cell(ada, model):
    def script(request):
        if request.task.startswith("Compute"):
            return "Computed."
        if "spawn" not in request.tools:
            return f"Answer: {doubled(request) + (doubled(request) > 2)}"
        return (
            f"It is {doubled(request)}."
            if request.results
            else calls(call("spawn", phenotype="analyst", task="Compute"))
        )

    model.script = script
    body = {"tasks": sums(9), "variants": [{"settings": {"appraisal": "self"}, "name": "team"}]}
    plan = ada.post("trials/?dry_run=1", **body).json()
    assert (plan["runs"], plan["max_cost_usd"], plan["max_run_cost_usd"]) == (18, 5, 0.5)
    assert ada.list("trials/") == [] and not model.requests
    report = finished(ada, ada.create("trials/", **body))

    team, single = report["variants"]
    assert (team["score"]["mean"], single["score"]["mean"]) == (1, pytest.approx(1 / 9))
    assert team["difference"]["cost_usd"]["low"] > 0 and not team["difference"]["within_noise"]
    assert report["findings"][0].startswith("team scores higher than single cell")
    assert report["spent_usd"] == pytest.approx(model.bill(*PRICES.values()))
    tools = {"spawn" in r.tools: set(r.tools) for r in model.requests if not r.task.startswith("Compute")}
    assert {"browser_search", "run_python"} <= tools[False] and "add_phenotype" not in tools[False]
    for run in runs(ada, report)[:2]:
        assert ada.read(f"organisms/{run['organism']}/")["settings"]["fossils"] == "none"
        assert ada.read(f"prompts/{run['prompt']}/")["limits"]["max_cost_usd"] == 0.5
    assert ada.list("organisms/") == []

    assert ada.delete(f"trials/{report['id']}/").status_code == 204
    assert ada.get(f"organisms/{run['organism']}/").status_code == 404


def test_each_scorer_and_each_way_to_have_no_score(ada, model):
    def script(request):
        if schema_of(request):
            return '{"reason": "Half.", "score": 0.5}' if part(request, "reference") else "Lovely."
        return Reply("Refused.", status=400) if request.task == "Fail" else "=2+2 is 4"

    model.script = script
    past = ada.ask(ada.create("organisms/", name="Past", root="adder"), "From the past")
    tasks = [
        {"text": "a", "expected": "4", "scorer": "exact"},
        {"text": "b", "expected": 4.1, "tolerance": "5%"},
        {"text": "c", "expected": "is", "script": "(0.25 * (expected in answer), task)"},
        {"text": "d", "script": "1 / 0"},
        {"text": "e", "script": "7"},
        {"text": "Fail", "expected": "x"},
    ]
    file = "task,expected,scorer\nf,four,judge\n"
    report = finished(ada, ada.create("trials/", tasks=tasks, file=file, prompts=[past["id"]], **ALONE))

    made = runs(ada, report)
    assert [run["score"] for run in made] == [0, 1, 0.25, None, None, 0, 0.5, None]
    assert "ZeroDivisionError" in made[3]["remark"] and made[-1]["text"] == "From the past"
    assert [report["variants"][0][name] for name in ("scored", "unscored", "failed")] == [5, 3, 1]
    assert not any("adder" in json.dumps(request.body) for request in model.requests if schema_of(request))
    sheet = list(csv.DictReader(io.StringIO(ada.get(f"trials/{report['id']}/csv/").content.decode("utf-8-sig"))))
    assert [(row["answer"], row["score"]) for row in sheet[2:4]] == [("'=2+2 is 4", "0.25"), ("'=2+2 is 4", "")]


def test_the_total_limit_holds_with_judges_and_can_be_raised(ada, model):
    model.script = spendthrift
    twins = {"variants": [{"root": "adder"}] * 2, "single": False}
    report = finished(ada, ada.create("trials/", tasks=ESSAYS[:6], max_cost_usd=0.6, max_run_cost_usd=0.1, **twins))

    assert report["stop_reason"] == "cost" and report["runs"]["skipped"] > 0
    assert (
        0.6 - 0.125 < report["spent_usd"] == pytest.approx(model.bill(*PRICES.values())) and report["spent_usd"] <= 0.6
    )
    one, other = report["variants"]
    assert one["scored"] - other["scored"] in (0, 1) and one["unscored"] == 0
    assert "within noise" in report["findings"][0] and "spending limit" in report["findings"][1]

    assert ada.post(f"trials/{report['id']}/resume/", max_cost_usd=0.1).status_code == 400
    ada.post(f"trials/{report['id']}/resume/", max_cost_usd=3)
    report = finished(ada, report)
    assert (report["stop_reason"], report["runs"]["done"], len(model.requests)) == (None, 12, 24)


def test_it_resumes_after_a_crash_within_its_limit(product, model, gate):
    def script(request):
        reply = spendthrift(request)
        reply.until = gate if model.received > 5 else None
        return reply

    model.script = script
    product.serve()
    ada = product.user(admin=True)
    ada.use(model, **PRICES)
    ada.create("phenotypes/", **ADDER)
    trial = ada.create("trials/", tasks=ESSAYS, max_cost_usd=2, concurrency=3, **ALONE)
    wait_for(lambda: model.in_flight == 3 and model.answered == 5, "three calls to be held")
    lost = sum(request.max_tokens for request in model.requests[5:]) * PRICES["output_price"] / 1e6
    product.stop(product.server, signal.SIGKILL)
    wait_for(lambda: model.in_flight == 0, "the held calls to be dropped")
    gate.set()
    product.serve()

    report = finished(ada, trial)
    assert report["stop_reason"] == "cost" and report["runs"]["done"] > 8
    assert model.bill(*PRICES.values()) + lost <= report["spent_usd"] <= 2
    assert sum(request.task.startswith("Write") for request in model.requests) <= report["runs"]["done"] + 3


def test_stopping_and_going_on_with_the_phenotype_as_it_was(ada, model, gate, served):
    model.script = lambda request: Reply(str(doubled(request)), until=gate)
    trial = ada.create("trials/", tasks=sums(4), concurrency=2, **ALONE)
    path = f"trials/{trial['id']}/"
    wait_for(lambda: model.in_flight == 2)
    outsider = served.user()
    tries = [outsider.get(path + end) for end in ("", "runs/", "csv/")] + [outsider.delete(path)]
    tries += [outsider.post(path + verb) for verb in ("cancel/", "resume/", "accept/", "discard/")]
    assert {reply.status_code for reply in tries} == {404} and outsider.list("trials/") == []
    assert ada.delete(path).status_code == ada.post(path + "accept/").status_code == 409
    ada.post(path + "cancel/")
    report = finished(ada, trial)
    assert (report["stop_reason"], report["runs"]["skipped"], model.received) == ("cancelled", 4, 2)
    assert report["cost_usd"] == 0 and report["assumed_cost_usd"] == report["spent_usd"] > 0

    gate.set()
    assert ada.patch("phenotypes/adder/", system_prompt="Edited.").status_code == 200
    ada.post(path + "resume/")
    assert finished(ada, trial)["variants"][0]["score"]["mean"] == 1
    assert {request.system for request in model.requests} == {ADDER["system_prompt"]}


def test_a_refused_key_pauses_runs_and_scores_none_of_them(ada, model):
    model.script = lambda request: Reply("Wrong key.", status=401)
    trial = ada.create("trials/", tasks=sums(3), concurrency=1, **ALONE)
    (pause,) = wait_for(lambda: ada.read(f"trials/{trial['id']}/")["paused"])
    assert "Wrong key" in pause["detail"]

    model.script = lambda request: str(doubled(request))
    ada.post(f"trials/{trial['id']}/resume/")
    assert [run["score"] for run in runs(ada, finished(ada, trial))] == [1, 1, 1]


def test_a_decomposed_run_counts_at_its_worst(ada, model, gate):
    model.script = lambda request: Reply("2", until=gate)
    trial = ada.create("trials/", tasks=sums(1), **ALONE)
    wait_for(lambda: model.in_flight)
    ada.delete(f"organisms/{runs(ada, trial)[0]['organism']}/")
    report = finished(ada, trial)
    assert (report["cost_usd"], report["assumed_cost_usd"]) == (0, 0.5)
    assert report["spent_usd"] == 0.5 and report["findings"] == ["1 run did not count, having been stopped or skipped."]


def test_a_variants_model_wins_over_its_phenotypes(ada, model):
    ada.use(model, "other", model_id="other", default=False)
    ada.create("phenotypes/", **ADDER | {"name": "fixed", "model": "scripted"})
    variants = [{"root": "fixed"}, {"root": "fixed", "model": "other"}]
    report = finished(ada, ada.create("trials/", tasks=sums(1), variants=variants, single=False))
    assert [variant["name"] for variant in report["variants"]] == ["fixed, scripted", "fixed, other"]
    assert sorted(request.body["model"] for request in model.requests) == ["other", "scripted"]


def test_bad_plans_are_refused_by_field(ada):
    for field, body in {
        "tasks": {"sample": False},
        "variants.0.root": {"variants": [{"root": "stme"}]},
        "variants.1.model": {"variants": [{}, {"model": "missing"}]},
        "variants.0.params.population": {"variants": [{"root": "evolution", "params": {"population": 0}}]},
        "variants.0.settings.fossils": {"variants": [{"settings": {"fossils": "all"}}]},
        "max_run_cost_usd": {"max_run_cost_usd": 6},
        "script": {"script": "if"},
        "prompts": {"prompts": ["00000000-0000-0000-0000-000000000000"]},
        "repeats": {"repeats": 100, "tasks": sums(300)},
    }.items():
        reply = ada.post("trials/", **{"sample": True} | body)
        assert (reply.status_code, list(reply.json()["fields"])) == (400, [field])
    assert ada.list("trials/") == []


def test_scripts_and_judges_get_citations_apart_from_the_answer(ada, model):
    answer = 'Bergen [[web.a1: "Oslo is larger"]].'
    model.script = lambda request: '{"reason": "No.", "score": 0}' if schema_of(request) else answer
    tasks = [{"text": "a", "script": "(1, answer + raw_answer)"}, {"text": "b"}]
    report = finished(ada, ada.create("trials/", tasks=tasks, **ALONE))

    assert runs(ada, report)[0]["remark"] == "Bergen." + answer
    (request,) = filter(schema_of, model.requests)
    assert part(request, "answer") == "Bergen." and "Oslo is larger" in part(request, "sources_cited_by_answer")


def test_ignored_columns_are_named_in_the_plan_and_the_report(ada, model):
    model.script = spendthrift
    body = {"file": "task,Lösung\nWhy?,Because\n", **ALONE}
    assert "not read: “Lösung”" in ada.post("trials/?dry_run=1", **body).json()["summary"]
    assert "not read: “Lösung”" in finished(ada, ada.create("trials/", **body))["findings"][0]


@pytest.mark.parametrize(("run_limit", "cause"), [(0.5, "Not today"), (0.0001, "did not cover one model call")])
def test_a_trial_without_one_answer_fails(ada, model, run_limit, cause):
    model.script = lambda request: Reply("Not today.", status=400)
    report = finished(ada, ada.create("trials/", tasks=sums(2), max_run_cost_usd=run_limit, **ALONE))
    assert report["stop_reason"] == "error" and cause in report["error"]
