"""Group commit: one writer stores whatever has gathered, for all of a runner's organisms at once."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from django.db import connection
from pydantic_core import to_json

from cells.store.statements import LeaseLostError, PostgresLine, SqliteLine, Write
from cells.store.thread import is_outage
from organisms.log import Json
from organisms.text import clean_bytes

LONG_COMMIT_SECONDS = 0.02
RETRY_SECONDS = 0.5
PARTS, SMALLEST_PART = 4, 12

logger = logging.getLogger(__name__)


def stamp(seconds: float | None) -> str | None:
    """A time in the form that Django stores on SQLite, and that PostgreSQL reads as UTC."""
    return None if seconds is None else str(datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None))


def encode(rows: list[Json]) -> bytes:
    """The items of a JSON array."""
    return clean_bytes(rows)[1:-1]


class Author(Protocol):
    def seal(self) -> Batch:
        """Hands over all that has changed."""

    def committed(self, batch: Batch, last_seq: int, last_command: int) -> None: ...

    def lose(self, error: Exception | None = None) -> None:
        """Its batch will never be stored: the lease is gone or, with an error, the database refuses it."""


@dataclass(slots=True)
class Batch:
    author: Author
    lease: Json
    rows: Mapping[Write, bytes]
    events: list[Json]
    stored: asyncio.Event = field(default_factory=asyncio.Event)


class Journal:
    def __init__(self) -> None:
        self.line = PostgresLine() if connection.vendor == "postgresql" else SqliteLine()
        self.changed: dict[Author, None] = {}
        self.stuck: dict[Author, Batch] = {}
        self.news = asyncio.Event()

    def note(self, author: Author) -> None:
        self.changed[author] = None
        self.news.set()

    async def keep_writing(self) -> None:
        while True:
            await self.news.wait()
            await asyncio.sleep(0)  # so that cells woken by the last step add their own first step
            self.news.clear()
            retried, self.stuck = self.stuck, {}
            if retried:
                await self._store(list(retried.values()), warn=False)
            authors = [author for author in self.changed if author not in self.stuck]
            # In parts, so that the first organisms work on while the database is busy with the others.
            size = max(len(authors) // PARTS + 1, SMALLEST_PART)
            for start in range(0, len(authors), size):
                if batches := self._seal(authors[start : start + size]):
                    await self._store(batches, warn=not (retried or self.stuck))
            if self.stuck:
                await asyncio.sleep(RETRY_SECONDS)
            elif retried:
                logger.warning("The database takes writes again, and work goes on.")
            if self.stuck or self.changed:
                self.news.set()

    def _seal(self, authors: list[Author]) -> list[Batch]:
        batches = []
        for author in filter(self.changed.__contains__, authors):  # one may have lost its lease meanwhile
            del self.changed[author]
            try:
                batches.append(author.seal())
            except Exception as error:
                author.lose(error)
        return batches

    async def _store(self, batches: list[Batch], warn: bool) -> None:
        started = time.monotonic()
        try:
            held = await self.line.commit(*_joined(batches))
        except LeaseLostError:
            held = {}
            if len(batches) > 1:
                return await self._store_each(batches)
        except Exception as error:
            if is_outage(error):
                self.stuck.update((batch.author, batch) for batch in batches)
                if warn:
                    logger.error("Work is paused, with nothing lost, until the database takes writes: %s", error)
            elif len(batches) > 1:
                await self._store_each(batches)
            else:
                batches[0].author.lose(error)
            return None
        for batch in batches:
            if numbers := held.get(batch.lease["id"]):
                batch.author.committed(batch, *numbers)
            else:
                batch.author.lose()
        if isinstance(self.line, SqliteLine) and time.monotonic() - started > LONG_COMMIT_SECONDS:
            await asyncio.sleep(LONG_COMMIT_SECONDS / 4)  # SQLite has no queue for its lock: let other writers in
        return None

    async def _store_each(self, batches: list[Batch]) -> None:
        for batch in batches:
            await self._store([batch], warn=False)


def _joined(batches: list[Batch]) -> tuple[bytes, int, dict[Write, bytes]]:
    parts: dict[Write, list[bytes]] = defaultdict(list)
    for batch in batches:
        for write, items in batch.rows.items():
            parts[write].append(items)
    rows = {write: b"[%b]" % b",".join(items) for write, items in parts.items()}
    return to_json([batch.lease for batch in batches]), len(batches), rows
