"""`kill -9` in the middle of code."""

import json
import signal
from collections import Counter
from threading import Event

import pytest

from tests.scripts.stage import Stage
from tests.scripts.test_genesis import TASK, Studio
from tests.support.processes import stop, wait_for
from tests.support.scripted import Reply

OUTSIDE_TOOL = """
import asyncio
from pathlib import Path
from cells.life.cell import Cell
from cells.tools.base import tool
from genome.registry import Scope

async def risky(cell, arguments):
    return "It cannot be undone." if arguments["line"] == "RISKY" else ""

@tool(Scope.ASSIGNABLE, outside=True, caution=risky)
async def append(cell: Cell, line: str, linger: float = 0) -> str:
    "Adds a line to a file."
    with Path({path!r}).open("a") as file:
        print(line, file=file)
    await asyncio.sleep(linger)
    return "appended"
"""
TANGLE = """
import asyncio, random, time
order, luck = [], random.random()
async def chain(name):
    order.append(await think(name))
    await think(f"after {order} {luck} {time.time()}")
async def attempt(line, linger):
    try:
        return await append(line, linger)
    except RuntimeError as error:
        return str(error).partition(":")[0]
async def chains():
    await asyncio.gather(*map(chain, ["slow", "quick", "quick"]))
    progress(50)
    await artifact_put("note", "once")
    return await think("HELD")
results = await asyncio.gather(chains(), attempt("done", 0), attempt("cut off", 600), spawn("child", "Go."), sleep(3))
"""


@pytest.fixture
def product(new_product, backing):
    product = new_product(**backing())
    product.lines = product.folder / "lines"
    (product.home / "tools").mkdir(exist_ok=True)
    (product.home / "tools" / "append.py").write_text(OUTSIDE_TOOL.format(path=str(product.lines)))
    product.serve()
    yield product
    assert "Traceback" not in product.log, product.log


def test_a_kill_repeats_only_the_thoughts_in_flight(product, model):
    """A script, a mind's `run_python` and genesis, all at work when the process dies."""
    go, script, coder, studio = Event(), Stage(product, model), Stage(product, model), Studio(product, model)
    thoughts = Counter()

    def answer(request):
        if request.tools or not request.system.startswith("Do what is asked"):
            return (coder if request.tools else studio)._answer(request)
        thoughts[request.task] += 1
        return Reply(
            request.task.upper(), delay=0.3 * (request.task == "slow"), until=go if is_held(request.task) else None
        )

    def is_held(prompt):
        return "HELD" in prompt or "BRIEF of climate_finder" in prompt

    model.script = answer
    for stage in (script, coder):
        stage.script('emit(await think("child") + await think("HELD CHILD"))', "child")
    script.script(
        TANGLE + "state['runs'] = state.get('runs', 0) + 1\nemit([results, state])", tools=["spawn", "append"]
    )
    coder.coder(TANGLE + "results", tools=["append"])
    studio.begin()
    prompts = {stage: stage.send(TASK) for stage in (script, coder, studio)}
    wait_for(
        lambda: sum(map(thoughts.get, filter(is_held, list(thoughts)))) == 5 and studio.events("verdict"), "work", 60
    )
    wait_for(lambda: all(len(stage.steps(tool="append")) == 3 for stage in (script, coder)), "the tools")
    wait_for(lambda: product.lines.read_text().count("\n") == 4, "their lines")
    before = thoughts.copy()
    stop(product.server, signal.SIGKILL)
    go.set()
    product.serve()
    answers = {stage: stage.until(prompt, "done", "failed")["answer"] for stage, prompt in prompts.items()}

    expected = ["HELD", "appended", "unknown_outcome", "CHILDHELD CHILD", None]
    assert json.loads(answers[script]) == [expected, {"runs": 1}]
    assert repr(expected) in answers[coder]
    assert "COMBINED FOUND" in answers[studio]
    assert thoughts - before == Counter({prompt: count for prompt, count in before.items() if is_held(prompt)})
    assert sorted(product.lines.read_text().splitlines()) == ["cut off", "cut off", "done", "done"]
    for stage in (script, coder):
        assert [len(stage.events(type)) for type in ("artifact_put", "cell_spawned", "progress")] == [1, 1, 1]
    assert coder.cells()[1]["energy"] == 300 - 2 * 2 - 4 * 5 - 35 + 35  # turns, calls, the child and its biomass
    assert set(studio.asked.values()) == {1}
    assert [len(studio.events(type)) for type in ("genesis_plan", "phenotype_added", "cell_spawned")] == [1, 3, 3]
    for stage in prompts:
        stage.check_records()


def test_a_call_that_needs_approval_waits_for_it(product, model):
    stage = Stage(product, model)
    code = """
        for attempt in range(2):
            try:
                emit(await append("RISKY"))
            except RuntimeError as error:
                emit(str(error))
    """
    stage.script(code, tools=["append"])
    prompt, seen = stage.ask(), []
    assert prompt["stop_reason"] == "approval"
    for decision in ("refuse", "once"):
        (request,) = wait_for(lambda: [each for each in stage.open_requests(prompt) if each not in seen])
        seen.append(request)
        assert not product.lines.exists()
        stage.act(f"prompts/{prompt['id']}/requests/{request['id']}/", decision=decision)
    assert stage.until(prompt, "done")["answer"] == "not_approved: The user refused this call.\n\nappended"
    assert product.lines.read_text() == "RISKY\n"
