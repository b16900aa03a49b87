"""CSV and TSV, with whichever separator they really have."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from organisms.documents.readers.capped import Progress
from organisms.documents.readers.faults import MAX_CHARACTERS, Unreadable
from organisms.documents.readers.tables import SAMPLE, Row, table

SEPARATORS = "\t;,|"
"""On a tie the earlier wins: a file of semicolons often has as many decimal commas."""
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
END = "\x00"


def read_delimited(text: str, progress: Progress) -> str:
    csv.field_size_limit(MAX_CHARACTERS)
    if declared := DECLARED.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _evenness(text[: 2**20], candidate))
    return table(_rows(text, separator, progress))


def _evenness(sample: str, separator: str) -> float:
    """How many rows it splits into the same number of cells. With none, the file is one column, best read by commas."""
    rows = islice(csv.reader(StringIO(sample), delimiter=separator, skipinitialspace=True), SAMPLE)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0.5 if separator == "," else 0)


def _rows(text: str, separator: str, progress: Progress) -> Iterator[Row]:
    # Many programs write tabs with no quoting at all, so there a quote counts only around a whole cell.
    bare = separator == "\t" and not _quotes_are_sound(text)
    rows = csv.reader(
        StringIO(f"{text}\n{END}"), delimiter=separator, skipinitialspace=True, quotechar=None if bare else '"'
    )
    lines, start = text.count("\n") + 2, 1
    for row in rows:
        if row == [END]:
            return
        if row and row[-1].endswith(END):
            raise Unreadable(f"A quotation mark in the row that starts on line {start} is never closed.")
        start = rows.line_num + 1
        if not start % 1000:
            progress(start / lines)
        yield row


def _quotes_are_sound(text: str) -> bool:
    try:
        for _ in csv.reader(StringIO(text if '"' in text else ""), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True
