from textwrap import shorten

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.offers import offers_for
from accounts.pages import SignedIn, faults_into, posted
from monitor.setup.forms import PromptForm
from organisms.actions import create_organism, send_prompt, settings_of
from organisms.models import Organism

EXAMPLES = {
    "Weigh a decision": (
        "Should a team of five keep its monolith or split it into services? Have one cell argue each side, "
        "then give me a verdict and what would change it."
    ),
    "Attack a claim": (
        "Test the claim that people use only ten percent of their brains. Attack it from three different angles, "
        "and tell me whether it survives."
    ),
    "Hold a contest": (
        "Name a bakery that opens only at night. Have three cells each propose a name and a slogan without seeing "
        "the others, then pick the best and say why."
    ),
}


@login_required
def first_prompt(request: SignedIn) -> HttpResponse:
    user, form = request.user, PromptForm(posted(request))
    if not (offer := offers_for([user.pk])[user.pk].default):
        return redirect("first_run")
    if form.is_valid():
        text = form.cleaned_data["text"]
        title = next((title for title, example in EXAMPLES.items() if example == text), None)
        with faults_into(form), transaction.atomic():
            organism = create_organism(user, title or shorten(text[:200], 60, placeholder="…"))
            send_prompt(user, organism, text)
            return redirect("organism", organism.pk)
    context = {"form": form, "examples": EXAMPLES.items(), "offer": offer, "limits": settings_of(Organism())}
    return render(request, "setup/first_prompt.html", context | {"first_run": True})
