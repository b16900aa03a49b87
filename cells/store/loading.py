"""What a runner reads for its organisms. Queries are for all of them at once."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from accounts.compiled import Slot, compiled
from accounts.offers import Offers, offers_for
from cells.models import LIVING, Cell, Entry, Inbox
from cells.store import past
from genome.library import Found, libraries
from genome.profiles import tool_profiles
from organisms.artifacts import UPLOADS
from organisms.documents.access import WAITS_FOR_DOCUMENTS
from organisms.genes import INVENTED, stored_genes
from organisms.log import Json
from organisms.models import HELD, Artifact, Command, Organism, Prompt, Status
from organisms.quarantine.access import held_genes

PROMPTS_AT_ONCE = 8


@dataclass
class Orders:
    """What people want of an organism now, and all that it takes to start or resume a prompt."""

    organism: Organism
    library: dict[str, Found]
    profiles: Mapping[str, tuple[str, ...]]
    offers: dict[int, Offers]
    commands: list[Command] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    """The head of its queue, and those that a command cancels."""
    more_prompts: bool = False
    released: past.Past | None = None
    """The lineage of the cells that a command releases from quarantine."""

    def named_by(self, verb: str, field: str) -> list[Any]:
        return [command.data[field] for command in self.commands if command.verb == verb]


@compiled
def _commands(ids: Slot) -> QuerySet[Command]:
    return Command.objects.filter(organism_id__in=ids).order_by("number")


def _unfinished_prompts() -> QuerySet[Prompt]:
    return Prompt.objects.unfinished().annotate(held_up=WAITS_FOR_DOCUMENTS).order_by("seq")


@compiled
def _heads_of_queues(ids: Slot) -> QuerySet[Prompt]:
    """With the prompt that has started, wherever it stands: prompts that were held may have been sent before it."""
    queue = Prompt.objects.runnable().filter(organism=OuterRef("organism")).order_by("seq").values("seq")
    last = Coalesce(Subquery(queue[PROMPTS_AT_ONCE - 1 : PROMPTS_AT_ONCE]), F("seq"))
    in_head = Q(seq__lte=last) | ~Q(status=Status.QUEUED)
    return _unfinished_prompts().filter(in_head, organism_id__in=ids).exclude(stop_reason=HELD)


@compiled
def _outlines(ids: Slot) -> QuerySet[Any]:
    last_cell = Cell.objects.filter(organism=OuterRef("pk")).order_by("-number").values("number")[:1]
    artifacts = Artifact.objects.filter(organism=OuterRef("pk"))
    organisms = Organism.objects.filter(pk__in=ids)
    return organisms.values_list("pk", Subquery(last_cell), Exists(artifacts), Exists(artifacts.filter(UPLOADS)))


@compiled
def _living(ids: Slot) -> QuerySet[Cell]:
    return Cell.objects.filter(LIVING, organism_id__in=ids).order_by("number")


@compiled
def _unread(ids: Slot) -> QuerySet[Any]:
    inbox = Inbox.objects.filter(organism_id__in=ids).order_by("number")
    return inbox.values_list("organism_id", "number", "cell", "signal")


def orders_for(organisms: list[Organism]) -> dict[UUID, Orders]:
    if not organisms:
        return {}
    ids = [organism.pk for organism in organisms]
    # In this order, so that the prompt which a command names is always among the prompts.
    commands, prompts = _commands(ids), _heads_of_queues(ids)
    people = {organism.owner_id for organism in organisms} | {prompt.payer_id for prompt in prompts if prompt.payer_id}
    shelves, profiles = libraries({(each.owner_id, each.team_id) for each in organisms}), tool_profiles()
    offers = offers_for(people)
    orders = {each.pk: Orders(each, shelves[each.owner_id, each.team_id], profiles, offers) for each in organisms}
    for command in commands:
        orders[command.organism_id].commands.append(command)
    for prompt in sorted(prompts, key=lambda prompt: prompt.status == Status.QUEUED):
        orders[prompt.organism_id].prompts.append(prompt)
    for each in orders.values():
        _add_what_commands_name(each)
    return orders


def _add_what_commands_name(orders: Orders) -> None:
    orders.more_prompts = len(orders.prompts) >= PROMPTS_AT_ONCE
    if cancelled := set(orders.named_by("cancel", "prompt")) - {str(prompt.pk) for prompt in orders.prompts}:
        orders.prompts += _unfinished_prompts().filter(pk__in=cancelled)
    if released := orders.named_by("release", "cell"):
        orders.released = past.of_cells(orders.organism.pk, released)


@dataclass
class Stored:
    """An organism as its last runner left it, without its dead."""

    last_cell: int = 0
    has_artifacts: bool = False
    has_uploads: bool = False
    cells: list[Cell] = field(default_factory=list)
    entries: dict[int, list[tuple[int, str, str, Json]]] = field(default_factory=lambda: defaultdict(list))
    inbox: list[tuple[int, int, Json]] = field(default_factory=list)
    genes: list[tuple[str, Found]] = field(default_factory=list)
    barred: set[str] = field(default_factory=set)
    """The digests of its inventions that are in quarantine."""


def stored_state(ids: list[UUID]) -> dict[UUID, Stored]:
    stored = {id: Stored() for id in ids}
    if not ids:
        return stored
    for id, last_cell, has_artifacts, has_uploads in _outlines(ids):
        stored[id] = Stored(last_cell or 0, has_artifacts, has_uploads)
    for id, genes in stored_genes(ids).items():
        stored[id].genes = genes
        if any(gene.origin == INVENTED for _, gene in genes):
            stored[id].barred = held_genes([id])
    if grown := [id for id in ids if stored[id].last_cell]:
        for living in _living(grown):
            stored[living.organism_id].cells.append(living)
        for id, number, recipient, signal in _unread(grown):
            stored[id].inbox.append((number, recipient, signal))
        for id in grown:
            _read_contexts(id, stored[id])
    return stored


def _read_contexts(organism_id: UUID, stored: Stored) -> None:
    by_first: dict[int, list[int]] = defaultdict(list)
    for cell in stored.cells:
        if (first := _entry_number(cell.memory, "first")) < _entry_number(cell.memory, "entries"):
            by_first[first].append(cell.number)
    groups = [Q(cell__in=cells, number__gte=first) for first, cells in by_first.items()]
    for start in range(0, len(groups), 100):  # SQLite limits the depth of an expression
        wanted = Entry.objects.filter(Q(*groups[start : start + 100], _connector=Q.OR), organism_id=organism_id)
        for number, *entry in wanted.order_by("cell", "number").values_list("cell", "number", "role", "text", "data"):
            stored.entries[number].append(tuple(entry))  # type: ignore[arg-type]


def _entry_number(memory: Any, name: str) -> int:
    """An import can hold anything; rebuilding the cell finds that out, for that organism alone."""
    number = memory.get(name) if isinstance(memory, dict) else 0
    return number if isinstance(number, int) and 0 <= number < 2**31 else 0
