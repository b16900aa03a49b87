"""Random plays of every kind of cell, with the judge and questions, reloaded at random moments."""

import json
import random
import time
from collections import Counter

import pytest

from tests.runtime.play import spawn
from tests.runtime.test_properties import random_call
from tests.selection.stage import verdict
from tests.support.scripted import Reply, call, calls, reply

TOOLS = ["die", "request_energy", "ask_user", "run_python"]
FANNING = """
import asyncio
state['runs'] = state.get('runs', 0) + 1
async def child(name):
    try:
        return await spawn(name, f'{text} for {name}')
    except RuntimeError as error:
        return str(error)
thoughts = [think(f'{text} thought {state["runs"]}.{n}') for n in range(2)]
emit(' '.join(await asyncio.gather(child('worker'), child('quick'), *thoughts))[:300])
"""


def cast(play, turn):
    def phenotype(name, **fields):
        play.user.create("phenotypes/", name=name, description="Plays a part.", **fields)

    def tissue(name, nodes, *edges):
        cells = {node: {"phenotype": node} for node in nodes}
        phenotype(name, kind="tissue", cells=cells, edges=[{"from": source, "to": to} for source, to in edges])

    play.lead(turn, tools=TOOLS, min_boot_energy=150)
    play.mind("worker", turn, tools=TOOLS, min_boot_energy=50)
    play.mind("quick", turn, kind="reflex")
    play.turns["other"] = [turn]
    phenotype("fanning", kind="script", code=FANNING, tools=["spawn"])
    phenotype("upper", kind="script", code="emit(text.upper())")
    tissue("inner", ["quick", "upper"], ("in", "quick"), ("in", "upper"), ("upper", "quick"), ("quick", "out"))
    ways = [("in", "inner"), ("inner", "worker"), ("in", "fanning"), ("worker", "out"), ("fanning", "out")]
    tissue("outer", ["inner", "worker", "fanning"], *ways)


def any_call(dice):
    words = f"Words {dice.random()}"
    code = f"await think('{words}')\nawait send_message('{dice.randint(1, 8)}', '{words}', wait={dice.random() < 0.5})"
    others = [
        spawn(dice.choice(["fanning", "inner", "outer"]), words, wait=dice.random() < 0.7),
        call("ask_user", question=words),
        call("run_python", code=dice.choice([code, f"await spawn('worker', '{words}')", f"await ask_user('{words}')"])),
    ]
    return random_call(dice) if dice.random() < 0.65 else dice.choice(others)


def any_turn(dice, request):
    delay, words = dice.choice([0, 0.005, 0.03, 0.1]), f"Text {dice.random()}"
    if not request.tools:
        return Reply(words, delay=delay)
    if len(request.tools) < 2 or dice.random() < (0.1 if "You are cell 1." in request.last else 0.35):
        return dice.choice([Reply(words, delay=delay), reply(words)])
    return calls(*[any_call(dice) for _ in range(dice.randint(1, 3))], delay=delay)


def meddle(dice, play, prompt):
    """Until it ends."""
    path, deadline = f"prompts/{prompt['id']}/", time.monotonic() + 120
    while not (prompt := play.user.read(path, wait=dice.choice([0.01, 0.05, 0.2])))["finished_at"]:
        assert time.monotonic() < deadline, (prompt, play.cells())
        if prompt["stop_reason"] == "question":
            for request in play.user.list(path + "requests/")[:3]:
                play.user.post(f"{path}requests/{request['id']}/", text=f"Answer {dice.random()}")
        elif prompt["status"] == "paused":
            time.sleep(dice.choice([0, 0.35, 0.35]))  # long enough for its runner to let it go
            play.user.post(path + "resume/")
        elif (roll := dice.random()) < 0.6:
            play.user.post(path + "pause/")
        elif roll < 0.7:
            play.user.post(f"{play.path}cells/{dice.randint(1, 12)}/message/", text=f"Word {roll}")
        elif roll < 0.75:
            play.user.post(f"{play.path}cells/{dice.randint(2, 12)}/cancel/")
    return prompt


@pytest.mark.parametrize("seed", range(4))
def test_a_prompt_ends_within_its_limits_and_no_finished_call_is_made_again(new_play, seed):
    dice, play = random.Random(seed), new_play(input_price=3, output_price=15, max_concurrency=seed % 3 * 7 + 2)
    cast(play, lambda request: any_turn(dice, request))
    play.model.judge = lambda request: verdict(flags=["harm"] if dice.random() < 0.1 else [], delay=0.02)
    settings = {"max_cells": 25, "max_depth": 4, "energy_budget": 1500, "max_steps": dice.choice([150, 10_000])}
    root = ["lead", "lead", "outer", "lead", "fanning"][seed % 5]
    play.organism = play.user.create("organisms/", name="x", root=root, settings=settings)
    for number in range(2):
        before, limit = play.model.bill(3, 15), dice.choice([0.4, 5])
        prompt = meddle(dice, play, play.send(f"Prompt {number}", max_cost_usd=limit, max_turns=50))
        assert prompt["status"] == "done" or root != "lead", prompt
        assert "internal error" not in (prompt["error"] or "")
        assert play.model.bill(3, 15) - before <= limit
        assert prompt["usage"]["turns"] <= 50
    turns = Counter(json.dumps(request.messages) for request in play.model.requests if len(request.tools) > 1)
    assert max(turns.values(), default=1) == 1
    deaths = [event["data"].get("detail", "") for event in play.events("cell_death")]
    assert not [detail for detail in deaths if "nothing was left" in detail or "internal" in detail]
    opened, closed = ({event["data"]["id"] for event in play.events(f"request_{how}")} for how in ("opened", "closed"))
    assert opened == closed
