from typing import Literal

from pydantic import BaseModel, Field

from organisms.documents import models
from organisms.shapes import Json

MAX_QUERY = 2000


class Document(BaseModel):
    slug: str = Field(description="Of the artifact that holds its text, once it is ready.")
    name: str
    size: int = Field(description="Of the file, in bytes.")
    seq: int = Field(description="The number of its `document_added` event.")
    status: Literal["reading", "ready", "failed"]
    percent: int = Field(description="How much of it has been read.")
    error: str | None = Field(description="Why it failed.")


def document_json(document: models.Document) -> Json:
    return {name: getattr(document, name) for name in Document.model_fields} | {"error": document.error or None}


class Passage(BaseModel):
    slug: str
    text: str = Field(description="Rows of a table come under its header.")
    score: float = Field(description="From 0 to 1. It compares the passages of one search.")
    place: str = Field(description="Its page, or else its sheet or heading; may be empty.")
    start: int = Field(description="The offset of its first character in the artifact.")
    end: int


class Citation(BaseModel):
    slug: str
    quote: str
    found: bool = Field(description="Whether the artifact has these words.")
    version: int | None = Field(None, description="The version that has them, else the newest; null if there is none.")
    passage: str = Field("", description="The words as the artifact has them.")
    start: int | None = Field(None, description="Their offset in the artifact.")
    place: str = Field("", description="Their page, or else their sheet or heading.")
    source: str = Field("", description="The file's name or the page's address; empty if a cell or a person wrote it.")
