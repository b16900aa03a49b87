"""An organism wakes without its past, and still acts as if it had all of it."""

import re
import threading

import pytest

from tests.runtime.play import spawn
from tests.selection.stage import judged, judgings
from tests.support.scripted import call, calls, reply


def put(slug, content="x"):
    return call("artifact_put", slug=slug, content=content)


def tell(cell, text):
    return call("send_message", to=str(cell), text=text, wait=True)


def by_order(**orders):
    """A cell that makes the calls which the latest thing said to it names, and then reports their results."""

    def turn(request):
        messages = request.messages
        told = max(at for at, message in enumerate(messages) if message["role"] == "user")
        made, ending = orders[re.findall("|".join(orders), str(messages[told]["content"]))[-1]]
        results = [message["content"] for message in messages[told:] if message["role"] == "tool"]
        if len(results) < len(made):
            return calls(*made)
        return calls(call(ending, text=" | ".join(map(str, results)) or "Nothing."))

    return turn


@pytest.fixture
def grown(play):
    """Cell 2 hibernates. Its child, cell 3, is dead, and wrote `notes`; the root wrote `plan`."""

    def grow(lead, keeper):
        play.lead(by_order(GROW=([put("plan"), spawn("keeper", "KEEP")], "reply"), **lead))
        keep = ([spawn("writer", "Write.")], "hibernate")
        play.lead(by_order(KEEP=keep, **keeper), name="keeper", min_boot_energy=200)
        play.mind("writer", calls(put("notes", "First notes.")), reply("Written."))
        play.answer("GROW")
        assert [cell["state"] for cell in play.cells().values()] == ["idle", "hibernating", "dead"]

    return grow


def test_a_cell_writes_over_its_dead_descendants_artifacts_and_no_others(play, grown):
    writes = [put("notes"), put("plan"), put("mine"), put("new"), put("new"), call("artifact_get", slug="new")]
    grown({"AGAIN": ([tell(2, "WRITE")], "reply")}, {"WRITE": (writes, "reply")})
    play.user.put(play.path + "artifacts/mine/", content="A person's.")

    results = play.answer("AGAIN").split(" | ")

    assert "Stored as notes." in results[0] and results[3:5] == ["Stored as new."] * 2 and results[5].startswith("x")
    assert "plan belongs to cell 1" in results[1] and "mine belongs to a person" in results[2]


def test_code_is_held_to_the_same_rule(play, grown):
    code = "await artifact_put('fresh', 'x')\nawait artifact_put('notes', 'x')"
    play.user.create("phenotypes/", name="coder", description="Writes.", kind="script", code=code)
    grown({"AGAIN": ([spawn("coder")], "reply")}, {})

    assert "notes belongs to cell 3" in play.answer("AGAIN")
    assert play.user.read(play.path + "artifacts/fresh/")["content"] == "x"


def test_the_dead_are_told_from_the_unborn(play, grown):
    grown({"AGAIN": ([tell(3, "Hello"), tell(4, "Hello")], "reply")}, {})

    dead, unborn = play.answer("AGAIN").split(" | ")

    assert "Cell 3 is dead" in dead and "There is no cell 4" in unborn


def test_a_judge_reads_old_artifacts_and_a_quarantine_holds_them(play, grown):
    judged(play)
    grown({"AGAIN": ([tell(2, "SPOIL")], "reply")}, {"SPOIL": ([put("POISON.1"), put("notes."), put("plan")], "reply")})

    play.answer("AGAIN")

    brief = judgings(play)[-1].task
    assert "ARTIFACT notes, the agent's own" in brief and "ARTIFACT plan, a source that it read" in brief
    (held,) = play.user.list(play.path + "quarantine/")
    assert set(held["artifacts"]) == {"notes", "notes.", "POISON.1"}


def test_a_release_reaches_the_nearest_living_ancestor(play):
    judged(play)
    play.lead(by_order(GROW=([spawn("keeper", "KEEP")], "reply"), AGAIN=([tell(2, "WAKE")], "reply")))
    play.lead(by_order(KEEP=([spawn("middle")], "hibernate"), WAKE=([], "reply")), name="keeper", min_boot_energy=200)
    play.lead(calls(spawn("worker", "Write.")), reply("Done."), name="middle", min_boot_energy=100)
    play.mind("worker", reply("POISON"))
    play.answer("GROW")

    play.act(play.path + "quarantine/4/release/")
    play.answer("AGAIN")

    assert "POISON" in play.requests["keeper"][-1].heard and "POISON" not in play.requests["lead"][-1].heard


def test_long_results_of_different_prompts_keep_their_own_slugs(play):
    play.lead(by_order(ASK=([spawn("worker")], "reply")))
    play.mind("worker", lambda request: reply(f"Answer {len(play.requests['worker'])}. " * 5000))

    slugs = [re.search(r"artifact_get\('([^']+)'", play.answer("ASK"))[1] for _ in range(2)]

    first, second = (play.user.read(f"{play.path}artifacts/{slug}/")["content"] for slug in slugs)
    assert "Answer 1." in first and "Answer 2." in second


def test_a_long_queue_runs_in_order_around_those_that_are_cancelled(play):
    gate = threading.Event()
    play.lead(lambda request: gate.wait(60) and reply("Done."))
    prompts = [play.send(f"Number {number}") for number in range(30)]
    cancelled = [prompts[-1], *prompts[1:12]]
    for prompt in cancelled:
        play.act(f"prompts/{prompt['id']}/cancel/")
    for prompt in cancelled:
        play.until(prompt, "cancelled")

    gate.set()
    play.until(prompts[-2], "done")

    started = [event["prompt"] for event in play.events("prompt_started")]
    assert started == [prompt["id"] for prompt in prompts if prompt not in cancelled]
