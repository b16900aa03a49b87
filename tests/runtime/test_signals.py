"""Cells among each other: waiting, messages and endings."""

from threading import Event

from tests.runtime.play import echo, spawn
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply


def message(to, text, **arguments):
    return call("send_message", to=str(to), text=text, **arguments)


def test_children_work_at_once_and_their_parent_waits_for_free(play):
    play.lead(calls(*(spawn("worker", f"Part {n}.") for n in range(4))), echo)
    play.mind("worker", lambda request: Reply(f"Did {request.task[:6]}", until=lambda: play.model.peak == 4))
    answer = play.answer()
    assert [f"Did Part {n}" in answer for n in range(4)] == [True] * 4
    assert len(play.requests["lead"]) == 2
    assert [(cell["state"], cell["cause"]) for cell in play.cells().values()] == [
        ("idle", None),
        *[("dead", "rest")] * 4,
    ]


def test_plain_text_is_a_progress_note_while_replies_are_awaited(play):
    play.lead(calls(spawn("worker", wait=False)), "Waiting for it.", echo)
    play.mind("worker", Reply("RESULT", until=lambda: len(play.requests["lead"]) == 2, delay=0.1))
    assert "RESULT" in play.answer()
    assert [event["data"]["text"] for event in play.events("progress")] == ["Waiting for it."]


def test_a_reply_with_children_at_work_is_refused_once_and_then_cancels_them(play):
    play.lead(calls(spawn("worker", wait=False)), reply("Early."))
    play.mind("worker", Reply("Never.", until=Event()))
    assert play.answer() == "Early."
    assert "cell 2 (worker)" in play.requests["lead"][2].results[-1]
    assert play.cells()[2]["cause"] == "cancelled"


def test_a_message_wakes_a_waiting_parent_whose_call_is_answered_later(play):
    play.lead(calls(spawn("worker")), "Noted.", echo)
    play.mind("worker", calls(message("parent", "NEWS")), Reply("END", until=lambda: len(play.requests["lead"]) > 1))
    answer = play.answer()
    assert answer.index("still working") < answer.index("NEWS") < answer.index("END")


def test_a_peer_that_waits_is_answered_alone_and_a_cycle_is_refused(play):
    play.lead(calls(spawn("asker"), spawn("expert")), echo)
    play.mind("asker", calls(message(3, "QUESTION", wait=True)), lambda request: reply("ASKER: " + request.results[0]))

    def expert(request):
        if "QUESTION" not in request.heard:
            return calls(call("artifact_put", slug=f"n{request.turn}", content="x"), delay=0.1)
        if "Answered" not in request.heard:
            return calls(message("parent", "Help?", wait=True), message(2, "SOLUTION"))
        return reply("EXPERT: " + request.results[-2])

    play.mind("expert", expert, min_boot_energy=200)
    play.answer()
    asker, expert = play.requests["lead"][1].results
    assert "SOLUTION" in asker
    assert "is itself waiting for you" in expert


def test_a_broadcast_wakes_nobody_and_is_read_at_the_next_turn(play):
    play.lead(calls(spawn("worker")), calls(message("all", "HEAR THIS")), calls(message(2, "Again.", wait=True)), echo)
    play.mind("worker", reply("First."), reply("Second."))
    play.answer()
    assert ["HEAR THIS" in request.heard for request in play.requests["worker"]] == [False, True]


def test_a_subject_spawns_one_consumer_which_the_nearest_stem_pays_for(play):
    ask = message("phenotype.critic", "Review this.", wait=True)
    play.lead(calls(spawn("worker")), echo)
    play.mind("worker", calls(ask), calls(ask), echo)
    play.mind("critic", reply("VERDICT"))
    assert play.answer().count("VERDICT") == 2
    assert [(cell["phenotype"], cell["parent"]) for cell in play.cells().values()][2:] == [("critic", 1)]
    assert len(play.events("no_consumer")) == 1
    subjects = {event["data"]["subject"] for event in play.events("signal")}
    assert {"phenotype.critic", "system.no_consumer", "parent.2.task", "child.2.reply"} <= subjects


