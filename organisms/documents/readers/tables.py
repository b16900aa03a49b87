"""Rows of cells as a Markdown table, one line to a row, whichever format they came from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from organisms.documents.readers.faults import check_length

SAMPLE = 200
MOST_TITLES = 20

Row = Sequence[str]


def table(rows: Iterable[Row]) -> str:
    """Titles above the header become lines of text. Empty rows, and empty columns at the right, are left out."""
    filled = filter(None, map(_trimmed, rows))
    if not (head := list(islice(filled, SAMPLE))):
        return ""
    titles = _titles(head)
    lines = [" ".join(filter(None, row)).lstrip("# ") + "\n" for row in head[:titles]]
    header, *body = head[titles:]
    # Markdown shows no cell beyond the header's last.
    width = max(map(len, head[titles:]))
    lines += [_line(header, width), "|" + " --- |" * width]
    length = 0
    for row in chain(body, filled):
        lines.append(_line(row, width))
        check_length(length := length + len(lines[-1]))
    return "\n".join(lines)


def _trimmed(row: Row) -> list[str]:
    cells = [" ".join(cell.split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _titles(rows: list[list[str]]) -> int:
    """How many rows stand above the header: they have few cells, and stop short of the table's width."""
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (width > 1, widths[width], width))
    if widths[usual] * 4 < widths[1] - MOST_TITLES:  # a list, with a remark here and there
        return 0
    for index, row in enumerate(rows[:MOST_TITLES]):
        if len(row) >= usual or sum(map(bool, row)) > 2:
            return index + _groups_columns(rows[index : index + 3])
    return 0


def _groups_columns(rows: list[list[str]]) -> bool:
    """Whether the first row only groups the real header: it has gaps, the next has words alone, and figures follow."""
    if len(rows) < 3 or "" not in rows[0][1:] or "" in rows[1]:
        return False
    header, below = (any(cell[:1].isdigit() for cell in row) for row in rows[1:])
    return below and not header


def _line(cells: list[str], width: int) -> str:
    return "| " + " | ".join([cell.replace("|", "\\|") for cell in cells]) + " |" + "  |" * (width - len(cells))
