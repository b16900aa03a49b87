"""Reading tasks from CSV, JSONL or a JSON list."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from accounts.errors import Invalid
from genome.faults import quoted
from organisms.charsets import encoding_of
from organisms.log import Json
from organisms.uploads import MEGABYTE

SAMPLE = Path(__file__).with_name("sample_tasks.jsonl")
MOST_BYTES = 10 * MEGABYTE
MOST_TASKS = 5_000
HEADER_WITHIN = 20
EXPECTED_QUALIFIERS = ("expected", "correct", "right", "gold", "ideal", "reference", "target", "true", "desired")
EXPECTED_NOUNS = ("answer", "output", "result", "response", "value", "outcome", "solution", "text")
NAMES = {
    "text": ("task", "prompt", "question", "problem", "input", "text"),
    "expected": (
        "expected",
        *(f"{qualifier} {noun}" for qualifier in EXPECTED_QUALIFIERS for noun in EXPECTED_NOUNS),
        *("answer", "reference", "target", "output", "ground truth", "gold", "ideal", "solution"),
    ),
    "scorer": ("scorer",),
    "tolerance": ("tolerance",),
    "script": ("script",),
}
"""The column names of each field, in order of precedence."""
NO_TASK = f"one of these names: {', '.join(NAMES['text'])}"
SPACE = re.compile(r"[\s,]*")
JSON_COMMENT = re.compile(r"^[ \t]*(?:(?://|#).*|/\*(?s:.*?)(?:\*/|\Z))", re.MULTILINE)
"""A JSON string cannot span lines, so what starts a line is never inside one."""
JSON_OBJECT_LINE = re.compile(r'^[ \t]*\{[ \t]*"', re.MULTILINE)
HEADING_SUFFIX = re.compile(r"s?(?: ?[(\[][^()\[\]]*[)\]])?[ :*]*$")
"""A plural, a unit in brackets, or a colon, as in "Expected results (m):"."""
TOTAL_LABELS = ("total", "totals", "grand total", "sum", "average")
MISSPELLING_SIMILARITY = 0.8


def sample_tasks() -> list[Json]:
    return read_tasks(SAMPLE.read_bytes())


def read_tasks(data: bytes) -> list[Json]:
    """Each task's fields, with `place` to say where in the file it stands. `ignored_columns` names the rest."""
    if len(data) > MOST_BYTES:
        raise _fault(f"A file may have at most {MOST_BYTES // MEGABYTE} MB.")
    if not (encoding := encoding_of(data)):
        raise _fault("This is not a text file. Save it as CSV or JSONL.")
    text = io.StringIO(data.decode(encoding, "replace").lstrip("\ufeff"), newline=None).read()
    if text.lstrip().startswith("```"):  # as copied from a chat; the line of the fence stays, so that numbers hold
        text = "\n" + text.strip().partition("\n")[2].removesuffix("```")
    tasks = [_fields(row, place) for place, row in islice(_read_rows(text), MOST_TASKS + 1)]
    if not 0 < len(tasks) <= MOST_TASKS:
        raise _fault(f"The file must hold 1 to {MOST_TASKS:,} tasks, and has {'more' if tasks else 'none'}.")
    if len(tasks) > 1 and str(tasks[-1].get("text")).casefold().rstrip(":") in TOTAL_LABELS:
        raise _fault(f"{tasks[-1]['place']} is a totals row ({quoted(tasks[-1]['text'])}), not a task. Delete it.")
    return tasks


def _read_rows(text: str) -> Iterator[tuple[str, Json]]:
    uncommented = JSON_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)  # keeps line numbers
    if uncommented.lstrip().startswith(("{", "[")):
        return _json_rows(uncommented)
    lines = io.StringIO(text).readlines()
    if header := _header(lines):
        return _csv_rows(lines, *header)
    if JSON_OBJECT_LINE.search(uncommented):
        return _json_rows(uncommented)  # which reports the line that is not JSON
    if not text.strip():
        raise _fault(f"The file is empty. It needs a header line, in which the column of tasks has {NO_TASK}.")
    raise _fault(f"The file needs a header line, in which the column of tasks has {NO_TASK}.")


