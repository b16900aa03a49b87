"""The JSON of tissues, mutations, dead letters and hops."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from cells.tissues import models
from cells.tissues.graph import summary
from organisms.api.base import Input
from organisms.log import Json, iso
from organisms.models import Event

SCOPE = "A path of node names, which may start with a spawned tissue's cell id. Empty for the root."


class Scoped(Input):
    scope: str | None = Field(None, max_length=800, description=SCOPE)


class Order(Input):
    newest: bool = Field(False, description="Whether the newest comes first.")


class Reasoned(Input):
    reason: str = Field("", max_length=4000)


class NewMutation(Scoped, Reasoned):
    diff: Any = Field(description="Any of add_nodes, remove_nodes, swap_nodes, add_edges and remove_edges; or YAML.")


class BuilderRequest(Scoped):
    text: str = Field(description="What should change, in plain words.")
    model: str | None = None


class TissueNode(BaseModel):
    phenotype: str
    kind: str
    params: Json


class TissueGraph(BaseModel):
    phenotype: str
    nodes: dict[str, TissueNode]
    edges: list[Json]


class Comparison(BaseModel):
    summary: list[str]
    change: Json = Field(description="The nodes and edges that go and come. A swapped node is among both.")
    before: TissueGraph
    after: TissueGraph


class Mutation(BaseModel):
    id: int
    outcome: Literal["committed"]
    at: datetime
    scope: str = Field(description=SCOPE)
    by: str = Field(description="Who made it, or paid for the cell that did.")
    cell: int | None
    approved: bool = Field(description="Whether a cell made it with that person's leave.")
    reason: str
    reverts: int | None
    summary: list[str]
    change: Json


class ComparedMutation(Mutation, Comparison):
    pass


class Hop(BaseModel):
    signal: int | None = Field(description="Unique within its prompt; none if it passed no edge.")
    cause: int | None = Field(description="The signal that it came of.")
    scope: str
    source: str = Field(alias="from")
    to: str | None
    ttl: int
    hop: Json
    context: Json
    text: str
    code: str | None = Field(description="Why it died, if it did.")
    detail: str
    at: datetime


class DeadLetter(Hop):
    id: int
    prompt: UUID | None
    resent: bool


def mutation_json(row: models.Mutation) -> Json:
    same = {name: getattr(row, name) for name in ("scope", "by", "cell", "approved", "reason", "reverts", "change")}
    return {"id": row.number, "outcome": "committed", "at": iso(row.at), "summary": summary(row.change), **same}


def _wire_json(wire: Json) -> Json:
    same = {name: wire.get(name) for name in ("cause", "scope", "from", "to", "ttl")}
    return {"signal": wire.get("id"), **same, "hop": wire.get("hop", {}), "context": wire.get("context", {})}


def letter_json(row: models.DeadLetter) -> Json:
    same = {name: getattr(row, name) for name in ("id", "prompt", "scope", "code", "detail", "text")}
    return _wire_json(row.wire) | same | {"at": iso(row.at), "resent": row.resent is not None}


def hop_json(event: Event) -> Json:
    data = event.data
    told = {"text": data.get("text"), "code": data.get("code"), "detail": data.get("detail", ""), "at": iso(event.at)}
    return _wire_json(data["wire"] if isinstance(data["wire"], dict) else {}) | told
