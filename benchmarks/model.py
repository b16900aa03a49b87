"""The scripted model that plays the cases, in a process of its own."""

import random
import string
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.scripted import Reply, Request, call, text_of

NOTE_BYTES = 1024
_dice = random.Random(0)
PROSE = " ".join("".join(_dice.choices(string.ascii_lowercase, k=_dice.randint(2, 9))) for _ in range(50_000))


def play(request: Request) -> Reply:
    """A root's answer is right only if every child's is, and a child's only if each of its notes was stored."""
    if not request.tools:
        return Reply("The earlier tasks are done.")  # a summary
    messages = request.messages
    told = max(at for at, message in enumerate(messages) if message["role"] == "user")
    role, name, children, notes, latency = text_of(messages[told]).split()[:5]
    results, delay = [text_of(message) for message in messages[told:] if message["role"] == "tool"], float(latency)
    if role == "ROOT" and not results:
        tasks = [f"CHILD {name}-{number} 0 {notes} {latency}" for number in range(int(children))]
        return Reply(calls=[call("spawn", phenotype="worker", task=task) for task in tasks], delay=delay)
    if role == "ROOT":
        done = sum(f"DONE {name}-{number}." in result for number, result in enumerate(results))
        return Reply(f"ALL {done} DONE", delay=delay)
    if results and not results[-1].startswith("Stored"):
        return Reply("FAILED")
    if len(results) == int(notes):
        return Reply(f"DONE {name}.", delay=delay)
    start = _dice.randrange(len(PROSE) - NOTE_BYTES)
    note = call("artifact_put", slug=f"{name}-{len(results)}", content=PROSE[start : start + NOTE_BYTES])
    return Reply(calls=[note], delay=delay)


class Model:
    def __init__(self, url: str) -> None:
        self.url, self.http = url, httpx.Client(trust_env=False)

    @contextmanager
    def answering(self, turns: int) -> Iterator[None]:
        """Checks that exactly this many calls were made."""
        before = self._received()
        yield
        assert (made := self._received() - before) == turns, f"{made} calls were made, and the work is {turns}."

    def _received(self) -> int:
        stats = self.http.get(self.url.removesuffix("/v1") + "/stats").json()
        assert not stats["faults"], stats["faults"][0]
        return stats["received"]


@contextmanager
def scripted_model(script: str = "benchmarks.model:play") -> Iterator[Model]:
    command = [sys.executable, "-m", "tests.support.scripted", script]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Model(process.stdout.readline().strip())
        finally:
            process.kill()
