from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from cells import snapshot
from cells.access import cell_for, living_cell_for
from cells.models import LIVING, Entry, State
from organisms import actions, shapes
from organisms.access import Need, organism_for
from organisms.api.base import Input, View, operation


class CellSearch(Input):
    state: str = Field("", max_length=100, description="Only these states, separated by commas.")
    phenotype: str = Field("", max_length=64)


class Since(Input):
    after: int = Field(-1, le=2**31, description="The number of the last entry that you have.")


class Message(Input):
    text: str


class Snapshot(BaseModel):
    seq: int = Field(description="The last event that this includes.")
    cells: list[snapshot.Cell]
    prompts: list[shapes.Prompt]
    requests: list[snapshot.Request] = Field(description="The questions and approvals that cells wait for.")


class Cells(View):
    ordering = ("number",)

    @operation("list_cells", "cells", lists=snapshot.Cell, query=CellSearch)
    def get(self, request: Request, id: UUID) -> Response:
        """In the order of their birth, the dead included."""
        rows = snapshot.cell_rows(organism_for(self.user, id))
        search = self.query(CellSearch)
        if search.state:
            states = search.state.split(",")
            rows = (rows if State.DEAD in states else rows.filter(LIVING)).filter(state__in=states)
        if search.phenotype:
            rows = rows.filter(phenotype=search.phenotype)
        return self.page(rows, snapshot.cell_json)


class OneCell(View):
    @operation("read_cell", "cells", snapshot.Cell)
    def get(self, request: Request, id: UUID, cell: int) -> Response:
        """Its state, energy and spending."""
        return Response(snapshot.cell_json(cell_for(organism_for(self.user, id), cell)))


class Transcript(View):
    ordering = ("number",)

    @operation("read_transcript", "cells", lists=snapshot.Entry, query=Since)
    def get(self, request: Request, id: UUID, cell: int) -> Response:
        """All that the cell heard, said and did, beginning with its task."""
        organism = organism_for(self.user, id)
        cell_for(organism, cell)
        entries = Entry.objects.filter(organism=organism, cell=cell, number__gt=self.query(Since).after)
        return self.page(entries, snapshot.entry_json)


class CancelCell(View):
    @operation("cancel_cell", "cells", snapshot.Cell, status=202)
    def post(self, request: Request, id: UUID, cell: int) -> Response:
        """Ends the cell and its descendants; its parent is told, and goes on. For any member."""
        organism = organism_for(self.user, id, Need.PROMPT)
        found = cell_for(organism, cell)
        if found.state != State.DEAD:
            actions.cancel_cell(self.user, organism, cell)
        return Response(snapshot.cell_json(found), 202)


class MessageCell(View):
    @operation("message_cell", "cells", snapshot.Cell, status=202, body=Message)
    def post(self, request: Request, id: UUID, cell: int) -> Response:
        """Steers a living cell. For the payer of the prompt that is under way."""
        organism = organism_for(self.user, id, Need.PROMPT)
        found = living_cell_for(organism, cell)
        actions.message_cell(self.user, organism, cell, self.body(Message).text)
        return Response(snapshot.cell_json(found), 202)


class TakeSnapshot(View):
    @operation("take_snapshot", "events", Snapshot)
    def get(self, request: Request, id: UUID) -> Response:
        """The state as of one event. Open the socket with `after` set to its `seq` to stay up to date."""
        return Response(snapshot.snapshot(organism_for(self.user, id)))
