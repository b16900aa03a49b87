"""A tissue is rewired at random, and its runner killed, while signals flow. Every signal is accounted for."""

import json
import random
import signal
from collections import Counter

import pytest

from tests.support.processes import wait_for
from tests.tissues.bench import Bench, edges, nodes

SIGNALS = 120
# The signals circle through the gate until the test opens it, so every mutation meets traffic on any machine.
SCRIPTS = {
    "source": f"for number in range({SIGNALS}):\n    emit(str(number))",
    "relay": "emit(text)",
    "gate": "state['laps'] = state.get('laps', 0) + 1\nemit(text, laps=state['laps'])",
    "tally": "state.setdefault('seen', []).append(text)\nif text == 'report':\n    emit(state['seen'])",
}


def rewire(rng, grown, lane, fresh):
    """Changes the lane from the gate back to the gate, and gives its nodes."""
    stops = ["gate", *lane, "gate"]
    at = rng.randrange(len(lane))
    before, name, after = stops[at : at + 3]
    choice = rng.choice(["insert", "swap", "remove", "detour"] if len(lane) > 1 else ["insert"])
    if choice == "swap":
        grown.mutate(swap_nodes=nodes(**{name: rng.choice(["relay", "nested"])}))
    elif choice == "remove":
        grown.mutate(remove_nodes=[name], add_edges=edges(f"{before}>{after}"))
        return [each for each in lane if each != name]
    else:
        wires = edges(f"{name}>{fresh}", f"{fresh}>{after}")
        made = grown.mutate(add_nodes=nodes(**{fresh: "relay"}), remove_edges=edges(f"{name}>{after}"), add_edges=wires)
        if choice == "insert":
            return [*lane[: at + 1], fresh, *lane[at + 1 :]]
        assert grown.revert(made["id"]).is_success
    return lane


@pytest.mark.parametrize(("seed", "crashes"), [(1, False), (2, False), (3, True)])
def test_no_signal_is_lost_or_delivered_twice(seed, crashes, runtime, new_product, backing):
    rng, product = random.Random(seed), new_product(**backing()) if crashes else runtime
    if crashes:
        product.serve()
    bench = Bench(product.user())
    for name, code in SCRIPTS.items():
        bench.script(name, code)
    bench.tissue("nested", {"r": "relay"}, "in>r", "r>out")
    cells = {"source": "source", "gate": "gate", "tally": "tally", "r0": "relay"}
    wires = ("in>tally if text == 'report'", "in>source default", "source>gate", "gate>r0", "r0>gate", "tally>out")
    bench.tissue("circuit", cells, *wires, ttl=10**6)
    grown, lane = bench.grow("circuit", max_steps=10**9), ["r0"]
    prompt = grown.send()
    wait_for(lambda: len(grown.list("cells")) > 3, "traffic", 60)

    for number in range(1, 16):
        lane = rewire(rng, grown, lane, f"r{number}")
        if crashes and number == 8:
            product.stop(product.server, signal.SIGKILL)
            product.serve()
            cells_before = len(grown.list("cells"))
            grown.mutate(swap_nodes=nodes(**{lane[0]: "relay"}))
            wait_for(lambda: len(grown.list("cells")) > cells_before, "traffic after the crash", 60)  # noqa: B023
    grown.mutate(remove_edges=edges(f"gate>{lane[0]}"), add_edges=edges("gate>tally"))
    assert bench.user.finish(prompt)["status"] == "failed"  # nothing reaches out

    arrived = json.loads(grown.answer("report"))[:-1]
    letters = grown.letters()
    assert Counter(arrived + [text for _, _, text in letters]) == Counter(map(str, range(SIGNALS)))
    assert arrived and {code for code, _, _ in letters} <= {"node_removed"}
    hops = bench.user.list(f"prompts/{prompt['id']}/trace/", limit=1000)
    ids = [hop["signal"] for hop in hops]
    laps = [hop["hop"]["laps"] for hop in hops if hop["from"] == "gate"]
    assert len(ids) == len(set(ids))
    assert sorted(laps) == list(range(1, sum(hop["to"] == "gate" for hop in hops) + 1))
    assert "Traceback" not in product.log
