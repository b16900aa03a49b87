"""Keeps trials moving, beside a runner: at once when one of their prompts ends, and in any case each second."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from uuid import UUID

from channels.db import database_sync_to_async
from django.db.models.functions import Now

from cells.models import Runner
from cells.store.thread import is_outage
from lab.models import Run, Trial
from lab.trials.progress import Standing, advance
from lab.trials.scoring import Mark, by_script
from organisms import bus

TRIALS = "trials"
LOOK_SECONDS = 1

logger = logging.getLogger(__name__)
off_loop = partial(database_sync_to_async, thread_sensitive=False)


def nudge() -> None:
    bus.publish(TRIALS, {"type": "nudge"})


async def conduct(trial_id: UUID, runner_id: UUID | None = None) -> AsyncGenerator[Standing]:
    """Takes the trial to its end, and gives its standing after each step."""
    news, awaited, marks = asyncio.Event(), set[str](), list[tuple[Run, Mark]]()
    ended: set[str] = set()

    def hear(message: bus.Message) -> None:
        ended.add(message.get("prompt", ""))
        if message["type"] == "nudge" or message.get("prompt") in awaited:
            news.set()

    listeners = [bus.listen(group, hear, news.set) for group in (bus.PROMPTS, TRIALS)]
    try:
        while True:
            news.clear()
            ended.clear()
            standing = await off_loop(advance)(trial_id, runner_id, marks)
            awaited = {str(prompt.pk) for prompt in standing.awaited}
            yield standing
            if standing.finished:
                return
            marks = [(run, await by_script(run.trial, run.task, run.answer)) for run in standing.unscored]
            if not (marks or awaited & ended):  # one may have ended while the step was being taken
                await _wait(news)
    finally:
        for listener in listeners:
            listener.cancel()


async def _wait(news: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LOOK_SECONDS):
            await news.wait()


def _unattended() -> set[UUID]:
    alive = Runner.objects.filter(expires_at__gt=Now()).values("pk")
    return set(Trial.objects.filter(finished_at=None).exclude(attendant__in=alive).values_list("pk", flat=True))


async def _see_through(trial_id: UUID) -> None:
    try:
        async for _ in conduct(trial_id):
            pass
    except Exception as error:
        logger.error("Trial %s is held up: %s", trial_id, error, exc_info=not is_outage(error))
        await asyncio.sleep(10 * LOOK_SECONDS)


async def conduct_all() -> None:
    news, tasks = asyncio.Event(), dict[UUID, asyncio.Task[None]]()

    listener = bus.listen(TRIALS, lambda _: news.set(), news.set)
    try:
        while True:
            await _wait(news)
            news.clear()
            try:
                wanted = await off_loop(_unattended)()
            except Exception:  # the runner beside it reports a database that is away
                continue
            for id in [id for id, task in tasks.items() if task.done() or id not in wanted]:
                tasks.pop(id).cancel()
            tasks |= {id: bus.background(_see_through(id)) for id in wanted - tasks.keys()}
    finally:
        for task in (listener, *tasks.values()):
            task.cancel()
