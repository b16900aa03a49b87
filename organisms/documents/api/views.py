from uuid import UUID

from pydantic import BaseModel, Field
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Invalid
from organisms.access import Need, organism_for
from organisms.api.base import Input, View, operation
from organisms.documents import actions, shapes
from organisms.documents.access import document_for
from organisms.models import Event

FILE = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}


class Query(Input):
    q: str = Field(max_length=shapes.MAX_QUERY, description="Words to look for, in any script.")
    limit: int = Field(10, ge=1, le=100, description="How many passages.")
    slug: str = Field("", description="Search only this artifact.")


class Passages(BaseModel):
    results: list[shapes.Passage]
    next: None


class OfPrompt(Input):
    prompt: UUID | None = Field(None, description="Only those of this prompt.")


class CheckedAnswer(BaseModel):
    seq: int
    prompt: UUID | None
    cell: int | None = Field(description="The cell that gave the answer.")
    citations: list[shapes.Citation]


class Documents(View):
    parser_classes = [MultiPartParser]  # type: ignore[list-item]
    ordering = ("seq",)

    @operation("list_documents", "documents", lists=shapes.Document)
    def get(self, request: Request, id: UUID) -> Response:
        """Oldest first."""
        return self.page(organism_for(self.user, id).documents.all(), shapes.document_json)

    @operation("upload_document", "documents", shapes.Document, status=201, body={"multipart/form-data": FILE})
    def post(self, request: Request, id: UUID) -> Response:
        """One file of up to 50 MB. It is read in the background, and a prompt that is sent meanwhile waits for it."""
        organism = organism_for(self.user, id, Need.PROMPT)
        is_form = request.content_type.startswith("multipart/form-data")
        if len(files := request.FILES.getlist("file") if is_form else []) != 1:
            raise Invalid.field("file", "Send one file as multipart/form-data, as with curl -F file=@report.pdf.")
        return Response(shapes.document_json(actions.upload(self.user, organism, files[0])), 201)


class OneDocument(View):
    @operation("read_document", "documents", shapes.Document)
    def get(self, request: Request, id: UUID, slug: str) -> Response:
        """How far its reading has come. Its text is the artifact of the same slug."""
        return Response(shapes.document_json(document_for(organism_for(self.user, id), slug)))

    @operation("remove_document", "documents", status=204)
    def delete(self, request: Request, id: UUID, slug: str) -> Response:
        """Deletes its text. What cells have already read or quoted of it stays in their transcripts."""
        actions.remove(self.user, organism_for(self.user, id, Need.PROMPT), slug)
        return Response(status=204)


class Search(View):
    @operation("search", "documents", Passages, query=Query)
    def get(self, request: Request, id: UUID) -> Response:
        """The passages of its documents, fetched pages and other artifacts that fit best."""
        from organisms.documents.search import search  # NumPy is slow to import

        organism = organism_for(self.user, id)
        query = self.query(Query)
        return Response({"results": search(organism, query.q, query.limit, query.slug), "next": None})


class Citations(View):
    ordering = ("seq",)

    @operation("list_citations", "documents", lists=CheckedAnswer, query=OfPrompt)
    def get(self, request: Request, id: UUID) -> Response:
        """For each answer that cites something, whether each quote was found, and where."""
        events = Event.objects.of_type("citations").filter(organism=organism_for(self.user, id))
        if prompt := self.query(OfPrompt).prompt:
            events = events.filter(prompt=prompt)
        return self.page(
            events, lambda event: {"seq": event.seq, "prompt": event.prompt, "cell": event.cell, **event.data}
        )
