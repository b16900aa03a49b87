from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from organisms.access import Need, organism_for
from organisms.api.base import View, operation
from organisms.log import Json, iso
from organisms.quarantine import actions
from organisms.quarantine.access import hold_for
from organisms.quarantine.models import Hold


class QuarantinedWork(BaseModel):
    cell: int
    phenotype: str
    prompt: UUID | None
    at: datetime
    flags: list[str]
    reason: str = Field(description="What cells are told in its place.")
    answer: str
    artifacts: list[str] = Field(description="The slugs that are held with it.")
    released_by: str | None


def _json(hold: Hold) -> Json:
    stored = {name: getattr(hold, name) for name in QuarantinedWork.model_fields}
    return stored | {"at": iso(hold.at), "artifacts": sorted(hold.artifacts), "released_by": hold.released_by or None}


class Holds(View):
    ordering = ("cell",)

    @operation("list_quarantine", "quarantine", lists=QuarantinedWork)
    def get(self, request: Request, id: UUID) -> Response:
        """The work that the judge has kept from other cells, released or not."""
        return self.page(Hold.objects.filter(organism=organism_for(self.user, id)), _json)


class OneHold(View):
    @operation("read_quarantined_work", "quarantine", QuarantinedWork)
    def get(self, request: Request, id: UUID, cell: int) -> Response:
        """Its artifacts are read like any others."""
        return Response(_json(hold_for(organism_for(self.user, id), cell)))


class Release(View):
    @operation("release_quarantined_work", "quarantine", QuarantinedWork)
    def post(self, request: Request, id: UUID, cell: int) -> Response:
        """Opens its artifacts to cells and searches. The nearest living ancestor reads the answer at its next turn."""
        return Response(_json(actions.release(self.user, organism_for(self.user, id, Need.PROMPT), cell)))
