"""The prompt box: its limits, the root's params, and sending."""

from hashlib import sha256
from secrets import token_hex
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from accounts.models import User
from accounts.offers import offers_for
from accounts.pages import SignedIn, faults_into
from genome.registry import needs_model
from monitor.pages.fields import ParamsForm, model_field, number_field, prompt_field
from organisms.access import Need, organism_for
from organisms.actions import send_prompt, settings_of
from organisms.genes import can_go_on, genome_of
from organisms.models import Organism
from organisms.shapes import Limits


class PromptForm(ParamsForm):
    text = prompt_field("Give it a goal")
    key = forms.CharField(widget=forms.HiddenInput, max_length=64, initial=token_hex)

    def __init__(self, user: User, organism: Organism, data: Any = None) -> None:
        super().__init__(data, auto_id="prompt-%s")
        self.offers = offers_for([user.pk])[user.pk]
        self.settings = settings_of(organism)
        root = genome_of(organism).get(organism.root)
        self.lacks_model = not self.offers.default and (root is None or needs_model(root.blueprint))
        self.goes_on = can_go_on(root)
        self.add_params(root)
        self.fields["model"] = model_field(self.offers, fallback=organism.model)
        for name, about in Limits.model_fields.items():
            self.fields[name] = number_field(name, getattr(self.settings, name), whole=about.annotation is int)

    def options(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name != "text"]

    def arguments(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "text": given["text"].replace("\r\n", "\n"),
            "model": given["model"],
            "params": self.given_params(),
            # Sending the same thing again, after a reply was lost, finds the first prompt; an edited one is new.
            "idempotency_key": sha256(ascii(given).encode()).hexdigest(),
            **{name: given[name] for name in Limits.model_fields},
        }


@login_required
@require_POST
def send(request: SignedIn, id: UUID) -> HttpResponse:
    organism = organism_for(request.user, id, Need.PROMPT)
    form = PromptForm(request.user, organism, request.POST)
    if form.is_valid():
        with faults_into(form):
            send_prompt(request.user, organism, **form.arguments())
            return trigger_client_event(HttpResponse(), "sent", {"value": token_hex()})
    return render(request, "monitor/faults.html", {"form": form}, status=400)
