"""Makes a browser's POST idempotent: a duplicate gets the stored response of the first request, and runs no view.

Two requests are duplicates if they have the same user, URL, data and key. The key is the `X-Submission-Key` header,
which static/js/submissions.js adds. A plain form's key is its CSRF token, which Django masks anew for each page.
"""

import hmac
import json
import time
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from datetime import timedelta
from threading import BoundedSemaphore
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from monitor.models import Submission
from zygote_site.web.errors import reply
from zygote_site.web.handler import THREADS

RETENTION = timedelta(hours=24)
MAX_SUBMISSIONS_PER_USER = 200
WAIT_TIMEOUT = timedelta(seconds=30)
"""How long after the first request began a duplicate still waits for its response."""
POLL_SECONDS = 0.05
MAX_WAITING_THREADS = THREADS // 3

UPDATE_VIEWS = {
    *("account_change_password", "account_login", "account_logout", "act_on_trigger", "connection", "default_model"),
    *("edit_trigger", "model", "organism_settings", "phenotype_edit", "phenotype_restore", "provider", "team"),
    *("team_member", "trial_action"),
}
"""URL names of views that set a state. Their plain forms must run again when a user goes back to restore that state."""

_waiting_threads = BoundedSemaphore(MAX_WAITING_THREADS)


class IdempotencyMiddleware(MiddlewareMixin):
    """Must come last in `MIDDLEWARE`, so that the CSRF check has passed and the stored response is the view's own."""

    def process_view(self, request: HttpRequest, *unused: Any) -> HttpResponse | None:
        if request.method != "POST" or not (key := _get_key(request)) or not request.user.is_authenticated:
            return None
        digest, cipher = _derive_secrets(request, key)
        while True:
            submission, created = Submission.objects.get_or_create(digest=digest, defaults={"user": request.user})
            if created:
                request.pending_submission = submission, cipher  # type: ignore[attr-defined]
                _prune_submissions(submission.user_id)
                return None
            if submission.response:
                return _decrypt_response(submission.response, cipher)
            if timezone.now() > submission.created_at + WAIT_TIMEOUT or not _wait_poll_interval():
                detail = "This was already submitted, and has not finished. Reload the page to see if it took effect."
                return reply(request, 409, "submission_pending", detail)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if pending := getattr(request, "pending_submission", None):
            submission, cipher = pending
            row = Submission.objects.filter(digest=submission.digest)
            if isinstance(response, HttpResponse) and response.status_code < 400:
                row.update(response=_encrypt_response(response, cipher))
            else:
                row.delete()  # A retry runs the view again.
        return response


def _wait_poll_interval() -> bool:
    """Returns False at once if `MAX_WAITING_THREADS` already wait, so duplicates cannot exhaust the request threads."""
    if not _waiting_threads.acquire(blocking=False):
        return False
    time.sleep(POLL_SECONDS)
    _waiting_threads.release()
    return True


def _get_key(request: HttpRequest) -> str:
    """Returns "" for a request that is not deduplicated."""
    if key := request.headers.get("X-Submission-Key"):
        return key
    match = request.resolver_match
    if not match or getattr(match.func, "csrf_exempt", False) or match.view_name in UPDATE_VIEWS:
        return ""
    if match.namespace == "admin" and not match.view_name.endswith("_add"):
        return ""
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken", "")
    # The cookie's shorter, unmasked value is also a valid token, but it is the same on every page.
    return token if len(token) == CSRF_TOKEN_LENGTH else ""


def _derive_secrets(request: HttpRequest, key: str) -> tuple[str, Fernet]:
    """The request's digest, and the cipher for its response.

    A response may show a new token or link. Its cipher depends on `key`, which is not stored, so the database and
    `SECRET_KEY` together do not reveal it.
    """
    mac = hmac.new(settings.SECRET_KEY.encode(), digestmod="sha512")
    mac.update(ascii((request.user.pk, key, request.get_full_path())).encode())
    for chunk in _read_data(request):
        mac.update(chunk)
    return mac.digest()[:32].hex(), Fernet(urlsafe_b64encode(mac.digest()[32:]))


def _read_data(request: HttpRequest) -> Iterator[bytes]:
    """A multipart body is read in its parsed form, since its boundary differs between duplicates."""
    if request.content_type != "multipart/form-data":
        yield request.body
        return
    yield request.POST.urlencode().encode()
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            yield ascii((field, upload.name, upload.size)).encode()
            yield from upload.chunks()
            upload.seek(0)


def _encrypt_response(response: HttpResponse, cipher: Fernet) -> str:
    head = json.dumps({"status": response.status_code, "headers": dict(response.headers)})
    return cipher.encrypt(zlib.compress(head.encode() + b"\n" + response.content)).decode()


def _decrypt_response(encrypted: str, cipher: Fernet) -> HttpResponse:
    head, _, content = zlib.decompress(cipher.decrypt(encrypted)).partition(b"\n")
    return HttpResponse(content, **json.loads(head))


def _prune_submissions(user_id: int) -> None:
    Submission.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()
    excess = Submission.objects.filter(user=user_id).order_by("-created_at")[MAX_SUBMISSIONS_PER_USER:]
    Submission.objects.filter(pk__in=excess.values("pk")).delete()
