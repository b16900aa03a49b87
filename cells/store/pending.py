"""One organism's side of the journal: its lease, and the changes that it has not yet committed."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Protocol
from uuid import UUID

from cells.models import Cell, Entry, Inbox
from cells.store.herald import SETTLING_EVENTS, Herald
from cells.store.journal import Batch, Journal, encode, stamp
from cells.store.statements import Write
from organisms import bus
from organisms.log import Json, now
from organisms.models import USAGE_FIELDS, Artifact, Command, Event, Gene, Prompt

EVENTS = Write("insert", Event)
ENTRIES = Write("insert", Entry)
CELLS = Write("upsert", Cell)
ARTIFACTS = Write("insert", Artifact)
GENES = Write("insert", Gene)
POSTED = Write("insert", Inbox)
TAKEN = Write("delete", Inbox)
OBEYED = Write("delete", Command)
PROMPT_FIELDS = ("status", "stop_reason", "answer", "error", "by_model", *USAGE_FIELDS)
PROMPTS = Write("update", Prompt, *PROMPT_FIELDS, "finished_at", "progress")
LINGER_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Record(Protocol):
    """Something that may change many times between two commits, and is written once."""

    @property
    def write(self) -> Write: ...

    def row(self) -> Json: ...


class Pending:
    def __init__(
        self, journal: Journal, organism_id: UUID, fence: int, ended: Callable[[Pending, Exception | None], None]
    ) -> None:
        self.journal, self.organism_id, self.key, self.fence = journal, organism_id, organism_id.hex, fence
        self.ended = ended
        """Called once the lease is no longer held, with the error if the database refused a batch."""
        self.herald = Herald(organism_id)
        self.obeyed = 0
        self.open = True
        self.wake_at: float | None = None
        self.rows: dict[Write, list[Json]] = defaultdict(list)
        self.records: dict[Record, None] = {}
        self.events: list[Json] = []
        self.next_stored: asyncio.Event | None = None
        self.last_stored: asyncio.Event | None = None
        self.lingers = False
        """Set by quick work that waits for no commit, so that many of its steps share one. Any wait ends it."""
        self._later: asyncio.TimerHandle | None = None

    def add(self, write: Write, row: Json) -> None:
        row["organism_id"] = self.key
        self.rows[write].append(row)
        self._note()

    def touch(self, record: Record) -> None:
        self.records[record] = None
        self._note()

    def event(self, type: str, cell: int | None, prompt: str | None, data: Json) -> None:
        self.events.append({"organism_id": self.key, "type": type, "cell": cell, "prompt": prompt, "data": data})
        self._note()
        if type in SETTLING_EVENTS:
            self._hurry()

    def retract(self, event: Json) -> bool:
        """Takes back one of the latest events, unless it is on its way to the database."""
        for back in range(1, min(len(self.events), 16) + 1):
            if self.events[-back] is event:
                del self.events[-back]
                return True
        return False

    def release(self, wake_at: float | None) -> None:
        """Gives up the lease with the next commit."""
        self._note()
        self._hurry()
        self.open, self.wake_at = False, wake_at

    async def commit(self) -> None:
        """Returns once all changes so far are stored. If they never are, the organism's tasks are cancelled."""
        self._hurry()
        if stored := self.next_stored or self.last_stored:
            await stored.wait()

    def _note(self) -> None:
        if self.next_stored is None and self.open:
            self.next_stored = asyncio.Event()
            if self.lingers:
                loop = asyncio.get_running_loop()
                beat = (loop.time() // LINGER_SECONDS + 1) * LINGER_SECONDS  # the same for all, who share its commit
                self._later = loop.call_at(beat, self._hurry, True)
            else:
                self.journal.note(self)

    def _hurry(self, then_linger: bool = False) -> None:
        later, self._later, self.lingers = self._later, None, then_linger
        if later and self.open:
            later.cancel()
            self.journal.note(self)

    def seal(self) -> Batch:
        rows, records, events, at = self.rows, self.records, self.events, now()
        self.rows, self.records, self.events = defaultdict(list), {}, []
        self.last_stored, self.next_stored = self.next_stored, None
        for record in records:
            row = record.row()
            row["organism_id"] = self.key
            rows[record.write].append(row)
        for back, event in enumerate(events, 1 - len(events)):
            event["seq"], event["at"] = back, at
        rows[EVENTS] = events
        lease = {"id": self.key, "fence": self.fence, "events": len(events), "obeyed": self.obeyed}
        if not self.open:
            lease |= {"released_at": stamp(at), "wake_at": stamp(self.wake_at)}
        encoded = {write: encode(items) for write, items in rows.items() if items}
        return Batch(self, lease, encoded, events, self.last_stored or asyncio.Event())

    def committed(self, batch: Batch, last_seq: int, last_command: int) -> None:
        self.fence += 1
        batch.stored.set()
        if batch.events:
            try:
                self.herald.tell(batch.events, last_seq)
            except Exception:  # the events are stored, and viewers also poll the database
                logger.exception("Publishing the events of organism %s failed.", self.organism_id)
        if "released_at" in batch.lease:
            self.ended(self, None)
            if last_command > self.obeyed or self.wake_at is not None:
                bus.nudge()

    def lose(self, error: Exception | None = None) -> None:
        self.open = False
        self.journal.changed.pop(self, None)
        self.ended(self, error)
