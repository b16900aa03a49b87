"""A mind's `run_python`."""

from tests.runtime.play import echo
from tests.support.scripted import Reply, call, calls, reply


def test_it_gives_what_was_printed_and_the_last_value(stage):
    stage.coder("print('a', 1)\n{'n': {2}}", "x = 1", "'as it is'", "class Point: pass\n[Point()]")
    both, nothing, text, instance = stage.results()
    assert (both, text) == ("a 1\n{'n': {2}}", "as it is")
    assert "printed nothing" in nothing
    assert "Point" in instance


def test_errors_are_told_in_plain_words_after_what_was_printed(stage, tmp_path):
    (letter := tmp_path / "letter").write_text("PRIVATE")
    stage.coder(
        "print('before')\n[][0]",
        "import numpy",
        f"open({str(letter)!r}).read()",
        "import os\nos.environ",
        "'a' * 10**9",
        "await reply('x')",
        "await think('x', model='other')",
        "await think('x', {'type': 'nonsense'})",
        "await think(['x'])",
        "await browser_fetch('x')",
    )
    expected = ["before\nLine 2: [][0]\nIndexError", "no module numpy", "has no files", "not supported", "512 MB"]
    expected += [
        "call reply yourself",
        "cannot choose a model",
        "not a valid JSON schema",
        "TypeError",
        "browser_fetch",
    ]
    for result, said in zip(stage.results(), expected, strict=True):
        assert said in result
    assert stage.thoughts == []


def test_output_is_capped_and_a_value_that_multiplies_stays_in_the_sandbox(stage):
    doubling = "x = [0]\nfor _ in range(24):\n    x = [x, x]\n"
    stage.coder("for n in range(100_000):\n    print(n)", doubling + "await artifact_put('a', x)")
    printed, bomb = stage.results()
    assert len(printed) < 21_000
    assert "more characters were printed" in printed
    assert "at most" in bomb


def test_its_tool_calls_cost_energy_and_its_thoughts_do_not(stage):
    stage.coder("await artifact_put('a', await think('word'))\nawait artifact_get('a')")
    assert stage.results() == ["WORD"]
    assert stage.cells()[1]["energy"] == 300 - 2 * 2 - 3 * 5
    assert len(stage.requests["lead"][1].messages) == 4, "the steps stay out of the context"


def test_equal_snippets_each_do_their_own_work(stage):
    stage.coder("await think('same')", "await think('same')")
    assert stage.results() == ["SAME", "SAME"]
    assert stage.thoughts == ["same", "same"]


def test_it_spawns_and_gets_the_whole_reply(stage):
    stage.mind("worker", reply("x" * 50_000))
    stage.coder("len(await spawn('worker', 'Write.'))")
    assert stage.results() == ["50000"]


def test_a_reply_that_the_code_did_not_wait_for_comes_as_a_message(stage):
    stage.thought = lambda request: Reply("Now.", until=lambda: len(stage.requests["lead"]) > 1)
    stage.script("await think('When?')\nemit('LATE')", "worker")
    code = "import asyncio\nasync def fail():\n    1 / 0\nawait asyncio.gather(spawn('worker', 'Go.'), fail())"
    stage.lead(
        calls(call("run_python", code=code)), lambda r: echo(r) if "LATE" in r.heard else "Hm.", tools=["run_python"]
    )
    assert "LATE" in stage.answer()


def test_a_question_from_it_pauses_the_prompt(stage):
    stage.coder("await think('a') + await ask_user('Colour?')", tools=["ask_user"])
    prompt = stage.ask()
    assert prompt["stop_reason"] == "question"
    (request,) = stage.open_requests(prompt)
    stage.act(f"prompts/{prompt['id']}/requests/{request['id']}/", text="teal")
    assert "Ateal" in stage.until(prompt, "done")["answer"]
    assert stage.thoughts == ["a"]
    assert stage.cells()[1]["energy"] == 300 - 2 * 2 - 2 * 5


def test_nesting_has_an_end(stage):
    stage.coder(
        "code = 'await run_python(f\"code = {code!r}\\\\n\" + code)'\nawait run_python(f'code = {code!r}\\n' + code)"
    )
    assert "nested at most 8 deep" in stage.results()[0]


def test_results_that_nothing_awaits_any_more_disturb_nothing(stage):
    stage.coder("""
        import asyncio
        async def fail():
            1 / 0
        forgotten, later = think("a"), think("b")
        try:
            await asyncio.gather(think("c"), fail())
        except ZeroDivisionError:
            pass
        await sleep(0.2)
        await think("d") + await later
    """)
    assert stage.results() == ["DB"]
