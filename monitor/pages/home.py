"""The home page and the switcher: finding an organism, and starting one."""

from textwrap import shorten
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.errors import Refusal
from accounts.listing import Listing
from accounts.models import User
from accounts.offers import offers_for
from accounts.pages import SignedIn, faults_into, go_to, posted
from cells.models import Cell
from cells.portable import import_file
from genome.library import libraries
from monitor.pages.fields import ParamsForm, model_field, number_field, prompt_field, root_field
from organisms.access import listed_for, organisms_for
from organisms.actions import create_organism, send_prompt, settings_of
from organisms.models import Organism, Prompt, Status
from organisms.text import clean

CARDS = 24
SWITCHER_ROWS = 30
NAME_FROM_GOAL = 64


class SeedForm(forms.Form):
    """What every new organism is given."""

    def __init__(self, user: User, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.offers = offers_for([user.pk])[user.pk]
        self.library = libraries([(user.pk, None)])[user.pk, None]
        self.fields["root"] = root_field(self.library)
        self.fields["model"] = model_field(self.offers)


class NameForm(SeedForm):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))


class GoalForm(SeedForm, ParamsForm):
    text = prompt_field("Ask a question, or describe a piece of work")

    def __init__(self, user: User, data: Any = None, root: str = "stem") -> None:
        super().__init__(user, data)
        self.add_params(self.library.get(root))
        self.settings = settings_of(Organism())
        self.fields["max_cost_usd"] = number_field("max_cost_usd", self.settings.max_cost_usd, whole=False)
        self.fields["max_cost_usd"].help_text = "For each prompt to this organism."

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in ("root", "model", "max_cost_usd")]


class ImportForm(forms.Form):
    file = forms.FileField(
        label="JSON export",
        help_text="It becomes a new organism of your own, at rest.",
        widget=forms.FileInput({"accept": ".json,application/json"}),
    )


def _found(request: SignedIn) -> Listing[Organism]:
    words = clean(request.GET.get("q", "")).strip()[:200]
    return listed_for(request.user).filter(name__icontains=words).order_by("-last_used_at", "-id")


def _with_status(organisms: QuerySet[Organism]) -> QuerySet[Organism]:
    latest = Prompt.objects.filter(organism=OuterRef("pk")).order_by("-seq")
    started = latest.exclude(status=Status.QUEUED)
    return organisms.annotate(
        status=Subquery(started.values("status")[:1]), goal=Subquery(latest.values(goal=Left("text", 200))[:1])
    )


def _cards(request: SignedIn) -> dict[str, Any]:
    asked = request.GET.get("page", "")
    page = max(int(asked), 1) if asked.isdecimal() and len(asked) < 5 else 1
    mine = {"organism": OuterRef("pk")}
    cost = Prompt.objects.filter(**mine).values("organism").annotate(total=Sum("cost_usd")).values("total")
    cells = Cell.objects.filter(**mine).order_by("-number").values("number")[:1]
    rows: QuerySet[Any] = _with_status(_found(request)[(page - 1) * CARDS : page * CARDS + 1]).select_related("team")
    cards = list(rows.annotate(cost=Subquery(cost), cell_count=Subquery(cells)))
    return {"cards": cards[:CARDS], "page": page, "has_older": len(cards) > CARDS}


@login_required
def home(request: SignedIn) -> HttpResponse:
    if not (offers_for([request.user.pk])[request.user.pk].default or organisms_for(request.user).exists()):
        return redirect("first_run")
    return organisms(request)


@login_required
def organisms(request: SignedIn) -> HttpResponse:
    form = GoalForm(request.user, posted(request), request.POST.get("root", "stem"))
    if form.is_valid():
        given = form.cleaned_data
        text = given["text"].replace("\r\n", "\n")
        name = shorten(text[:1000], NAME_FROM_GOAL, placeholder="…")
        with faults_into(form), transaction.atomic():
            # A script without spaces cannot be cut between words.
            name = text[:NAME_FROM_GOAL] if name == "…" else name
            settings = {"max_cost_usd": given["max_cost_usd"]}
            organism = create_organism(request.user, name, given["root"], given["model"], settings=settings)
            send_prompt(request.user, organism, text, params=form.given_params())
            return go_to(request, "organism", organism.id)
    if form.is_bound:
        return render(request, "monitor/faults.html", {"form": form}, status=400)
    return render(request, "monitor/home.html", {"form": form, "q": request.GET.get("q", ""), **_cards(request)})


@login_required
def root_params(request: SignedIn) -> HttpResponse:
    form = GoalForm(request.user, root=request.GET.get("root", ""))
    return render(request, "monitor/prompt_box.html#params", {"form": form})


@login_required
def switcher(request: SignedIn) -> HttpResponse:
    context = {"organisms": _with_status(_found(request)[:SWITCHER_ROWS]), "current": request.GET.get("current")}
    return render(request, "monitor/switcher_list.html", context)


@login_required
def new(request: SignedIn) -> HttpResponse:
    form = NameForm(request.user, posted(request), auto_id="new-%s")
    if form.is_valid():
        with faults_into(form):
            return go_to(request, "organism", create_organism(request.user, **form.cleaned_data).id)
    return render(request, "monitor/dialogs/new.html", {"form": form})


@login_required
def import_(request: SignedIn) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None, auto_id="import-%s")
    if form.is_valid():
        try:
            return go_to(request, "organism", import_file(request.user, form.cleaned_data["file"]).id)
        except Refusal as refusal:
            # The detail names the place in the file, which `faults_into` would drop.
            form.add_error("file", f"Nothing was imported. {refusal.detail.removeprefix('file: ')}")
    return render(request, "monitor/dialogs/import.html", {"form": form})
