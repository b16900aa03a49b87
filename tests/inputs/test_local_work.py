"""Work on a local model reaches a cloud one only by a person's choice. Both are the scripted model, on loopback."""

import pytest

from tests.lab.players import breeders
from tests.runtime.play import echo, spawn
from tests.scripts.stage import Stage
from tests.support.scripted import call, calls, reply


@pytest.fixture
def stage(served, model):
    made = Stage(served, model)
    made.user.create("models/", name="cloud", provider="scripted", model_id="big:cloud", input_price=1, output_price=1)
    made.thought = lambda request: request.body["model"]
    return made


def test_a_name_that_a_cell_passes_on_stays_local(stage):
    stage.lead(calls(spawn("helper", "cloud")), echo)
    stage.script('emit(await think("Which?", model=text))', name="helper")
    assert "big:cloud" not in stage.answer() and stage.thoughts == ["Which?"]


def test_a_minds_code_does_not_reach_the_cloud_through_a_reflex(stage):
    stage.user.create("phenotypes/", name="far", description="x", kind="reflex", system_prompt="x", model="cloud")
    stage.coder('await think("Which?", phenotype="far")')
    assert "scripted" in stage.results()[0]


def test_a_person_can_name_it_in_code_or_in_a_prompts_params(stage):
    stage.script('emit(await think("Which?", model="cloud"))', name="fixed")
    stage.script('emit(await think("Which?", model=params["model"]))', name="open", params={"model": {"default": ""}})
    for root, params in [("fixed", {}), ("open", {"model": "cloud"})]:
        organism = stage.user.create("organisms/", name="x", root=root)
        assert stage.user.ask(organism, "Go.", params=params)["answer"] == "big:cloud"


def test_a_stem_does_not_send_an_evolution_to_the_cloud(stage):
    params = {"generations": 1, "population": 2, "judge_model": "cloud", "generator_model": "cloud"}
    stage.lead(calls(spawn("evolution", "Keep the streets dry.", params=params)), echo)
    stage.thought = breeders()
    assert "worth=" in stage.answer()
    assert {request.body["model"] for request in stage.model.requests} == {"scripted"}


@pytest.mark.parametrize(
    ("middle", "prompt", "models"),
    [(None, None, ["scripted"] * 2), ("cloud", None, ["big:cloud"] * 2), (None, "cloud", ["big:cloud"] * 2)],
)
def test_the_descendants_of_a_local_root_stay_local_unless_a_person_says_otherwise(stage, middle, prompt, models):
    stage.lead(calls(spawn("middle")), echo, model="scripted")
    stage.lead(calls(spawn("worker", "Do a smaller part.")), echo, name="middle", model=middle, min_boot_energy=100)
    stage.mind("worker", reply("42"))
    stage.organism = stage.user.create("organisms/", name="x", root="lead", model="cloud", settings=stage.settings)
    assert "42" in stage.answer(model=prompt)
    assert [stage.requests[role][0].body["model"] for role in ("middle", "worker")] == models


def test_a_local_root_cannot_invent_its_way_to_the_cloud(stage):
    far = call("add_phenotype", name="far", description="Works.", system_prompt="ROLE:far", model="cloud")
    stage.turns["far"] = [reply("42")]
    stage.lead(calls(far), calls(spawn("far")), echo, model="scripted")
    stage.organism = stage.user.create("organisms/", name="x", root="lead", model="cloud")
    assert "42" in stage.answer()
    assert {request.body["model"] for request in stage.model.requests} == {"scripted"}


def test_a_cell_that_outlives_its_local_parent_stays_local(stage):
    again = calls(call("send_message", to="3", text="Once more.", wait=True))
    stage.lead(calls(spawn("private")), reply("Done."), again, echo)
    stage.lead(
        calls(spawn("worker", "Do a smaller part.")), echo, name="private", model="scripted", min_boot_energy=100
    )
    stage.mind("worker", calls(call("hibernate", text="41")), reply("42"))
    stage.organism = stage.user.create("organisms/", name="x", root="lead", model="cloud", settings=stage.settings)
    stage.answer()
    assert "42" in stage.answer() and stage.cells()[3]["parent"] == 1
    assert [request.body["model"] for request in stage.requests["worker"]] == ["scripted"] * 2
