"""Cells that stop waiting, fail or time out while others are still at work for them."""

import threading
import time

from tests.runtime.play import echo, spawn
from tests.selection.stage import judgings, verdict
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply


def test_a_hibernating_cell_gets_the_answer_of_a_child_that_it_left_at_work(play):
    asleep, read = threading.Event(), threading.Event()
    wake = call("send_message", to="2", text="What came?", wait=True)
    play.lead(calls(spawn("middle", energy=200)), calls(wake, until=read), echo)
    play.lead(calls(spawn("worker", wait=False), call("hibernate", text="Later.")), echo, name="middle")
    play.mind("worker", calls(call("introspect"), until=asleep), reply("FINISHED WORK"))
    prompt = play.send()
    play.heard_from("lead", 2)
    asleep.set()
    wait_for(lambda: play.cells()[3]["state"] == "idle")
    read.set()
    assert "FINISHED WORK" in play.until(prompt, "done")["answer"]


def test_a_wait_that_was_given_up_stays_so_after_a_reload(play):
    """Cell 3 asks cell 2, which awaits a person, and then answers without it."""
    again = call("send_message", to="3", text="Once more.", wait=True)
    play.lead(
        calls(spawn("asker", wait=False), spawn("hasty")),
        calls(call("ask_user", question="Go on?")),
        calls(again),
        calls(call("reply", text="Early.")),
        echo,
        tools=["ask_user"],
    )
    play.mind("asker", calls(call("ask_user", question="Never answered?")), "Still waiting.", tools=["ask_user"])
    ask = call("send_message", to="phenotype.asker", text="Help me.")
    play.mind("hasty", calls(ask, call("reply", text="Without it.")), "PLAIN ANSWER")
    prompt = play.ask()
    time.sleep(0.5)  # its runner lets it go
    (request,) = [each for each in play.user.list(f"prompts/{prompt['id']}/requests/") if each["cell"] == 1]
    play.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="Yes")
    assert "PLAIN ANSWER" in play.until(prompt, "done")["answer"]


def test_an_energy_request_does_not_wake_a_parent_that_has_answered(play):
    asked = threading.Event()
    play.lead(calls(spawn("middle", energy=200)), calls(call("introspect"), delay=0.3), echo)
    play.lead(calls(spawn("worker", wait=False)), calls(call("hibernate", text="Done."), until=asked), name="middle")
    request = calls(call("request_energy", amount=5, reason="More."), until=lambda: len(play.requests["middle"]) == 2)
    play.mind("worker", request, echo, tools=["request_energy"])
    prompt = play.send()
    wait_for(lambda: any("energy_request" in event["data"]["subject"] for event in play.events("signal")))
    asked.set()
    play.until(prompt, "done")
    assert len(play.requests["middle"]) == 2


def test_a_failed_cell_passes_on_the_answers_that_it_had_not_read(play):
    play.lead(calls(spawn("middle", energy=200)), echo)
    answered = lambda: play.organism and play.cells().get(3, {}).get("state") == "idle"  # noqa: E731
    play.lead(calls(spawn("worker", wait=False)), Reply(status=400, until=answered), name="middle")
    play.mind("worker", Reply("FINISHED WORK", until=lambda: len(play.requests["middle"]) == 2))
    assert "FINISHED WORK" in play.answer()


def test_cells_that_time_out_in_one_instant_fail_alone(play):
    play.lead(calls(spawn("outer")), echo)
    play.mind("slow", Reply("Never.", until=threading.Event()), max_seconds=0.5)
    for name, inner in (("inner", "slow"), ("outer", "inner")):
        edges = [{"from": "in", "to": "one"}, {"from": "one", "to": "out"}]
        fields = {"cells": {"one": {"phenotype": inner}}, "edges": edges, "max_seconds": 0.5 if name == "inner" else 60}
        play.user.create("phenotypes/", name=name, kind="tissue", description="Passes it on.", **fields)
    assert "limit of 0.5 seconds" in play.answer()


def test_a_reply_that_was_refused_for_a_message_is_still_refused_for_children_at_work(play):
    steered = threading.Event()
    early = [calls(call("reply", text="One."), until=steered), calls(spawn("worker", wait=False)), reply("Two.")]
    play.lead(*early, lambda request: echo(request) if "WORK DONE" in request.heard else "Waiting.")
    play.mind("worker", Reply("WORK DONE", until=lambda: len(play.requests["lead"]) > 3))
    prompt = play.send()
    play.heard_from("lead")
    play.act(play.path + "cells/1/message/", text="One more thing.")
    wait_for(lambda: len(play.events("signal")) == 2)
    steered.set()
    assert "WORK DONE" in play.until(prompt, "done")["answer"]


def test_a_script_is_judged_against_its_task_after_a_reload(new_play):
    play, paused = new_play(max_concurrency=1), threading.Event()
    play.settings = {"appraisal": "judge"}
    play.model.judge = lambda request: verdict()
    play.lead(calls(spawn("worker"), spawn("coded", "THE TASK ITSELF")), echo)
    play.mind("worker", Reply("Done.", until=paused))  # holds the one slot, so that the judge must wait
    play.user.create("phenotypes/", name="coded", kind="script", description="Answers.", code="emit('CODED')")
    prompt = play.send()
    wait_for(lambda: 3 in play.cells() and any(entry["text"] == "CODED" for entry in play.transcript(3)))
    play.act(f"prompts/{prompt['id']}/pause/")
    play.until(prompt, "paused")
    paused.set()
    time.sleep(0.5)  # its runner lets it go
    play.act(f"prompts/{prompt['id']}/resume/")
    play.until(prompt, "done")
    (judging,) = [request for request in judgings(play) if "CODED" in request.task]
    assert "THE TASK ITSELF" in judging.task
