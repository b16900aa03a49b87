"""What changed between versions, as HTML for a `pre.diff`."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from django.utils.html import format_html, format_html_join

from genome.changes import Changes
from genome.models import PhenotypeVersion
from genome.yaml_files import write_yaml

MOST_LINES = 600
MOST_WORDS = 2000  # and spaces, in a line whose changed words are marked
SIGNS = {"add": "+", "del": "-", "": " ", "hunk": "…"}


def differences(old: PhenotypeVersion | None, new: PhenotypeVersion) -> str:
    lines = list(islice(_changes(_lines(old.source) if old else [], _lines(new.source)), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        lines[-1] = ("hunk", "and more")
    return format_html_join("", '<span class="{}">{} {}</span>', ((kind, SIGNS[kind], text) for kind, text in lines))


@lru_cache(maxsize=4)  # a version is one change's end and the next one's start
def _lines(source: str) -> list[str]:
    return write_yaml(json.loads(source)).splitlines()


def _changes(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    for number, group in enumerate(Changes(before, after).get_grouped_opcodes(2)):
        if number:
            yield "hunk", ""
        for change, *span in group:
            gone, come = before[span[0] : span[1]], after[span[2] : span[3]]
            if change == "equal":
                yield from (("", line) for line in gone)
            elif len(gone) == len(come):
                yield from (("del", _marked(line, other)) for line, other in zip(gone, come, strict=True))
                yield from (("add", _marked(line, other)) for line, other in zip(come, gone, strict=True))
            else:
                yield from (("del", line) for line in gone)
                yield from (("add", line) for line in come)


def _marked(line: str, other: str) -> str:
    """A prompt's line is a paragraph, in which one changed word is hard to find."""
    words, others = re.findall(r"\S+|\s+", line), re.findall(r"\S+|\s+", other)
    if max(len(words), len(others)) > MOST_WORDS:
        return line
    changes = Changes(words, others).get_opcodes()
    runs = (("".join(words[start:end]), change) for change, start, end, *_ in changes if end > start)
    marked = (text if change == "equal" else format_html("<mark>{}</mark>", text) for text, change in runs)
    return format_html_join("", "{}", zip(marked))
