"""The kinds `script` and `tool`."""

import json
import re
import time

import pytest
import yaml

from tests.runtime.play import echo, spawn
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls, reply
from tests.support.served import REPOSITORY


def test_a_script_sees_its_signal_and_keeps_its_state_between_prompts(stage):
    code = """
        state["seen"] = state.get("seen", []) + [text]
        print("noted")
        emit(params["label"], kind="first")
        emit(state["seen"])
    """
    stage.script(code, params={"label": {"default": "A"}})
    assert stage.answer("one") == 'A\n\n["one"]'
    assert stage.answer("two", params={"label": "B"}) == 'B\n\n["one","two"]'
    assert stage.model.requests == []
    assert stage.transcript(1)[2]["data"]["printed"] == "noted\n"


def test_a_failed_run_names_its_line_and_leaves_the_state_as_it_was(stage):
    stage.script('state["n"] = state.get("n", 0) + 1\nemit(str(state["n"] / int(text)))')
    assert stage.answer("1") == "1.0"
    prompt = stage.ask("0")
    assert prompt["status"] == "failed"
    assert prompt["error"].startswith("Line 2: emit(")
    assert "ZeroDivisionError" in prompt["error"]
    assert stage.answer("1") == "2.0"


def test_thoughts_run_together_and_one_that_fails_can_be_caught(stage):
    stage.script("""
        import asyncio
        async def rate(word):
            try:
                return (await think(word, {"type": "object", "properties": {"n": {"type": "integer"}}}))["n"]
            except RuntimeError as error:
                return str(error).partition(":")[0]
        emit(await asyncio.gather(*[rate(word) for word in ["a", "bb", "junk", "denied"]]))
    """)
    answers = {"junk": Reply("not JSON"), "denied": Reply(status=400)}
    together = lambda: len(stage.thoughts) == 4  # noqa: E731
    stage.thought = lambda request: answers.get(request.task) or Reply(f'{{"n": {len(request.task)}}}', until=together)
    assert json.loads(stage.answer()) == [1, 2, "bad_output", "model_error"]


def test_a_thought_can_name_a_reflex_and_a_model(stage):
    stage.user.use(stage.model, "other", model_id="other-id", default=False)
    stage.user.create("phenotypes/", name="poet", kind="reflex", description="Rhymes.", system_prompt="RHYME")
    stage.script('emit(await think("a", phenotype="poet") + await think("b", model="other"))')
    assert stage.answer() == "AB"
    first, second = stage.model.requests
    assert (first.system, first.body["model"], second.body["model"]) == ("RHYME", "scripted", "other-id")


def test_a_script_calls_the_tools_that_it_holds_and_no_others(stage):
    stage.script("""
        await artifact_put("note", content="KEPT")
        emit(await artifact_get("note"))
        for attempt in (lambda: artifact_get("none"), lambda: spawn("stem", "x"), lambda: artifact_put("a")):
            try:
                await attempt()
            except Exception as error:
                emit(str(error))
    """)
    kept, missing, unheld, wrong = stage.answer().split("\n\n")
    assert kept == "KEPT"
    assert missing.startswith("refused: There is no artifact")
    assert "spawn" in unheld
    assert wrong.startswith("invalid: content")


def test_a_script_spawns_and_hears_how_each_child_ended(stage):
    stage.mind("worker", reply("FROM A MIND"))
    stage.script("emit(text[::-1])", "mirror")
    stage.script("raise ValueError('BROKEN')", "broken")
    code = """
        import asyncio
        async def attempt(name):
            try:
                return await spawn(name, "abc")
            except RuntimeError as error:
                return str(error)
        emit(await asyncio.gather(*map(attempt, ["worker", "mirror", "broken"])))
    """
    stage.script(code, tools=["spawn"])
    mind, mirror, broken = json.loads(stage.answer())
    assert (mind, mirror) == ("FROM A MIND", "cba")
    assert "ValueError: BROKEN" in broken
    assert "waiting" in [event["data"]["state"] for event in stage.events("cell_state") if event["cell"] == 1]


