"""Uploads in an export. Their texts travel as artifacts, and a file that has not been read yet does not travel."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from cells.portable.rows import Large, Row, Small, short
from organisms.artifacts import DOCUMENT, MAX_CHARACTERS, SLUG
from organisms.documents.models import Progress
from organisms.documents.readers.faults import MAX_CHARACTERS as MAX_IN_A_DOCUMENT
from organisms.shapes import Json

UNREAD = "It had not been read when the organism was copied. Upload it again."


class DocumentRow(Row):
    slug: str = Field(pattern=f"^{SLUG.pattern}$")
    name: str = short(255)
    size: Small
    digest: str = short(64)
    seq: Large
    settled_seq: Large | None
    status: Progress
    error: str
    percent: int = Field(ge=0, le=100)
    characters: Small

    @model_validator(mode="after")
    def _settled(self) -> Self:
        if self.status == Progress.READING:
            self.status, self.error, self.percent, self.characters = Progress.FAILED, UNREAD, 0, 0
        return self


def as_at(documents: list[Json], seq: int) -> list[Json]:
    added = [document for document in documents if document["seq"] <= seq]
    unread = {"status": Progress.READING, "settled_seq": None}
    return [each | unread if (each["settled_seq"] or 0) > seq else each for each in added]


def broken_links(archive: Json) -> Iterator[tuple[str, str]]:
    texts = {artifact["slug"] for artifact in archive["artifacts"]}
    slugs = Counter(document["slug"] for document in archive["documents"])
    for index, document in enumerate(archive["documents"]):
        if slugs[document["slug"]] > 1 or not document["slug"].startswith(DOCUMENT):
            yield f"documents.{index}.slug", f"Must begin with {DOCUMENT} and differ from every other document's."
        elif document["status"] == Progress.READY and document["slug"] not in texts:
            yield f"documents.{index}.slug", "No artifact holds its text."
    for index, artifact in enumerate(archive["artifacts"]):
        most = MAX_IN_A_DOCUMENT + 1 if artifact["slug"].startswith(DOCUMENT) else MAX_CHARACTERS
        if len(artifact["content"]) > most:
            yield f"artifacts.{index}.content", f"At most {most:,} characters."
