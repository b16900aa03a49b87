"""What the library's pages share. `?team=` says whose library a page is in."""

from typing import Any, cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from accounts.access import role_in
from accounts.models import Role, User
from accounts.offers import offers_for
from genome import access
from genome.access import Entry, Shelf
from genome.model_references import list_model_warnings
from genome.schema import Blueprint

ORIGINS = {"owner": "Yours", "team": "Team", "site": "Site-wide", "operator": "Operator's", "builtin": "Built in"}
MAX_WARNINGS = 10


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def shelf_of(request: HttpRequest, *, change: bool = False) -> Shelf:
    return access.shelf_for(user_of(request), request.GET.get("team"), change=change)


def locate(request: HttpRequest, key: str) -> tuple[Shelf, Entry]:
    shelf = shelf_of(request)
    entry = access.entry_for(user_of(request), shelf, key, request.GET.get("origin"))
    return (Shelf(team=entry.row.team) if entry.row and entry.row.team else shelf), entry


def address(name: str, shelf: Shelf, entry: Entry | None = None, /, **query: str) -> str:
    if shelf.team:
        query["team"] = str(shelf.team.pk)
    if entry and not entry.row:
        query["origin"] = entry.origin
    return reverse(name, args=[entry.row.pk if entry.row else entry.blueprint.name] if entry else [], query=query)


def may_add(user: User, shelf: Shelf) -> bool:
    return not shelf.team or role_in(user, shelf.team.pk) is Role.ADMIN


def page(request: HttpRequest, template: str, shelf: Shelf, status: int = 200, **context: Any) -> HttpResponse:
    context |= {"team": shelf.team, "library_url": address("library", shelf)}
    return render(request, f"genome/{template}", context, status=status)


def warn_of_unknown_models(request: HttpRequest, blueprints: list[Blueprint]) -> None:
    (offers,) = offers_for([user_of(request).pk]).values()
    warnings = [warning for blueprint in blueprints for warning in list_model_warnings(blueprint, offers)]
    for warning in warnings[:MAX_WARNINGS]:
        messages.warning(request, warning)
