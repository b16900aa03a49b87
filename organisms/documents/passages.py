"""Cutting a text into passages, and naming the place of each."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from organisms.text import preview

SHORTEST, LONGEST, LONGEST_ROW = 300, 900, 2000
MOST_MARKS = 200_000
# Each begins at a line end, which is far quicker to look for than the start of a line.
PAGE = re.compile(r"\n\[Page (\d{1,6})\](?=\n)")
HEADING = re.compile(r"\n#{1,6} +([^\n]+)")
TABLE = re.compile(r"\n(\|[^\n]*)\n\|[ :|-]*-[ :|-]*(?=\n)(?:\n\|[^\n]*+)*+")
BREAKS = (("\n\n",), (". ", ".\n", "? ", "! ", "。", "। "), ("\n",), (" ",))
ROW_BREAKS = (("\n",),)


class Passage(NamedTuple):
    start: int
    end: int
    place: str
    header: str
    """That of the table whose rows it goes on with."""

    def of(self, text: str) -> str:
        words = text[self.start : self.end]
        return f"{self.header}\n{words}" if self.header else words


class Marks:
    """Where a pattern matches, and the first group of each match."""

    def __init__(self, pattern: re.Pattern[str], text_after_line_end: str) -> None:
        found = list(islice(pattern.finditer(text_after_line_end), MOST_MARKS))
        self.starts = [match.start() for match in found]
        self.ends = [match.end() - 1 for match in found]
        self.labels = [match[1] for match in found]

    def last(self, offset: int) -> int:
        """The index of the last one that starts at or before the offset, or -1."""
        return bisect_right(self.starts, offset) - 1

    def after(self, offset: int, default: int) -> int:
        index = self.last(offset) + 1
        return self.starts[index] if index < len(self.starts) else default


class Outline:
    def __init__(self, text: str) -> None:
        self.text, shifted = text, "\n" + text
        self.pages, self.headings, self.tables = (Marks(pattern, shifted) for pattern in (PAGE, HEADING, TABLE))

    def place(self, offset: int) -> str:
        if (page := self.pages.last(offset)) >= 0:
            return f"page {self.pages.labels[page]}"
        heading = self.headings.last(offset)
        return preview(self.headings.labels[heading].strip(), 80) if heading >= 0 else ""

    def passages(self) -> Iterator[Passage]:
        start = 0
        while start < len(self.text):
            end = self._end(start)
            words = self.text[start:end]
            if kept := words.strip():
                first = start + words.index(kept[0])
                yield Passage(first, first + len(kept), self.place(first), self._header(first))
            start = end

    def _table_at(self, offset: int) -> int | None:
        table = self.tables.last(offset)
        return table if table >= 0 and offset < self.tables.ends[table] else None

    def _header(self, offset: int) -> str:
        table = self._table_at(offset)
        return "" if table is None or self.tables.starts[table] == offset else preview(self.tables.labels[table], 600)

    def _end(self, start: int) -> int:
        """A passage ends with its page or, unless it would be tiny, with its section."""
        text, size = self.text, len(self.text)
        limit = min(self.pages.after(start, size), self.headings.after(start + 40, size))
        if limit <= start + LONGEST:
            return limit
        limit, in_table = min(limit, start + LONGEST_ROW), self._table_at(start + LONGEST) is not None
        for signs in ROW_BREAKS if in_table else BREAKS:
            if (cut := max(text.rfind(sign, start + SHORTEST, start + LONGEST) for sign in signs)) >= 0:
                return cut + 1
        if in_table and (cut := text.find("\n", start + LONGEST, limit)) >= 0:
            return cut + 1
        return text.rfind(" ", start + SHORTEST, start + LONGEST) + 1 or start + LONGEST
