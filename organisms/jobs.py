"""Slow and timed work: on Celery when there is a Redis, and otherwise on a few threads of this process.

An app declares its jobs in `<app>/tasks.py`:

    @job
    def read_document(document_id: int) -> None: ...

    read_document.later(document.pk)    # once the transaction has committed; the arguments must be JSON

    @job(every=60)
    def sweep() -> None: ...

A crash can lose a job or run it twice. So the truth is a row in the database, a job may be repeated, and a periodic
one starts again whatever was left unfinished.
"""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import TYPE_CHECKING, Any, overload

from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, transaction
from django.utils.module_loading import autodiscover_modules

from organisms import bus

if TYPE_CHECKING:
    from celery import Celery

THREADS = 2

logger = logging.getLogger(__name__)
_threads = ThreadPoolExecutor(THREADS, "job")
_declared: dict[str, Job[...]] = {}
_at_once = ContextVar("at_once", default=False)

stopping = threading.Event()
"""Set once the process is on its way out. A long job looks at it, and leaves its work to the next."""
# An ordinary exit handler would run only after Python has waited for the job threads.
threading._register_atexit(stopping.set)  # type: ignore[attr-defined]


class Job[**P]:
    def __init__(self, work: Callable[P, object], every: float | None) -> None:
        self.work, self.every = work, every
        self.name = f"{work.__module__}.{work.__qualname__}"
        _declared[self.name] = self

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> None:
        self.work(*args, **kwargs)

    def later(self, *args: P.args, **kwargs: P.kwargs) -> None:
        transaction.on_commit(lambda: self._start(args, kwargs))

    def _start(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if _at_once.get():
            with at_once(False):  # The jobs that it starts go the usual way.
                self.work(*args, **kwargs)
            return
        if settings.REDIS_URL:
            from kombu import exceptions as broker

            try:
                celery_app().send_task(self.name, args, kwargs, retry=False)
                return
            except broker.OperationalError as error:
                logger.warning("Redis is unreachable, so %s runs in this process: %s", self.name, error)
        if not stopping.is_set():
            _threads.submit(lambda: None if stopping.is_set() else self.run(*args, **kwargs))

    def run(self, *args: Any, **kwargs: Any) -> None:
        try:
            self.work(*args, **kwargs)
        except (OperationalError, InterfaceError) as error:
            logger.warning("The job %s cannot use the database: %s", self.name, error)
        except Exception:
            logger.exception("The job %s failed.", self.name)
        finally:
            close_old_connections()


@overload
def job[**P](work: Callable[P, object], /) -> Job[P]: ...
@overload
def job(*, every: float) -> Callable[[Callable[[], object]], Job[[]]]: ...
def job(work: Callable[..., object] | None = None, /, *, every: float | None = None) -> Any:
    """With `every`, the job also runs by itself at that interval, in seconds."""
    return Job(work, every) if work else lambda work: Job(work, every)


@contextmanager
def at_once(on: bool = True) -> Iterator[None]:
    """Inside, `later` does the work in this thread. For a command that needs the result and may have no worker."""
    token = _at_once.set(on)
    try:
        yield
    finally:
        _at_once.reset(token)


def all_jobs() -> list[Job[...]]:
    autodiscover_modules("tasks")
    return list(_declared.values())


@cache
def celery_app() -> Celery:
    from celery import Celery

    app = Celery("zygote", broker=settings.REDIS_URL)
    app.conf.update(settings.CELERY)
    return app


@asynccontextmanager
async def keeping_time() -> AsyncIterator[None]:
    """Runs the periodic jobs, unless there is a Redis: then `zygote worker --beat` does."""

    async def repeat(job: Job[...], every: float) -> None:
        while True:
            # Apart from the job threads, so that long jobs delay no sweep.
            await asyncio.to_thread(job.run)
            await asyncio.sleep(every)

    jobs = [] if settings.REDIS_URL else all_jobs()
    timers = [bus.supervise(partial(repeat, job, job.every)) for job in jobs if job.every]
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
