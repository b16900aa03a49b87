import threading

import httpx
import pytest

from tests.runtime.play import Play
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply


def send(play, wait, **options):
    play.organism = play.organism or play.user.create("organisms/", name="x", root="lead", settings=play.settings)
    return play.user.http.post(f"{play.path}prompts/?wait={wait}", json={"text": "Begin."}, **options)


def test_sending_can_wait_for_the_answer_or_for_a_question(play):
    play.lead(reply("42"), calls(call("ask_user", question="Which?")), tools=["ask_user"])
    answered = send(play, 60)
    assert (answered.status_code, answered.json()["answer"]) == (202, "42")
    assert answered.json() == play.user.read(f"prompts/{answered.json()['id']}/")
    asking = send(play, 60).json()
    assert (asking["status"], asking["stop_reason"]) == ("paused", "question")
    play.act(f"prompts/{asking['id']}/cancel/")
    play.until(asking, "cancelled")


def test_a_prompt_outlasts_the_wait_and_the_caller(play):
    go = threading.Event()
    play.lead(Reply("Late.", until=go))
    assert send(play, 0.05).json()["status"] in ("queued", "running")
    with pytest.raises(httpx.ReadTimeout):
        send(play, 60, timeout=2)
    wait_for(lambda: len(play.user.list(play.path + "prompts/")) == 2, "the second prompt to be stored")
    go.set()
    assert [play.until(each, "done")["answer"] for each in play.user.list(play.path + "prompts/")] == ["Late."] * 2


def test_a_bad_wait_sends_nothing(play):
    play.lead(reply("42"))
    assert list(send(play, "soon").json()["fields"]) == ["wait"]
    assert play.user.list(play.path + "prompts/") == []


def test_a_wait_right_after_an_answer_outlasts_the_pause(new_product, backing, model):
    product = new_product(**backing())
    product.serve("--no-runner")
    runner, play = product.start("runner"), Play(product.user(admin=True), model)
    play.user.use(model)
    play.lead(calls(call("ask_user", question="Which?")), reply("42"), tools=["ask_user"])
    path = f"prompts/{send(play, 60).json()['id']}/"
    product.stop(runner)
    play.act(f"{path}requests/{play.user.list(path + 'requests/')[0]['id']}/", text="That one.")
    product.start("runner")
    assert play.user.read(path, wait=60)["answer"] == "42"
