"""What an export holds of each row. The fields are the model's columns, with the bounds that the databases have."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from cells.models import State
from cells.snapshot import EntryData, Speaker
from organisms.artifacts import SLUG
from organisms.models import Status
from organisms.settings import Settings
from organisms.shapes import Json

YEAR_3000 = 32_503_680_000

Small = Annotated[int, Field(ge=0, le=2**30)]
Large = Annotated[int, Field(ge=0, le=2**53)]
Amount = Annotated[float, Field(ge=0)]
Seconds = Annotated[float, Field(ge=0, le=YEAR_3000, description="Seconds since 1970.")]


def short(length: int) -> Any:
    return Field(max_length=length)


def _storable_time(time: AwareDatetime) -> AwareDatetime:
    if not 0 <= time.timestamp() <= YEAR_3000:
        raise ValueError("Must be between the years 1970 and 3000")
    return time


def _whole_settings(given: Json) -> Json:
    return Settings.model_validate(given).model_dump(mode="json")


def _entry_data(given: Json) -> Json:
    EntryData.model_validate(given, strict=True)
    return given


Time = Annotated[AwareDatetime, AfterValidator(_storable_time)]


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class OrganismRow(Row):
    name: str
    root: str = short(64)
    model: str = short(200)
    settings: Json


class PromptRow(Row):
    id: UUID
    seq: Large
    text: str
    model: str = short(200)
    params: Json
    settings: Annotated[Json, AfterValidator(_whole_settings)]
    created_at: Time
    status: Status = Status.QUEUED
    stop_reason: str = Field("", max_length=10)
    answer: str = ""
    error: str = ""
    finished_at: Time | None = None
    turns: Small = 0
    input_tokens: Large = 0
    output_tokens: Large = 0
    cost_usd: Amount = 0
    assumed_cost_usd: Amount = 0


class EventRow(Row):
    seq: Large
    at: Seconds
    type: str = short(32)
    cell: Small | None
    prompt: UUID | None
    data: Json


class GeneRow(Row):
    digest: str = short(16)
    name: str = short(64)
    origin: str = short(10)
    blueprint: Json


class CellRow(Row):
    number: Small
    parent: Small | None
    generation: Small
    phenotype: str = short(64)
    gene: str = short(16)
    state: State
    cause: str = short(12)
    energy: float
    turns: Small
    tokens: Large
    cost_usd: Amount
    model: str = short(200)
    memory: Json


class EntryRow(Row):
    cell: Small
    number: Small
    role: Speaker
    text: str
    data: Annotated[Json, AfterValidator(_entry_data)]


class InboxRow(Row):
    number: Large
    cell: Small
    signal: Json


class ArtifactRow(Row):
    slug: str = Field(pattern=f"^{SLUG.pattern}$")
    content: str
    cell: Small | None
    at: Seconds
    source: Json | None
