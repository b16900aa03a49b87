import pytest

from tests.runtime.play import echo, spawn
from tests.support.scripted import Reply, call, calls, reply

OVERFLOW = Reply("This model's maximum context length is 8192 tokens.", status=400)


def busy(request):
    if request.tools == ["reply"]:
        return reply("LAST WORDS")
    return calls(call("artifact_put", slug=f"n{request.turn}", content="x"))


def test_biomass_is_earned_once_and_energy_carries_over(play):
    again = call("send_message", to="2", text="More.", wait=True)
    play.lead(calls(spawn("worker", energy=70)), calls(again), reply("Done."))
    play.mind("worker", reply("Work.", value=80), min_boot_energy=50, biomass_multiplier=3)
    play.answer(energy_budget=100)
    left = 100 - 3 * 2 - 70 - 5 + 0.8 * 3 * 50
    assert [cell["energy"] for cell in play.cells().values()] == [left, 70 - 2 * 2]
    play.answer("Next.", energy_budget=100)
    assert play.cells()[1]["energy"] == left + 100 - 2


@pytest.mark.parametrize("answer", [" ", "count the sheep"])
def test_an_empty_answer_or_the_task_again_earns_nothing(play, answer):
    play.lead(calls(spawn("worker", "Count the sheep.")), reply("Done."))
    play.mind("worker", reply(answer, value=100))
    play.answer()
    assert play.events("biomass") == []


def test_no_cell_holds_more_than_the_ceiling(play):
    play.settings["stem_max_energy"] = 400
    play.lead(calls(spawn("worker")), reply("Done."))
    play.mind("worker", reply("Work.", value=100), biomass_multiplier=100)
    play.answer()
    assert play.cells()[1]["energy"] == 400 - 2


def test_a_call_that_cannot_be_afforded_is_refused_for_free_and_the_others_run(play):
    play.lead(calls(spawn("worker"), spawn("worker"), call("introspect")), reply("Done."))
    play.mind("worker", reply("Work.", value=0))
    play.answer(energy_budget=60)
    first, second, third = play.requests["lead"][1].results
    assert "Work." in first
    assert "16 short" in second
    assert "You are cell 1" in third
    assert play.cells()[1]["energy"] == 60 - 2 - 35 - 5 - 2


def test_a_starving_child_gets_one_free_turn_and_dies(play):
    play.lead(calls(spawn("worker")), echo)
    play.mind("worker", busy)
    assert "LAST WORDS" in play.answer()
    assert (play.cells()[2]["cause"], play.cells()[2]["energy"] >= 0) == ("starvation", True)


def test_a_starving_root_ends_the_prompt_with_its_last_words(play):
    play.lead(busy)
    prompt = play.ask(energy_budget=20)
    assert (prompt["stop_reason"], prompt["answer"]) == ("energy", "LAST WORDS")


@pytest.mark.parametrize(
    ("decision", "told", "left"),
    [
        (calls(call("grant_energy", cell="2", amount=20)), "Granted 20", 51),
        (calls(call("deny_energy", cell="2", reason="MAKE DO")), "MAKE DO", 31),
        ("Hmm.", "undecided", 31),
    ],
)
def test_an_energy_request_is_decided_in_the_parents_next_turn(play, decision, told, left):
    play.lead(calls(spawn("worker")), decision, lambda request: echo(request) if "END" in request.heard else "Waiting.")
    play.mind(
        "worker",
        calls(call("request_energy", amount=20, reason="Much to do.")),
        lambda request: reply(request.results[0] + " END"),
        tools=["request_energy"],
    )
    assert told in play.answer()
    assert play.cells()[2]["energy"] == left


def test_the_compaction_penalty_doubles_within_a_prompt_and_restarts_with_the_next(play):
    responses = iter([calls(call("introspect")), OVERFLOW, calls(call("introspect")), OVERFLOW, reply("Done.")] * 2)
    play.lead(lambda request: next(responses))
    play.turns["other"] = ["A summary."]
    play.answer()
    play.answer("Next.")
    assert [event["data"]["penalty"] for event in play.events("compaction")] == [10, 20, 10, 20]


def overflow_on_long_requests(request):
    """Fills the context with each ordinary turn, and refuses a last turn of over 6,000 bytes."""
    if request.tools != ["reply"]:
        return calls(call("artifact_put", slug=f"n{request.turn}", content="word " * 1000))
    return OVERFLOW if request.size > 6000 else reply(f"LAST WORDS on {request.task[:12]}")


def test_a_starving_cells_last_turn_survives_a_context_overflow(play):
    play.lead(calls(spawn("worker", "Count sheep.")), echo)
    play.mind("worker", overflow_on_long_requests, tools=["artifact_put"])
    assert "LAST WORDS on Count sheep." in play.answer()
    assert play.cells()[2]["cause"] == "starvation"


def test_the_roots_closing_answer_survives_a_context_overflow(play):
    play.lead(overflow_on_long_requests, tools=["artifact_put"])
    prompt = play.ask("Count sheep.", energy_budget=30)
    assert (prompt["stop_reason"], prompt["answer"]) == ("energy", "LAST WORDS on Count sheep.")


def test_a_grant_to_a_cell_above_the_ceiling_moves_no_energy(play):
    play.lead(
        calls(spawn("sleeper", energy=4000)), reply("Done."), calls(call("grant_energy", cell="2", amount=5)), echo
    )
    play.mind("sleeper", calls(call("hibernate", text="Ready.", value=0)))
    play.answer(energy_budget=5000)
    assert "Gave 0 energy" in play.answer("Next.")
    assert play.cells()[2]["energy"] == 4000 - 2
    assert [event["data"]["amount"] for event in play.events("energy")] == [5000, 300, 0, 0]


def test_an_argument_named_cell_is_an_unknown_field_of_a_phenotype(play):
    play.lead(calls(call("add_phenotype", name="helper", description="Helps.", system_prompt="Help.", cell=2)), echo)
    assert "cell: There is no field" in play.answer()
