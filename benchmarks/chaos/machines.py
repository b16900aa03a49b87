"""A deployment, and what can befall it."""

import random
import signal
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

import psycopg

from tests.support.processes import stop, wait_for
from tests.support.served import Product
from tests.support.services import Postgres, Redis

ASLEEP_SECONDS = 12
STARTING_SECONDS = 60
HELD_BY = "SELECT count(*) FROM organisms_organism o JOIN cells_runner r ON r.id = o.runner_id WHERE r.pid = {}"


class Machines:
    """Without PostgreSQL, the web process is one of the two runners and does the worker's jobs."""

    def __init__(self, product: Product, postgres: Postgres | None, redis: Redis | None, dice: random.Random) -> None:
        self.product, self.postgres, self.redis, self.dice = product, postgres, redis, dice
        web = ["serve", "--port", str(product.port), *(["--no-runner"] if postgres else [])]
        self.commands = {"web": web, "runner 1": ["runner"]}
        if postgres:
            self.commands |= {"runner 2": ["runner"], "worker": ["worker", "--beat"]}
        self.runners = ["runner 1", "runner 2" if postgres else "web"]
        product.run("migrate")
        self.processes = {name: product.start(*command) for name, command in self.commands.items()}
        wait_for(product.healthy, "the server", 120)
        self.started_at: dict[str, float] = {}
        self.takeovers: list[float] = []
        self.database_restarts = 0
        self.watcher: threading.Thread | None = None

    def faults(self) -> dict[str, Callable[[], None]]:
        """Those that are possible now. A runner is lost only while the other is there to take over."""
        faults: dict[str, Callable[[], None]] = {}
        if not (self.watcher and self.watcher.is_alive()):
            name = self.dice.choice(self.runners)
            faults["kill -9 of a runner"] = partial(self._lose_runner, name, signal.SIGKILL)
            if self.postgres:
                faults["a runner stopped past its lease"] = partial(self._lose_runner, name, signal.SIGSTOP)
        if self.postgres and self.redis:
            faults["kill -9 of the web process"] = partial(self._kill, "web")
            faults["kill -9 of the worker"] = partial(self._kill, "worker")
            faults["Redis restarted"] = partial(self.redis.restart, signal.SIGKILL)
            faults["Redis flushed"] = self.redis.flush
            faults["PostgreSQL restarted"] = partial(self._restart_database, self.postgres)
        return faults

    def settle(self) -> None:
        if self.watcher:
            self.watcher.join()

    def ended_by_themselves(self) -> list[str]:
        return [name for name, process in self.processes.items() if process.poll() is not None]

    def _restart_database(self, postgres: Postgres) -> None:
        self.database_restarts += 1
        postgres.restart(self.dice.choice([signal.SIGINT, signal.SIGQUIT]))
        self._restart_those_that_were_starting()

    def _restart_those_that_were_starting(self) -> None:
        """As a supervisor would: a process that finds no database when it starts says so and ends."""
        time.sleep(1)
        for name in self.ended_by_themselves():
            if time.monotonic() - self.started_at.get(name, 0) < STARTING_SECONDS:
                self._start(name)

    def _start(self, name: str) -> None:
        self.processes[name], self.started_at[name] = self.product.start(*self.commands[name]), time.monotonic()

    def _kill(self, name: str) -> None:
        assert self.processes[name].poll() is None, f"{name} ended by itself:\n{self.product.log[-3000:]}"
        stop(self.processes[name], signal.SIGKILL)
        self._start(name)

    def _lose_runner(self, name: str, how: signal.Signals) -> None:
        process, since, restarts = self.processes[name], time.monotonic(), self.database_restarts
        self._kill(name) if how == signal.SIGKILL else process.send_signal(how)

        def watch() -> None:
            held = self._held_by(process.pid)
            while self._held_by(process.pid) != 0 and time.monotonic() < since + 120:
                time.sleep(0.2)
            if held and restarts == self.database_restarts:  # no runner can take over without the database
                self.takeovers.append(time.monotonic() - since)
            if how == signal.SIGSTOP:
                time.sleep(max(since + ASLEEP_SECONDS - time.monotonic(), 0))
                process.send_signal(signal.SIGCONT)

        self.watcher = threading.Thread(target=watch, daemon=True)
        self.watcher.start()

    def _held_by(self, pid: int) -> int | None:
        with suppress(psycopg.OperationalError):
            if self.postgres:
                return self.postgres.query(HELD_BY.format(pid), self.product.env["DATABASE_URL"])[0][0]
            with closing(sqlite3.connect(self.product.home / "zygote.sqlite3")) as database:
                return database.execute(HELD_BY.format(pid)).fetchone()[0]
        return None
