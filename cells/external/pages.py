"""The pages of a user's connections."""

from channels.db import database_sync_to_async
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from accounts.connections import access, actions
from accounts.connections.forms import ConnectionForm
from accounts.connections.models import Connection, Service
from accounts.errors import NotFound
from accounts.pages import SignedIn, faults_into, go_to, posted, public_url
from cells.external import health, searching


@login_required
def connections(request: SignedIn) -> HttpResponse:
    rows = list(access.connections_for(request.user))
    searches = [row for row in rows if row.kind != Service.MCP]
    context = {
        "searches": searches,
        "searching": any(row.enabled for row in searches),
        "wikipedia": searching.wikipedia(),
        "services": [choice for choice in Service.choices if choice[0] != Service.MCP],
        "servers": [row for row in rows if row.kind == Service.MCP],
        "site_servers": list(access.operator_servers()),
        "mcp_url": public_url(request, "/mcp"),
    }
    return render(request, "connections/list.html", context)


@login_required
def add(request: SignedIn, kind: str) -> HttpResponse:
    if kind not in Service.values:
        raise NotFound
    return _form(request, Connection(kind=kind, name="" if kind == Service.MCP else kind))


@login_required
def edit(request: SignedIn, id: int) -> HttpResponse:
    return _form(request, access.connection_for(request.user, id))


def _form(request: SignedIn, connection: Connection) -> HttpResponse:
    form = ConnectionForm(posted(request), connection)
    if form.is_valid():
        with faults_into(form):
            old = connection if connection.pk else None
            saved = actions.save_connection(request.user, old, kind=connection.kind, **form.changes())
            messages.success(request, f"Saved {saved.name}.")
            return go_to(request, "connections")
    if "HX-Request" in request.headers:
        return render(request, "connections/form.html#form", {"form": form})
    form.require_dropped_secret()
    return render(request, "connections/form.html", {"form": form, "connection": connection})


@login_required
@require_POST
def delete(request: SignedIn, id: int) -> HttpResponse:
    actions.delete_connection(request.user, connection := access.connection_for(request.user, id))
    messages.success(request, f"Removed {connection.name}.")
    return redirect("connections")


@login_required
@require_POST
async def try_own(request: SignedIn, id: int) -> HttpResponse:
    load = database_sync_to_async(access.connection_for, thread_sensitive=False)
    return await _tried(request, access.target_of(await load(await request.auser(), id)))


@login_required
@require_POST
async def try_operators(request: SignedIn, name: str) -> HttpResponse:
    if not (target := access.operator_servers().get(name)):
        raise NotFound
    return await _tried(request, target)


async def _tried(request: SignedIn, target: access.Target) -> HttpResponse:
    tested = await health.try_out(target, (await request.auser()).pk)
    return HttpResponse(
        render_to_string("connections/list.html#test_result", {"tested": tested, "left_out": tested.left_out.items()})
    )
