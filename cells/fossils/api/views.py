from dataclasses import asdict
from datetime import datetime
from typing import Literal, cast
from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.rest import Pages
from cells.fossils import access
from cells.fossils.actions import accept_suggestion
from cells.fossils.models import LONGEST_TEXT
from cells.fossils.records import Record
from cells.fossils.suggestions import suggestions
from genome.access import shelf_for
from organisms.api.base import Input, View, operation
from organisms.api.organisms import Id
from organisms.log import Json, iso

CUT = f"Its first {LONGEST_TEXT:,} characters. The cell's transcript has all of it."


class Fossil(BaseModel):
    id: int
    organism: UUID
    cell: int
    phenotype: str
    invented: bool
    blueprint: Json
    task: str = Field(description=CUT)
    result: str = Field(description=CUT)
    quality: float | None
    intent: float | None
    value: float | None
    flags: list[str]
    quarantined: bool
    tokens: int
    cost_usd: float
    seconds: float = Field(description="From its birth to its last answer, or else to its death.")
    generation: int
    cause: str = Field(description="Of its death.")
    at: datetime


class FossilSearch(Input):
    organism: UUID | None = None
    q: str = Field("", max_length=200, description="Words that its phenotype, task and result must have.")
    phenotype: str = Field("", max_length=64)


class Suggestion(BaseModel):
    kind: Literal["keep", "feed"] = Field(description="To keep an invented phenotype, or to raise min_boot_energy.")
    digest: str
    record: Record
    blueprint: Json = Field(description="As it would be saved.")


class SuggestionList(BaseModel):
    results: list[Suggestion]
    next: None


class WhichLibrary(Input):
    team: Id | None = Field(None, description="A team's library, in place of yours.")


class AcceptedSuggestion(BaseModel):
    id: int = Field(description="Of the saved phenotype.")
    name: str
    version: int


class Fossils(View):
    ordering = ("-id",)

    @operation("list_fossils", "fossils", lists=Fossil, query=FossilSearch)
    def get(self, request: Request) -> Response:
        """What the dead cells of your organisms and your teams' have left, newest first."""
        pages, wanted = Pages(), access.fossils_for(self.user, **dict(self.query(FossilSearch)))
        fossils = pages.paginate_queryset(wanted, cast(Request, self.request), self) or []
        held = access.quarantined(fossils)
        blueprints = {digest: blueprint.dump() for digest, blueprint in access.blueprints_of(fossils).items()}
        results = []
        for fossil in fossils:
            derived = {"organism": fossil.organism_id, "at": iso(fossil.at), "quarantined": fossil.pk in held}
            known = vars(fossil) | derived | {"blueprint": blueprints.get(fossil.gene, {})}
            results.append({name: known[name] for name in Fossil.model_fields})
        return pages.get_paginated_response(results)


class Suggestions(View):
    @operation("list_suggestions", "fossils", SuggestionList, query=WhichLibrary)
    def get(self, request: Request) -> Response:
        """Invented phenotypes with a good record, and phenotypes that keep starving."""
        results = [
            {
                "kind": each.kind,
                "digest": each.digest,
                "record": asdict(each.record),
                "blueprint": each.blueprint.dump(),
            }
            for each in suggestions(shelf_for(self.user, self.query(WhichLibrary).team))
        ]
        return Response({"results": results, "next": None})


class Accept(View):
    @operation("accept_suggestion", "fossils", AcceptedSuggestion, query=WhichLibrary)
    def post(self, request: Request, digest: str) -> Response:
        """Saves the suggested blueprint to the library."""
        saved = accept_suggestion(self.user, digest, self.query(WhichLibrary).team)
        return Response({"id": saved.pk, "name": saved.name, "version": saved.version})
