"""A new organism from an export. It is its importer's alone, starts at rest, and adds to nobody's spending."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import UUID, uuid4

from django.core.files import File
from django.db import IntegrityError, transaction
from django.utils import timezone
from pydantic_core import to_json

from accounts.errors import Busy, Invalid
from accounts.models import User
from cells.models import State
from cells.portable.archive import batches, validated
from cells.portable.memory import strip_task_state
from cells.portable.tables import TABLES, Rows, Table
from cells.store import statements
from cells.store.pending import ENTRIES, EVENTS
from genome.library import libraries
from genome.schema import parse_blueprint
from organisms.actions.checks import checked_name, root_blueprint
from organisms.defaults import checked_ttl, default_ttl, own_settings, settings_of
from organisms.genes import INVENTED, genome_of
from organisms.log import now
from organisms.models import UNFINISHED, Organism, Status
from organisms.shapes import Json, Usage
from organisms.uploads import MEGABYTE, read_json

MAX_BYTES, LARGE_BYTES = 256 * MEGABYTE, 16 * MEGABYTE
JOURNALLED = {"events": EVENTS, "entries": ENTRIES}
"""Most rows are these. The journal's statement stores them several times faster than the ORM."""
CUT_SHORT = "It had not finished when the organism was copied."

_large_import = threading.Lock()


@contextmanager
def room_for(size: int) -> Iterator[None]:
    """An import takes about eight times its bytes in memory, so a server works on one large one at a time."""
    with ExitStack() as held:
        if LARGE_BYTES < size <= MAX_BYTES:
            if not _large_import.acquire(blocking=False):
                raise Busy("Another large import is under way. Try again in half a minute.", "import_busy", 30)
            held.callback(_large_import.release)
        yield


def import_file(user: User, file: File) -> Organism:
    with room_for(file.size):
        return import_organism(user, read_json(file, MAX_BYTES, "file"))


def import_organism(user: User, data: Any) -> Organism:
    """Uses `data` up: the request that holds it lingers until the collector's next full round."""
    try:
        archive = validated(data)
        _vet_genes(user, archive["genes"])
        return restore(user, archive)
    finally:
        if isinstance(data, dict):
            data.clear()


def restore(user: User, archive: Json, *, owns_original: bool = False) -> Organism:
    """Store a validated archive atomically. Unless `owns_original`, only the site's default profiles stay on."""
    strip_task_state(archive)
    _stop_cells(archive)
    _cancel_unfinished(archive)
    _renew_prompt_ids(archive)
    _trace_origins(archive)
    head = archive["organism"]
    organism = Organism(
        owner=user,
        name=checked_name(head["name"]),
        root=head["root"],
        model=head["model"],
        settings=own_settings(head["settings"]),
        ttl_seconds=checked_ttl(default_ttl()),
    )
    # Someone else's file must not raise what the new owner spends, nor open their other organisms to its cells.
    wanted, usual = settings_of(organism), settings_of(Organism())
    for name in ("max_cost_usd", "max_tokens"):
        if getattr(wanted, name) > getattr(usual, name):
            del organism.settings[name]
    if wanted.fossils == "all" != usual.fossils:
        del organism.settings["fossils"]
    if not owns_original:
        profiles = [profile for profile in wanted.tool_profiles if profile in usual.tool_profiles]
        organism.settings = own_settings(organism.settings | {"tool_profiles": profiles})
    with transaction.atomic():
        organism.save(force_insert=True)
        for table in TABLES:
            for batch in batches(rows := archive[table.name]):
                _store(organism, table, rows[batch])
        organism.last_seq = len(archive["events"])
        organism.save(update_fields=["last_seq"])
        root_blueprint(organism.root, genome_of(organism))
    return organism


def _store(organism: Organism, table: Table, rows: Rows) -> None:
    if write := JOURNALLED.get(table.name):
        key = organism.pk.hex
        stored = [row | {"organism_id": key, "prompt": row.get("prompt") and row["prompt"].hex} for row in rows]
        lease = {"id": key, "fence": organism.fence, "events": 0, "obeyed": 0}
        statements.commit(to_json([lease]), 1, {write: to_json(stored)})
        organism.fence += 1
        return
    try:
        table.model._default_manager.bulk_create(table.model(organism_id=organism.pk, **row) for row in rows)
    except IntegrityError:
        raise Invalid.field(table.name, "Two of its rows have the same key.") from None


def _vet_genes(user: User, genes: list[Json]) -> None:
    """A file's word on where a gene came from is worth nothing: what is not in this library is the importer's own."""
    library = libraries([(user.pk, None)])[user.pk, None]
    for index, gene in enumerate(genes):
        try:
            blueprint = parse_blueprint(gene["blueprint"])
        except Invalid as fault:
            raise Invalid({f"genes.{index}.blueprint.{name}": why for name, why in fault.fields.items()}) from None
        if (gene["digest"], gene["name"]) != (blueprint.digest, blueprint.name):
            raise Invalid.field(f"genes.{index}", "The blueprint was changed: it no longer fits its name and digest.")
        gene["blueprint"] = blueprint.dump()
        known = library.get(blueprint.name)
        if gene["origin"] != INVENTED:
            gene["origin"] = known.origin if known and known.blueprint.digest == blueprint.digest else "owner"


def _trace_origins(archive: Json) -> None:
    """A living cell remembers where its gene came from, and that must be what the gene's own row says."""
    newest = {gene["digest"]: gene["origin"] for gene in archive["genes"]}
    recorded = {(gene["digest"], gene["origin"]) for gene in archive["genes"]}
    for cell in archive["cells"]:
        if "origin" in cell["memory"] and (cell["gene"], str(cell["memory"]["origin"])) not in recorded:
            cell["memory"]["origin"] = newest[cell["gene"]]


def _stop_cells(archive: Json) -> None:
    """The next prompt closes their open calls and lets go of those that do not last."""
    for cell in archive["cells"]:
        if cell["state"] in (State.ACTIVE, State.WAITING):
            cell["state"] = State.IDLE.value
            _log(archive, "cell_state", {"state": cell["state"]}, cell=cell["number"])


def _cancel_unfinished(archive: Json) -> None:
    for prompt in archive["prompts"]:
        if prompt["status"] in UNFINISHED:
            ending = {"status": Status.CANCELLED.value, "stop_reason": "", "answer": "", "error": CUT_SHORT}
            prompt |= ending | {"finished_at": timezone.now()}
            data = ending | {"usage": {name: prompt[name] for name in Usage.model_fields}}
            _log(archive, "prompt_finished", data, prompt=prompt["id"])


def _log(archive: Json, type: str, data: Json, cell: int | None = None, prompt: UUID | None = None) -> None:
    events = archive["events"]
    events.append({"seq": len(events) + 1, "at": now(), "type": type, "cell": cell, "prompt": prompt, "data": data})


def _renew_prompt_ids(archive: Json) -> None:
    renewed = {prompt["id"]: uuid4() for prompt in archive["prompts"]}
    for prompt in archive["prompts"]:
        prompt["id"] = renewed[prompt["id"]]
    for table in TABLES:
        if "prompt" in table.row.model_fields:
            for row in archive[table.name]:
                row["prompt"] = renewed.get(row["prompt"])
