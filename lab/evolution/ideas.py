"""An idea, how alike two of them are, and which ones survive."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal
from zlib import crc32

Operator = Literal["seed", "mutation", "crossover"]

SHINGLE = 4
FINGERPRINT_BYTES = 4096
NEAR_DUPLICATE = 0.7
"""The share of four-letter runs that two texts have in common once about one word in ten differs."""


@dataclass(frozen=True)
class Verdict:
    score: float
    scores: dict[str, float]
    criticism: str


@dataclass(eq=False)
class Idea:
    id: int
    generation: int
    operator: Operator
    parents: tuple[Idea, ...] = ()
    text: str = ""
    verdict: Verdict | None = field(default=None, repr=False)

    @property
    def score(self) -> float:
        assert self.verdict, "only judged ideas compete"
        return self.verdict.score

    @property
    def criticism(self) -> str:
        return self.verdict.criticism if self.verdict else ""

    @cached_property
    def wording(self) -> str:
        """The text apart from case, spacing and emphasis."""
        return " ".join(re.sub("[*_`#]", "", self.text).casefold().split()).rstrip(".")

    @cached_property
    def digest(self) -> str:
        return sha256(self.wording.encode()).hexdigest()[:16]

    @cached_property
    def fingerprint(self) -> int:
        """A bit for each run of letters, so that comparing two ideas is two operations on integers."""
        bits = bytearray(FINGERPRINT_BYTES)
        for start in range(max(len(self.wording) - SHINGLE + 1, 1)):
            mark = crc32(self.wording[start : start + SHINGLE].encode())
            bits[(mark >> 3) % FINGERPRINT_BYTES] |= 1 << (mark & 7)
        return int.from_bytes(bits)

    @cached_property
    def marks(self) -> int:
        return self.fingerprint.bit_count()

    def likeness(self, other: Idea) -> float:
        shared = (self.fingerprint & other.fingerprint).bit_count()
        return shared / (self.marks + other.marks - shared)


def ranked(ideas: Iterable[Idea]) -> list[Idea]:
    """The best first. A newcomer must beat an older idea, not just equal it."""
    return sorted(ideas, key=lambda idea: (-idea.score, idea.id))


def select(population: Iterable[Idea], places: int) -> tuple[list[Idea], list[Idea]]:
    """Those that get a place, and those that lose theirs by being too like a better one."""
    chosen: list[Idea] = []
    crowded: list[Idea] = []
    for idea in ranked(population):
        if len(chosen) < places:
            alike = any(idea.likeness(other) >= NEAR_DUPLICATE for other in chosen)
            (crowded if alike else chosen).append(idea)
    spare = places - len(chosen)
    return ranked(chosen + crowded[:spare]), crowded[spare:]
