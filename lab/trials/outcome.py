"""Tells a trial that found no difference from one that measured nothing."""

from django.db.models import Q, QuerySet

from lab.models import Improvement, Run, RunState, Trial
from organisms.models import Event, Status

BUDGET_LIMITS = ("cost", "tokens", "turns")
"""The stop reasons with which a prompt can end before its first model call."""


def filter_measured_runs(trial: Trial) -> QuerySet[Run]:
    """The runs whose score comes from an answer, and not from an error or a limit that allowed no model call."""
    unanswered = Q(ending=Status.FAILED) | Q(ending__in=BUDGET_LIMITS, tokens=0, cost_usd=0, prompt__turns=0)
    return trial.runs.filter(state=RunState.DONE, score__isnull=False).exclude(unanswered)


def count_scored_prompts(trial: Trial) -> int:
    """Counts an improvement's new prompts that ran every task for selection, and answered at least one."""
    incomplete = trial.runs.filter(task__held_out=False).exclude(state=RunState.DONE).values("variant")
    runs = filter_measured_runs(trial).exclude(variant__number=1).exclude(variant__in=incomplete)
    return runs.values("variant").distinct().count()


def find_failure(trial: Trial, improvement: Improvement | None) -> str:
    """Returns why a trial that ran to its end has no result, or "" if it has one."""
    finished_runs = trial.runs.filter(state=RunState.DONE).order_by("id")
    if not filter_measured_runs(trial).exists() and (run := finished_runs.first()):
        return f"No run gave an answer that could be scored. {run.remark}"
    if improvement is None or improvement.proposal_id or count_scored_prompts(trial):
        return ""
    return f"No new prompt could be written and scored. {_find_prompt_failure(trial, improvement)}"


def _find_prompt_failure(trial: Trial, improvement: Improvement) -> str:
    if run := trial.runs.filter(state=RunState.DONE).exclude(variant__number=1).order_by("id").first():
        return run.remark
    if prompt := improvement.prompt:
        events = Event.objects.of_type("idea_failed").filter(organism_id=prompt.organism_id, prompt=prompt.pk)
        if event := events.order_by("seq").first():
            return event.data["detail"]
        if prompt.stop_reason != "answered":
            return f"The evolution reached its {prompt.stop_reason} limit."
    return "The model wrote no prompt that differs from the original."
