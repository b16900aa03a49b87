"""Reading the library: the list, one phenotype, its history, and exports."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from accounts.access import teams_for
from genome import access
from genome.access import Entry, Shelf
from genome.groups import grouped, is_a_root
from genome.history import differences
from genome.library import broken_files
from genome.pages.common import ORIGINS, address, locate, may_add, page, shelf_of, user_of
from genome.schema import Blueprint
from genome.yaml_files import export, write_yaml

VERSIONS_ON_A_PAGE = 20


@login_required
@require_safe
def library(request: HttpRequest) -> HttpResponse:
    user, shelf, query = user_of(request), shelf_of(request), request.GET.get("q", "").strip()[:200]
    groups = grouped(entry for entry in access.entries(shelf) if _matches(entry.blueprint, query))
    return page(
        request,
        "library.html",
        shelf,
        query=query,
        groups=[
            (*group, [{"blueprint": entry.blueprint, "url": address("phenotype", shelf, entry)} for entry in entries])
            for group, entries in groups.items()
        ],
        has_own=shelf.rows.exists(),
        teams=teams_for(user).order_by("name"),
        may_add=may_add(user, shelf),
        broken=broken_files() if user.is_superuser else [],
        urls={name: address(f"library_{name}", shelf) for name in ("new", "import", "export")},
    )


def _matches(blueprint: Blueprint, query: str) -> bool:
    texts = (blueprint.name, blueprint.description, blueprint.kind, *blueprint.tools, *blueprint.tool_profiles)
    text = " ".join(texts).casefold()
    return all(word in text for word in query.casefold().split())


def _heading(request: HttpRequest, shelf: Shelf, entry: Entry) -> dict[str, Any]:
    """What the top of a phenotype's pages shows."""
    user = user_of(request)
    namesakes = access.layers(shelf, [entry.blueprint.name])
    at = next((at for at, other in enumerate(namesakes) if other.origin == entry.origin), 0)
    urls = {name: address(f"phenotype_{name}", shelf, entry) for name in ("export", "copy", "history")}
    return {
        "blueprint": entry.blueprint,
        "row": entry.row,
        "origin": ORIGINS[entry.origin],
        "may_change": access.may_change(user, entry.row),
        "may_start": not shelf.team and entry == namesakes[-1] and is_a_root(entry),
        "may_customise": entry.origin not in ("owner", "team") and entry == namesakes[-1] and may_add(user, shelf),
        "replaces": address("phenotype", shelf, namesakes[at - 1]) if at else "",
        "replaced_by": address("phenotype", shelf, namesakes[-1]) if at < len(namesakes) - 1 else "",
        "urls": urls
        | {
            "self": address("phenotype", shelf, entry),
            "customise": address("phenotype_copy", shelf, entry, name=entry.blueprint.name),
        },
    }


@login_required
@require_safe
def phenotype(request: HttpRequest, key: str) -> HttpResponse:
    shelf, entry = locate(request, key)
    data = entry.blueprint.dump()
    structure = {name: data[name] for name in ("output_schema", "tool", "cells", "edges") if name in data}
    return page(
        request,
        "phenotype.html",
        shelf,
        structure=write_yaml(structure) if structure else "",
        yaml=export([entry.blueprint]),
        params=list(entry.blueprint.params.items()),
        **_heading(request, shelf, entry),
    )


@login_required
@require_safe
def history(request: HttpRequest, key: str) -> HttpResponse:
    shelf, entry = locate(request, key)
    versions = entry.row.versions.select_related("author").order_by("-version") if entry.row else None
    shown = Paginator(versions if versions is not None else [], VERSIONS_ON_A_PAGE).get_page(request.GET.get("page"))
    before = {}
    if versions is not None:
        earlier = versions.filter(version__in=[version.version - 1 for version in shown])
        before = {version.version + 1: version for version in earlier}
    changes = [(version, differences(before.get(version.version), version)) for version in shown]
    return page(request, "history.html", shelf, changes=changes, shown=shown, **_heading(request, shelf, entry))


@login_required
@require_safe
def export_one(request: HttpRequest, key: str) -> HttpResponse:
    blueprint = locate(request, key)[1].blueprint
    return _download(blueprint.name, [blueprint])


@login_required
@require_safe
def export_all(request: HttpRequest) -> HttpResponse:
    return _download("phenotypes", [row.blueprint for row in shelf_of(request).rows.order_by("name")])


def _download(name: str, blueprints: list[Blueprint]) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.yaml"'}
    return HttpResponse(export(blueprints), content_type="application/yaml; charset=utf-8", headers=headers)
