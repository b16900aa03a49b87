from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from pydantic import Field
from pydantic_core import to_json
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from cells import portable
from cells.portable.archive import export_shape, read_rows
from organisms import shapes
from organisms.access import organism_for, prompt_for
from organisms.actions import organism_json
from organisms.api.base import Input, View, operation
from organisms.models import Organism

FILES = {
    "json": ("json", "application/json"),
    "markdown": ("md", "text/markdown; charset=utf-8"),
    "html": ("html", "text/html; charset=utf-8"),
}


class Form(Input):
    format: Literal["json", "markdown"] = Field("json", description="JSON can be imported; Markdown is a report.")


class NewFork(Input):
    name: str = ""
    model: str | None = Field(None, description="One of your saved models, in place of the original's.")


def download(organism: Organism, format: str, content: bytes | str) -> HttpResponse:
    suffix, media_type = FILES[format]
    name = slugify(organism.name, allow_unicode=True)[:60] or "organism"
    disposition = content_disposition_header(True, f"{name}.{suffix}") or "attachment"
    return HttpResponse(content, media_type, headers={"Content-Disposition": disposition})


class JSONErrors(DefaultContentNegotiation):
    """Leaves `?format=` and `Accept` to the view."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class ExportOrganism(View):
    content_negotiation_class = JSONErrors

    @operation("export_organism", "copies", export_shape(), query=Form, also={(200, "text/markdown"): str})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Its whole history, as a file."""
        organism = organism_for(self.user, id)
        format = self.query(Form).format
        content = to_json(read_rows(organism)) if format == "json" else portable.markdown_report(organism)
        return download(organism, format, content)


class ImportOrganism(View):
    max_body = portable.MAX_BYTES

    @operation("import_organism", "copies", shapes.Organism, status=201, body=export_shape())
    def post(self, request: Request) -> Response:
        """A new organism of your own, at rest, from a JSON export."""
        with portable.room_for(int(request.headers.get("Content-Length") or 0)):
            return Response(organism_json(portable.import_organism(self.user, request.data)), 201)


class Fork(View):
    @operation("fork_organism", "copies", shapes.Organism, status=201, body=NewFork)
    def post(self, request: Request, id: UUID) -> Response:
        """A new organism of your own, as the original was when this prompt finished. No model is called."""
        prompt = prompt_for(self.user, id)
        return Response(organism_json(portable.fork_organism(self.user, prompt, **dict(self.body(NewFork)))), 201)
