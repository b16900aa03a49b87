import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from django import db


class DatabaseThread:
    """One thread with one lasting connection, so that a runner's share of the pool is fixed."""

    def __init__(self, name: str) -> None:
        self.executor = ThreadPoolExecutor(1, f"zygote-{name}")

    def run[*Arguments, Result](
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> asyncio.Future[Result]:
        def reconnecting() -> Result:
            try:
                return work(*arguments)
            except db.Error:
                db.connections.close_all()
                raise

        return asyncio.get_running_loop().run_in_executor(self.executor, reconnecting)

    def close(self) -> None:
        self.executor.submit(db.connections.close_all)
        self.executor.shutdown(wait=False)


def is_outage(error: BaseException) -> bool:
    """Whether the same work may succeed later: the database is away, busy or full."""
    too_large = (getattr(error.__cause__, "sqlstate", None) or "").startswith("54")
    return isinstance(error, db.OperationalError | db.InterfaceError) and not too_large
