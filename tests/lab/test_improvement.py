"""Improving a phenotype, through REST."""

import signal

import pytest

from tests.lab.conftest import ADDER, PRICES, finished
from tests.lab.players import doubled, learner, part, sums
from tests.support.processes import wait_for
from tests.support.scripted import Reply

SMALL = {"phenotype": "adder", "tasks": sums(6), "generations": 2, "population": 2}


def improve(user, **body):
    return finished(user, user.create("improvements/", **SMALL | body))


def test_a_proposal_rests_on_held_out_tasks_and_waits_for_a_person(ada, model):
    model.script = learner
    report = improve(ada, generations=3, population=4)

    proposal, path = report["improvement"], f"trials/{report['id']}/"
    assert [(variant["scored"], variant["score"]["mean"]) for variant in report["variants"]] == [(2, 0), (2, 1)]
    assert "+CHECK" in proposal["diff"] and "within noise" in report["findings"][0]
    assert report["spent_usd"] == pytest.approx(model.bill(*PRICES.values()))
    held_out = {run["text"] for run in ada.list(path + "runs/") if run["held_out"]}
    assert len(held_out) == 2 and {request.task for request in model.requests[-4:]} == held_out
    assert not any(text in request.task for request in model.requests[:-4] for text in held_out)
    assert "Expected" in part(next(request for request in model.requests if part(request, "prompt")), "results")
    assert ada.read(f"prompts/{proposal['prompt']}/evolution/")["champion"]["text"] == proposal["proposed"]
    assert ada.read("phenotypes/adder/")["system_prompt"] == ADDER["system_prompt"]

    ada.patch("phenotypes/adder/", description="Edited meanwhile.")
    assert ada.post(path + "accept/").json()["improvement"]["decision"] == "accepted"
    saved = ada.read("phenotypes/adder/")
    assert (saved["system_prompt"], saved["description"], saved["version"]) == (
        proposal["proposed"],
        "Edited meanwhile.",
        3,
    )
    assert ada.post(path + "accept/").status_code == 409


def test_accepting_never_undoes_an_edit_and_discarding_changes_nothing(ada, model):
    model.script = learner
    path = f"trials/{improve(ada)['id']}/"
    ada.patch("phenotypes/adder/", system_prompt="My own.")
    assert ada.post(path + "accept/").json()["code"] == "stale_version"
    assert ada.post(path + "discard/").json()["improvement"]["decision"] == "discarded"
    assert ada.read("phenotypes/adder/")["system_prompt"] == "My own."


def test_a_built_in_is_improved_into_a_copy_of_ones_own(ada, model):
    model.script = learner
    report = improve(ada, phenotype="stem", tasks=sums(3))
    assert all("spawn" in request.tools for request in model.requests if not part(request, "prompt"))
    ada.post(f"trials/{report['id']}/accept/")
    saved = ada.read("phenotypes/stem/")
    assert saved["origin"] == "owner" and "CHECK" in saved["system_prompt"]


def test_a_prompt_that_is_no_better_is_not_proposed(ada, model):
    model.script = lambda request: "Add well." if part(request, "prompt") else str(doubled(request))
    report = improve(ada)
    assert report["improvement"]["proposed"] is None and "nothing to propose" in report["findings"][0]
    assert ada.post(f"trials/{report['id']}/accept/").json()["code"] == "no_proposal"


@pytest.mark.parametrize("failing", ["every call", "the mutator", "new prompts"])
def test_an_improvement_whose_calls_fail_reports_their_error(ada, model, failing):
    def script(request):
        fails = {"every call": True, "the mutator": part(request, "prompt"), "new prompts": "CHECK" in request.system}
        return Reply("Not today.", status=400) if fails[failing] else learner(request)

    model.script = script
    report = improve(ada)
    assert (report["stop_reason"], report["improvement"]["scored_prompts"]) == ("error", 0)
    assert "Not today" in report["findings"][0] and "scored above" not in str(report["findings"])


def test_an_improvement_whose_mutator_repeats_the_original_fails(ada, model):
    model.script = lambda request: part(request, "prompt") or "0"
    assert "no prompt that differs" in improve(ada)["error"]


@pytest.mark.parametrize("limits", [{"max_cost_usd": 0.001}, {"max_run_cost_usd": 0.0001}], ids=["total", "run"])
def test_an_improvement_that_cannot_pay_for_its_runs_claims_no_comparison(ada, model, limits):
    model.script = learner
    report = improve(ada, **limits)
    assert report["stop_reason"] and "scored above" not in str(report["findings"])


def test_one_limit_covers_it_all_and_leaves_room_for_the_held_out_tasks(ada, model):
    model.script = lambda request: Reply(learner(request), usage=(100, min(request.max_tokens, 2000)))
    report = improve(ada, generations=30, max_cost_usd=1, max_run_cost_usd=0.05)

    assert report["stop_reason"] == "cost" and model.bill(*PRICES.values()) <= 1
    assert [variant["scored"] for variant in report["variants"]] == [2, 2]
    ideas = ada.read(f"prompts/{report['improvement']['prompt']}/evolution/")["ideas"]
    assert ideas[-1]["score"] is None, "a prompt was scored on part of the tasks"


def test_after_a_crash_no_prompt_is_tried_twice(product, model, gate):
    model.script = lambda request: Reply(learner(request), until=gate if "CHECK" in request.system else None)
    product.serve()
    ada = product.user(admin=True)
    ada.use(model)
    ada.create("phenotypes/", **ADDER)
    trial = ada.create("improvements/", **SMALL)
    wait_for(lambda: model.answered == 5 and model.in_flight == 4)
    product.stop(product.server, signal.SIGKILL)
    wait_for(lambda: model.in_flight == 0, "the held calls to be dropped")
    gate.set()
    product.serve()

    report = finished(ada, trial)
    assert (report["runs"]["done"], model.answered) == (12, 13) and "CHECK" in report["improvement"]["proposed"]


def test_what_cannot_be_improved(ada):
    for field, body in [
        ("phenotype", {"phenotype": "evolution"}),
        ("phenotype", {"phenotype": "x"}),
        ("tasks", {"tasks": sums(1) * 3}),
    ]:
        assert list(ada.post("improvements/", **SMALL | body).json()["fields"]) == [field]
    assert "started by Improve" in ada.ask(ada.create("organisms/", name="x", root="improvement"), "Go")["error"]
