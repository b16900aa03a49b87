"""The runtime beside LangGraph and AutoGen, and at scale."""

import argparse
import resource
import statistics
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from benchmarks.cases import CASES, CHAIN, FAN, WIDE, Case
from benchmarks.figures import Figures
from benchmarks.model import Model, scripted_model
from benchmarks.peers import peer
from benchmarks.team import Zygote, on_many_machines, served
from tests.support.services import Postgres, Redis

WARM_UP = Case("warm-up", 10, 3, roots=4)
REPEATS = {"chain": 21, "fan": 15, "wide": 3, "many": 5}
VIEWERS = 20


def by_peer(do: Any, case: Case) -> float:
    seconds, answers = do(case.tasks())
    assert answers == [case.answer] * case.roots, answers[0]
    return seconds


def medians(model: Model, case: Case, systems: dict[str, Callable[[Case], float]], repeats: int) -> dict[str, float]:
    """The systems take turns, so that a change in the machine's load falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in systems}
    for _ in range(repeats):
        for name, run in systems.items():
            with model.answering(case.turns):
                times[name].append(run(case))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def speed(figures: Figures, model: Model, postgres: Postgres, redis: Redis) -> None:
    with ExitStack() as stack:
        zygote = stack.enter_context(served(model.url, on_many_machines(postgres, redis)))
        systems = {
            "PostgreSQL": zygote.run,
            "SQLite": stack.enter_context(served(model.url, {})).run,
            "viewers": partial(zygote.run, viewers=VIEWERS),
            "LangGraph": partial(
                by_peer, stack.enter_context(peer("langgraph_team", model.url, postgres.new_database()))
            ),
            "AutoGen": partial(by_peer, stack.enter_context(peer("autogen_team", model.url))),
        }
        medians(model, WARM_UP, systems, 2)
        for case in CASES:
            took = medians(model, case, systems, REPEATS[case.name])
            own = took["PostgreSQL"]
            for name, least in (("LangGraph", 3 if case is CHAIN else 5), ("AutoGen", 1)):
                detail = f"{took[name]:.3g} s against {own:.3g} s"
                figures.at_least(f"{case.name}: faster than {name}", took[name] / own, least, detail=detail)
            for name, label in (("SQLite", "on SQLite"), ("viewers", f"with {VIEWERS} viewers")):
                figures.at_most(f"{case.name}: time {label}", took[name] / own, 1.3, detail=f"{took[name]:.3g} s")


def storage(figures: Figures, model: Model, postgres: Postgres, redis: Redis) -> None:
    for case in (Case("K=3", 1000, 3), Case("K=200", 20, 200)):
        env = on_many_machines(postgres, redis)
        size = partial(postgres.query, "SELECT pg_database_size(current_database())", env["DATABASE_URL"])
        with served(model.url, env) as zygote:
            zygote.run(WARM_UP)
            before = size()[0][0]
            zygote.run(case)
            grown = size()[0][0] - before
        detail = f"{grown / 2**20:.1f} MB for {case.turns:,} turns"
        figures.at_most(f"Stored for a turn, at {case.name}", grown / case.turns / 1024, 6, " KB", detail)


def peak_megabytes(zygote: Zygote, case: Case) -> float:
    sizes, done = [], threading.Event()

    def sample() -> None:
        while not done.wait(0.02):
            sizes.append(zygote.process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    zygote.run(case)
    done.set()
    return max(sizes) / 2**20


def scale(figures: Figures, model: Model, postgres: Postgres, redis: Redis) -> None:
    with served(model.url, on_many_machines(postgres, redis)) as zygote:
        zygote.run(FAN)
        figures.at_most("The whole process with 1,000 live cells", peak_megabytes(zygote, WIDE), 300, " MB")

        def cpu(case: Case) -> float:
            zygote.run(case)
            return zygote.cpu_seconds / case.turns * 1000

        few, many = statistics.median(cpu(WIDE) for _ in range(3)), cpu(Case("huge", 10_000, 3))
        detail = f"{many:.2f} ms against {few:.2f} ms"
        figures.at_most("CPU for a turn with 10,000 cells, against 1,000", many / few, 1.3, detail=detail)

        slow = Case("slow", 500, 3, latency=1)
        seconds, path = zygote.run(slow), slow.notes + 3
        detail = f"{seconds:.2f} s against {path} s"
        figures.at_most("500 children on a 1 s model, against the critical path", seconds / path, 1.25, detail=detail)


def main() -> None:
    parts = {part.__name__: part for part in (speed, storage, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    figures = Figures()
    with scripted_model() as model, Postgres(durable=True) as postgres, Redis() as redis:
        for part in [parts[only]] if only else parts.values():
            part(figures, model, postgres, redis)
    figures.exit()


if __name__ == "__main__":
    main()
