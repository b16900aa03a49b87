"""Who bore each cell, and who last wrote each artifact."""

from collections.abc import Awaitable, Callable, Iterable
from uuid import UUID

from cells.store import past
from organisms.artifacts import SLUG


class History:
    """It has the living, and all that has happened since the organism woke. The rest must be looked up first.

    So waking costs the same after any number of prompts.
    """

    def __init__(self, organism_id: UUID, read: Callable[..., Awaitable[past.Past]]) -> None:
        self.organism_id, self.read = organism_id, read
        self.parents: past.Parents = {}
        self.authors: past.Authors = {}
        self.whole = True
        """Nothing is left to look up."""
        self._settled: set[str] = set()
        """Slugs about which the database has nothing to add."""

    def descends(self, number: int | None, ancestor: int) -> bool:
        while number is not None and number > ancestor:  # a cell is always younger than its parent
            number = self.parents.get(number)
        return number == ancestor

    def knows(self, slug: str) -> bool:
        """Whether `authors` tells the truth about it."""
        return self.whole or slug in self.authors or slug in self._settled

    def erase(self, slug: str) -> None:
        self.authors.pop(slug, None)
        self._settled.add(slug)

    def learn(self, found: past.Past) -> None:
        """What is in memory is newer than what was read."""
        for number, parent in found.parents.items():
            self.parents.setdefault(number, parent)
        for slug, author in found.authors.items():
            if not self.knows(slug):
                self.authors[slug] = author

    async def look_up_cells(self, numbers: Iterable[int]) -> None:
        if unknown := [number for number in numbers if number not in self.parents]:
            self.learn(await self.read(past.of_cells, self.organism_id, unknown))

    async def look_up_slugs(self, slugs: Iterable[str]) -> None:
        if unknown := [slug for slug in slugs if not self.knows(slug) and SLUG.fullmatch(slug)]:
            self.learn(await self.read(past.of_slugs, self.organism_id, unknown))
            self._settled.update(unknown)

    async def look_up_copies(self, slug: str) -> None:
        if not self.whole:
            self.learn(await self.read(past.of_copies, self.organism_id, slug))

    async def look_up_all(self) -> None:
        if not self.whole:
            self.learn(await self.read(past.of_all, self.organism_id))
            self.whole = True
