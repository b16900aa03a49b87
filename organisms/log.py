"""An organism's numbered events, and how anyone but its runner adds to them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Model, QuerySet

from accounts.compiled import Slot, compiled, execute, insertion, update
from accounts.errors import NotFound
from organisms import bus
from organisms.models import Command, Event, Organism
from organisms.text import clean_bytes, clean_json

Json = dict[str, Any]
EVENT_FIELDS = ("seq", "at", "type", "cell", "prompt", "data")
MAX_FRAME_BYTES = 1_000_000
"""Below 1 MiB, the default message limit of several WebSocket clients."""


@lru_cache(maxsize=64)
def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def now() -> float:
    """To the millisecond, which survives every way of storing it."""
    return round(time.time(), 3)


def event_json(seq: int, at: float, type: str, cell: int | None, prompt: UUID | str | None, data: Json) -> Json:
    return {"seq": seq, "at": iso(at), "type": type, "cell": cell, "prompt": prompt and str(prompt), "data": data}


def events_after(organism_id: UUID, seq: int, limit: int) -> list[Json]:
    rows = Event.objects.filter(organism_id=organism_id, seq__gt=seq).order_by("seq").values_list(*EVENT_FIELDS)
    return [event_json(*row) for row in rows[:limit]]


def build_event_messages(events: Sequence[Json]) -> list[bus.Message]:
    """Encode `events` once for all viewers. Only a frame with a single event can exceed `MAX_FRAME_BYTES`."""
    if not events:
        return []
    frame, middle = clean_bytes({"events": events}), len(events) // 2
    if len(frame) > MAX_FRAME_BYTES and middle:
        return build_event_messages(events[:middle]) + build_event_messages(events[middle:])
    return [{"type": "events", "first": events[0]["seq"], "last": events[-1]["seq"], "frame": frame.decode()}]


class Log:
    def __init__(self, organism: Organism) -> None:
        self.organism = organism
        self.events: list[Event] = []
        self.commands: list[Command] = []
        self.rows: list[Model] = []
        """New rows to store with the events."""

    def event(self, type: str, data: Json, cell: int | None = None, prompt: UUID | None = None) -> int:
        self.organism.last_seq += 1
        seq, organism = self.organism.last_seq, self.organism
        self.events.append(
            Event(organism=organism, seq=seq, at=now(), type=type, cell=cell, prompt=prompt, data=clean_json(data))
        )
        return seq

    def command(self, verb: str, **data: Any) -> None:
        self.organism.last_command += 1
        plain = {name: str(value) if isinstance(value, UUID) else value for name, value in data.items()}
        number = self.organism.last_command
        self.commands.append(Command(organism=self.organism, number=number, verb=verb, data=clean_json(plain)))

    def _store(self) -> None:
        if not (self.events or self.commands):
            return
        wake = ["wake_at"] if self.commands else []
        counters = update(self.organism, "last_seq", "last_command", "last_used_at", stamped=wake)
        execute([*map(insertion, (*self.rows, *self.events, *self.commands)), counters])
        transaction.on_commit(self._publish)

    def _publish(self) -> None:
        if self.commands:
            bus.nudge()
        events = [event_json(*(getattr(event, name) for name in EVENT_FIELDS)) for event in self.events]
        for message in build_event_messages(events):
            bus.publish(bus.viewers_of(self.organism.pk), message)


@compiled
def _locked(id: Slot) -> QuerySet[Organism]:
    return Organism.objects.select_for_update().filter(pk=id)


@contextmanager
def changing(organism_id: UUID) -> Iterator[Log]:
    """A transaction under the organism's row lock, whose events are published once it has committed."""
    with transaction.atomic():
        if not (found := _locked(UUID(str(organism_id)))):
            raise NotFound
        log = Log(found[0])
        yield log
        log._store()
