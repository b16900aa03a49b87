"""What an export, an import and a fork carry of an organism's tissues."""

from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from accounts.errors import Invalid
from cells.portable.rows import Large, Row, Seconds, Small, short
from cells.portable.tables import Moment, Rows, Table
from cells.tissues.models import DeadLetter, Mutation, PhenotypeCopy, Seed
from genome.folders import built_in
from genome.parts import Edge, Label
from genome.schema import parse_blueprint
from organisms.genes import INVENTED
from organisms.log import Json


class PhenotypeCopyRow(Row):
    key: str = short(16)
    origin: str = short(10)
    blueprint: Json
    parts: dict[str, str]

    @model_validator(mode="after")
    def vet(self) -> Self:
        """A file's word on where a phenotype came from is worth nothing."""
        try:
            blueprint = parse_blueprint(self.blueprint)
        except Invalid as error:
            raise ValueError(error.detail) from None
        if self.parts.keys() != blueprint.cells.keys():
            raise ValueError("Its parts must be those of its blueprint's cells")
        if self.origin != INVENTED:
            known = built_in().get(blueprint.name)
            self.origin = "builtin" if known and known.digest == blueprint.digest else "owner"
        return self


class SeedRow(Row):
    instance: str = short(64)
    key: str = short(16)
    seq: Large


class PlacedNode(Row):
    phenotype: str
    kind: str
    params: Json
    key: str
    since: Small


class StoredChange(Row):
    removed_nodes: dict[Label, PlacedNode]
    added_nodes: dict[Label, PlacedNode]
    removed_edges: list[Edge]
    added_edges: list[Edge]


class MutationRow(Row):
    number: Small
    seq: Large
    at: Seconds
    instance: str = short(800)
    scope: str = short(800)
    base: str = short(16)
    by: str = short(150)
    cell: Small | None
    approved: bool
    reason: str
    reverts: Small | None
    change: Json

    @model_validator(mode="after")
    def check_change(self) -> Self:
        StoredChange.model_validate(self.change, strict=False)
        return self


class StoredWire(Row, extra="ignore"):
    source: str = Field(alias="from")
    to: str | None = None
    id: int | None = None
    hop: Json
    context: Json


class DeadLetterRow(Row):
    prompt: UUID | None
    at: Seconds
    scope: str = short(800)
    code: str = short(64)
    detail: str
    text: str
    wire: Json
    resent: Large | None

    @model_validator(mode="after")
    def check_wire(self) -> Self:
        StoredWire.model_validate(self.wire)
        return self


def _made_by_then(rows: Rows, moment: Moment) -> Rows:
    return [row for row in rows if row["seq"] <= moment.seq]


def _letters(letters: Rows, moment: Moment) -> Rows:
    earlier = [letter for letter in letters if letter["prompt"] in moment.finished]
    return [letter | {"resent": None} if (letter["resent"] or 0) > moment.seq else letter for letter in earlier]


TABLES = [
    Table("phenotype_copies", PhenotypeCopy, PhenotypeCopyRow, ("key",), lambda copies, _: copies),
    Table("seeds", Seed, SeedRow, ("instance",), _made_by_then),
    Table("mutations", Mutation, MutationRow, ("number",), _made_by_then),
    Table("dead_letters", DeadLetter, DeadLetterRow, ("id",), _letters),
]
