import json
from collections import defaultdict
from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.access import one
from accounts.errors import Conflict, Invalid, NotFound
from accounts.pages import SignedIn
from genome.history import differences
from genome.models import PhenotypeVersion
from lab import actions
from lab.access import trial_for, trials_for
from lab.models import OPEN, Run, Trial
from lab.pages.plot import plot_of
from lab.trials.report import report_of, run_shape, runs_of
from organisms.log import Json

TRIALS_A_PAGE = 50
RUNS_A_PAGE = 400


@login_required
def trials(request: SignedIn) -> HttpResponse:
    rows = trials_for(request.user).select_related("improvement").order_by("-created_at")
    shown = Paginator(rows, TRIALS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "lab/trials.html", {"shown": shown})


@login_required
def trial(request: SignedIn, id: UUID) -> HttpResponse:
    trial = trial_for(request.user, id)
    report = report_of(trial)
    context = {
        "trial": trial,
        "report": report,
        "plot": plot_of(report.variants),
        "planned": sum(report.runs.values()),
        "ended": sum(count for state, count in report.runs.items() if state not in OPEN),
        "resumable": trial.finished_at and actions.resumable_runs(trial).exists(),
        "higher_limit": trial.max_cost_usd * 2,
        **_grid(trial, request.GET.get("page")),
    }
    if (proposal := report.improvement) and proposal.proposed:
        sources = (json.dumps({"system_prompt": f"{text}\n"}) for text in (proposal.original, proposal.proposed))
        context["diff"] = differences(*(PhenotypeVersion(source=source) for source in sources))
    return render(request, "lab/trial.html", context)


def _grid(trial: Trial, page: str | None) -> Json:
    """A row for each task, a column for each variant, and in each cell its runs."""
    variants = list(trial.variants.order_by("number").values_list("pk", "name"))
    rows = max(RUNS_A_PAGE // (len(variants) * trial.repeats), 1)
    shown = Paginator(trial.tasks.order_by("-held_out", "number").defer("script"), rows).get_page(page)
    cells = defaultdict(list)
    runs = Run.objects.filter(task__in=[task.pk for task in shown]).order_by("repeat")
    for run in runs.values("id", "task", "variant", "state", "score"):
        cells[run["task"], run["variant"]].append(run)
    grid = [(task, [cells[task.pk, id] for id, _ in variants]) for task in shown]
    return {"shown": shown, "columns": [name for _, name in variants], "grid": grid}


@login_required
def run(request: SignedIn, id: UUID, run_id: int) -> HttpResponse:
    trial = trial_for(request.user, id)
    run = one(runs_of(trial), run_id)
    assumed_cost_usd = sum(prompt.assumed_cost_usd for prompt in (run.prompt, run.judge_prompt) if prompt)
    context = {"trial": trial, "run": run_shape(run), "task": run.task, "assumed_cost_usd": assumed_cost_usd}
    return render(request, "lab/run.html", context)


class LimitForm(forms.Form):
    max_cost_usd = forms.FloatField(required=False)


@login_required
@require_POST
def act(request: SignedIn, id: UUID, verb: str) -> HttpResponse:
    user, trial = request.user, trial_for(request.user, id)
    try:
        match verb:
            case "cancel":
                actions.cancel_trial(user, trial)
            case "resume":
                if not (form := LimitForm(request.POST)).is_valid():
                    raise Invalid.field("max_cost_usd", "Must be a number.")
                actions.resume_trial(user, trial, form.cleaned_data["max_cost_usd"])
            case "discard":
                actions.discard_proposal(user, trial)
            case "accept":
                row = actions.accept_proposal(user, trial)
                messages.success(request, f"Saved as version {row.version} of {row.name}.")
                return redirect("phenotype", row.pk)
            case "delete":
                actions.delete_trial(user, trial)
                return redirect("trials")
            case _:
                raise NotFound
    except (Conflict, Invalid) as refusal:
        messages.error(request, refusal.detail)
    return redirect("trial", id)
