"""The example that the first-run page offers to someone without a key."""

from pathlib import Path
from typing import cast

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.models import User
from cells.tissues import folders, transplants

NAME = "lanes"


def folder() -> Path:
    return Path(settings.ASSETS) / "examples" / NAME


@require_POST
@login_required
def start(request: HttpRequest) -> HttpResponse:
    organism = transplants.plant(cast(User, request.user), folders.read(folder() / "tissue", {}), "Lanes")
    return redirect(reverse("organism", args=[organism.pk]) + "#wiring")
