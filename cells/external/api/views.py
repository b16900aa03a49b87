from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.connections.access import connection_for, target_of
from cells.external import health
from organisms.access import organism_for
from organisms.api.base import View, operation


class ServerHealths(BaseModel):
    results: list[health.ServerHealth]
    next: None


class Servers(View):
    @operation("list_servers", "connections", ServerHealths)
    def get(self, request: Request, id: UUID) -> Response:
        """Each MCP server that its cells have asked for, as they last found it."""
        return Response({"results": health.last_seen(organism_for(self.user, id).pk), "next": None})


class TryConnection(View):
    @operation("test_connection", "connections", health.Tested)
    def post(self, request: Request, id: int) -> Response:
        """Lists an MCP server's tools, or makes one search."""
        response: Any = Response()
        response.to_try = target_of(connection_for(self.user, id)), self.user.pk
        return response


_admit = database_sync_to_async(TryConnection.as_view(), thread_sensitive=False)


@csrf_exempt
async def try_connection(request: HttpRequest, id: int) -> HttpResponseBase:
    """The wait for a slow server holds no thread."""
    response = await _admit(request, id=id)
    if to_try := getattr(response, "to_try", None):
        response.data = (await health.try_out(*to_try)).model_dump()
    return response


vars(try_connection).update(cls=TryConnection, initkwargs={})  # by which the OpenAPI schema finds it
