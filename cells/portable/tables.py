"""The tables that make up an organism. One more entry in `TABLES` is exported, imported and forked with the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from django.db.models import Model, Q, QuerySet
from pydantic import BaseModel

from accounts.compiled import pieces
from cells.fossils.models import Fossil
from cells.models import Cell, Entry, Inbox
from cells.portable import documents, rows, selection_rows
from organisms.documents.models import Document
from organisms.models import Artifact, Event, Gene, Prompt
from organisms.quarantine.models import Hold
from organisms.shapes import Json

type Rows = list[Json]
Query = QuerySet[Any]
EVERY_ENTRY = 2**31 - 1
CLOCKS_DIFFER = 60


class Rest(BaseModel):
    """From `prompt_finished` events: what later prompts may have changed in place."""

    cells: dict[int, Json] = {}
    genes: list[str] = []


@dataclass(frozen=True)
class Moment:
    """The end of a prompt, as the log tells it."""

    seq: int
    rest: Rest
    born: set[int]
    finished: set[object]
    versions: Counter[str]
    """How many each artifact had, unless it has expired since."""
    at: float

    @property
    def dead(self) -> set[int]:
        return self.born - self.rest.cells.keys()


@dataclass(frozen=True)
class Table:
    name: str
    model: type[Model]
    row: type[rows.Row]
    order: tuple[str, ...]
    as_at: Callable[[Rows, Moment], Rows]
    """Given the rows of today, gives those of an earlier moment."""
    near: Callable[[Query, Moment], Iterable[Query]] = lambda stored, _: [stored]
    """Spares `as_at` rows that it would drop, so that an early fork does not read what came later."""


def _by_then(stored: Query, moment: Moment) -> list[Query]:
    return [stored.filter(seq__lte=moment.seq)]


def _born_by_then(stored: Query, moment: Moment) -> list[Query]:
    return [stored.filter(number__lte=max(moment.born, default=0))]


def _left_by_then(stored: Query, moment: Moment) -> list[Query]:
    return [stored[: len(moment.dead)]]


def _said_by_then(stored: Query, moment: Moment) -> Iterator[Query]:
    by_count: dict[int, list[int]] = defaultdict(list)
    for cell in moment.born:
        by_count[_entry_count(moment.rest.cells.get(cell, {}))].append(cell)
    for count, cells in by_count.items():
        yield from (stored.filter(cell__in=some, number__lt=count) for some in pieces(cells))


def _written_by_then(stored: Query, moment: Moment) -> Iterator[Query]:
    # A fork's log does not say what expired in its original, so only the time tells that from a later namesake.
    # The stub of a removed document stands for its text, however late it was written.
    early = stored.filter(Q(at__lte=moment.at + CLOCKS_DIFFER) | Q(source__removed=True))
    return (early.filter(slug__in=some) for some in pieces(list(moment.versions)))


def _prompts(prompts: Rows, moment: Moment) -> Rows:
    as_sent = [name for name, field in rows.PromptRow.model_fields.items() if field.is_required()]
    sent = [prompt for prompt in prompts if prompt["seq"] <= moment.seq]
    return [each if each["id"] in moment.finished else {name: each[name] for name in as_sent} for each in sent]


def _cells(cells: Rows, moment: Moment) -> Rows:
    """The dead never change, and the rest holds the living."""
    born = [(cell, moment.rest.cells.get(cell["number"], {})) for cell in cells if cell["number"] in moment.born]
    return [{name: then.get(name, value) for name, value in cell.items()} for cell, then in born]


def _entries(entries: Rows, moment: Moment) -> Rows:
    return sorted(entries, key=itemgetter("cell", "number"))


def _entry_count(cell: Json) -> int:
    """An imported log may hold anything; the checks of the fork's cells name the fault."""
    match cell:
        case {"memory": {"entries": int(count)}}:
            return min(max(count, 0), EVERY_ENTRY)
    return EVERY_ENTRY


def _genes(genes: Rows, moment: Moment) -> Rows:
    # A phenotype that was edited back to an earlier version has that digest twice, so the first of each is its own.
    return _first_of_each(genes, "digest", Counter(moment.rest.genes))


def _artifacts(artifacts: Rows, moment: Moment) -> Rows:
    return _first_of_each(artifacts, "slug", moment.versions.copy())


def _first_of_each(every: Rows, key: str, wanted: Counter[str]) -> Rows:
    kept = []
    for row in every:
        if wanted[row[key]] > 0:
            wanted[row[key]] -= 1
            kept.append(row)
    return kept


def _of_the_dead(remains: Rows, moment: Moment) -> Rows:
    dead = moment.dead
    return [row for row in remains if row["cell"] in dead]


TABLES = [
    Table("prompts", Prompt, rows.PromptRow, ("seq",), _prompts, _by_then),
    Table("genes", Gene, rows.GeneRow, ("id",), _genes),
    Table("cells", Cell, rows.CellRow, ("number",), _cells, _born_by_then),
    Table("entries", Entry, rows.EntryRow, ("cell", "number"), _entries, _said_by_then),
    Table("inbox", Inbox, rows.InboxRow, ("number",), lambda *_: []),
    Table("artifacts", Artifact, rows.ArtifactRow, ("id",), _artifacts, _written_by_then),
    Table("documents", Document, documents.DocumentRow, ("seq",), lambda rows, at: documents.as_at(rows, at.seq)),
    Table("fossils", Fossil, selection_rows.FossilRow, ("id",), _of_the_dead, _left_by_then),
    Table("quarantine", Hold, selection_rows.HoldRow, ("cell",), _of_the_dead),
    Table("events", Event, rows.EventRow, ("seq",), lambda events, moment: events[: moment.seq], _by_then),
]
