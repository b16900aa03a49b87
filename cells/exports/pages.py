"""The dialog that waits for an export."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.pages import SignedIn
from cells.exports.access import export_for
from cells.exports.actions import start_export
from cells.exports.models import Format
from organisms.access import organism_for


@login_required
@require_POST
def start(request: SignedIn, id: UUID) -> HttpResponse:
    export = start_export(request.user, organism_for(request.user, id), Format.JSON)
    return render(request, "exports/dialog.html", {"export": export})


@login_required
def progress(request: SignedIn, id: UUID) -> HttpResponse:
    return render(request, "exports/dialog.html#progress", {"export": export_for(request.user, id)})
