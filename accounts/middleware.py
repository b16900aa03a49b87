from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from accounts.allowance import admit
from accounts.errors import Busy, Refusal


class KeepsMethod(HttpResponsePermanentRedirect):
    status_code = 308


class SlashMiddleware(CommonMiddleware):
    """After a 301 for a missing slash, a client would repeat a POST as a GET, and take the list for success."""

    response_redirect_class = KeepsMethod


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal that a page raised, and counts a form against its sender's allowance."""

    def process_view(self, request: HttpRequest, *unused: Any) -> HttpResponse | None:
        try:
            if request.method == "POST" and not request.path.startswith("/api/"):
                admit(request.user, request.META.get("CONTENT_LENGTH"))
        except Busy as busy:
            return self.process_exception(request, busy)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        return render(request, "error.html", {"status": error.status, "detail": error.detail}, status=error.status)