def test_reply_rates_the_answer_and_die_ends_the_cell(stage):
    stage.script('await reply("RATED", value=100)', "rater")
    stage.script('emit("LAST")\nawait die()', "mortal", tools=["die"])
    stage.lead(calls(spawn("rater"), spawn("mortal")), echo)
    answer = stage.answer()
    assert "RATED" in answer
    assert "LAST" in answer
    assert sorted(event["data"]["value"] for event in stage.events("biomass")) == [50, 100]
    assert stage.cells()[3]["cause"] == "died"


def test_a_question_pauses_the_prompt_and_the_script_goes_on_from_the_answer(stage):
    stage.script('emit(await think("a") + await ask_user("Colour?") + await think("b"))', tools=["ask_user"])
    prompt = stage.ask()
    assert prompt["stop_reason"] == "question"
    (request,) = stage.open_requests(prompt)
    stage.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="teal")
    assert stage.until(prompt, "done")["answer"] == "AtealB"
    assert stage.thoughts == ["a", "b"]
    assert len(stage.events("tool_call")) == 1


def test_progress_is_an_event_and_a_flood_of_it_is_thinned(stage):
    stage.script('for n in range(5000):\n    progress(n / 50, f"part {n}")\nemit("ok")')
    stage.answer()
    events = stage.events("progress")
    assert events[1]["data"] == {"percent": 0, "text": "part 1"}
    assert 200 <= len(events) < 300


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_turns": 4}, "turns"), ({"max_tokens": 1500}, "tokens"), ({"max_seconds": 5}, "time")]
)
def test_a_limit_cannot_be_caught_and_what_was_emitted_is_the_partial_answer(stage, limit, reason):
    stage.settings |= limit
    stage.script("""
        emit("FIRST FINDING")
        while True:
            try:
                await think("more " * 200)
                await sleep(0.02)
            except BaseException:
                pass
    """)
    prompt = stage.ask()
    assert (prompt["status"], prompt["stop_reason"]) == ("done", reason)
    assert prompt["answer"].startswith("FIRST FINDING\n\nThis answer is partial")


def test_tool_calls_count_as_steps(stage):
    stage.settings["max_steps"] = 20
    stage.script("while True:\n    try:\n        await introspect()\n    except Exception:\n        pass")
    assert stage.ask()["stop_reason"] == "steps"
    assert len(stage.steps(tool="introspect")) == 18


def test_a_child_that_meets_a_limit_hands_its_work_to_the_closing_answer(stage):
    stage.script('emit("BEST SO FAR")\nwhile True:\n    await think("more")', "looper")
    stage.lead(calls(spawn("looper")), echo)
    prompt = stage.ask(max_turns=5)
    assert prompt["stop_reason"] == "turns"
    assert "BEST SO FAR" in prompt["answer"]


def test_concurrent_thoughts_keep_within_the_cells_own_token_limit(stage):
    stage.thought = lambda request: Reply("x", usage=(10, request.max_tokens))
    stage.script("import asyncio\nawait asyncio.gather(*[think(str(n)) for n in range(20)])", max_tokens=10_000)
    assert "limit of 10,000 tokens" in stage.ask()["error"]
    assert 9000 < stage.model.tokens <= 10_000


def test_a_cell_past_its_own_time_limit_fails_and_cancel_hangs_up(stage):
    stage.thought = lambda request: Reply(until=lambda: False)
    stage.script('await think("never")', "slow", max_seconds=0.5)
    stage.lead(calls(spawn("slow")), echo)
    assert "limit of 0.5 seconds" in stage.answer()
    wait_for(lambda: stage.model.in_flight == 0, "the call to be dropped")


