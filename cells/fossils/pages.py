"""The page of fossils, and the suggestions on the library's page."""

from datetime import UTC, datetime

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.errors import Conflict
from accounts.pages import SignedIn
from cells.fossils import access
from cells.fossils.actions import accept_suggestion
from cells.fossils.suggestions import suggestions
from cells.life.appraisal import WARN_BELOW
from genome.pages.common import address, may_add, shelf_of
from genome.yaml_files import write_yaml
from organisms.access import listed_for, organisms_for
from organisms.text import clean

ON_A_PAGE = 40
ORGANISMS_OFFERED = 200


class SearchForm(forms.Form):
    organism = forms.UUIDField(required=False)
    before = forms.IntegerField(required=False, min_value=0, max_value=2**62)


@login_required
@require_safe
def fossils(request: SignedIn) -> HttpResponse:
    form, query = SearchForm(request.GET), clean(request.GET.get("q", "").strip()[:200])
    form.full_clean()
    chosen, before = form.cleaned_data.get("organism"), form.cleaned_data.get("before")
    wanted = access.fossils_for(request.user, chosen, query)
    found = list((wanted.filter(id__lt=before) if before else wanted)[: ON_A_PAGE + 1])
    shown, mine = found[:ON_A_PAGE], organisms_for(request.user).values_list("pk", "name")
    names = dict(listed_for(request.user).order_by("-last_used_at")[:ORGANISMS_OFFERED].values_list("pk", "name"))
    names |= dict(mine.filter(pk__in=[chosen] if chosen else {fossil.organism_id for fossil in shown}))
    held = access.quarantined(shown)
    sources = {digest: write_yaml(blueprint.dump()) for digest, blueprint in access.blueprints_of(shown).items()}
    rows = [
        {
            "fossil": fossil,
            "organism": names.get(fossil.organism_id),
            "died": datetime.fromtimestamp(fossil.at, UTC),
            "held": fossil.pk in held,
            "weak": min(fossil.quality or 0, fossil.intent or 0) < WARN_BELOW,
            "flags": [flag.replace("_", " ") for flag in fossil.flags],
            "blueprint": sources.get(fossil.gene, ""),
        }
        for fossil in shown
    ]
    search = {"q": query, "organism": chosen or ""}
    older = len(found) > ON_A_PAGE and reverse("fossils", query=search | {"before": shown[-1].pk})
    context = {"rows": rows, "query": query, "chosen": chosen, "organisms": names, "older": older}
    return render(request, "fossils/list.html", context)


@login_required
@require_safe
def suggested(request: SignedIn) -> HttpResponse:
    library = shelf_of(request)
    context = {
        "suggestions": [(each, write_yaml(each.blueprint.dump())) for each in suggestions(library)],
        "team": library.team,
        "may_add": may_add(request.user, library),
    }
    return render(request, "fossils/suggestions.html", context)


@login_required
@require_POST
def accept(request: SignedIn, digest: str) -> HttpResponse:
    library = shelf_of(request, change=True)
    try:
        saved = accept_suggestion(request.user, digest, library.team.pk if library.team else None)
        messages.success(request, f"Saved {saved.name}.")
    except Conflict as refusal:
        messages.warning(request, refusal.detail)
    return redirect(address("library", library))
