"""News between processes. It only makes things quicker: whatever it loses is found in the database."""

import asyncio
import contextvars
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer

type Message = dict[str, Any]

RUNNERS = "runners"
PROMPTS = "prompts"
MAX_UNSENT = 50_000
RESTART_DELAY_SECONDS = 1

logger = logging.getLogger(__name__)


def viewers_of(organism_id: UUID) -> str:
    return f"organism.{organism_id.hex}"


def subject_group(organism_id: UUID, subject: str) -> str:
    return f"s.{organism_id.hex}.{subject}"[:99]


def background[Result](work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
    """A task with a context of its own: one inherited from a request would keep its database connection."""
    return asyncio.get_running_loop().create_task(work, context=contextvars.Context())


def supervise(service: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
    """Run `service` in the background until it returns or the task is cancelled. Log each failure, and restart it."""
    return background(_restart_on_failure(service))


async def _restart_on_failure(service: Callable[[], Awaitable[None]]) -> None:
    task = asyncio.current_task()
    while True:
        try:
            return await service()
        except Exception, asyncio.CancelledError:  # awaiting a cancelled future raises the latter too
            if task and task.cancelling():
                raise
            logger.exception("The background task %r failed, and restarts in %s s.", service, RESTART_DELAY_SECONDS)
        await asyncio.sleep(RESTART_DELAY_SECONDS)


class Sharing:
    """Callers that want the same thing at the same time await one task, which none of them can cancel."""

    def __init__(self) -> None:
        self.tasks: dict[Hashable, asyncio.Task[Any]] = {}

    async def result[Result](self, key: Hashable, work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        if key not in self.tasks:
            self.tasks[key] = background(work())
            self.tasks[key].add_done_callback(lambda _: self.tasks.pop(key))
        return await asyncio.shield(self.tasks[key])


class Outbox:
    """Sends in order, from the loop on which this process listens, since the in-memory layer is not thread-safe."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.unsent: deque[tuple[str, Message]] = deque(maxlen=MAX_UNSENT)
        self.sender: asyncio.Task[None] | None = None

    def put(self, group: str, message: Message) -> None:
        self.unsent.append((group, message))
        if self.sender is None or self.sender.done():
            self.sender = background(self._send_all())

    async def flush(self) -> None:
        await asyncio.sleep(0)  # what `publish` has scheduled
        if self.sender:
            await asyncio.wait([self.sender], timeout=1)

    async def _send_all(self) -> None:
        while self.unsent:
            messages = list(self.unsent)
            self.unsent.clear()
            if not await _send(messages):
                self.unsent.clear()
                await asyncio.sleep(1)


_outbox: Outbox | None = None


def outbox() -> Outbox:
    global _outbox
    if _outbox is None or _outbox.loop is not asyncio.get_running_loop():
        _outbox = Outbox()
    return _outbox


async def _send(messages: list[tuple[str, Message]]) -> bool:
    try:
        await get_channel_layer().send_all(messages)
    except Exception as error:
        logger.warning("The bus is down, so news arrives by the database, up to a second later: %s", error)
        return False
    return True


def publish(group: str, message: Message) -> None:
    """From any thread. Never fails."""
    if _outbox and _outbox.loop.is_running():
        _outbox.loop.call_soon_threadsafe(_outbox.put, group, message)
    else:
        async_to_sync(_send)([(group, message)])


def nudge() -> None:
    publish(RUNNERS, {"type": "nudge"})


def listen(group: str, hear: Callable[[Message], None], joined: Callable[[], None]) -> asyncio.Task[None]:
    """Calls `hear` until the task is cancelled. `joined` marks the moment from which no message is missed."""
    outbox()
    return supervise(partial(_listen, group, hear, joined))


async def _listen(group: str, hear: Callable[[Message], None], joined: Callable[[], None]) -> None:
    layer = get_channel_layer()
    while True:
        channel = None
        try:
            channel = await layer.new_channel()
            await layer.group_add(group, channel)
            joined()
            while True:
                hear(await layer.receive(channel))
        except Exception as error:
            logger.warning("Cannot listen on the bus: %s", error)
        finally:
            if channel:
                with suppress(Exception):
                    await layer.group_discard(group, channel)
        await asyncio.sleep(2)
