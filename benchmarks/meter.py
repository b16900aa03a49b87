"""A served Zygote that says what each request costs it: CPU time, queries, and the steps that SQLite takes."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from tests.support.processes import wait_for
from tests.support.served import Product

STEPS_A_TICK = 100


class Cost(NamedTuple):
    ms: float
    queries: float = 0
    steps: float = 0
    """Of SQLite's virtual machine. They show a scan long before the time does, and a busy machine adds none."""


def serve(port: int) -> None:
    """Runs inside the product, and answers each line on stdin with the totals so far."""
    from django.db.backends.signals import connection_created

    from zygote_site.cli import main

    counts: Counter[str] = Counter()

    def query(execute: Any, *arguments: Any) -> Any:
        counts["queries"] += 1
        return execute(*arguments)

    def tick() -> None:
        counts["steps"] += STEPS_A_TICK

    def watch(connection: Any, **_: Any) -> None:
        connection.execute_wrappers[:] = [query]
        if connection.vendor == "sqlite":
            connection.connection.set_progress_handler(tick, STEPS_A_TICK)

    def answer() -> None:
        for _ in sys.stdin:
            totals = [time.process_time() * 1000, counts["queries"], counts["steps"]]
            print(json.dumps(totals), file=sys.__stdout__, flush=True)

    connection_created.connect(watch)
    threading.Thread(target=answer, daemon=True).start()
    sys.stdout, sys.argv = sys.stderr, ["zygote", "serve", "--port", str(port)]
    main()


class Meter:
    def __init__(self, product: Product) -> None:
        code = f"from benchmarks.meter import serve; serve({product.port})"
        self.server = product.start("shell", "--no-imports", "-c", code, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        wait_for(lambda: self.server.poll() is not None or product.healthy(), "the server to start", 90)
        assert self.server.poll() is None, product.log

    def cost(self, work: Callable[[], object]) -> Cost:
        before = self._totals()
        work()
        return Cost(*(late - early for early, late in zip(before, self._totals(), strict=True)))

    def _totals(self) -> list[Any]:
        print(file=self.server.stdin, flush=True)
        return json.loads(self.server.stdout.readline())
