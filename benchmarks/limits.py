"""Each stated limit of size, at it and just past it, on a server whose memory is capped.

python -m benchmarks.limits [WORD ...]     # with words, only the limits whose names hold one
"""

import json
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any

import httpx
import psutil

from benchmarks.figures import Figures
from benchmarks.model import scripted_model
from benchmarks.team import RAISED_LIMITS, team_leader
from benchmarks.tissues import COUNT_DOWN, ring
from benchmarks.world import prose
from tests.lab.players import sums
from tests.support.processes import wait_for
from tests.support.served import Client, Product

MEGABYTE = 2**20
MEMORY_CAP = 3000 * MEGABYTE
MOST_SECONDS, MOST_TO_REFUSE = 60, 5
"""Of CPU time, in the server and the processes that it starts."""
JSON = {"Content-Type": "application/json"}
_numbers = count()


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    attempt: Callable[[Client, int], httpx.Response]
    """Does it at the given size, to its end."""
    most_to_refuse: float = MOST_TO_REFUSE
    """Longer where the way past the limit leads through all that is allowed."""


@cache
def _prose() -> str:
    return prose(700_000)


def text(characters: int) -> str:
    return _prose()[:characters]


def organism(user: Client, root: str = "worker") -> str:
    return f"organisms/{user.create('organisms/', name='Benchmark', root=root, settings=RAISED_LIMITS)['id']}/"


def answered(user: Client, at: str, task: str) -> httpx.Response:
    if (response := user.post(f"{at}prompts/", text=task)).is_success:
        assert (prompt := user.finish(response.json()))["stop_reason"] == "answered", prompt
    return response


def prompt(user: Client, size: int) -> httpx.Response:
    return answered(user, organism(user), f"CHILD a 0 0 0 {text(size)}"[: size - 1] + ".")


def repeated(times: int, attempt: Callable[[int], httpx.Response]) -> httpx.Response:
    for number in range(times - 1):
        attempt(number).raise_for_status()
    return attempt(times)


def queue(user: Client, size: int) -> httpx.Response:
    at = organism(user)
    response = repeated(size, lambda _: user.post(f"{at}prompts/", text="CHILD a 0 0 600"))
    user.delete(at)
    return response


def triggers(user: Client, size: int) -> httpx.Response:
    at = organism(user)
    return repeated(size, lambda _: user.post(f"{at}triggers/", kind="webhook"))


def artifact(user: Client, size: int) -> httpx.Response:
    return user.put(f"{organism(user)}artifacts/long/", content="🧬" * size)


def difference(user: Client, size: int) -> httpx.Response:
    """Of a table whose every other row has changed, and whose rows repeat."""
    at = f"{organism(user)}artifacts/table/"
    for version in range(2):
        user.put(at, content="\n".join(f"{row % 150},{row % 2 * version}" for row in range(size)))
    return user.get(f"{at}diff/")


def phenotype(user: Client, **fields: Any) -> httpx.Response:
    return user.post("phenotypes/", **fields | {"name": f"large_{next(_numbers)}", "description": "Large."})


def nodes(user: Client, size: int) -> httpx.Response:
    if (response := phenotype(user, **ring(size))).is_success:
        answered(user, organism(user, response.json()["name"]), "1").raise_for_status()
    return response


def edges(user: Client, size: int) -> httpx.Response:
    tissue = ring(1000)
    more = range(size - len(tissue["edges"]))
    tissue["edges"] += [{"from": f"n{n % 1000}", "to": "out", "condition": f"hop.left == {n}"} for n in more]
    return phenotype(user, **tissue)


def trial(user: Client, size: int) -> httpx.Response:
    terms = {"tasks": sums(size), "variants": [{"root": "worker"}], "repeats": 5, "concurrency": 1}
    if (response := user.post("trials/", **terms)).is_success:
        at = f"trials/{response.json()['id']}/"
        user.post(f"{at}cancel/").raise_for_status()
        user.read(at)
    return response


def upload(user: Client, size: int) -> httpx.Response:
    """And a search in it."""
    at = organism(user)
    if (response := user.http.post(f"{at}documents/", files={"file": ("long.txt", text(size))})).is_success:
        wait_for(lambda: user.list(f"{at}documents/")[0]["status"] != "reading", "reading", 600)
        assert user.read(f"{at}search/", q=text(size)[-60:])["results"], user.list(f"{at}documents/")
    return response


