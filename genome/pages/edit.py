"""Changing the library: the editor, imports, restoring and deleting."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from accounts.access import models_for, teams_for
from accounts.errors import Conflict, Invalid
from accounts.models import Role
from genome import access, actions, limits
from genome.access import Entry, Shelf
from genome.forms import FieldEditor, ImportForm, YamlEditor
from genome.models import Phenotype
from genome.pages.common import address, locate, page, shelf_of, user_of, warn_of_unknown_models
from genome.yaml_files import read_documents

EDITORS: dict[str, type[FieldEditor | YamlEditor]] = {"fields": FieldEditor, "yaml": YamlEditor}


@login_required
def new(request: HttpRequest) -> HttpResponse:
    return _editor(request, shelf_of(request, change=True), {}, "New phenotype")


@login_required
def copy(request: HttpRequest, key: str) -> HttpResponse:
    shelf, entry = locate(request, key)
    name = request.GET.get("name") or entry.blueprint.name[: limits.NAME - len("_copy")] + "_copy"
    verb = "Customise" if name == entry.blueprint.name else "Copy"
    return _editor(request, shelf, entry.blueprint.dump() | {"name": name}, f"{verb} {entry.blueprint.name}")


@login_required
def edit(request: HttpRequest, id: int) -> HttpResponse:
    row = access.phenotype_for(user_of(request), id, change=True)
    return _editor(request, _shelf_around(request, row), row.blueprint.dump(), f"Edit {row.name}", row)


def _editor(
    request: HttpRequest, shelf: Shelf, start: dict[str, Any], heading: str, row: Phenotype | None = None
) -> HttpResponse:
    sent = request.POST
    mode = "yaml" if sent.get("mode") == "yaml" else "fields"
    form = EDITORS[mode](sent or None, initial=EDITORS[mode].initial_from(start))
    version = int(sent["version"][:9]) if sent.get("version", "").isdecimal() else row.version if row else None
    note = "".join(filter(str.isprintable, sent.get("note", "")[:200]))
    if form.is_valid() and "switch" not in sent:
        try:
            if row:
                saved = actions.update_phenotype(user_of(request), row.pk, form.draft, version=version, note=note)
            else:
                saved = actions.save_phenotype(user_of(request), form.draft, sent.get("team"), note=note)
            return _saved(request, saved, unchanged=row is not None and saved.version == row.version)
        except Conflict as conflict:
            if row and conflict.code == "stale_version":
                version = row.version
                form.show_stale_version(conflict)
            else:
                form.show(Invalid.field("name", conflict.detail))
    elif "switch" in sent and form.draft is not None:
        mode = "fields" if mode == "yaml" else "yaml"
        form = EDITORS[mode](initial=EDITORS[mode].initial_from(form.draft))
    return page(
        request,
        "editor.html",
        shelf,
        400 if form.errors else 200,
        form=form,
        mode=mode,
        heading=heading,
        row=row,
        version=version,
        note=note,
        models=models_for(user_of(request)).values_list("name", flat=True),
        teams=[] if row else [team for team in teams_for(user_of(request)) if team.role == Role.ADMIN],  # type: ignore[attr-defined]
        chosen_team=sent.get("team", str(shelf.team.pk) if shelf.team else ""),
        cancel_url=address("phenotype", shelf, Entry.of(row)) if row else address("library", shelf),
    )


def _shelf_around(request: HttpRequest, row: Phenotype) -> Shelf:
    return access.shelf_for(user_of(request), row.team_id)


def _saved(request: HttpRequest, row: Phenotype, *, unchanged: bool = False) -> HttpResponse:
    done = f"Saved version {row.version}. The next cell spawned will use it."
    messages.success(request, "Nothing had changed." if unchanged else done)
    warn_of_unknown_models(request, [row.blueprint])
    return redirect(address("phenotype", _shelf_around(request, row), Entry.of(row)))


@login_required
@require_POST
def restore(request: HttpRequest, id: int, version: int) -> HttpResponse:
    return _saved(request, actions.restore_version(user_of(request), id, version))


@login_required
@require_POST
def delete(request: HttpRequest, id: int) -> HttpResponse:
    row = access.phenotype_for(user_of(request), id)
    actions.delete_phenotype(user_of(request), id)
    messages.success(request, f"Deleted {row.name}.")
    return redirect(address("library", _shelf_around(request, row)))


@login_required
def import_file(request: HttpRequest) -> HttpResponse:
    shelf = shelf_of(request, change=True)
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file, text = form.cleaned_data["file"], form.cleaned_data["yaml"]
        field = "file" if file else "yaml"
        try:
            if bool(file) == bool(text.strip()):
                raise Invalid.field("yaml", "Either choose a file or paste YAML.")
            documents = read_documents(file.read(limits.BYTES + 1) if file else text)
            rows = actions.import_phenotypes(
                user_of(request), documents, shelf.team, replace=form.cleaned_data["replace"]
            )
            messages.success(request, f"Imported {len(rows)} phenotype{pluralize(len(rows))}.")
            warn_of_unknown_models(request, [row.blueprint for row in rows])
            return redirect(address("library", shelf))
        except Invalid as error:
            for place, faults in error.fields.items():
                form.add_error(field, ("" if place == "yaml" else f"{place}: ") + " ".join(faults))
        except Conflict as conflict:
            form.add_error("replace", f"{conflict.detail} Tick this to replace it.")
    return page(request, "import.html", shelf, 400 if form.errors else 200, form=form)
