"""The public JSON of cells and transcripts, and an organism's state at one event."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from accounts.errors import NotFound
from cells import models
from organisms.consent.shapes import OpenRequest
from organisms.models import Organism
from organisms.shapes import Json, prompt_json


class Speaker(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    SUMMARY = "summary"
    STEP = "step"


class Cell(BaseModel):
    id: int = Field(description="From 1 within its organism.")
    parent: int | None
    phenotype: str
    generation: int
    state: models.State
    cause: str | None = Field(description="Of its death.")
    energy: float
    turns: int
    tokens: int
    cost_usd: float
    model: str | None = Field(description="The model that it last called.")


class Call(BaseModel):
    id: str
    name: str
    arguments: Json


class EntryData(BaseModel):
    task: str = Field("", description="Set where a new task begins: what kind of signal brought it.")
    calls: list[Call] = Field([], description="An assistant's tool calls.")
    call_id: str = Field("", description="The call that a tool result answers.")
    tool: str = ""
    failed: bool | str = False
    arguments: Json = Field({}, description="Of a step: one call that a script made.")
    begun: bool = Field(False, description="A step that had started; a later one holds its outcome.")
    quiet: bool = Field(False, description="A step that a script keeps only to find its place after a crash.")
    printed: str = ""
    hop: str | Json = ""


class Entry(BaseModel):
    number: int
    role: Speaker
    text: str
    data: EntryData


class Request(OpenRequest):
    prompt: UUID


CELL_COLUMNS = ["number", *list(Cell.model_fields)[1:]]


def cell_rows(organism: Organism) -> QuerySet[Any]:
    return models.Cell.objects.filter(organism=organism).order_by("number").values_list(*CELL_COLUMNS, named=True)


def cell_json(row: Any) -> Json:
    """Of a `Cell`, or of one of `cell_rows`."""
    public = {name: getattr(row, column) for name, column in zip(Cell.model_fields, CELL_COLUMNS, strict=True)}
    return public | {"cause": row.cause or None, "model": row.model or None}


def entry_json(entry: models.Entry) -> Json:
    data = {name: entry.data[name] for name in EntryData.model_fields if name in entry.data}
    return {"number": entry.number, "role": entry.role, "text": entry.text, "data": data}


@contextmanager
def frozen(organism: Organism) -> Iterator[Organism]:
    """Every read inside sees the database as it was at one moment, and no writer waits. Gives the organism then."""
    if connection.in_atomic_block:
        yield _fresh(organism)
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield _fresh(organism)
    else:
        # `atomic` would take SQLite's one write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield _fresh(organism)
            finally:
                cursor.execute("ROLLBACK")


def _fresh(organism: Organism) -> Organism:
    try:
        return Organism.objects.get(pk=organism.pk)
    except Organism.DoesNotExist:
        raise NotFound from None


def snapshot(organism: Organism) -> Json:
    """Applying the events after `seq` to this gives a later snapshot."""
    with frozen(organism) as then:
        prompts = then.prompts.select_related("payer").defer("progress", "by_model").order_by("seq")
        return {
            "seq": then.last_seq,
            "cells": [cell_json(row) for row in cell_rows(then)],
            "prompts": [prompt_json(prompt) for prompt in prompts],
            "requests": sorted(_requests(then), key=itemgetter("cell", "id")),
        }


def _requests(organism: Organism) -> Iterator[Json]:
    """Those that the log shows as open."""
    for prompt, progress in organism.prompts.unfinished().values_list("id", "progress"):
        for id, request in progress.get("requests", {}).items():
            if "outcome" not in request:
                yield request | {"id": id, "prompt": str(prompt)}
