"""The export format: how an organism is written to it, and how a file is proved to be one."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any, Literal

from pydantic import ValidationError, create_model
from pydantic_core import PydanticSerializationError, to_jsonable_python

from accounts.errors import Invalid
from cells.portable.links import broken_links
from cells.portable.memory import strip_task_state
from cells.portable.rows import OrganismRow, Row
from cells.portable.tables import TABLES, Moment
from cells.snapshot import frozen
from organisms.models import Organism
from organisms.shapes import Json
from organisms.text import clean_bytes

FORMAT = "zygote-organism"
VERSION = 1
MAX_ROWS = 2_000_000
FAULTS_SHOWN = 10
BATCH = 2000
ROW = re.compile(r"^(\w+\.)([0-9]{1,4})\b")


@cache
def export_shape() -> type[Row]:
    """Made on first use, once every app has added its tables."""
    head = {"format": Literal[FORMAT], "version": Literal[VERSION], "organism": OrganismRow}
    fields: dict[str, Any] = head | {table.name: (list[table.row], []) for table in TABLES}  # type: ignore[name-defined]
    return create_model("Export", __base__=Row, **fields)


def read_rows(organism: Organism) -> Json:
    """The export, with ids and times still as Python's objects."""
    with frozen(organism) as then:
        archive = rows_of(then)
    strip_task_state(archive)
    return archive


def rows_of(organism: Organism, moment: Moment | None = None) -> Json:
    archive: Json = {"format": FORMAT, "version": VERSION}
    archive["organism"] = {name: getattr(organism, name) for name in OrganismRow.model_fields}
    for table in TABLES:
        stored = table.model._default_manager.filter(organism=organism).order_by(*table.order)
        parts = table.near(stored, moment) if moment else [stored]
        found = [row for part in parts for row in part.values(*table.row.model_fields).iterator()]
        archive[table.name] = table.as_at(found, moment) if moment else found
    return archive


def export_organism(organism: Organism) -> Json:
    """The whole history as plain JSON, as of one moment. It holds nothing of anyone's account or keys."""
    return to_jsonable_python(read_rows(organism))


def validated(data: Any) -> Json:
    """Gives the rows in the form of `read_rows`, or raises Invalid with the first faults.

    The rows of `data` are replaced a batch at a time, so that a large file is never in memory twice.
    """
    _check_envelope(data)
    tables = {table.name: data[table.name] for table in TABLES if isinstance(data.get(table.name), list)}
    head = {name: value for name, value in data.items() if name not in tables}
    archive = _checked(head) | tables
    for name, rows in tables.items():
        for batch in batches(rows):
            rows[batch] = _checked(head | {name: rows[batch]}, batch.start)[name]
    if faults := {field: [fault] for field, fault in islice(broken_links(archive), FAULTS_SHOWN)}:
        raise Invalid(faults)
    return archive


def batches(rows: list[Any]) -> Iterator[slice]:
    return (slice(start, start + BATCH) for start in range(0, len(rows), BATCH))


def _checked(part: Json, first_row: int = 0) -> Json:
    try:
        return export_shape().model_validate_json(_encoded(part)).model_dump()
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise Invalid.field("file", "It is nested too deeply.") from None
        faults = islice(Invalid.of(error).fields.items(), FAULTS_SHOWN)
        raise Invalid(
            {ROW.sub(lambda row: f"{row[1]}{first_row + int(row[2])}", at): why for at, why in faults}
        ) from None


def _check_envelope(data: Any) -> None:
    if not isinstance(data, Mapping) or data.get("format") != FORMAT:
        raise Invalid.field("format", "This is not the JSON export of an organism.")
    if data.get("version") != VERSION:
        raise Invalid.field("version", f"Must be the number {VERSION}. A later version needs a later Zygote.")
    if sum(len(rows) for rows in data.values() if isinstance(rows, list)) > MAX_ROWS:
        raise Invalid.field("file", f"At most {MAX_ROWS:,} rows can be imported.")


def _encoded(data: Json) -> bytes:
    try:
        return clean_bytes(data)
    except RecursionError, PydanticSerializationError:
        raise Invalid.field("file", "It is nested too deeply.") from None
