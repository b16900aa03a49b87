"""The differences between two lists of lines or words. difflib's own search takes minutes where many lines repeat."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

MOST_PAIRS = 20_000**2
"""The search for the longest common part holds a bit for each pair of items."""


class Changes(SequenceMatcher[str]):
    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__(None, before, after)
        self.before, self.after = before, after

    def get_matching_blocks(self) -> list[Match]:
        from rapidfuzz.distance import Indel, Levenshtein

        search = Indel if len(self.before) * len(self.after) <= MOST_PAIRS else Levenshtein
        return [Match(*block) for block in search.editops(self.before, self.after).as_matching_blocks()]

    def unified(self, old_name: str, new_name: str) -> Iterator[str]:
        for number, group in enumerate(self.get_grouped_opcodes()):
            if not number:
                yield from (f"--- {old_name}", f"+++ {new_name}")
            yield f"@@ -{_span(group[0][1], group[-1][2])} +{_span(group[0][3], group[-1][4])} @@"
            for change, old_start, old_end, new_start, new_end in group:
                yield from ((" " if change == "equal" else "-") + line for line in self.before[old_start:old_end])
                if change != "equal":
                    yield from ("+" + line for line in self.after[new_start:new_end])


def _span(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"
