"""Django's backend, with a pool that tells a busy moment from an outage.

The pool alone makes every caller wait out its whole timeout, and never says what went wrong.
"""

import threading
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from zygote_site.postgres.cursor import BlockingCursor

BUSY_SECONDS = 10
BELIEVED_SECONDS = 0.5


class Probe:
    """Whether the server takes connections. Callers share one attempt, so an outage costs each of them no time."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.fault, self.at = "", 0.0

    def require(self, parameters: dict[str, Any]) -> None:
        with self.lock:
            if time.monotonic() - self.at > BELIEVED_SECONDS:
                try:
                    psycopg.connect(**parameters).close()
                    self.fault = ""
                except psycopg.Error as error:
                    self.fault = " ".join(str(error).split())
                self.at = time.monotonic()
            if self.fault:
                raise psycopg.OperationalError(self.fault)


class DatabaseWrapper(base.DatabaseWrapper):
    probe = Probe()

    def get_connection_params(self) -> dict[str, Any]:
        return super().get_connection_params() | {"cursor_factory": BlockingCursor}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        deadline = time.monotonic() + BUSY_SECONDS
        if self.probe.fault:
            self.probe.require(conn_params)
        while True:
            try:
                return super().get_new_connection(conn_params)
            except PoolTimeout:
                self.probe.require(conn_params)
                if time.monotonic() > deadline:
                    raise psycopg.OperationalError(f"Every connection was busy for {BUSY_SECONDS} s.") from None
                self.pool.check()  # After a restart, all that it holds are dead.
