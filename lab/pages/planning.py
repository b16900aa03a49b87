"""The forms that start a trial or an improvement. Each change is planned, so the limit is on show before the start."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import NAMESPACE_URL, uuid4, uuid5

from django import forms
from django.contrib.auth.decorators import login_required
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect
from pydantic import ValidationError

from accounts.errors import Invalid
from accounts.offers import Offers, offers_for
from accounts.pages import SignedIn
from genome.groups import root_choices
from lab import actions
from lab.api.files import attachment
from lab.improvement.plan import NewImprovement, improvable, plan_improvement
from lab.trials.plan import MOST_VARIANTS, NewTrial, Plan, Terms, library_of, plan_trial
from lab.trials.report import plan_shape
from lab.trials.task_files import MOST_BYTES, SAMPLE
from organisms.log import Json
from organisms.models import Prompt

PAST_PROMPTS = 50
SCORERS = [
    ("", "What suits each task"),
    ("exact", "Exact match"),
    ("contains", "Contains the expected text"),
    ("number", "A number within a tolerance"),
    ("script", "A script"),
    ("judge", "A judge"),
]


def _number(label: str, help_text: str = "", initial: float | None = None, **attributes: object) -> forms.Field:
    widget = forms.NumberInput({"min": 1} | attributes)
    return forms.CharField(label=label, help_text=help_text, initial=initial, required=False, widget=widget)


def _choice(label: str, choices: list[tuple[str, str]], help_text: str = "") -> forms.Field:
    return forms.ChoiceField(label=label, choices=choices, help_text=help_text, required=False)


def _code(label: str, help_text: str, rows: int, example: str) -> forms.Field:
    widget = forms.Textarea({"rows": rows, "class": "code", "placeholder": example, "spellcheck": "false"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class TermsForm(forms.Form):
    """Only draws the fields. The plan judges their values."""

    name = forms.CharField(label="Name (optional)", required=False, max_length=200)
    scorer = _choice("Score by", SCORERS, "For tasks that name no scorer.")
    script = _code(
        "Script", "Python with task, expected and answer. Its last value is the score.", 3, "expected in answer"
    )
    max_cost_usd = _number("Total limit (USD)", "For everything, judges included.", 5, min=0, step="any")
    max_run_cost_usd = _number("Limit of a run (USD)", "A tenth of the total, unless set.", min=0, step="any")
    repeats = _number("Repeats", "Runs of each task.", 1)
    concurrency = _number("Runs at once", "", 8)
    generations = _number("Generations", "The first holds only the original.", 4, min=2)
    population = _number("Population", "Prompts in each generation.", 4, min=2)
    held_out = _number("Held out", "The share of tasks that selection never sees.", 0.33, min=0, max=1, step="any")
    params = _code("Params", "", 2, "{}")
    settings = _code("Settings", "", 2, '{"energy_budget": 600}')

    def __init__(self, offers: Offers) -> None:
        super().__init__()
        saved = [(name, name) for name in sorted(offers.saved)]
        self.models = [("", f"Default ({offers.default.name})" if offers.default else "Default"), *saved]
        self.fields["model"] = _choice("Model of the runs", self.models)
        self.fields["mutator_model"] = _choice("Model that writes prompts", [("", "The same"), *saved])
        self.fields["judge_model"] = _choice(
            "Judge",
            [("", "The first model"), *saved],
            "For tasks with no expected answer. It is not told who answered.",
        )


def _mapping(text: str, field: str) -> Any:
    try:
        return json.loads(text.strip() or "{}")
    except ValueError, RecursionError:
        raise Invalid.field(field, 'Must be a JSON object, such as {"name": 1}.') from None


def _variants(request: SignedIn) -> Json:
    columns = (request.POST.getlist(f"variant_{name}") for name in ("root", "model", "params", "settings"))
    variants = [
        {"root": root, "model": model, "params": _mapping(params, "params"), "settings": _mapping(settings, "settings")}
        for root, model, params, settings in zip(*columns, strict=False)
    ]
    return {"variants": variants, "single": "single" in request.POST}


def _label(field: str) -> str:
    first, *rest = field.split(".")
    if first == "variants" and rest and rest[0].isdecimal():
        return ", ".join([f"Variant {int(rest[0]) + 1}", *rest[1:]])
    known = TermsForm.declared_fields.get(first)
    return ", ".join([str(known.label) if known else first.replace("_", " ").capitalize(), *rest])


def _answer[Wish: Terms](
    request: SignedIn, shape: type[Wish], own: Callable[[], Json], planner: Callable[[Any, Wish, bytes | None], Plan]
) -> HttpResponse:
    """The plan or its faults; with `start`, the way to the new trial."""
    given, source = request.POST, request.POST.get("source")
    file = request.FILES.get("upload") if source == "file" else None
    terms: Json = {name: given[name] for name in shape.model_fields if given.get(name, "").strip()}
    terms |= {"sample": source == "sample", "prompts": given.getlist("prompts") if source == "prompts" else []}
    try:
        try:
            wish = shape.model_validate(terms | own())
        except ValidationError as error:
            raise Invalid.of(error) from None
        plan = planner(request.user, wish, file.read(MOST_BYTES + 1) if file else None)
    except Invalid as error:
        faults = [(_label(field), fault) for field, faults in error.fields.items() for fault in faults]
        return render(request, "lab/plan.html", {"faults": faults})
    if "start" in given:
        # A second click sends the same form again, which must not start and pay for a second trial.
        plan.trial.pk = uuid5(NAMESPACE_URL, f"{request.user.pk} {given.urlencode()} {file and (file.name, file.size)}")
        with suppress(IntegrityError):
            actions.start_trial(plan)
        return HttpResponseClientRedirect(reverse("trial", args=[plan.trial.pk]))
    return render(request, "lab/plan.html", {"plan": plan_shape(plan)})


def _form(request: SignedIn, template: str, **context: object) -> HttpResponse:
    prompts = Prompt.objects.filter(payer=request.user, organism__owner=request.user, organism__listed=True)
    context["visit"] = uuid4()
    context["prompts"] = prompts.order_by("-created_at").only("text", "created_at")[:PAST_PROMPTS]
    return render(request, template, context | {"form": TermsForm(offers_for([request.user.pk])[request.user.pk])})


@login_required
def new_trial(request: SignedIn) -> HttpResponse:
    if request.method == "POST":
        return _answer(request, NewTrial, lambda: _variants(request), plan_trial)
    roots = root_choices(library_of(request.user))
    return _form(request, "lab/new_trial.html", roots=roots, most_variants=MOST_VARIANTS)


@login_required
def improve(request: SignedIn) -> HttpResponse:
    key = request.GET.get("phenotype", "")

    def own() -> Json:
        return {"phenotype": key} | {
            name: _mapping(request.POST.get(name, ""), name) for name in ("params", "settings")
        }

    if request.method == "POST":
        return _answer(request, NewImprovement, own, plan_improvement)
    return _form(request, "lab/improve.html", blueprint=improvable(request.user, key).blueprint)


@login_required
def sample(request: SignedIn) -> HttpResponse:
    return attachment(SAMPLE.read_bytes(), "application/jsonl", SAMPLE.name)
