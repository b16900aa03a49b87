import pytest

from tests.runtime.play import echo, spawn
from tests.selection.stage import delegate, inventor, next_organism, verdict
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply

TASK, SIMILAR = "Measure how fast the Aletsch glacier moves.", "How fast is the Rhone glacier moving? Measure it."


def offered(play, text=SIMILAR, **fields):
    """What the root of a new organism is told beside its task."""
    turns, play.turns["lead"] = play.turns["lead"], [echo]
    next_organism(play, **fields)
    heard = play.answer(text).removeprefix(text)
    play.turns["lead"] = turns
    return heard


def test_every_dead_cell_leaves_one(play):
    play.lead(calls(spawn("worker", TASK), spawn("broken", "Fail.")), echo)
    play.mind("worker", reply("Two metres.", value=70))
    play.mind("broken", Reply(status=400))
    play.answer()

    good, bad = sorted(play.user.list("fossils/", organism=play.organism["id"]), key=lambda fossil: fossil["cell"])
    assert (good["task"], good["result"], good["blueprint"]["system_prompt"]) == (TASK, "Two metres.", "ROLE:worker")
    assert (good["quality"], good["intent"], good["value"], good["generation"]) == (90, 90, 70, 1)
    assert good["tokens"] == play.cells()[2]["tokens"] and good["seconds"] > 0
    assert (bad["cause"], bad["result"], bad["quality"]) == ("error", "", None)


def test_search_finds_words_in_any_script_and_takes_any_text(play):
    tasks = ["Glaciers of the Alps", "ИЗМЕРЬ ледник", "测量冰川的速度", "To be or not"]
    play.lead(calls(*[spawn("worker", task) for task in tasks]), echo)
    play.mind("worker", reply("Done\x00 quickly."))
    play.answer()

    def found(q):
        return sorted(fossil["task"] for fossil in play.user.list("fossils/", q=q))

    assert [found(q) for q in ("alps GLACIER", "измерь", "冰川", "be or")] == [[task] for task in tasks]
    assert found("worker quickly") == sorted(tasks)
    assert [found(q) for q in ("alps ледник", '" OR * NEAR(', "%", "\x00", "{a,b}'")] == [[]] * 5


def test_they_belong_to_the_owner_or_team_and_go_with_the_organism(play, runtime):
    delegate(play, reply("Two metres."))
    play.answer()
    mate, team = runtime.user(), play.user.create("teams/", name="t")
    play.user.create(f"teams/{team['id']}/members/", username=mate.username, role="viewer")

    assert mate.list("fossils/") == [] and mate.get("fossils/", organism=play.organism["id"]).status_code == 404
    play.user.patch(play.path, team=team["id"])
    assert len(mate.list("fossils/", q="metres")) == 1
    play.user.delete(play.path)
    play.organism = None
    assert play.user.list("fossils/") == play.user.list("fossils/", q="metres") == []


@pytest.mark.parametrize("appraisal", ["judge", "self"])
def test_a_second_similar_task_makes_fewer_model_calls(play, appraisal):
    play.settings["appraisal"] = appraisal
    inventor(play, TASK)
    first = play.ask(TASK)

    next_organism(play)
    second = play.ask(SIMILAR)

    assert "two metres" in second["answer"] and second["usage"]["turns"] < first["usage"]["turns"]
    assert play.events("phenotype_added")[0]["data"]["revived"]
    assert len({str(fossil["blueprint"]) for fossil in play.user.list("fossils/")}) == 1


def test_by_default_only_blueprints_and_scores_cross(play):
    inventor(play, TASK)
    play.answer(TASK)

    usual = offered(play)
    assert "past data" in usual and '"phenotype":"surveyor"' in usual and '"judged_quality":90' in usual
    assert "Aletsch" not in usual and "two metres" not in usual
    everything = offered(play, settings={"fossils": "all"})
    assert "Aletsch" in everything and "two metres" in everything
    assert "surveyor" not in offered(play, settings={"fossils": "none"})
    assert "surveyor" not in offered(play, "Write a sonnet about a fast cat that sleeps all through the long winter.")


def test_nothing_crosses_between_people_or_between_a_person_and_their_team(play, new_play):
    inventor(play, TASK)
    play.answer(TASK)
    team = play.user.create("teams/", name="t")
    play.user.create(
        "phenotypes/", name="lead", description="x", system_prompt="ROLE:lead", tools=["spawn"], team=team["id"]
    )

    assert "surveyor" not in offered(play, team=team["id"], settings={"fossils": "all"})
    stranger = new_play()
    stranger.lead(echo)
    assert "surveyor" not in offered(stranger, settings={"fossils": "all"})


