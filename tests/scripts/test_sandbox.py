"""The checks, and the sandbox by itself."""

import asyncio
import builtins
import sys
from contextlib import nullcontext

import pytest

from accounts.errors import Refusal
from cells.scripts import check_code, checks, express, limits, pool, run_snippet
from cells.scripts.session import Session


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = (", "Line 1: SyntaxError"),
        ("x = 1\nfrom pandas import DataFrame", "Line 2: The sandbox has no module pandas"),
        ("def f():\n    yield 1", "no yield"),
        ("x = {}\ndel x['a']", "use .pop()"),
        ("class A:\n    @property\n    def b(self): pass", "@property"),
        ("json.dumps(1)", "Import json first"),
        ("emit(txet)", "text"),
        ("input()", "has no input"),
        ("answer = think('a')\nemit(answer)", "write await think"),
        ("await think('a')\nemit(f'{think(text)}')", "write await think"),
        ("await emit('a')", "without await"),
        ("def f():\n    return await think('a')", "async def"),
        ('x = 1\nemit(t"{x}")', "Line 2: The sandbox has no t-strings"),
        ("type Row = list[int]", "no type statement"),
        ('x = 1\nemit(f"{x!z}")', "Line 2: SyntaxError: f-string"),
        ("-" * 50_000 + "1", "nested too deeply"),
        ("a\0", "null|not text"),
    ],
    ids=lambda value: value[:20],
)
def test_code_that_cannot_work_is_refused(code, said):
    with pytest.raises(Refusal, match=said.replace("(", r"\(").replace(")", r"\)")):
        check_code(code, checks.SCRIPT_NAMES, ["think"])


@pytest.mark.parametrize(
    "code",
    [
        "import asyncio\nlater = [think(word) for word in text]\nemit(await asyncio.gather(*later))",
        "def think(a: Unknown):\n    return a\nthink(1)",
        "try:\n    pass\nexcept ValueError as error:\n    emit(error)",
        "match hop:\n    case {'a': a, **rest}:\n        emit([a, rest])",
        "from math import *\nemit(pi)",
        'emit(f"{hop["a"]}")',
        "if not text:\n    return\nemit(text)",
        "\ufeffemit(text)\r\nemit(text)\r\n",
    ],
)
def test_code_that_works_passes(code):
    check_code(code, checks.SCRIPT_NAMES, ["think"])


async def test_the_checks_know_what_the_sandbox_has():
    async def works(code):
        try:
            async with Session(None, "test", {}) as session:
                await session.evaluate(code)
        except Refusal:
            return False
        return True

    assert {name for name in sys.stdlib_module_names if await works(f"import {name}")} == set(checks.MODULES)
    functions = {name for name in dir(builtins) if name.islower()} - {"copyright", "credits", "license"}
    absent = {name for name in functions if not name.startswith("_") and not await works(name)}
    assert absent == checks.ABSENT_BUILTINS - {"__import__"}


@pytest.mark.parametrize(
    ("code", "is_supported"),
    [
        ("from annotationlib import get_annotations\ndef f(a: int): pass\nget_annotations(f)['a'] is int", True),
        ("try:\n    1 / 0\nexcept KeyError, ZeroDivisionError:\n    pass", True),
        ("try:\n    pass\nexcept KeyError, ZeroDivisionError as error:\n    pass", False),
        ("class Node:\n    parent: Undefined", True),
        ("def first[T: Undefined = Undefined, *Ts, **P](rows: list[T]) -> T:\n    return rows[0]\nfirst([1])", True),
        ("class Box[T: Undefined]:\n    pass\nBox()\nNone", True),
        ("def f():\n    try:\n        pass\n    finally:\n        return 1\nf()", True),
        ('f"{"nested"}"', True),
        ('f"{}"', False),
        ('if False:\n    t"{1}"', False),
        ("if False:\n    type Row = list[int]", False),
        ("from string.templatelib import Template", False),
    ],
)
async def test_the_checks_and_the_sandbox_agree_on_recent_syntax(code, is_supported):
    expectation = nullcontext() if is_supported else pytest.raises(Refusal)
    with expectation:
        check_code(code)
    with expectation:
        async with Session(None, "test", {}) as session:
            await session.evaluate(code)


async def test_a_snippet_has_its_inputs_and_nothing_of_the_one_before():
    assert await run_snippet("secret = 1\nanswer == expected", {"answer": "a", "expected": "a"}) is True
    with pytest.raises(Refusal, match="NameError"):
        await run_snippet("eval('secret')", {})


async def test_the_cpu_limit_counts_across_waits(monkeypatch):
    monkeypatch.setattr(limits, "CPU_SECONDS", 0.1)
    monkeypatch.setattr("cells.scripts.session.LINGER_SECONDS", 0)
    with pytest.raises(Refusal, match="CPU seconds"):
        async with Session(None, "test", {}) as session:
            call = await session.start("while True:\n    for n in range(300_000):\n        pass\n    pause()")
            while True:
                call = await session.wait(call, asyncio.create_task(asyncio.sleep(0.001)))
                call = await call.resume({"return_value": None})


async def test_payers_share_no_process_and_one_organism_cannot_take_them_all(monkeypatch):
    monkeypatch.setattr(pool, "MOST_FOR_ONE", 5)

    async def process(payer, organism, release=None):
        async with Session(payer, organism, {}) as session:
            await session.evaluate("1")
            if release:
                await release.wait()
            return session.worker.worker_pid

    assert await process("ada", "a") == await process("ada", "b") != await process("bob", "a")
    release = asyncio.Event()
    greedy = asyncio.gather(*(process("ada", "greedy", release) for _ in range(20)))
    await asyncio.sleep(0)
    await process("ada", "modest")
    assert pool.pool_of("ada").held["greedy"] <= 5
    release.set()
    await greedy
    assert pool.pool_of("ada").busy == 0


async def test_short_scripts_share_a_round_trip_and_nothing_else(monkeypatch):
    monkeypatch.setattr(express, "BATCH_SECONDS", 60)  # by the wall clock, so a busy machine can use up the usual
    shared = {"seen": []}
    changing = "context['seen'].append(text)\nemit(context['seen'])\ncontext['seen'].append('later')\nleft = 1"
    jobs = [(changing, "a"), (changing, "b"), ("emit(left)", ""), ("state = {'n': 1}\nreturn\nemit(1)", "")]
    outcomes = await asyncio.gather(
        *(express.run("ada", code, {"text": text, "context": shared}) for code, text in jobs)
    )
    assert outcomes[2:] == [None, [[], {"n": 1}]]
    assert [outcome[0] for outcome in outcomes[:2]] == [[[[["a"]], {}]], [[[["b"]], {}]]]


async def test_a_long_script_leaves_the_short_ones_lane_open(monkeypatch):
    assert await express.run("ada", "while True:\n    pass", {}) is None
    monkeypatch.setattr(express, "BATCH_SECONDS", 60)
    assert await express.run("ada", "emit('a' * 10**8)", {}) is None
    assert await express.run("ada", "emit(1)", {}) == [[[[1], {}]], None]


async def test_a_short_script_that_emits_more_than_json_is_run_by_itself():
    assert await express.run("ada", "try:\n    emit({(1, 2): 3})\nexcept Exception:\n    pass", {}) is None
