import gzip
from typing import Literal
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.cache import patch_vary_headers
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Conflict
from cells.api.portable import Form, JSONErrors, download
from cells.exports.access import export_for
from cells.exports.actions import start_export
from cells.exports.models import Export, Status
from organisms.access import organism_for
from organisms.api.base import View, operation


class ExportJob(BaseModel):
    id: UUID
    organism: UUID
    format: Literal["json", "markdown"]
    status: Literal["preparing", "ready", "failed"]
    error: str | None
    size: int | None = Field(description="In bytes.")
    file: str | None = Field(description="Its address, once it is ready. It is kept for a day.")


def described(export: Export, request: Request, status: int = 200) -> Response:
    address = request.build_absolute_uri(reverse("export_file", args=[export.pk]))
    body = {name: getattr(export, name) for name in ("id", "format", "status", "size")} | {
        "organism": export.organism_id,
        "error": export.error or None,
        "file": address if export.status == Status.READY else None,
    }
    return Response(body, status)


class Exports(View):
    @operation("start_export", "copies", ExportJob, status=202, body=Form)
    def post(self, request: Request, id: UUID) -> Response:
        """Has a background job prepare the file that `export/` would give. For large organisms."""
        organism = organism_for(self.user, id)
        return described(start_export(self.user, organism, self.body(Form).format), request, 202)


class OneExport(View):
    @operation("get_export", "copies", ExportJob)
    def get(self, request: Request, id: UUID) -> Response:
        """How far it has got."""
        return described(export_for(self.user, id), request)


class ExportFile(View):
    content_negotiation_class = JSONErrors

    @operation("download_export", "copies", dict, also={(200, "text/markdown"): str})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """The file, once it is ready."""
        export = export_for(self.user, id)
        if export.status != Status.READY:
            raise Conflict(export.error or "It is still being prepared.", code=export.status)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            response = download(export.organism, export.format, bytes(export.gzipped))
            response["Content-Encoding"] = "gzip"
        else:
            response = download(export.organism, export.format, gzip.decompress(export.gzipped))
        patch_vary_headers(response, ["Accept-Encoding"])
        return response
