"""What the pages of accounts, and those built on them, have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from accounts.errors import Conflict, Invalid
from accounts.models import User


class SignedIn(HttpRequest):
    user: User


def posted(request: HttpRequest) -> dict | None:
    """The data to bind a form to: None for a GET."""
    return request.POST if request.method == "POST" else None


@contextmanager
def faults_into(form: forms.BaseForm) -> Iterator[None]:
    """Puts an action's refusal beside the fields it names, and goes on after the block."""
    try:
        yield
    except Invalid as error:
        for name, faults in error.fields.items():
            # A form may name its field for `settings.max_cost_usd` with or without the prefix.
            field = next((each for each in (name, name.removeprefix("settings.")) if each in form.fields), None)
            form.add_error(field, forms.ValidationError(list(faults)))
    except Conflict as error:
        form.add_error(None, error.detail)


def public_url(request: HttpRequest, path: str) -> str:
    return (settings.ZYGOTE_URL or f"{request.scheme}://{request.get_host()}") + path


def go_to(request: HttpRequest, name: str, *arguments: object) -> HttpResponse:
    """A redirect of the whole page, whether or not htmx sent the request."""
    response = redirect(name, *arguments)
    return HttpResponseClientRedirect(response.url) if "HX-Request" in request.headers else response