def _fault(text: str) -> Invalid:
    return Invalid.field("tasks", text)


def _name(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", unicodedata.normalize("NFKC", heading[:200]))
    return " ".join(words.casefold().split())


def _fields(row: Json, location: str) -> Json:
    columns = _match_columns(tuple(row))
    fields = {field: row[heading] for field, heading in columns.items() if row[heading] is not None}
    ignored = [heading for heading, value in row.items() if heading not in columns.values() and value not in ("", None)]
    return fields | {"place": location, "ignored_columns": ignored}


@lru_cache(maxsize=16)
def _match_columns(headings: tuple[str, ...]) -> dict[str, str]:
    """Maps each field to the heading that holds it. Raises Invalid if a heading is ambiguous or misspelt."""
    exact = {_name(heading): heading for heading in headings}
    loose = {HEADING_SUFFIX.sub("", name, count=1): heading for name, heading in exact.items()} | exact
    columns = {}
    for field, names in NAMES.items():
        candidates = exact if field == "text" else loose
        if name := next((name for name in names if name in candidates), None):
            columns[field] = candidates[name]
    if "expected" not in columns:
        match [heading for name, heading in exact.items() if name.startswith("expected ")]:
            case [heading]:
                columns["expected"] = heading
            case [first, second, *_]:
                raise _fault(f"{quoted(first)} or {quoted(second)} could hold the expected answer. Name one expected.")
    for field in ("expected", "tolerance"):
        if field not in columns and (similar := get_close_matches(field, exact, 1, MISSPELLING_SIMILARITY)):
            raise _fault(f"The column {quoted(exact[similar[0]])} is not recognised. Did you mean {field}?")
    return columns


def _has_task(headings: Any) -> bool:
    return any(_name(heading) in NAMES["text"] for heading in headings)


def _json_rows(text: str) -> Iterator[tuple[str, Json]]:
    # Numbers stay as they were written, so that 1.10 is not expected as 1.1.
    decoder, end, line = json.JSONDecoder(parse_float=str, parse_int=str), 0, 1
    counted = 0
    while (start := SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _fault(f"Line {error.lineno} is not valid JSON: {error.msg} at column {error.colno}.") from None
        except RecursionError:
            raise _fault(f"Line {line} is nested too deeply.") from None
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"Task {number}" if isinstance(value, list) else f"Line {line}"
            if not (isinstance(row, dict) and _has_task(row)):
                raise _fault(f"{place} must be an object that has its task under {NO_TASK}.")
            yield place, row


def _csv_rows(lines: list[str], top: int, delimiter: str, headings: list[str]) -> Iterator[tuple[str, Json]]:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    # Strict, or a quote that is never closed would swallow the tasks after it.
    reader = csv.reader(lines[top + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"Line {top + 2}"
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if extra := next(filter(None, cells[len(headings) :]), ""):
                advice = f"Put text that contains {quoted(delimiter)} in double quotes."
                raise _fault(f"{place} has more cells than the header, from {quoted(extra)} on. {advice}")
            if any(cells) and cells != headings:
                yield place, dict(zip(headings, cells, strict=False))
            place = f"Line {top + 2 + reader.line_num}"
    except csv.Error as error:
        advice = 'A quoted cell must end in a quote, and a quote inside it is written "".'
        raise _fault(f"{place} is not valid CSV ({error}). {advice}") from None


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The first line that names a column of tasks, below any title, and the delimiter that splits it best."""
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        splits = {mark: next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"}
        if fitting := [mark for mark, headings in splits.items() if _has_task(headings)]:
            delimiter = max(fitting, key=lambda mark: len(splits[mark]))
            headings = [heading.strip() for heading in splits[delimiter]]
            names = [_name(heading) for heading in headings]
            if twice := [name for known in NAMES.values() for name in known if names.count(name) > 1]:
                raise _fault(f"Line {number + 1} has two columns named {twice[0]}.")
            return number, delimiter, headings
    return None
