from functools import partial
from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field, WithJsonSchema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.listing import Listing, heads
from genome.library import Found
from organisms import actions, shapes
from organisms.access import Need, listed_for, organism_for
from organisms.api.base import Input, View, operation
from organisms.genes import genome_of
from organisms.log import EVENT_FIELDS, event_json
from organisms.models import ROUTINE, Event
from organisms.settings import MAX_COUNT, Settings

SomeSettings = Annotated[shapes.Json, WithJsonSchema(Settings.model_json_schema())]
Id = Annotated[int, Field(ge=0, lt=2**31)]
TYPES_MERGED = 16


class OrganismFields(Input):
    echoes = tuple(shapes.Organism.model_fields)

    name: str = ""
    root: str = Field("stem", description="A phenotype's name. A new root starts without the old one's context.")
    model: str | None = Field(None, description="One of your saved models, by name.")
    team: Id | None = Field(None, description="The team to share it with.")
    ttl_seconds: int | None = Field(None, description="Decompose it this long after its last use.")
    settings: SomeSettings | None = None


class NewOrganism(OrganismFields):
    name: str


class OrganismChange(OrganismFields):
    reveal_sources: bool = Field(False, description="Share it although it holds other organisms' tasks and results.")


class WholeOrganism(OrganismChange):
    name: str


class OrganismSearch(Input):
    q: str = Field("", max_length=200, description="Part of the name.")
    team: Id | None = None


class EventSearch(Input):
    after: int = Field(0, ge=0, le=MAX_COUNT, description="The number of the last event that you have.")
    type: str = Field("", max_length=1000, description="Only these types, separated by commas.")
    cell: Id | None = None
    prompt: UUID | None = None


class Organisms(View):
    ordering = ("-created_at", "-id")

    @operation("list_organisms", "organisms", lists=shapes.Organism, query=OrganismSearch)
    def get(self, request: Request) -> Response:
        """Yours and your teams', newest first."""
        search = self.query(OrganismSearch)
        rows = listed_for(self.user).filter(name__icontains=search.q)
        return self.page(rows if search.team is None else rows.filter(team=search.team), actions.organism_json)

    @operation("create_organism", "organisms", shapes.Organism, status=201, body=NewOrganism)
    def post(self, request: Request) -> Response:
        """A workspace for one goal. It costs nothing until its first prompt."""
        return Response(actions.organism_json(actions.create_organism(self.user, **dict(self.body(NewOrganism)))), 201)


class OneOrganism(View):
    @operation("read_organism", "organisms", shapes.Organism)
    def get(self, request: Request, id: UUID) -> Response:
        """`settings` holds those in force, the defaults included."""
        return Response(actions.organism_json(organism_for(self.user, id)))

    @operation("change_organism", "organisms", shapes.Organism, body=OrganismChange)
    def patch(self, request: Request, id: UUID) -> Response:
        """Changes the fields and the settings that you give. For its owner or a team admin."""
        organism = organism_for(self.user, id, Need.MANAGE)
        body = self.body(OrganismChange)
        changes = {name: getattr(body, name) for name in body.model_fields_set}
        if body.settings is not None:
            changes["settings"] = organism.settings | body.settings
        return Response(actions.organism_json(actions.update_organism(self.user, organism, **changes)))

    @operation("replace_organism", "organisms", shapes.Organism, body=WholeOrganism)
    def put(self, request: Request, id: UUID) -> Response:
        """Like PATCH, except that `settings` replaces all of the organism's own."""
        organism = organism_for(self.user, id, Need.MANAGE)
        body = self.body(WholeOrganism)
        changes = {name: getattr(body, name) for name in body.model_fields_set}
        return Response(actions.organism_json(actions.update_organism(self.user, organism, **changes)))

    @operation("decompose_organism", "organisms", status=204)
    def delete(self, request: Request, id: UUID) -> Response:
        """Stops its work and deletes all that it holds. For its owner or a team admin."""
        actions.decompose(self.user, organism_for(self.user, id, Need.MANAGE))
        return Response(status=204)


class Events(View):
    ordering = ("seq",)

    @operation("list_events", "events", lists=shapes.Event, query=EventSearch)
    def get(self, request: Request, id: UUID) -> Response:
        """The log, in order. The socket at /ws/organisms/{id}/ sends the same events as they happen."""
        organism = organism_for(self.user, id)
        search = self.query(EventSearch)
        after, chosen = search.after, search.model_dump(include={"cell", "prompt"}, exclude_none=True)
        if search.prompt:  # none of its events is older than itself
            after = max([after, *(seq - 1 for (seq,) in organism.prompts.filter(pk=search.prompt).values_list("seq"))])
        rows = Event.objects.filter(organism=organism, seq__gt=after, **chosen).values_list(*EVENT_FIELDS, named=True)
        wanted = Listing(rows, partial(_of_types, set(search.type.split(",")))) if search.type else rows
        return self.page(wanted, lambda row: event_json(*row))


def _of_types(types: set[str], rows: Any, count: int) -> QuerySet[Any]:
    if 1 < len(types) <= TYPES_MERGED and types.isdisjoint(ROUTINE):
        return heads(rows, map(rows.of_type, types), "seq", count)
    return rows.of_type(*types)


class Genome(View):
    @operation("list_genome", "organisms", shapes.Genome)
    def get(self, request: Request, id: UUID) -> Response:
        """Every phenotype that it can spawn, those that it invented included, on one page."""
        genome = genome_of(organism_for(self.user, id))
        return Response({"results": [_phenotype_json(genome[name]) for name in sorted(genome)], "next": None})


def _phenotype_json(found: Found) -> shapes.Json:
    blueprint = found.blueprint
    return {"name": blueprint.name, "origin": found.origin, "digest": blueprint.digest, "blueprint": blueprint.dump()}
