"""Questions to the payer."""

import pytest

from tests.runtime.play import echo, spawn
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls


def requests_of(play, prompt, count=1):
    def listed():
        found = play.user.list(f"prompts/{prompt['id']}/requests/")
        return len(found) == count and found

    return wait_for(listed, f"{count} open requests")


def test_the_others_work_on_and_the_prompt_pauses_only_when_nothing_else_can_run(play):
    play.lead(calls(spawn("asker"), spawn("worker")), echo)
    play.mind("asker", calls(call("ask_user", question="Which colour?")), echo, tools=["ask_user"])
    seen = []
    play.mind("worker", Reply("WORK", until=lambda: seen))
    prompt = play.send()
    (request,) = requests_of(play, prompt)
    assert (request["kind"], request["text"], request["cell"]) == ("question", "Which colour?", 2)
    assert play.user.read(f"prompts/{prompt['id']}/", wait=0.5)["status"] == "running"
    seen.append(True)
    assert play.user.finish(prompt)["stop_reason"] == "question"
    path = f"prompts/{prompt['id']}/requests/{request['id']}/"
    assert play.user.post(path, text=" ").status_code == 400
    play.act(path, text="TEAL")
    assert play.user.post(path, text="Again").status_code == 404
    answer = play.until(prompt, "done")["answer"]
    assert "TEAL" in answer
    assert "WORK" in answer
    assert [event["type"] for event in play.events("request_opened", "request_closed")] == [
        "request_opened",
        "request_closed",
    ]


def test_questions_of_one_turn_are_answered_or_refused_one_by_one(play):
    play.lead(calls(call("ask_user", question="A?"), call("ask_user", question="B?")), echo, tools=["ask_user"])
    prompt = play.ask()
    first, second = sorted(requests_of(play, prompt, 2), key=lambda request: request["text"])
    play.act(f"prompts/{prompt['id']}/requests/{second['id']}/", decision="refuse", text="PRIVATE")
    wait_for(lambda: len(play.events("prompt_paused")) == 2, "a second pause")
    assert requests_of(play, prompt) == [first]
    play.act(f"prompts/{prompt['id']}/requests/{first['id']}/", text="YES")
    play.until(prompt, "done")
    answered, refused = play.requests["lead"][1].results
    assert answered == "YES"
    assert "gave no answer. PRIVATE" in refused


def test_a_request_goes_with_its_cell_or_its_prompt(play):
    ask = calls(call("ask_user", question="Well?"))
    play.lead(calls(spawn("asker")), ask, tools=["ask_user"])
    play.mind("asker", ask, tools=["ask_user"])
    prompt = play.ask()
    play.act(play.path + "cells/2/cancel/")
    wait_for(lambda: [each["cell"] for each in play.user.list(f"prompts/{prompt['id']}/requests/")] == [1])
    play.act(f"prompts/{prompt['id']}/cancel/")
    play.until(prompt, "cancelled")
    assert [event["data"]["outcome"] for event in play.events("request_closed")] == ["withdrawn"] * 2


def test_only_the_payer_answers(play, runtime):
    member, outsider = runtime.user(), runtime.user()
    team = play.user.create("teams/", name="team")
    play.user.create(f"teams/{team['id']}/members/", username=member.username, role="admin")
    play.lead(calls(call("ask_user", question="Well?")), echo, tools=["ask_user"])
    prompt = play.ask()
    assert play.user.patch(play.path, team=team["id"]).status_code == 200
    (request,) = member.list(f"prompts/{prompt['id']}/requests/")
    path = f"prompts/{prompt['id']}/requests/{request['id']}/"
    assert [user.post(path, text="Yes").status_code for user in (outsider, member, play.user)] == [404, 403, 204]
    play.until(prompt, "done")


def test_a_paused_organism_can_be_steered_and_its_question_stays_open(play):
    play.lead(calls(spawn("asker", wait=False)), "Waiting.", lambda ask: echo(ask) if "YES" in ask.heard else "Noted.")
    play.mind("asker", calls(call("ask_user", question="Well?")), echo, tools=["ask_user"])
    prompt = play.ask()
    play.act(play.path + "cells/1/message/", text="BY THE WAY")
    play.heard_from("lead", 3)
    (request,) = requests_of(play, prompt)
    play.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="YES")
    assert "BY THE WAY" in play.until(prompt, "done")["answer"]


def test_a_mind_that_awaits_the_user_still_hears_its_children(play):
    def waiting(request):
        return echo(request) if "TEAL" in request.heard and "Granted" in request.heard else "Waiting."

    grant = calls(call("grant_energy", cell="2", amount=9))
    ask = call("ask_user", question="Which colour?")
    play.lead(calls(ask, spawn("worker", wait=False)), grant, waiting, tools=["ask_user"])
    play.mind("worker", calls(call("request_energy", amount=9, reason="More.")), echo, tools=["request_energy"])
    prompt = play.ask()
    assert prompt["stop_reason"] == "question"
    assert play.cells()[2]["state"] == "idle"
    (request,) = requests_of(play, prompt)
    play.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="TEAL")
    assert "TEAL" in play.until(prompt, "done")["answer"]
    assert len(play.events("request_opened")) == 1


def test_a_mind_that_awaits_the_user_can_be_steered_and_its_question_goes_with_its_answer(play):
    play.lead(calls(spawn("asker")), echo)
    play.mind("asker", calls(call("ask_user", question="Well?")), echo, tools=["ask_user"])
    prompt = play.ask()
    play.act(play.path + "cells/2/message/", text="NEVER MIND")
    assert "NEVER MIND" in play.until(prompt, "done")["answer"]
    assert [event["data"]["outcome"] for event in play.events("request_closed")] == ["withdrawn"]


@pytest.mark.parametrize("decision", ["once", "refuse"])
def test_an_approval_outlasts_a_turn_taken_meanwhile_and_is_asked_once(play, decision):
    rewire = calls(call("mutate", diff={"remove_edges": [{"from": "spare", "to": "out"}]}))

    def node(request):
        if "approved" in request.last or not request.turn:
            return rewire
        return echo(request) if "Committed" in request.last or "refused" in request.last else "Waiting."

    play.mind("rewirer", node, tools=["mutate"])
    edges = [("in", "first", ""), ("first", "out", ""), ("in", "spare", "false"), ("spare", "out", "")]
    play.user.create(
        "phenotypes/",
        name="lead",
        kind="tissue",
        description="Rewires itself.",
        cells={name: {"phenotype": "rewirer"} for name in ("first", "spare")},
        edges=[{"from": source, "to": to, "condition": condition} for source, to, condition in edges],
    )
    prompt = play.ask()
    play.act(play.path + "cells/2/message/", text="BY THE WAY")
    wait_for(lambda: len(play.events("prompt_paused")) == 2, "a second pause")
    assert "BY THE WAY" in play.requests["rewirer"][-1].last
    (request,) = requests_of(play, prompt)
    play.act(f"prompts/{prompt['id']}/requests/{request['id']}/", decision=decision)
    assert ("Committed" in play.until(prompt, "done")["answer"]) == (decision == "once")
    assert len(play.events("request_opened")) == 1


def test_a_parent_whose_code_awaits_its_child_denies_energy_at_once(play):
    play.lead(calls(call("run_python", code="await spawn('worker', 'Go.')")), echo, tools=["run_python"])
    play.mind("worker", calls(call("request_energy", amount=9, reason="More.")), echo, tools=["request_energy"])
    assert "Denied" in play.answer()
