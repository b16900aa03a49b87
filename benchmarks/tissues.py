"""A durable hop between scripts, beside a step of LangGraph on the same PostgreSQL, and in a large tissue."""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.figures import Figures
from benchmarks.peers import peer
from benchmarks.team import RAISED_LIMITS, ask, on_many_machines, session_of
from tests.support.served import Client, Product
from tests.support.services import Postgres, Redis

SMALL, LARGE = 10, 1000
COUNT_DOWN = "left = int(text) - 1\nemit(str(left), left=left)"


def ring(size: int) -> dict[str, Any]:
    """A signal goes round it, and each node lowers its number, until that is 0."""
    last = f"n{size - 1}"
    edges = [{"from": "in", "to": "n0"}, *({"from": f"n{at}", "to": f"n{at + 1}"} for at in range(size - 1))]
    edges += [{"from": last, "to": "n0", "condition": "hop.left > 0"}, {"from": last, "to": "out", "default": True}]
    cells = {f"n{at}": {"phenotype": "count_down"} for at in range(size)}
    return {
        "name": f"ring_{size}",
        "description": "A ring.",
        "kind": "tissue",
        "ttl": 10**6,
        "cells": cells,
        "edges": edges,
    }


def on_zygote(user: Client, size: int, organisms: int) -> Callable[[int], float]:
    """Gives a function from the hops of each organism to the seconds between the first prompt and the last answer."""
    new = partial(user.create, "organisms/", name="Benchmark", root=f"ring_{size}", settings=RAISED_LIMITS)
    ids = [new()["id"] for _ in range(organisms)]

    async def timed(hops: int) -> float:
        async with session_of(user) as http:
            started = time.perf_counter()
            prompts = await asyncio.gather(*(ask(http, id, str(hops)) for id in ids))
            assert all(prompt["answer"] == "0" for prompt in prompts), prompts[0]
            return time.perf_counter() - started

    return lambda hops: asyncio.run(timed(hops))


def on_peer(do: Any, organisms: int, hops: int) -> float:
    seconds, answers = do([str(hops)] * organisms)
    assert answers == ["0"] * organisms, answers[0]
    return seconds


def of_further_hops(run: Callable[[int], float], hops: int) -> float:
    """Without the cost of a prompt itself, which wakes every living node and puts it to rest."""
    return run(LARGE + hops) - run(LARGE)


def compare(runs: list[Callable[[int], float]], hops: int, organisms: int, repeats: int) -> tuple[float, str]:
    """How many times longer the first takes. They take turns, after a round that warms both up."""
    rounds = [[run(hops) for run in runs] for _ in range(repeats + 1)][1:]
    first, second = (statistics.median(times) * 1000 / hops / organisms for times in zip(*rounds, strict=True))
    return first / second, f"{first:.3g} ms against {second:.3g} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats, figures = parser.parse_args().repeats, Figures()
    with (
        Postgres(durable=True) as postgres,
        Redis() as redis,
        tempfile.TemporaryDirectory() as folder,
        Product(folder, **on_many_machines(postgres, redis)) as product,
        peer("langgraph_ring", postgres.new_database(), str(SMALL)) as langgraph,
    ):
        product.serve()
        user = product.user()
        user.create("phenotypes/", name="count_down", description="Counts down.", kind="script", code=COUNT_DOWN)
        for size in (SMALL, LARGE):
            user.create("phenotypes/", **ring(size))
        for organisms, hops, least in ((1, 1000, 2), (50, 200, 5)):
            runs = [partial(on_peer, langgraph, organisms), on_zygote(user, SMALL, organisms)]
            ratio, detail = compare(runs, hops, organisms, repeats)
            figures.at_least(f"a hop with {organisms} at work: faster than LangGraph", ratio, least, detail=detail)
        runs = [on_zygote(user, size, 1) for size in (LARGE, SMALL)]
        ratio, detail = compare([partial(of_further_hops, run) for run in runs], 5000, 1, repeats)
        figures.at_most(f"a hop among {LARGE:,} nodes, against {SMALL}", ratio, 1.2, detail=detail)
        figures.note(f"a whole prompt of {LARGE:,} hops, through as many nodes", runs[0](LARGE), " s")
        figures.note(f"the same through {SMALL} nodes", runs[1](LARGE), " s")
        assert "Traceback" not in product.log, product.log
    figures.exit()


if __name__ == "__main__":
    main()