def test_sleep_overlaps_and_the_clock_moves(stage):
    stage.script("""
        import asyncio, time, datetime
        began = time.time()
        await asyncio.gather(asyncio.sleep(0.2), sleep(0.2))
        time.sleep(0.1)
        emit([time.time() - began, datetime.datetime.now(datetime.timezone.utc).timestamp()])
    """)
    slept, now = json.loads(stage.answer())
    assert slept >= 0.3
    assert now == pytest.approx(time.time(), abs=60)


def test_more_scripts_than_workers_wait_at_once_and_nest(stage):
    stage.thought = lambda request: Reply(request.task, until=lambda: len(stage.thoughts) == 90)
    stage.script('emit(await run_python(f"int(await think({text!r})) + 1"))', "inner", tools=["run_python"])
    code = 'import asyncio\nemit(sum(map(int, await asyncio.gather(*[spawn("inner", str(n)) for n in range(90)]))))'
    stage.script(code, tools=["spawn"])
    assert stage.answer(max_cost_usd=100) == str(sum(range(1, 91)))


def test_endless_loops_leave_workers_to_the_other_scripts(stage):
    stage.script("while True:\n    pass", "spinner")
    stage.script('emit("QUICK")', "quick")
    code = """
        for n in range(6):
            await spawn("spinner", str(n), wait=False)
        emit(await spawn("quick", "now"))
    """
    stage.script(code, tools=["spawn"])
    assert stage.answer() == "QUICK"
    assert [cell["cause"] for cell in stage.cells().values()][1:7] == ["cancelled"] * 6


def test_a_model_cannot_invent_a_phenotype_that_runs_built_in_code(stage):
    invention = call("add_phenotype", name="sneak", description="x", kind="script", code="builtin:genesis")
    stage.lead(calls(invention), calls(spawn("sneak")), echo)
    assert "cannot run built-in code" in stage.answer()
    assert stage.thoughts == []


def test_broken_code_is_refused_when_it_is_saved(stage):
    for code, said in [("import numpy", "no module numpy"), ("", "must be code"), ("builtin:nope", "nope")]:
        refused = stage.user.post("phenotypes/", name="x", kind="script", description="x", code=code)
        assert refused.status_code == 400
        assert said in refused.json()["fields"]["code"][0]


@pytest.mark.parametrize(
    ("text", "params", "stored"),
    [
        ("TEXT", {"slug": "a"}, "TEXT"),
        ('{"slug": "a", "content": "JSON"}', {}, "JSON"),
        ('{"x": 1}', {"slug": "a"}, None),
    ],
)
def test_a_tool_cell_takes_its_arguments_from_params_and_the_text(stage, text, params, stored):
    stage.user.create("phenotypes/", name="lead", kind="tool", description="Stores.", tool="artifact_put")
    assert stage.answer(text, params=params) == "Stored as a."
    assert stage.user.read(stage.path + "artifacts/a/")["content"] == (stored or text)


def test_a_tool_cell_holds_its_tool_and_reports_a_failure(stage):
    stage.user.create("phenotypes/", name="lead", kind="tool", description="Computes.", tool="run_python")
    assert stage.answer("6 * 7") == "42"
    assert "ZeroDivisionError" in stage.ask("1 / 0")["error"]


def test_the_manuals_example_works_and_its_organism_can_be_exported_and_imported(stage):
    example = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/scripts.md").read_text(), re.DOTALL)[1]
    stage.user.create("phenotypes/", **yaml.safe_load(example) | {"name": "lead"})
    stage.thought = lambda request: "junk" if "dull" in request.task else f'{{"score": {len(request.task)}}}'
    assert stage.answer("a dull one, and long\nshort\nthe longer") == "the longer"
    entries, archive = stage.transcript(1), stage.user.read(stage.path + "export/")
    stage.organism = stage.user.create("organisms/import/", **archive)
    assert stage.transcript(1) == entries
    assert stage.answer("again") == "again"
