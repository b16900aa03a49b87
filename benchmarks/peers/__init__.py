"""Other frameworks, installed apart from the product. A peer is a process that does each job on its input, timed."""

import asyncio
import gc
import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
VENV = Path(os.environ.get("ZYGOTE_PEERS_VENV", HERE.parents[1] / ".venv-peers"))


def python() -> Path:
    wanted, installed = (HERE / "requirements.txt").read_text(), VENV / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers into {VENV}", file=sys.stderr)
        venv.create(VENV, with_pip=True)
        subprocess.run([VENV / "bin/pip", "install", "--quiet", "-r", HERE / "requirements.txt"], check=True)
        installed.write_text(wanted)
    return VENV / "bin/python"


@contextmanager
def peer(module: str, *arguments: str) -> Iterator[Callable[[list[Any]], tuple[float, list[Any]]]]:
    """Gives a function that has the peer do some tasks at once, and returns the seconds and the answers."""
    command, pipe = [python(), "-m", f"{__name__}.{module}", *arguments], subprocess.PIPE
    with subprocess.Popen(command, cwd=HERE.parents[1], stdin=pipe, stdout=pipe, text=True) as process:

        def do(tasks: list[Any]) -> tuple[float, list[Any]]:
            print(json.dumps(tasks), file=process.stdin, flush=True)
            return tuple(json.loads(process.stdout.readline()))

        try:
            yield do
        finally:
            process.kill()


async def serve(answer: Callable[[Any], Awaitable[Any]]) -> None:
    """The peer's side. It gets the same help from the garbage collector that Zygote gives itself."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    while line := await asyncio.to_thread(sys.stdin.readline):
        started = time.perf_counter()
        answers = await asyncio.gather(*map(answer, json.loads(line)))
        print(json.dumps([time.perf_counter() - started, answers]), flush=True)
