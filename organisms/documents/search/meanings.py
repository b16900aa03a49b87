"""The embeddings of an index's passages. They are slow to make, so they are stored, and a job makes most of them."""

import time
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from django.db import IntegrityError, transaction

from accounts.compiled import pieces
from organisms.documents.models import Embedding
from organisms.documents.passages import LONGEST, SHORTEST
from organisms.documents.search.bm25 import Scores
from organisms.documents.search.embedding import DIMENSIONS, MODEL, Vectors, embedder
from organisms.documents.search.index import Index, Source

SCHEME = f"{MODEL} {SHORTEST}-{LONGEST}"
RUN = 32
MOST_PASSAGES = 50_000
"""Of one artifact. The rest of it is found by words alone."""
JOB_SECONDS = 60

_loaded: WeakKeyDictionary[Source, dict[int, Vectors]] = WeakKeyDictionary()
_asked_at: WeakKeyDictionary[Index, float] = WeakKeyDictionary()


class Gap(NamedTuple):
    """A run of a source's passages that has no vectors yet."""

    source: Source
    first: int

    @property
    def numbers(self) -> range:
        return self.source.numbers[self.first : self.first + RUN]


def _unloaded(index: Index) -> list[Gap]:
    return [
        Gap(source, first)
        for source in index.sources.values()
        for first in range(0, min(len(source.numbers), MOST_PASSAGES), RUN)
        if first not in _loaded.setdefault(source, {})
    ]


def gaps(index: Index) -> list[Gap]:
    """What is still missing once the stored vectors are loaded, the smallest sources first."""
    missing = {(gap.source.id, gap.first): gap for gap in _unloaded(index)}
    if not missing:
        return []
    stored = Embedding.objects.filter(artifact__organism_id=index.organism_id, scheme=SCHEME)
    new = [pk for pk, *key in stored.values_list("pk", "artifact_id", "first") if tuple(key) in missing]
    for some in pieces(new):
        for row in stored.filter(pk__in=some):
            source = missing.pop((row.artifact_id, row.first)).source
            _loaded[source][row.first] = np.frombuffer(row.vectors, "<f2").astype(np.float32).reshape(-1, DIMENSIONS)
    return sorted(missing.values(), key=lambda gap: len(gap.source.numbers))


def texts_of(index: Index, wanted: Iterable[Gap]) -> dict[Gap, list[str]]:
    return {gap: [index.text(number) for number in gap.numbers] for gap in wanted}


def fill(texts: dict[Gap, list[str]]) -> bool:
    """False if someone else was quicker, or the artifact has gone."""
    for (source, first), run in texts.items():
        vectors = embedder.embed(run).astype("<f2")
        _loaded[source][first] = vectors.astype(np.float32)
        try:
            with transaction.atomic():
                Embedding.objects.create(artifact_id=source.id, scheme=SCHEME, first=first, vectors=vectors.tobytes())
        except IntegrityError:
            return False
    return True


def job_is_due(index: Index) -> bool:
    if due := time.monotonic() >= _asked_at.get(index, 0):
        _asked_at[index] = time.monotonic() + JOB_SECONDS
    return due


def likeness(index: Index, query: Vectors) -> Scores:
    """For every passage its cosine to the query, or 0 if it has no vector yet."""
    cosines = np.zeros(len(index.passages), np.float32)
    for source in index.sources.values():
        for first, vectors in list(_loaded.get(source, {}).items()):
            start = source.numbers.start + first
            cosines[start : start + len(vectors)] = vectors @ query
    return cosines
