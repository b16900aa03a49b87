"""Limits, counted where the bill is made: at the model's server."""

from threading import Event

import pytest

from tests.runtime.play import echo, spawn
from tests.support.scripted import Reply, call, calls, reply


def greedy(request):
    """Spawns for ever, and uses all the output that it is allowed."""
    usage = (request.size // 3, request.max_tokens)
    if request.tools == ["reply"]:
        return calls(call("reply", text="PARTIAL"), usage=usage)
    tasks = [
        spawn("lead", f"Part {n} of turn {request.turn} of {len(request.task)}" + "!" * n + request.task)
        for n in range(4)
    ]
    return calls(*tasks, call("artifact_put", slug=f"n{request.size}", content="x"), usage=usage)


@pytest.mark.parametrize(
    ("limit", "amount", "reason"),
    [
        ("max_cost_usd", 0.9, "cost"),
        ("max_tokens", 90_000, "tokens"),
        ("max_turns", 17, "turns"),
        ("max_steps", 60, "steps"),
    ],
)
def test_a_tree_that_never_stops_is_stopped_with_a_partial_answer(new_play, limit, amount, reason):
    play = new_play(input_price=3, output_price=15, max_concurrency=50)
    play.settings |= {"cell_min_boot_energy_default": 0, "cost_per_llm_turn": 0, "cost_per_tool_call": 0}
    play.settings |= {"max_cost_usd": 1000, limit: amount}
    play.lead(greedy, min_boot_energy=0)
    play.turns["other"] = [greedy]
    prompt, model = play.ask(), play.model
    assert (prompt["status"], prompt["stop_reason"], prompt["answer"]) == ("done", reason, "PARTIAL")
    steps = len(play.events("signal")) + sum("refused" not in event["data"] for event in play.events("tool_call"))
    used = {"cost": model.bill(3, 15), "tokens": model.tokens, "turns": model.received, "steps": steps}[reason]
    assert amount / 3 < used <= amount
    assert prompt["usage"]["cost_usd"] + prompt["usage"]["assumed_cost_usd"] >= model.bill(3, 15) - 1e-9


def test_with_no_money_for_a_call_the_answer_lists_what_was_finished(new_play):
    play = new_play(input_price=3, output_price=15)
    play.lead(calls(spawn("worker"), call("artifact_put", slug="plan", content="x")), reply("Never."))
    play.mind("worker", reply("FOUND IT"))
    play.turns["lead"] = [play.turns["lead"][0], Reply(status=500)]
    prompt = play.ask(max_turns=3)
    assert prompt["stop_reason"] == "turns"
    assert all(word in prompt["answer"] for word in ("partial", "FOUND IT", "plan"))
    assert play.ask("Next.", max_cost_usd=0.0001)["usage"]["turns"] == 0


def test_the_time_limit_aborts_calls_in_flight(play):
    play.settings["max_seconds"] = 0.5
    play.lead(lambda request: reply("IN TIME") if request.tools == ["reply"] else Reply("Never.", until=Event()))
    prompt = play.ask()
    assert (prompt["stop_reason"], prompt["answer"]) == ("time", "IN TIME")


def test_cells_depth_and_generation_are_refused_for_free(play):
    play.settings |= {"max_cells": 2, "max_depth": 1}
    play.lead(calls(spawn("elder"), spawn("middle"), spawn("worker"), spawn("worker")), echo)
    play.mind("elder", "Unused.", generation_range=[2, 3])
    play.lead(calls(spawn("worker")), echo, name="middle", min_boot_energy=100)
    play.mind("worker", "Work.")
    answer = play.answer()
    assert all(why in answer for why in ("generations 2 to 3", "deeper than generation 1", "all of its 2 cells"))
    assert len(play.cells()) == 3


def test_a_refusal_is_free_and_a_lost_call_is_assumed_to_be_billed(new_play):
    play = new_play(input_price=3, output_price=15)
    fates = iter([Reply(status=429, headers={"Retry-After": "0"}), Reply(status=500), "One.", Reply(drop=True), "Two."])
    play.lead(lambda request: next(fates))
    first, second = play.ask()["usage"], play.ask()["usage"]
    assert (first["turns"], first["assumed_cost_usd"]) == (1, 0)
    assert second["turns"] == 1
    assert second["assumed_cost_usd"] > 4096 * 15e-6
    assert first["cost_usd"] + second["cost_usd"] == pytest.approx(play.model.bill(3, 15))
    assert play.cells()[1]["energy"] == 600 - 2 * 2


def test_children_that_meet_a_rate_limit_all_finish(new_play):
    play = new_play(max_concurrency=20)

    def narrow(request):
        crowded = play.model.in_flight > 3
        return Reply(status=429, headers={"Retry-After": "0"}) if crowded else Reply("FINISHED", delay=0.02)

    play.lead(calls(*(spawn("worker", f"Part {n}.") for n in range(20))), echo)
    play.mind("worker", narrow)
    assert play.answer(energy_budget=1000).count("FINISHED") == 20


@pytest.mark.parametrize(("status", "why"), [(401, "Incorrect API key."), (402, "Your credit balance is too low.")])
def test_a_refused_account_pauses_and_nothing_is_done_again(play, status, why):
    mended = Event()
    play.lead(calls(spawn("worker")), lambda request: echo(request) if mended.is_set() else Reply(why, status=status))
    play.mind("worker", "WORK")
    prompt = play.ask()
    assert (prompt["status"], prompt["stop_reason"]) == ("paused", "provider")
    assert why in prompt["error"]
    mended.set()
    play.act(f"prompts/{prompt['id']}/resume/")
    assert "WORK" in play.until(prompt, "done")["answer"]
    assert len(play.requests["worker"]) == 1


def test_each_phenotype_runs_on_its_own_model_and_a_fallback_is_recorded(play):
    play.user.use(play.model, name="second", model_id="second-id", default=False)
    play.lead(calls(spawn("picky"), spawn("lost")), reply("Done."))
    play.mind("picky", "Work.", model="second")
    play.mind("lost", "Work.", model="missing")
    play.answer()
    assert [play.requests[role][0].body["model"] for role in ("picky", "lost")] == ["second-id", "scripted"]
    assert [event["data"] for event in play.events("model_fallback")] == [{"wanted": "missing", "used": "scripted"}]
