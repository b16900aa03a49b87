"""An organism's settings, name, sharing and end."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from accounts.access import teams_for
from accounts.models import Role, User
from accounts.offers import offers_for
from accounts.pages import SignedIn, faults_into, go_to, posted
from genome.profiles import tool_profiles
from monitor.pages.fields import label_of, model_field, number_field, root_field
from organisms import actions
from organisms.access import Need, organism_for
from organisms.genes import genome_of
from organisms.models import Organism
from organisms.settings import Settings

SETTING = "settings."
HOUR, DAY = 3600, 86400
LIFETIMES = {HOUR: "1 hour", DAY: "1 day", 7 * DAY: "7 days", 30 * DAY: "30 days", 365 * DAY: "1 year"}
SECTIONS = {
    "General": "",
    "Limits": "What one prompt may use, across all its cells. A prompt can set its own money, tokens and turns.",
    "Energy": "Energy steers how the team grows. The limits are what guarantee an end.",
    "Work": "What cells may use, and how their work is kept and valued.",
}


def _section_of(name: str) -> str:
    if not name.startswith(SETTING):
        return "General"
    if any(word in name for word in ("energy", "cost_per", "biomass", "compact")):
        return "Energy"
    return "Limits" if name.startswith(SETTING + "max_") else "Work"


def _setting_field(name: str, schema: dict[str, Any], value: Any) -> forms.Field:
    """Drawn from the setting's JSON schema, so that a new setting needs no work here."""
    kind = schema.get("anyOf", [schema])[0]
    common = {"label": label_of(name), "help_text": schema.get("description", ""), "initial": value, "required": False}
    if kind.get("type") in ("integer", "number"):
        return number_field(name, value, kind["type"] == "integer", schema.get("description", ""))
    if name == "tool_profiles":
        choices = [(profile, profile) for profile in sorted({*tool_profiles(), *value})]
        return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **common)
    if "enum" in kind:
        return forms.ChoiceField(choices=[(choice, choice) for choice in kind["enum"]], **common)
    fields = {"boolean": forms.BooleanField, "string": forms.CharField}
    return fields.get(kind.get("type"), forms.JSONField)(**common)


class RenameForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autocomplete": "off"}))


class SettingsForm(RenameForm):
    def __init__(self, user: User, organism: Organism, data: Any) -> None:
        super().__init__(data, initial={"name": organism.name})
        offers = offers_for([user.pk])[user.pk]
        self.fields["model"] = model_field(offers, organism.model)
        self.fields["model"].help_text = "Each payer's own model of this name is used."
        root = self.fields["root"] = root_field(genome_of(organism), organism.root)
        root.disabled, root.help_text = organism.prompts.exists(), "Fixed once the first prompt is sent."
        ttl = organism.ttl_seconds
        lifetimes = ({ttl: f"{ttl:,} seconds"} if ttl else {}) | LIFETIMES
        self.fields["ttl_seconds"] = forms.IntegerField(
            label="Time to live",
            required=False,
            initial=ttl,
            help_text="It is decomposed this long after its last use, and never during a prompt.",
            widget=forms.Select(choices=[("", "Until someone decomposes it"), *sorted(lifetimes.items())]),
        )
        values = actions.settings_of(organism).model_dump(mode="json")
        for name, schema in Settings.model_json_schema()["properties"].items():
            self.fields[SETTING + name] = _setting_field(name, schema, values[name])
        judges = model_field(offers, values["judge_model"]).widget.choices[1:]
        self.fields[SETTING + "judge_model"].widget = forms.Select(choices=[("", "The prompt's"), *judges])

    def sections(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        return [(title, about, [f for f in self if _section_of(f.name) == title]) for title, about in SECTIONS.items()]

    def changes(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        settings = {name: given.pop(SETTING + name) for name in Settings.model_fields}
        return given | {"settings": {name: None if value == "" else value for name, value in settings.items()}}


class ShareForm(forms.Form):
    def __init__(self, user: User, organism: Organism, data: Any) -> None:
        super().__init__(data, auto_id="share-%s")
        teams = {organism.team} if organism.team else set()
        if organism.owner_id == user.pk:
            teams |= {team for team in teams_for(user) if team.role != Role.VIEWER}  # type: ignore[attr-defined]
        self.teams = sorted(teams, key=lambda team: team.name.lower())
        self.fields["team"] = forms.IntegerField(required=False)
        self.fields["reveal_sources"] = forms.BooleanField(required=False)


@login_required
def settings(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.MANAGE)
    form = SettingsForm(request.user, organism, posted(request))
    if form.is_valid():
        with faults_into(form):
            actions.update_organism(request.user, organism, **form.changes())
            messages.success(request, "Saved. The settings apply from the next prompt.")
            return go_to(request, "organism", id)
    return render(request, "monitor/settings.html", {"organism": organism, "form": form})


@login_required
def rename(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.MANAGE)
    form = RenameForm(posted(request), initial={"name": organism.name}, auto_id="rename-%s")
    if form.is_valid():
        with faults_into(form):
            actions.update_organism(request.user, organism, **form.cleaned_data)
            return HttpResponseClientRefresh()
    return render(request, "monitor/dialogs/rename.html", {"form": form})


@login_required
def share(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.MANAGE)
    form = ShareForm(request.user, organism, posted(request))
    if form.is_valid():
        with faults_into(form):
            team = actions.update_organism(request.user, organism, **form.cleaned_data).team
            messages.success(request, f"Shared with {team.name}." if team else "It is no longer shared.")
            # A team admin who unshares another's organism can no longer see it.
            mine = team or organism.owner_id == request.user.pk
            return HttpResponseClientRefresh() if mine else go_to(request, "organisms")
    return render(request, "monitor/dialogs/share.html", {"organism": organism, "form": form})


@login_required
def decompose(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.MANAGE)
    if request.method != "POST":
        return render(request, "monitor/dialogs/decompose.html", {"organism": organism})
    actions.decompose(request.user, organism)
    messages.success(request, f"“{organism.name}” was decomposed.")
    return go_to(request, "organisms")
