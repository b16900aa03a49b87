"""An organism's artifacts as passages in this process's memory, kept in step with the database."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Max

from accounts.compiled import pieces
from organisms.documents.passages import Outline, Passage
from organisms.documents.search.bm25 import Bm25
from organisms.models import Artifact
from organisms.quarantine.access import held_back

KEPT_CHARACTERS = 150_000_000
KEPT_ORGANISMS = 200


@dataclass(eq=False)
class Source:
    """One version of an artifact."""

    id: int
    slug: str
    content: str
    numbers: range
    """Of its passages in the index."""


class Index:
    def __init__(self, organism_id: UUID) -> None:
        self.organism_id = organism_id
        self.lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.seq = -1
        self.sources: dict[int, Source] = {}
        self.passages: list[tuple[Source, Passage]] = []
        self.bm25 = Bm25()
        self.characters = 0
        """Those of removed sources too, which take memory until the next rebuild."""

    def text(self, number: int) -> str:
        """What a passage is found by: its words, and the heading that it stands under."""
        source, passage = self.passages[number]
        heading = "" if passage.place.startswith("page ") else passage.place
        return f"{heading} {passage.of(source.content)}"

    def catch_up(self, seq: int) -> None:
        """Every change to an artifact has an event, so an index that has seen event `seq` needs no query."""
        if seq <= self.seq:
            return
        rows = Artifact.objects.filter(organism_id=self.organism_id)
        held = held_back(self.organism_id)
        wanted = {id for slug, id in rows.values_list("slug").annotate(Max("id")) if slug not in held}
        for id in self.sources.keys() - wanted:
            self.bm25.remove(self.sources.pop(id).numbers)
        if self.characters > 2 * sum(len(source.content) for source in self.sources.values()):
            self.clear()
        missing, first = sorted(wanted - self.sources.keys()), len(self.passages)
        for ids in pieces(missing):
            some = rows.filter(id__in=ids).order_by("id")
            for row in some.values_list("id", "slug", "content", "source"):
                self._add(*row)
        self.bm25.add(map(self.text, range(first, len(self.passages))))
        self.seq = seq

    def _add(self, id: int, slug: str, content: str, origin: dict[str, object] | None) -> None:
        first = len(self.passages)
        passages = [] if origin and origin.get("removed") else list(Outline(content).passages())
        source = self.sources[id] = Source(id, slug, content, range(first, first + len(passages)))
        self.passages += [(source, passage) for passage in passages]
        self.characters += len(content)


_indexes: OrderedDict[UUID, Index] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def index_of(organism_id: UUID, seq: int) -> Iterator[Index]:
    """Locked, and at least as new as event `seq`. The indexes that were used longest ago make room for it."""
    with _lock:
        index = _indexes[organism_id] = _indexes.get(organism_id) or Index(organism_id)
        _indexes.move_to_end(organism_id)
    with index.lock:
        if seq > index.seq:
            try:
                index.catch_up(seq)
            except BaseException:
                index.clear()
                raise
            _make_room()
        yield index


def _make_room() -> None:
    with _lock:
        total = sum(index.characters for index in _indexes.values())
        while len(_indexes) > KEPT_ORGANISMS or (len(_indexes) > 1 and total > KEPT_CHARACTERS):
            total -= _indexes.popitem(last=False)[1].characters
