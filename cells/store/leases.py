"""Which runner holds which organism. A lease lasts while its runner's heartbeat does, by the database's clock."""

import logging
import os
import socket
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django import db
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from accounts.compiled import Slot, compiled
from cells.models import Runner
from cells.store.thread import is_outage
from organisms.models import Organism

LEASE_SECONDS = 9
EXPIRY = Now() + timedelta(seconds=LEASE_SECONDS)
HEARTBEAT_SECONDS = 2
MAX_STALL_SECONDS = 120
"""How long the renewal thread keeps the leases of a runner that does not poll. After that it counts as hung."""
PATIENCE_SECONDS = 2
"""How long an organism is left to the runner whose turn it is."""
CELLS_AN_ORGANISM_WEIGHS = 10
CLAIMS_AT_ONCE = 50

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Awake:
    runner_id: UUID | None
    last_command: int


def _alive() -> QuerySet[Runner]:
    return Runner.objects.filter(expires_at__gt=Now())


@compiled
def _loads() -> QuerySet[Any]:
    return _alive().values_list("pk", "load")


@compiled
def held_by(runner_id: Slot, ids: Slot) -> QuerySet[Organism]:
    return Organism.objects.filter(pk__in=ids, runner_id=runner_id)


class Leases:
    """Used only from a runner's reading thread, apart from its own renewal thread."""

    def __init__(self, only: UUID | None, among: Q | None) -> None:
        self.id, self.only, self.among = uuid4(), only, among or Q()
        self.takes_any = not (only or among)
        self._awake = compiled(lambda: self._wanted().values_list("pk", "runner_id", "last_command"))
        self.beat_at = 0.0
        self.polled_at = 0.0
        self.stopped = threading.Event()
        self.steady_since = 0.0
        self.free_since: dict[UUID, float] = {}

    def beat(self, load: int | None) -> None:
        self.polled_at = time.monotonic()
        since = self.polled_at - self.beat_at
        if since < HEARTBEAT_SECONDS:
            return
        lease = {"expires_at": EXPIRY, "load": load}
        if not Runner.objects.filter(pk=self.id).update(**lease):
            Runner.objects.filter(expires_at__lt=Now() - timedelta(hours=1)).delete()
            Runner.objects.create(id=self.id, host=socket.gethostname(), pid=os.getpid(), **lease)
        if self.beat_at and since > LEASE_SECONDS / 2:
            self.steady_since = time.monotonic()
        self.beat_at = time.monotonic()

    def start_renewal_thread(self) -> None:
        """Keep the leases while a busy event loop or a long query delays `beat`, until `stopped` is set."""
        threading.Thread(target=self._renew_during_stalls, name="zygote-lease", daemon=True).start()

    def _renew_during_stalls(self) -> None:
        while not self.stopped.wait(HEARTBEAT_SECONDS):
            if self.polled_at and HEARTBEAT_SECONDS < time.monotonic() - self.polled_at < MAX_STALL_SECONDS:
                try:
                    Runner.objects.filter(pk=self.id).update(expires_at=EXPIRY)
                except Exception as error:
                    if not is_outage(error):  # the poll loop reports an outage
                        logger.exception("Renewing the leases of runner %s failed.", self.id)
                finally:
                    db.connections.close_all()

    def retire(self) -> None:
        Runner.objects.filter(pk=self.id).delete()

    def _wanted(self) -> QuerySet[Organism]:
        return Organism.objects.filter(Q(pk=self.only) if self.only else Q(wake_at__lte=Now()) & self.among)

    def awake(self) -> dict[UUID, Awake]:
        return {id: Awake(runner_id, last_command) for id, runner_id, last_command in self._awake()}

    def claim(self, awake: dict[UUID, Awake], held: Collection[UUID]) -> list[Organism]:
        """Takes this runner's share of the organisms that nobody holds."""
        if all(id in held for id in awake):
            return []
        loads = dict(_loads())
        # After an outage every heartbeat is late, and that is no reason to take work from the others.
        may_take_over = time.monotonic() - self.steady_since > 2 * HEARTBEAT_SECONDS
        free = [
            id
            for id, organism in awake.items()
            if id not in held
            and (organism.runner_id in (None, self.id) or (may_take_over and organism.runner_id not in loads))
        ]
        if not (share := self._share(free, awake, loads)[:CLAIMS_AT_ONCE]):
            return []
        unheld = Q(runner_id=None)
        if any(awake[id].runner_id for id in share):
            unheld |= Q(runner_id=self.id) | ~Q(runner_id__in=_alive().values("pk"))
        claimable = self._wanted().filter(unheld, pk__in=share)
        claimable.update(runner_id=self.id, fence=F("fence") + 1)
        return held_by(self.id, share)

    def _share(self, free: list[UUID], awake: dict[UUID, Awake], loads: dict[UUID, int | None]) -> list[UUID]:
        """Every runner deals the free organisms out in the same way: each to whoever has least to do."""
        weights = {id: load for id, load in loads.items() if load is not None}
        if not self.takes_any or len(weights) < 2:
            return free
        for organism in awake.values():
            if organism.runner_id in weights:
                weights[organism.runner_id] += CELLS_AN_ORGANISM_WEIGHS
        moment, share = time.monotonic(), []
        self.free_since = {id: self.free_since.get(id, moment) for id in free}
        for id in sorted(free):
            lightest = min(weights, key=lambda runner_id: (weights[runner_id], runner_id))
            weights[lightest] += CELLS_AN_ORGANISM_WEIGHS
            if lightest == self.id or moment - self.free_since[id] >= PATIENCE_SECONDS:
                share.append(id)
        return share
