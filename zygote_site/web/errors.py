"""What a person or a program gets when no view answers."""

import logging
import sys
import time

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

OUTAGE = (OperationalError, InterfaceError)
QUIET_SECONDS = 10


def reply(request: HttpRequest, status: int, code: str, detail: str, *, page: bool = True) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"code": code, "detail": detail}, status=status)
    if page:
        return render(request, "error.html", {"status": status, "detail": detail}, status=status)
    return HttpResponse(detail, status=status, content_type="text/plain; charset=utf-8")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        detail = "This server does not answer to that name. Set ZYGOTE_URL to the address that people use."
        return reply(request, 400, "unknown_host", detail, page=False)
    if isinstance(exception, RequestDataTooBig):
        return reply(request, 413, "too_large", "The request is too large.")
    return reply(request, 400, "bad_request", "The request could not be read.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return reply(request, 403, "forbidden", "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return reply(request, 404, "not_found", "Not found.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return reply(
        request, 403, "csrf", "This form has expired or came from another site. Reload its page and try again."
    )


def unavailable(path: str) -> HttpResponse:
    detail = "The database is unreachable, busy or full. Saved work is safe; try again shortly."
    headers = {"Retry-After": "5"}
    if path.startswith(("/api/", "/mcp")):
        return JsonResponse({"code": "database_unavailable", "detail": detail}, status=503, headers=headers)
    return HttpResponse(detail, status=503, content_type="text/plain; charset=utf-8", headers=headers)


class OutageInOneLine(logging.Filter):
    """An outage fails every request alike, so the log gets its cause now and then, and no traceback."""

    said_at = float("-inf")

    def filter(self, record: logging.LogRecord) -> bool:
        if not (record.exc_info and isinstance(error := record.exc_info[1], OUTAGE)):
            return True
        if time.monotonic() - self.said_at < QUIET_SECONDS:
            return False
        self.said_at = time.monotonic()
        record.msg, record.args, record.exc_info = "Requests get 503 until the database is back: %s", (error,), None
        return True


def server_error(request: HttpRequest) -> HttpResponse:
    """Plain text, since a page may need the database."""
    if isinstance(sys.exception(), OUTAGE):
        return unavailable(request.path)
    return reply(request, 500, "server_error", "Something went wrong. The server's log has the details.", page=False)