def _imported(user: Client, fill: Callable[[dict[str, Any]], bytes]) -> httpx.Response:
    body = fill(user.read(f"{organism(user)}export/"))
    return user.http.post("organisms/import/", content=body, headers=JSON, timeout=600)


def import_bytes(user: Client, size: int) -> httpx.Response:
    def fill(export: dict[str, Any]) -> bytes:
        row = {"content": text(1_000_000), "cell": None, "at": 0, "source": None}
        rows = [row | {"slug": f"part-{number}"} for number in range(size // 1_020_000)]
        return json.dumps(export | {"artifacts": rows}).encode().ljust(size)

    return _imported(user, fill)


def import_brackets(user: Client, size: int) -> httpx.Response:
    def fill(export: dict[str, Any]) -> bytes:
        rows, odd = divmod(size - sum(map(json.dumps(export | {"events": []}).count, "{[")), 2)
        row = {"at": 0, "type": "progress", "cell": None, "prompt": None, "data": {"text": "At work."}}
        events = [row | {"seq": seq + 1} for seq in range(rows)]
        events[0]["data"] = {"text": "[" * odd}
        return json.dumps(export | {"events": events}).encode()

    return _imported(user, fill)


LIMITS = [
    Limit("characters in a prompt", 200_000, prompt),
    Limit("unfinished prompts", 500, queue, MOST_SECONDS),
    Limit("triggers", 100, triggers, MOST_SECONDS),
    Limit("characters in a name", 200, lambda user, size: user.post("organisms/", name="n" * size)),
    Limit("characters in an artifact", 2_000_000, artifact),
    Limit("lines in a comparison", 20_000, difference),
    Limit(
        "characters in a search",
        2000,
        lambda user, size: user.get(f"{organism(user)}search/", q="q" * size),
    ),
    Limit("characters in a system prompt", 100_000, lambda user, size: phenotype(user, system_prompt="p" * size)),
    Limit("nodes in a tissue", 5000, nodes),
    Limit("edges in a tissue", 20_000, edges),
    Limit("tasks in a trial of 50,000 runs", 5000, trial),
    Limit("bytes in an upload", 50 * MEGABYTE, upload),
    Limit("bytes in an import", 256 * MEGABYTE, import_bytes),
    Limit("opening brackets in an import", 3_500_000, import_brackets),
]


@contextmanager
def metered(server: psutil.Process) -> Iterator[dict[str, float]]:
    """Gives the CPU seconds and the peak of memory, once the block has ended."""
    used, done = {"seconds": -sum(server.cpu_times()[:4]), "bytes": 0.0}, threading.Event()

    def sample() -> None:
        while not done.is_set():
            with suppress(psutil.Error):
                used["bytes"] = max(used["bytes"], server.memory_info().rss)
            done.wait(0.05)

    threading.Thread(target=sample).start()
    try:
        yield used
    finally:
        done.set()
    used["seconds"] += sum(server.cpu_times()[:4])


def check(figures: Figures, limit: Limit, user: Client, server: psutil.Process) -> None:
    for size, most, statuses in (
        (limit.most + 1, limit.most_to_refuse, (400, 409, 413, 422)),
        (limit.most, MOST_SECONDS, (200, 201, 202)),
    ):
        with metered(server) as used:
            response = limit.attempt(user, size)
        detail = f"{response.status_code}, with {used['bytes'] / MEGABYTE:,.0f} MB in the server"
        seconds = used["seconds"] if response.status_code in statuses else float("inf")
        figures.at_most(f"{size:,} {limit.name}", seconds, most, " s", detail)


def main() -> None:
    figures, words = Figures(), sys.argv[1:]
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(folder) as product,
        scripted_model("benchmarks.world:play") as model,
    ):
        server = psutil.Process(product.serve().pid)
        server.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        user = team_leader(product, model.url)
        user.create("phenotypes/", name="count_down", description="Counts down.", kind="script", code=COUNT_DOWN)
        for limit in LIMITS:
            if not words or any(word in limit.name for word in words):
                check(figures, limit, user, server)
        assert "Traceback" not in product.log, product.log
    figures.exit()


if __name__ == "__main__":
    main()
