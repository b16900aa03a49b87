"""Finding a quote in the artifact that it names.

Words, numbers, symbols and their order must be the same. Case, spacing, punctuation and markup may differ, and an
ellipsis may stand for a few lines.
"""

import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

import regex

from organisms import artifacts
from organisms.documents.passages import Outline
from organisms.documents.search.terms import UNSPACED
from organisms.documents.shapes import Citation
from organisms.quarantine.access import held_back

VERSIONS_TRIED = 20
SECONDS = 20
"""Of processor time for one answer. After that, only exact copies are looked for."""
LONGEST_OMISSION = 400
MARKUP = r"\[Page \d+\]|\[\^\w+\]|\]\([^)\s]{0,2000}\)|(?<=\n)>"
NUMBER = r"(?:(?<![\w\-\u2212])[\-\u2212])?\d+(?:[.,]\d+)*"
WORD = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]+"
SYMBOL = r"[[\p{S}\p{N}%]--[|`^]]"
TOKEN = regex.compile(rf"(?V1){MARKUP}|({WORD}|{NUMBER}|{SYMBOL}|{UNSPACED})")
ELLIPSIS = regex.compile(r"\.\.\.|…")

type Span = tuple[int, int]


class Tokens(NamedTuple):
    """What counts in a stretch of text, and where each part of it is."""

    words: list[str]
    spans: list[Span]

    @classmethod
    def of(cls, text: str, start: int = 0, end: int | None = None) -> Tokens:
        found = [match for match in TOKEN.finditer(text, start, end) if match.lastindex]
        return cls([match[0].casefold().replace("\u2212", "-") for match in found], [match.span() for match in found])

    def runs(self, words: list[str]) -> Iterator[Span]:
        for at, word in enumerate(self.words):
            if word == words[0] and self.words[at : at + len(words)] == words:
                yield self.spans[at][0], self.spans[at + len(words) - 1][1]

    def holding(self, pieces: list[list[str]]) -> list[Span]:
        """Where these runs of words follow each other closely."""
        begun = list(self.runs(pieces[0]))
        for piece in pieces[1:]:
            before, begun = begun[::-1], []
            for start, end in self.runs(piece):
                while len(before) > 1 and before[-2][1] <= start:
                    before.pop()
                if before and 0 <= start - before[-1][1] <= LONGEST_OMISSION:
                    begun.append((before[-1][0], end))
        return begun


def locate(quote: str, text: str, deadline: float) -> Span | None:
    quote = unicodedata.normalize("NFC", quote)
    # A row of a CSV file may be quoted with its commas, which would join its numbers.
    for reading in dict.fromkeys([quote, regex.sub(r"(?<=\d),(?=\d)", " ", quote)]):
        if not (pieces := [words for part in ELLIPSIS.split(reading) if (words := Tokens.of(part).words)]):
            continue
        reach = 2 * len(quote) + LONGEST_OMISSION * len(pieces)
        for start, end in _stretches(reading, text, reach, deadline):
            for span in Tokens.of(text, start, end).holding(pieces):
                # At its edges a stretch may have cut a word or a number.
                if (not start or span[0] > start + 2) and (end >= len(text) or span[1] < end - 2):
                    return span
    return None


def _stretches(quote: str, text: str, reach: int, deadline: float) -> Iterator[Span]:
    """Where to look: at an exact copy, and then around each use of one of the quote's rarer words."""
    if (exact := text.find(quote)) >= 0:
        yield max(exact - 4, 0), exact + len(quote) + 4
    if time.thread_time() > deadline:
        return
    written = sorted({quote[start:end].lstrip("-\u2212") for start, end in Tokens.of(quote).spans} - {""})
    rare = min(sorted(written, key=len)[-6:], key=text.count, default="")
    uses, at = regex.compile(f"(?V1i){regex.escape(rare)}", cache_pattern=False), 0
    while rare and time.thread_time() <= deadline and (use := uses.search(text, at, concurrent=True)):
        yield max(use.start() - reach, 0), use.end() + 2 * reach
        at = use.start() + reach


def verify(organism_id: UUID, cited: Iterable[tuple[str, str]]) -> list[Citation]:
    """For each slug and quote, in their order. An artifact may have been rewritten, so earlier versions count."""
    citations = [Citation(slug=slug, quote=quote, found=False) for slug, quote in cited]
    by_slug = defaultdict(list)
    for citation in citations:
        by_slug[citation.slug].append(citation)
    held, deadline = held_back(organism_id), time.thread_time() + SECONDS
    for slug, sought in by_slug.items():
        if slug in held or not (newest := artifacts.read(organism_id, slug)):
            continue
        origin = newest.source or {}
        for citation in sought:
            citation.version, citation.source = newest.version, str(origin.get("name") or origin.get("url") or "")
        sought = _look(newest, sought, deadline)
        for number in range(newest.version - 1, max(newest.version - VERSIONS_TRIED, 0), -1):
            if sought and (earlier := artifacts.read(organism_id, slug, number)):
                sought = _look(earlier, sought, deadline)
    return citations


def _look(artifact: artifacts.Version, sought: list[Citation], deadline: float) -> list[Citation]:
    """Fills in those that it holds, and gives the others."""
    text = artifact.content
    outline = Outline(text)
    for citation in sought:
        if span := locate(citation.quote, text, deadline):
            start, end = span
            citation.found, citation.version = True, artifact.version
            citation.passage, citation.start, citation.place = text[start:end], start, outline.place(start)
    return [citation for citation in sought if not citation.found]
