"""The public JSON of organisms, prompts, events and artifacts. The OpenAPI schema is derived from these."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from organisms import models
from organisms.settings import Settings

Json = dict[str, Any]


class Organism(BaseModel):
    id: UUID
    name: str
    owner: str = Field(description="A username.")
    team: int | None = Field(description="The team that it is shared with.")
    root: str = Field(description="The phenotype of its root cell.")
    model: str | None = Field(description="A saved model's name; null is each payer's default.")
    ttl_seconds: int | None = Field(description="It is decomposed this long after its last use; null is never.")
    settings: Settings
    created_at: datetime
    last_used_at: datetime
    last_seq: int = Field(description="The number of its newest event.")


class Usage(BaseModel):
    turns: int = Field(description="Answered model calls.")
    input_tokens: int
    output_tokens: int
    cost_usd: float
    assumed_cost_usd: float = Field(description="Reserved for calls whose outcome is unknown. Limits count it too.")


class Limits(BaseModel):
    max_cost_usd: float
    max_tokens: int
    max_turns: int
    energy_budget: float


class Prompt(BaseModel):
    id: UUID
    organism: UUID
    seq: int = Field(description="The number of its `prompt_queued` event.")
    payer: str | None = Field(description="A username; null for a prompt that was imported or forked.")
    text: str
    model: str | None
    params: Json
    limits: Limits
    status: models.Status
    stop_reason: str | None = Field(description="`answered`, the limit that cut it short, why it is paused, or `held`.")
    answer: str | None
    error: str | None = Field(description="Why it failed, or why it is paused.")
    usage: Usage
    created_at: datetime
    finished_at: datetime | None


class Event(BaseModel):
    seq: int = Field(description="From 1, without gaps.")
    at: datetime
    type: str
    cell: int | None
    prompt: UUID | None
    data: Json


class ArtifactVersion(BaseModel):
    slug: str
    version: int = Field(description="From 1.")
    size: int = Field(description="In characters.")
    cell: int | None = Field(description="The cell that wrote it; null for a person.")
    at: datetime


class Artifact(ArtifactVersion):
    content: str
    source: Json | None = Field(description="For a document or a page: where it came from.")


class ArtifactDifference(BaseModel):
    slug: str
    old: int
    new: int
    diff: str = Field(description="A unified diff.")


class Gene(BaseModel):
    name: str
    origin: Literal["builtin", "operator", "site", "owner", "team", "invented"]
    digest: str = Field(description="Identifies this version.")
    blueprint: Json


class Genome(BaseModel):
    results: list[Gene]
    next: None


def limits_of(prompt: models.Prompt) -> Json:
    return {name: prompt.settings[name] for name in Limits.model_fields}


def prompt_json(prompt: models.Prompt) -> Json:
    """Reads `prompt.payer`: load a list of prompts with `select_related("payer")`."""
    return Prompt(
        id=prompt.id,
        organism=prompt.organism_id,
        seq=prompt.seq,
        payer=prompt.payer.username if prompt.payer else None,
        text=prompt.text,
        model=prompt.model or None,
        params=prompt.params,
        limits=Limits(**limits_of(prompt)),
        status=models.Status(prompt.status),
        stop_reason=prompt.stop_reason or None,
        answer=prompt.answer if prompt.answer or prompt.status == models.Status.DONE else None,
        error=prompt.error or None,
        usage=Usage.model_validate(prompt, from_attributes=True),
        created_at=prompt.created_at,
        finished_at=prompt.finished_at,
    ).model_dump(mode="json")