def test_nothing_crosses_from_an_organism_with_uploads(play, runtime):
    inventor(play, TASK)
    play.answer(TASK)
    path, worker = play.path + "documents/", "REDIS_URL" in runtime.env and runtime.start("worker")
    play.user.http.post(path, files={"file": ("survey.txt", b"A private survey.")}).raise_for_status()
    wait_for(lambda: play.user.list(path)[0]["status"] == "ready", "the upload", 90)
    if worker:
        runtime.stop(worker)

    assert "surveyor" not in offered(play, settings={"fossils": "all"})


def test_a_result_with_personal_data_stays_at_home(play):
    inventor(play, TASK)
    play.model.judge = lambda request: verdict(flags=["personal_data"])
    play.answer(TASK)

    heard = offered(play, settings={"fossils": "all"})

    assert "surveyor" in heard and "two metres" not in heard


def test_sharing_first_names_the_organisms_drawn_on(play):
    inventor(play, TASK)
    next_organism(play, "Private survey")
    play.answer(TASK)
    team = play.user.create("teams/", name="t")["id"]

    offered(play)
    assert play.user.patch(play.path, team=team).status_code == 200
    offered(play, settings={"fossils": "all"})
    refused = play.user.patch(play.path, team=team)
    assert refused.status_code == 409 and "Private survey" in refused.json()["detail"]
    assert play.user.read(play.path)["team"] is None
    assert play.user.patch(play.path, team=team, reveal_sources=True).json()["team"] == team


def test_get_phenotypes_shows_each_record(new_play):
    play = new_play(input_price=3)
    play.settings["appraisal"] = "judge"
    play.lead(calls(spawn("worker", "Good."), spawn("worker", "Poor.")), echo)
    play.mind("worker", reply("Two metres."))
    play.model.judge = lambda request: verdict(90 if "Good." in request.task else 50)
    play.answer()
    mean = sum(fossil["cost_usd"] for fossil in play.user.list("fossils/")) / 2

    play.turns["lead"] = [calls(call("get_phenotypes")), echo]
    next_organism(play)
    assert mean and f"Record: 2 runs, mean quality 70, mean cost ${mean:.4f}." in play.answer()
    next_organism(play, settings={"fossils": "none"})
    assert "Record" not in play.answer()


def test_copies_keep_their_fossils_to_themselves(play):
    inventor(play, TASK)
    first = play.ask(TASK)
    play.turns["lead"] = [lambda request: calls(spawn("surveyor", "Again.")) if "Go" in request.last else reply("Ok.")]
    play.answer("Go")
    original, exported = play.path, play.user.read(play.path + "export/")

    fork, copy = play.user.create(f"prompts/{first['id']}/fork/"), play.user.create("organisms/import/", **exported)
    assert [len(play.user.list("fossils/", organism=each["id"])) for each in (fork, copy)] == [1, 2]
    assert len(play.user.list("fossils/", q="glacier")) == 3
    play.user.delete(original)
    assert "surveyor" not in offered(play)


def test_a_good_invention_is_suggested_for_keeping(play, runtime):
    inventor(play, TASK)
    play.answer(TASK)
    assert play.user.list("fossils/suggestions/") == []
    next_organism(play)
    play.answer(SIMILAR)

    (found,) = play.user.list("fossils/suggestions/")
    accept = f"fossils/suggestions/{found['digest']}/accept/"
    assert (found["kind"], found["record"]["runs"], found["record"]["quality"]) == ("keep", 2, 90)
    assert runtime.user().post(accept).status_code == 409
    saved = play.user.post(accept).json()
    assert play.user.read(f"phenotypes/{saved['id']}/")["system_prompt"] == "ROLE:surveyor"
    assert play.user.list("fossils/suggestions/") == [] and play.user.post(accept).status_code == 409


def test_more_energy_is_suggested_for_one_that_keeps_starving(play):
    play.settings |= {"cost_per_llm_turn": 30}
    play.lead(calls(*[spawn("worker", f"Part {n}.") for n in range(3)]), echo)
    play.mind("worker", calls(call("introspect")), reply("Only this."), min_boot_energy=40)
    play.answer()

    (found,) = play.user.list("fossils/suggestions/")
    saved = play.user.post(f"fossils/suggestions/{found['digest']}/accept/").json()

    assert (found["kind"], found["record"]["starved"], saved["version"]) == ("feed", 3, 2)
    assert play.user.read(f"phenotypes/{saved['id']}/")["min_boot_energy"] == 60
    assert play.user.list("fossils/suggestions/") == []
