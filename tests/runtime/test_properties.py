"""Random plays of spawns, messages, errors and cancels."""

import random
from collections import Counter

import pytest

from tests.runtime.play import spawn
from tests.support.scripted import Reply, call, calls, reply

FREE = {"spawn", "reply", "hibernate", "die", "request_energy", "grant_energy", "deny_energy"}


def random_call(dice):
    cell, words = str(dice.randint(1, 8)), f"Words {dice.random()}"
    to = dice.choice([cell, cell, "parent", "all", "phenotype.worker", "phenotype.quick"])
    return dice.choice(
        [
            spawn(dice.choice(["lead", "worker", "quick", "unknown"]), words, wait=dice.random() < 0.7),
            spawn("lead", words, energy=dice.randint(40, 300)),
            spawn("worker", words),
            call("send_message", to=to, text=words, wait=dice.random() < 0.5),
            call("send_message", to=to, text=words, wait=dice.random() < 0.5),
            call("request_energy", amount=dice.randint(1, 50), reason=words),
            call(dice.choice(["grant_energy", "deny_energy"]), cell=cell, amount=dice.randint(1, 50), reason=words),
            call("artifact_put", slug=f"note{cell}", content=words),
            call("artifact_get", slug=f"note{cell}"),
            call("spawn", '{"broken'),
            call(dice.choice(["reply", "hibernate", "die"]), text=words, value=dice.randint(0, 100)),
        ]
    )


def random_turn(dice, request):
    roll, delay = dice.random(), dice.choice([0, 0, 0.005, 0.03])
    is_root = "You are cell 1." in request.last
    if roll < 0.04:
        return dice.choice([Reply(status=400 if not is_root else 500), Reply(drop=True), Reply("Cut", finish="length")])
    if roll < (0.08 if is_root else 0.3) or len(request.tools) < 2:
        return dice.choice([Reply("Some text.", delay=delay), reply("An answer.") if request.tools else Reply("Text.")])
    made = [random_call(dice) for _ in range(dice.randint(1, 4))]
    return calls(*made, delay=delay, usage=(request.size // 3, dice.randint(1, request.max_tokens)))


def ledger(events):
    """Each cell's energy by the rules, from what happened."""
    energy, minds = Counter(), set()
    for event in events:
        cell, data = event["cell"], event["data"]
        match event["type"]:
            case "cell_boot":
                minds.add(cell)
            case "cell_spawned":
                energy[cell] += data["energy"]
                energy[data["parent"]] -= data["energy"]
                minds |= {cell} if data["kind"] == "mind" else set()
            case "energy" | "biomass":
                energy[cell] += data["amount"]
            case "llm_turn" if cell in minds:
                assert energy[cell] - data["energy"] in (pytest.approx(2), pytest.approx(0)), event
                energy[cell] = data["energy"]
            case "tool_call" if data["tool"] not in FREE:
                free = "refused" in data and energy[cell] == pytest.approx(data["energy"])
                energy[cell] -= 0 if free else 5
    return energy


@pytest.mark.parametrize("seed", range(12))
def test_every_prompt_ends_within_its_limits_and_the_energy_adds_up(new_play, seed):
    dice, play = random.Random(seed), new_play(input_price=3, output_price=15, max_concurrency=seed % 4 * 5 + 1)

    def turn(request):
        return random_turn(dice, request)

    play.settings |= {"max_cells": 15, "max_depth": 3, "max_steps": dice.choice([80, 10_000]), "stem_max_energy": 1e6}
    play.lead(turn, tools=["die", "request_energy"], min_boot_energy=100)
    play.mind("worker", turn, tools=["die", "request_energy"])
    play.mind("quick", turn, kind="reflex")
    play.turns["other"] = [turn]
    for _ in range(3):
        limits = {"max_cost_usd": dice.choice([0.5, 3]), "max_tokens": dice.choice([10**5, 10**6]), "max_turns": 60}
        before = (play.model.bill(3, 15), play.model.tokens, play.model.received)
        prompt = play.send(energy_budget=dice.choice([60, 600, 2000]), **limits)
        path = f"prompts/{prompt['id']}/"
        for _ in range(100):
            if (prompt := play.user.read(path, wait=dice.choice([0.01, 0.05, 0.3])))["finished_at"]:
                break
            cell = f"{play.path}cells/{dice.randint(2, 12)}/"
            controls = [cell + "cancel/"] * 4 + [cell + "message/"] * 2 + [path + "pause/"] * 2 + [path + "cancel/"]
            control = path + "resume/" if prompt["status"] == "paused" else dice.choice(controls)
            body = {"text": "A word."} if control.endswith("message/") else {}
            assert play.user.post(control, **body).status_code in (202, 404, 409)
        else:
            play.user.post(path + "resume/")  # the last control may have been a pause
        prompt = play.until(prompt, "done", "cancelled", "failed")
        assert "internal error" not in (prompt["error"] or "")
        assert play.model.bill(3, 15) - before[0] <= limits["max_cost_usd"]
        assert play.model.tokens - before[1] <= limits["max_tokens"]
        assert prompt["usage"]["turns"] <= limits["max_turns"]
    expected = ledger(play.events())
    for number, cell in play.cells().items():
        assert cell["energy"] == pytest.approx(expected[number]), cell
        assert cell["energy"] >= 0
        assert cell["generation"] <= 3
