"""Following an organism live. The bus brings the news; a look at the database each second mends what it drops."""

import asyncio
import logging
from collections import OrderedDict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from django.db.models import Exists, OuterRef, Q

from organisms import bus
from organisms.log import build_event_messages, events_after
from organisms.models import UNFINISHED, Command, Organism, Prompt, Status

LOOK_SECONDS = 1
PAGE = 1000
MAX_UNREAD = 200
REMEMBERED_ENDINGS = 4096
MOVING = (Status.QUEUED, Status.RUNNING)
COMMANDED = Q(Exists(Command.objects.filter(organism=OuterRef("organism"))), status=Status.PAUSED)
"""Paused, but an answer or a resume may be on its way to the runner."""

logger = logging.getLogger(__name__)


def _page_after(organism_id: UUID, seq: int) -> list[bus.Message]:
    return build_event_messages(events_after(organism_id, seq, PAGE))


_read_page = database_sync_to_async(_page_after, thread_sensitive=False)


class Feed:
    """One viewer's frames of JSON: every event after `seq`, once and in order, with unstored text in between."""

    def __init__(self, organism_id: UUID, seq: int) -> None:
        self.organism_id = organism_id
        self.seq = seq
        self.newest = seq + 1  # not yet known, so look
        self.cell: int | None = None
        self.gone = False
        self.heard = False
        """Whether the bus has brought events since the last look at the database."""
        self.unread: deque[bus.Message] = deque(maxlen=MAX_UNREAD)
        self.news = asyncio.Event()

    def open_cell(self, cell: int | None) -> None:
        self.cell = cell
        _hub().announce()

    def hear(self, message: bus.Message) -> None:
        self.unread.append(message)
        self.heard = self.heard or "last" in message
        self.newest = max(self.newest, message.get("last", 0))
        self.news.set()

    def learn(self, newest: int | None) -> None:
        """From the database, which is always a little ahead of a bus that works."""
        if not self.heard:
            self.newest = max(self.newest, newest or 0)
        self.gone, self.heard = newest is None, False
        self.news.set()

    async def __aiter__(self) -> AsyncIterator[str]:
        while not self.gone:
            if self.unread:
                message = self.unread.popleft()
                if message["type"] == "delta":
                    yield message["frame"]
                elif message["type"] == "events" and message["first"] == self.seq + 1:
                    self.seq = message["last"]
                    yield message["frame"]
            elif self.seq < self.newest:
                for frame in await self._catch_up():
                    yield frame
            else:
                self.news.clear()
                await self.news.wait()

    async def _catch_up(self) -> list[str]:
        try:
            page = await _hub().read_after(self.organism_id, self.seq)
        except DatabaseError:
            page = []
        if not page:
            self.newest = self.seq  # the next look at the database starts another try
            return []
        self.seq = page[-1]["last"]
        self.newest = max(self.newest, self.seq + (self.seq - page[0]["first"] + 1 == PAGE))
        return [message["frame"] for message in page]


class Hub:
    """A process's feeds and waiters, which share their subscriptions and their queries."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.feeds: dict[UUID, set[Feed]] = {}
        self.listeners: dict[UUID, asyncio.Task[None]] = {}
        self.waiters: dict[UUID, set[asyncio.Event]] = {}
        self.endings: OrderedDict[UUID, None] = OrderedDict()
        self.readings = bus.Sharing()
        self.look_now = asyncio.Event()
        self.tasks = [
            bus.listen(bus.PROMPTS, self._hear_status, self.look_now.set),
            bus.supervise(self._keep_looking),
        ]

    def add(self, feed: Feed) -> None:
        feeds = self.feeds.setdefault(feed.organism_id, set())
        feeds.add(feed)
        if len(feeds) == 1:

            def hear(message: bus.Message) -> None:
                for each in feeds:
                    each.hear(message)

            self.listeners[feed.organism_id] = bus.listen(bus.viewers_of(feed.organism_id), hear, self.look_now.set)

    def remove(self, feed: Feed) -> None:
        self.feeds[feed.organism_id].remove(feed)
        if not self.feeds[feed.organism_id]:
            del self.feeds[feed.organism_id]
            self.listeners.pop(feed.organism_id).cancel()

    async def read_after(self, organism_id: UUID, seq: int) -> list[bus.Message]:
        """Viewers that are equally far behind share one query."""
        return await self.readings.result((organism_id, seq), lambda: _read_page(organism_id, seq))

    def announce(self) -> None:
        """Tells runners whose words someone is waiting to read, since streaming costs more than a whole reply."""
        watched = {id.hex: list({feed.cell for feed in feeds if feed.cell}) for id, feeds in self.feeds.items()}
        if watched:
            bus.outbox().put(bus.RUNNERS, {"type": "watched", "cells": watched})

    def _hear_status(self, message: bus.Message) -> None:
        prompt_id = UUID(message["prompt"])
        if message["status"] not in UNFINISHED:
            self.endings[prompt_id] = None
            if len(self.endings) > REMEMBERED_ENDINGS:
                self.endings.popitem(last=False)
        self._release(prompt_id)

    def _release(self, prompt_id: UUID) -> None:
        for waiter in self.waiters.get(prompt_id, ()):
            waiter.set()

    async def _keep_looking(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await self.look_now.wait()
            self.look_now.clear()
            self.announce()
            if self.feeds or self.waiters:
                try:
                    await self._look(list(self.feeds), list(self.waiters))
                except DatabaseError as error:
                    logger.warning("Viewers wait for the database: %s", error)

    async def _look(self, organism_ids: list[UUID], prompt_ids: list[UUID]) -> None:
        newest, busy = await _newest_and_busy(organism_ids, prompt_ids)
        for organism_id in organism_ids:
            for feed in self.feeds.get(organism_id, ()):
                feed.learn(newest.get(organism_id))
        for prompt_id in set(prompt_ids) - busy:
            self._release(prompt_id)


def is_settled(prompt: Prompt) -> bool:
    if prompt.status != Status.PAUSED:
        return prompt.status not in MOVING
    # Read again, since the command may have been carried out by now.
    return Prompt.objects.filter(~COMMANDED, pk=prompt.pk, status=Status.PAUSED).exists()


def _read_newest_and_busy(organism_ids: list[UUID], prompt_ids: list[UUID]) -> tuple[dict[UUID, int], set[UUID]]:
    busy = Prompt.objects.filter(Q(status__in=MOVING) | COMMANDED, pk__in=prompt_ids)
    newest = Organism.objects.filter(pk__in=organism_ids).values_list("pk", "last_seq")
    return dict(newest), set(busy.values_list("pk", flat=True))


_newest_and_busy = database_sync_to_async(_read_newest_and_busy, thread_sensitive=False)
_current_hub: Hub | None = None


def _hub() -> Hub:
    global _current_hub
    if _current_hub is None or _current_hub.loop is not asyncio.get_running_loop():
        _current_hub = Hub()
    return _current_hub


@asynccontextmanager
async def follow(organism_id: UUID, after: int) -> AsyncIterator[Feed]:
    hub, feed = _hub(), Feed(organism_id, after)
    hub.add(feed)
    try:
        yield feed
    finally:
        hub.remove(feed)


async def settled(prompt_id: UUID, seconds: float) -> None:
    """Returns once the prompt `is_settled`, or the time is up."""
    hub, waiter = _hub(), asyncio.Event()
    if prompt_id in hub.endings:
        return
    waiters = hub.waiters.setdefault(prompt_id, set())
    waiters.add(waiter)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await waiter.wait()
    finally:
        waiters.remove(waiter)
        if not waiters:
            del hub.waiters[prompt_id]
