"""The shape of every REST list and error."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.errors import Forbidden, Invalid, NotFound, Refusal

REMEDIES = {
    "not_authenticated": " Send Authorization: Bearer TOKEN; make one at /tokens/.",
    "unsupported_media_type": " Send JSON as Content-Type: application/json, and a file as multipart/form-data.",
}

logger = logging.getLogger(__name__)


class Pages(CursorPagination):
    """Pages by key on the view's `ordering`, so that a late page costs no more than the first."""

    page_size = 200
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str, ...]:
        ordering = getattr(view, "ordering", None) or "pk"
        return (ordering,) if isinstance(ordering, str) else tuple(ordering)

    def get_page_size(self, request: Request) -> int:
        limit = request.query_params.get("limit", str(self.page_size))
        if not (limit.isdecimal() and len(limit) < 10 and int(limit)):
            raise Invalid.field("limit", f"Give a whole number from 1 to {self.max_page_size}.")
        return min(int(limit), self.max_page_size)

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and request.query_params["cursor"] and not any(cursor):
            raise ValueError  # what is not base64 decodes to nothing, which would start the list again
        return cursor

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except ValueError, django.ValidationError, exceptions.NotFound:
            raise Invalid.field("cursor", "Use the `next` address of the page before.") from None

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": ["string", "null"], "format": "uri"}},
        }


def error_response(error: Exception, context: dict[str, Any]) -> Response:
    if refusal := _as_refusal(error):
        body: dict[str, Any] = {"code": refusal.code, "detail": refusal.detail}
        if refusal.status == 400:
            body["fields"] = getattr(refusal, "fields", {})
        return Response(body, refusal.status, headers=refusal.headers)
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": getattr(error, "auth_header", ""), "Retry-After": getattr(error, "wait", "")}
        code = getattr(error.detail, "code", error.default_code)
        body = {"code": code, "detail": f"{error.detail}{REMEDIES.get(code, '')}"}
        return Response(body, error.status_code, headers={name: str(text) for name, text in headers.items() if text})
    if isinstance(error, OperationalError | InterfaceError):
        raise error  # the site's handler answers 503
    logger.error("A REST request failed", exc_info=error)
    return Response({"code": "server_error", "detail": "Something went wrong. The server's log has the cause."}, 500)


def _as_refusal(error: Exception) -> Refusal | None:
    match error:
        case Refusal():
            return error
        case Http404() | exceptions.NotFound():
            return NotFound()
        case django.PermissionDenied():
            return Forbidden("You may not do this.")
        case exceptions.ValidationError():
            fields: dict[str, list[str]] = {}
            for name, fault in _faults(error.detail):
                fields.setdefault(name, []).append(fault)
            return Invalid(fields)
        case exceptions.ParseError():
            return Invalid.field("body", str(error.detail), code="parse_error")
        case RecursionError():
            return Invalid.field("body", "It is nested too deeply.")
        case django.RequestDataTooBig():
            return Invalid.field("body", "It is too large.", code="too_large")
    return None


def _faults(detail: Any, *path: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, *path, *([] if name == "non_field_errors" else [str(name)]))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _faults(inner, *path, *([] if isinstance(inner, str) else [str(index)]))
    else:
        yield ".".join(path) or "body", str(detail)
