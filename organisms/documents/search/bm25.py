"""BM25 over passages that come and go.

Postings are sorted arrays in a few segments, of which small ones are merged as they gather. Nothing in them depends
on the other passages, so adding one costs only its own words, and every score is what a rebuild would give.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organisms.documents.search.terms import Terms, query_words, words

K1, B = 1.5, 0.75
BATCH = 2000
LARGEST_MERGE = 4_000_000

Scores = NDArray[np.float32]


class Segment(NamedTuple):
    """One entry for each term in each passage, by term."""

    terms: NDArray[np.int64]
    passages: NDArray[np.int32]
    counts: NDArray[np.uint16]

    def postings(self, term: int) -> tuple[NDArray[np.int32], NDArray[np.uint16]]:
        found = slice(self.terms.searchsorted(term), self.terms.searchsorted(term, "right"))
        return self.passages[found], self.counts[found]


def _merged(older: Segment, newer: Segment) -> Segment:
    terms = np.append(older.terms, newer.terms)
    passages, counts = np.append(older.passages, newer.passages), np.append(older.counts, newer.counts)
    order = terms.argsort(kind="stable")
    return Segment(terms[order], passages[order], counts[order])


class Bm25:
    """Passages are numbered from 0 as they are added."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.lengths = np.zeros(0, np.float32)
        self.present = np.zeros(0, np.bool_)
        self._damping: NDArray[np.floating] | None = None

    def add(self, texts: Iterable[str]) -> None:
        texts, terms = iter(texts), Terms()
        while batch := [words(text) for text in islice(texts, BATCH)]:
            self._add(batch, terms)
            if len(terms) > 200_000:
                terms.clear()

    def _add(self, batch: Sequence[list[str]], known: Terms) -> None:
        lengths, first = [len(each) for each in batch], len(self.lengths)
        terms = np.fromiter(map(known.__getitem__, chain.from_iterable(batch)), np.int64, sum(lengths))
        passages = np.repeat(np.arange(first, first + len(batch), dtype=np.int32), lengths)
        order = terms.argsort(kind="stable")
        terms, passages = terms[order], passages[order]
        starts = np.flatnonzero(np.diff(passages, prepend=-1) | np.diff(terms, prepend=0))
        segment = Segment(terms[starts], passages[starts], np.diff(starts, append=len(terms)).astype(np.uint16))
        while self.segments and len(self.segments[-1].terms) <= min(2 * len(segment.terms), LARGEST_MERGE):
            segment = _merged(self.segments.pop(), segment)
        self.segments.append(segment)
        self.lengths = np.append(self.lengths, np.array(lengths, np.float32))
        self.present = np.append(self.present, np.ones(len(batch), np.bool_))
        self._damping = None

    def remove(self, passages: range) -> None:
        self.present[passages.start : passages.stop] = False
        self._damping = None

    def scores(self, query: str) -> Scores:
        """For every passage, as a share of the most that this query could give."""
        scores, most = np.zeros(len(self.lengths), np.float32), 0.0
        if not (size := np.count_nonzero(self.present)):
            return scores
        if self._damping is None:
            self._damping = K1 * (1 - B + B * self.lengths / (self.lengths[self.present].mean() or 1))
        for term in set(map(Terms().__getitem__, query_words(query))):
            passages, counts = map(np.concatenate, zip(*(each.postings(term) for each in self.segments), strict=True))
            holders = len(passages) if size == len(scores) else np.count_nonzero(self.present[passages])
            most += (rarity := log(1 + (size - holders + 0.5) / (holders + 0.5)))
            scores[passages] += rarity * (counts / (counts + self._damping[passages]))
        return scores * self.present / (most or 1)
