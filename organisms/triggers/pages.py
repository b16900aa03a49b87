from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.errors import NotFound
from accounts.models import User
from accounts.offers import offers_for
from accounts.pages import SignedIn, faults_into, posted, public_url
from organisms.access import Need, may, organism_for
from organisms.log import Json
from organisms.models import HELD, Organism, Prompt, Status
from organisms.triggers import actions
from organisms.triggers.access import trigger_for, triggers_of
from organisms.triggers.models import SCHEDULE, WEBHOOK
from organisms.triggers.shapes import TriggerChange, trigger_json
from organisms.triggers.times import in_words, zones


class TriggerForm(forms.Form):
    name = forms.CharField(required=False, max_length=200)
    text = forms.CharField(label="Prompt", widget=forms.Textarea({"rows": 4}))
    cron = forms.CharField(
        label="When",
        help_text="Minute, hour, day, month and weekday: 0 9 * * MON-FRI is 9:00 on working days. Or @hourly, @daily.",
        widget=forms.TextInput({"class": "mono", "autocomplete": "off", "spellcheck": "false"}),
    )
    time_zone = forms.CharField(help_text="The cap's day begins at midnight there.", widget=forms.Select())
    daily_cap_usd = forms.FloatField(label="Daily cap (USD)", help_text="Most that its prompts may spend in one day.")
    daily_cap_tokens = forms.IntegerField(label="Daily cap (tokens)", help_text="This is what bounds a free model.")
    max_cost_usd = forms.FloatField(label="For one prompt (USD)", required=False, help_text="Empty: the organism's.")
    model = forms.CharField(required=False, widget=forms.Select())
    params = forms.JSONField(required=False, help_text="For the root, as JSON.", widget=forms.Textarea({"rows": 1}))

    def __init__(self, user: User, kind: str, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial | {"params": initial["params"] or None})
        models = sorted({*offers_for([user.pk])[user.pk].saved, initial["model"] or ""} - {""})
        self.fields["model"].widget.choices = [("", "The organism's"), *((name, name) for name in models)]
        self.fields["time_zone"].widget.choices = [(name, name.replace("_", " ")) for name in zones().values()]
        if kind == WEBHOOK:
            del self.fields["cron"]
            self.fields["text"].required = False
            self.fields["text"].help_text = "The body of each call goes after it. Without it, the body is the prompt."

    def clean_params(self) -> Any:
        return self.cleaned_data["params"] or {}


def _describe_status(prompt: Prompt) -> str:
    if prompt.status == Status.DONE and prompt.stop_reason != "answered":
        return f"partial answer, at its {prompt.stop_reason} limit"
    return HELD if prompt.stop_reason == HELD else prompt.status


def _list(request: SignedIn, organism: Organism, secret_of: UUID | None = None, secret: str = "") -> HttpResponse:
    site, rows = public_url(request, ""), []
    for trigger in triggers_of(organism):
        last = trigger.firings.select_related("prompt").exclude(prompt=None).order_by("-id").first()
        shown: Json = {"mine": trigger.payer_id == request.user.pk, "when": trigger.cron and in_words(trigger.cron)}
        shown |= {"last": last, "last_status": last and last.prompt and _describe_status(last.prompt)}
        rows.append(trigger_json(trigger, site, secret if trigger.pk == secret_of else None) | shown)
    allowed = {"prompt": may(request.user, organism, Need.PROMPT), "manage": may(request.user, organism, Need.MANAGE)}
    return render(request, "triggers/list.html", {"organism": organism, "triggers": rows, "may": allowed})


@login_required
def triggers(request: SignedIn, id: UUID) -> HttpResponse:
    return _list(request, organism_for(request.user, id))


@login_required
@never_cache
def new(request: SignedIn, id: UUID, kind: str) -> HttpResponse:
    organism = organism_for(request.user, id, Need.PROMPT)
    if kind not in (SCHEDULE, WEBHOOK):
        raise NotFound
    form = TriggerForm(request.user, kind, posted(request), dict(TriggerChange()) | {"cron": "0 9 * * *"})
    if form.is_valid():
        with faults_into(form):
            trigger, secret = actions.create_trigger(request.user, organism, kind=kind, **form.cleaned_data)
            return _list(request, organism, trigger.pk, secret) if secret else redirect("triggers", id)
    return render(request, "triggers/form.html", {"organism": organism, "form": form, "kind": kind})


@login_required
def edit(request: SignedIn, id: UUID) -> HttpResponse:
    trigger = trigger_for(request.user, id, Need.PROMPT)
    form = TriggerForm(request.user, trigger.kind, posted(request), vars(trigger))
    if form.is_valid():
        with faults_into(form):
            actions.update_trigger(request.user, trigger, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("triggers", trigger.organism_id)
    context = {"organism": trigger.organism, "form": form, "kind": trigger.kind, "trigger": trigger}
    return render(request, "triggers/form.html", context)


@login_required
@never_cache
@require_POST
def act(request: SignedIn, id: UUID, verb: str) -> HttpResponse:
    trigger = trigger_for(request.user, id)
    match verb:
        case "start" | "stop":
            actions.update_trigger(request.user, trigger, enabled=verb == "start")
        case "delete":
            actions.delete_trigger(request.user, trigger)
        case "secret":
            return _list(request, trigger.organism, trigger.pk, actions.renew_secret(request.user, trigger))
        case _:
            raise NotFound
    return redirect("triggers", trigger.organism_id)
