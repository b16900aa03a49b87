from typing import Any
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Invalid
from organisms import actions, shapes
from organisms.access import Need, organism_for
from organisms.api.base import Input, View, operation
from organisms.artifacts import Version, current
from organisms.log import iso
from organisms.uploads import MEGABYTE
from organisms.versions import difference, version_of, versions


class ArtifactChange(Input):
    echoes = tuple(shapes.Artifact.model_fields)

    content: str
    slug: str | None = Field(None, description="If given, the same as in the path.")
    version: int | None = Field(
        None, ge=0, description="The version that you read, or 0 for none. If there is a newer one, you get a 409."
    )


class Which(Input):
    version: int | None = Field(None, description="The newest, unless given.")


class Between(Input):
    old: int | None = Field(None, description="The one before `new`, unless given. 0 is an empty text.")
    new: int | None = Field(None, description="The newest, unless given.")


def _summary(row: Any, version: int) -> shapes.Json:
    return {"slug": row.slug, "version": version, "size": row.size, "cell": row.cell, "at": iso(row.at)}


def _whole(found: Version) -> shapes.Json:
    return {
        "slug": found.slug,
        "version": found.version,
        "size": len(found.content),
        "cell": found.cell,
        "at": iso(found.at),
        "content": found.content,
        "source": found.source,
    }


class Artifacts(View):
    ordering = ("slug",)

    @operation("list_artifacts", "artifacts", lists=shapes.ArtifactVersion)
    def get(self, request: Request, id: UUID) -> Response:
        """The newest version of each, without its content, by slug."""
        return self.page(current(organism_for(self.user, id).pk), lambda row: _summary(row, row.version))


class OneArtifact(View):
    max_body = 24 * MEGABYTE  # JSON may spend 12 bytes on one character

    @operation("read_artifact", "artifacts", shapes.Artifact, query=Which)
    def get(self, request: Request, id: UUID, slug: str) -> Response:
        """One version, with its content."""
        return Response(_whole(version_of(organism_for(self.user, id).pk, slug, self.query(Which).version)))

    @operation("write_artifact", "artifacts", shapes.Artifact, body=ArtifactChange, also={201: shapes.Artifact})
    def put(self, request: Request, id: UUID, slug: str) -> Response:
        """Adds a version; the earlier ones stay."""
        organism = organism_for(self.user, id, Need.PROMPT)
        body = self.body(ArtifactChange)
        if body.slug not in (None, slug):
            raise Invalid.field("slug", "Must be the same as in the path.")
        written = actions.put_artifact(self.user, organism, slug, body.content, body.version)
        return Response(_whole(written), 201 if written.version == 1 else 200)


class Versions(View):
    ordering = ("id",)

    @operation("list_artifact_versions", "artifacts", lists=shapes.ArtifactVersion)
    def get(self, request: Request, id: UUID, slug: str) -> Response:
        """Oldest first, without their content."""
        rows = versions(organism_for(self.user, id).pk, slug)
        numbers = {id: number for number, id in enumerate(rows.values_list("id", flat=True), 1)}
        return self.page(rows.filter(id__lte=max(numbers, default=0)), lambda row: _summary(row, numbers[row.id]))


class Diff(View):
    @operation("compare_artifact_versions", "artifacts", shapes.ArtifactDifference, query=Between)
    def get(self, request: Request, id: UUID, slug: str) -> Response:
        """What changed between two versions."""
        organism = organism_for(self.user, id)
        between = self.query(Between)
        new = version_of(organism.pk, slug, between.new)
        old = new.version - 1 if between.old is None else between.old
        diff = difference(version_of(organism.pk, slug, old) if old else None, new)
        return Response({"slug": slug, "old": old, "new": new.version, "diff": diff})
