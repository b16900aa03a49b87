"""Processes that die, and a database that will not take writes."""

import signal
import sqlite3
from threading import Event

import pytest

from tests.runtime.play import Play, echo, spawn
from tests.support.processes import stop, wait_for
from tests.support.scripted import Reply, call, calls


@pytest.fixture
def product(new_product, backing):
    return new_product(**backing())


def play_on(product, model):
    user = product.user(admin=True)
    user.use(model, input_price=3, output_price=15)
    return Play(user, model)


def held_team(play):
    """Gives the event that lets the workers' second turns be answered."""
    go = Event()
    play.lead(calls(spawn("worker", "A"), spawn("worker", "B")), echo)
    play.mind(
        "worker",
        lambda request: calls(call("artifact_put", slug=request.task[0], content="x")),
        lambda request: Reply(f"RESULT {request.task[0]}", until=go),
    )
    return go


def test_after_a_kill_only_the_calls_in_flight_are_made_again_and_a_question_is_still_open(product, model):
    server = product.serve()
    play = play_on(product, model)
    go = held_team(play)
    play.turns["lead"] = [calls(spawn("worker", "A"), spawn("worker", "B"), spawn("asker")), echo]
    play.mind("asker", calls(call("ask_user", question="Well?")), echo, tools=["ask_user"])
    prompt = play.send()
    play.heard_from("worker", 4)
    (request,) = wait_for(lambda: play.user.list(f"prompts/{prompt['id']}/requests/"))
    stop(server, signal.SIGKILL)
    go.set()
    product.serve()
    assert play.user.finish(prompt)["stop_reason"] == "question"
    play.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="YES")
    prompt = play.until(prompt, "done")
    assert all(word in prompt["answer"] for word in ("RESULT A", "RESULT B", "YES"))
    assert sorted(request.turn for request in play.requests["worker"]) == [0, 0, 1, 1, 1, 1]
    assert prompt["usage"]["assumed_cost_usd"] > 2 * 4096 * 15e-6
    assert [cell["energy"] for cell in play.cells().values()][1:3] == [35 - 2 - 5 - 2] * 2
    play.check_records()


def test_a_runner_that_is_told_to_stop_hands_over_without_losing_a_call(product, model):
    product.serve("--no-runner")
    first = product.start("runner")
    play = play_on(product, model)
    go = held_team(play)
    prompt = play.send()
    play.heard_from("worker", 4)
    first.send_signal(signal.SIGTERM)
    product.start("runner")
    go.set()
    assert first.wait(60) == 0
    prompt = play.until(prompt, "done")
    assert (prompt["usage"]["turns"], model.received, prompt["usage"]["assumed_cost_usd"]) == (6, 6, 0)
    play.check_records()


def test_a_runner_that_slept_past_its_lease_writes_nothing(product, model):
    product.serve("--no-runner")
    sleeper = product.start("runner")
    play = play_on(product, model)
    go = held_team(play)
    prompt = play.send()
    play.heard_from("worker", 4)
    while True:
        sleeper.send_signal(signal.SIGSTOP)
        if "DATABASE_URL" in product.env or not is_locked(product):
            break
        sleeper.send_signal(signal.SIGCONT)
    product.start("runner")
    play.heard_from("worker", 6)
    go.set()
    sleeper.send_signal(signal.SIGCONT)
    prompt = play.until(prompt, "done")
    assert stop(sleeper) == 0
    assert prompt["usage"]["turns"] == len(play.events("llm_turn")) == 6
    assert len(play.requests["lead"]) == 2
    play.check_records()


def test_an_organism_that_cannot_be_read_stops_no_other(product, model):
    product.serve("--no-runner")
    play = play_on(product, model)
    play.lead("Fine.")
    damaged, sound = (play.user.create("organisms/", name=name, root="lead") for name in ("damaged", "sound"))
    prompts = [play.user.send(organism, "Begin.") for organism in (damaged, sound)]
    gene = f"organism_id='{damaged['id']}', digest='0', name='x', origin='invented', blueprint={{'name': 5}}"
    product.run("shell", "-c", f"from organisms.models import Gene; Gene.objects.create({gene})")
    product.start("runner")
    failed, answered = map(play.user.finish, prompts)
    assert (failed["status"], answered["answer"]) == ("failed", "Fine.")
    assert "server's log" in failed["error"]


def is_locked(product):
    database = sqlite3.connect(next(product.home.glob("*.sqlite3")), timeout=0.5)
    try:
        database.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return True
    finally:
        database.close()
    return False


def test_a_full_disk_pauses_work_and_loses_nothing(new_product, model):
    resource = pytest.importorskip("resource")
    product = new_product()
    product.serve("--no-runner")
    runner = product.start("runner")
    play = play_on(product, model)
    go = held_team(play)
    prompt = play.send()
    play.heard_from("worker", 4)
    # The runner may then grow no file past the size that its log needs, which to SQLite is a full disk.
    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    go.set()
    wait_for(lambda: "Work is paused, with nothing lost" in product.log, "the runner to say so")
    assert len(play.requests["lead"]) == 1
    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert play.until(prompt, "done")["usage"]["turns"] == model.received == 6
    play.check_records()


def test_an_unreachable_database_pauses_work_and_loses_nothing(new_product, model, postgres, redis):
    product = new_product(DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url, ZYGOTE_SECRET_KEY="k3y " * 20)
    product.serve()
    play = play_on(product, model)
    go = held_team(play)
    prompt = play.send()
    play.heard_from("worker", 4)
    postgres.stop()
    try:
        go.set()
        wait_for(lambda: "Work is paused, with nothing lost" in product.log, "the runner to say so")
        refused = play.user.get(f"prompts/{prompt['id']}/")
        assert (refused.status_code, "database" in refused.json()["detail"]) == (503, True)
    finally:
        postgres.start()
    wait_for(lambda: play.user.get(f"prompts/{prompt['id']}/").is_success, "the server to reconnect")
    assert play.until(prompt, "done")["usage"]["turns"] == model.received == 6
    play.check_records()