def test_the_sender_is_told_why_no_consumer_can_be_spawned(play):
    play.lead(calls(message("phenotype.critic", "Review."), message("phenotype.nobody", "Hello.")), echo)
    play.mind("critic", "Unused.", min_boot_energy=500)
    answer = play.answer()
    assert "short" in answer
    assert "no phenotype 'nobody'" in answer


def test_a_hibernating_cell_outlives_its_parent_and_the_prompt(play):
    play.lead(calls(spawn("middle")), reply("One."), calls(message(3, "Recall.", wait=True)), echo)
    play.lead(
        calls(spawn("keeper", "Keep SECRET.")),
        calls(call("die", text="Bye.")),
        name="middle",
        tools=["die"],
        min_boot_energy=100,
    )
    play.mind("keeper", calls(call("hibernate", text="Kept.")), echo)
    play.answer()
    assert [(cell["state"], cell["parent"]) for cell in play.cells().values()] == [
        ("idle", None),
        ("dead", 1),
        ("hibernating", 1),
    ]
    assert "SECRET" in play.answer("Next.")


def test_whoever_awaits_a_cell_hears_how_it_ended(play):
    play.lead(calls(spawn("sleeper"), spawn("broken"), spawn("quitter"), spawn("slow")), reply("Done."))
    play.mind("sleeper", calls(call("hibernate")))
    play.mind("broken", Reply("Bad request: NO WAY", status=400))
    play.mind("quitter", calls(call("die")), tools=["die"])
    play.mind("slow", Reply("Never.", until=Event()), max_seconds=0.3)
    play.answer()
    sleeper, broken, quitter, slow = play.requests["lead"][1].results
    assert "hibernates" in sleeper
    assert "NO WAY" in broken
    assert "died" in quitter
    assert "limit of 0.3 seconds" in slow


def test_cancelling_a_cell_ends_its_subtree_and_its_parent_goes_on(play):
    play.lead(calls(spawn("middle")), echo)
    play.lead(calls(spawn("worker")), name="middle", min_boot_energy=100)
    play.mind("worker", Reply("Never.", until=Event()))
    prompt = play.send()
    play.heard_from("worker")
    play.act(play.path + "cells/2/cancel/")
    assert "was cancelled" in play.user.finish(prompt)["answer"]
    assert [cell["cause"] for cell in play.cells().values()] == [None, "cancelled", "cancelled"]
    wait_for(lambda: play.model.hung_up == 1, "the call to be aborted")


def test_a_persons_message_is_read_before_the_cell_answers(play):
    steered = Event()
    play.lead(calls(call("reply", text="Stale."), until=steered), echo)
    prompt = play.send()
    play.heard_from("lead")
    play.act(play.path + "cells/1/message/", text="CHANGE COURSE")
    wait_for(lambda: len(play.events("signal")) == 2, "the message to arrive")
    steered.set()
    assert "CHANGE COURSE" in play.user.finish(prompt)["answer"]


def test_a_pause_lets_the_call_in_flight_land_and_starts_no_other(play):
    paused = Event()
    play.lead(calls(call("introspect"), until=paused), reply("Done."))
    prompt = play.send()
    play.heard_from("lead")
    play.act(f"prompts/{prompt['id']}/pause/")
    assert play.until(prompt, "paused")["stop_reason"] == "user"
    paused.set()
    wait_for(lambda: play.events("llm_turn"), "the turn to be stored")
    assert play.model.received == 1
    play.act(f"prompts/{prompt['id']}/resume/")
    assert play.until(prompt, "done")["usage"]["turns"] == play.model.received == 2


def test_what_an_organism_invents_lasts_and_takes_no_name_that_a_person_gave(play):
    def invent(name, **fields):
        return call("add_phenotype", name=name, description="New.", system_prompt="ROLE:novel", **fields)

    made = calls(invent("novel", biomass_multiplier=50), invent("lead"), invent("armed", tools=["spawn"]))
    play.lead(made, echo, calls(spawn("novel")), echo)
    play.turns["novel"] = [reply("INVENTED", value=100)]
    first = play.answer()
    assert "A person gave the name lead" in first
    assert "tool_profiles in place of tools" in first
    assert "INVENTED" in play.answer("Next.")
    assert "spawn" not in play.requests["novel"][0].tools
    assert [event["data"]["amount"] for event in play.events("biomass")] == [4 * 35]
