import logging
from functools import cached_property
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpResponse
from servestatic import ServeStaticASGI

from monitor.mcp import gate
from monitor.routing import websocket_application
from monitor.static_urls import own_files, versioned_url
from zygote_site.web.errors import OUTAGE, OutageInOneLine, unavailable
from zygote_site.web.handler import Handler


def health() -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database is unreachable.\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


class Application:
    def __init__(self) -> None:
        self.django = Handler()
        for name in ("django.request", "daphne.server"):
            logging.getLogger(name).addFilter(OutageInOneLine())

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":
            await websocket_application(scope, receive, send)
        elif scope["path"] == "/healthz":  # Ahead of the host check and the redirect to https, for load balancers.
            response = await sync_to_async(health, thread_sensitive=False, executor=self.django.workers)()
            await self.django.send_response(response, send)
        elif scope["path"] in gate.PATHS:
            try:
                await gate.mcp_application(scope, receive, send)
            except OUTAGE:
                await self.django.send_response(unavailable(scope["path"]), send)
        elif scope["path"].startswith(settings.STATIC_URL):
            await self.static_files(scope, receive, send)
        else:
            await self.django(scope, receive, send)

    @cached_property
    def static_files(self) -> ServeStaticASGI:
        """Served from where they are installed, so there is no collectstatic step."""
        # Only the versioned addresses may be kept: an upgrade must not mix old scripts with new pages.
        kept = f"^{versioned_url()}"
        files = ServeStaticASGI(self.django, max_age=0, allow_all_origins=False, immutable_file_test=kept)
        files.add_files(own_files(), versioned_url())
        storages = [storage for finder in get_finders() for storage in getattr(finder, "storages", {}).values()]
        for storage in reversed(storages):
            files.add_files(storage.location, settings.STATIC_URL)
        return files
