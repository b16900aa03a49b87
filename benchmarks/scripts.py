"""What a call of the sandbox costs, and whether scripts that wait for a model hold each other up."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import django

from benchmarks.figures import Figures
from benchmarks.model import Model, scripted_model
from benchmarks.team import RAISED_LIMITS
from tests.support.scripted import Reply, Request
from tests.support.served import Client, Product

SUM = "sum([n * n for n in range(100)])"
MANY = 100
CALLS = 200
SCRIPTS = {
    "caller": f"for call in range(int(text)):\n    total = await run_python({SUM!r})\nemit(total)",
    "thinker": "emit(await think(text))",
    "crowd": 'import asyncio\nemit(len(await asyncio.gather(*[spawn("thinker", f"Q{n}") for n in range(int(text))])))',
}


def after_a_second(request: Request) -> Reply:
    return Reply("Thought.", delay=1)


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """After one run that warms up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def start_python() -> None:
    """Isolated and without site packages, which is the quickest that Python starts."""
    done = subprocess.run([sys.executable, "-I", "-S", "-c", f"print({SUM})"], capture_output=True, text=True)
    assert done.stdout == "328350\n", done


async def warm_call_seconds(calls: int) -> float:
    """Each call is checked, and has a sandbox session of its own."""
    from cells.scripts import run_snippet

    times = []
    for call in range(calls):
        started = time.perf_counter()
        assert await run_snippet(f"{SUM} + more", {"more": call}) == 328350 + call
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def asking(user: Client, root: str, text: int, answer: str) -> Callable[[], None]:
    organism = user.create("organisms/", name="Benchmark", root=root, settings=RAISED_LIMITS)

    def ask() -> None:
        prompt = user.ask(organism, str(text))
        assert prompt["answer"] == answer, prompt

    return ask


def crowd_seconds(user: Client, model: Model, size: int, repeats: int) -> float:
    with model.answering(size * (repeats + 1)):
        return median_seconds(asking(user, "crowd", size, str(size)), repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats, figures = parser.parse_args().repeats, Figures()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    process, call = median_seconds(start_python, 4 * repeats), asyncio.run(warm_call_seconds(CALLS * repeats))
    detail = f"{process * 1000:.3g} ms against {call * 1000:.3g} ms"
    figures.at_least("a warm script call: faster than starting Python", process / call, 10, detail=detail)
    with (
        scripted_model("benchmarks.scripts:after_a_second") as model,
        tempfile.TemporaryDirectory() as folder,
        Product(folder) as product,
    ):
        product.serve()
        user = product.user(admin=True)
        user.use(model.url, max_concurrency=1000)
        for name, code in SCRIPTS.items():
            tools = ["spawn", "run_python"]
            user.create("phenotypes/", name=name, description="Runs.", kind="script", code=code, tools=tools)

        stored = median_seconds(asking(user, "caller", CALLS, "328350"), repeats) / CALLS
        figures.note("run_python from a script, with its events and stored result", stored * 1000, " ms")

        one, many = (crowd_seconds(user, model, size, repeats) for size in (1, MANY))
        detail = f"{many:.3g} s against {one:.3g} s"
        figures.at_most(f"{MANY} scripts that think at once, against one", many / one, 1.5, detail=detail)
        assert "Traceback" not in product.log, product.log
    figures.exit()


if __name__ == "__main__":
    main()
