"""Everything that a person can do to a trial."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.compiled import pieces
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import User
from genome import actions as genome
from genome.access import entry_for, may_change, shelf_for
from genome.models import Phenotype
from lab.models import UNDER_WAY, Improvement, Run, RunState, Trial
from lab.trials.conductor import nudge
from lab.trials.plan import Plan
from lab.trials.progress import add_runs, locked
from organisms import actions as organisms
from organisms.models import Organism, Prompt, Status


@transaction.atomic
def start_trial(plan: Plan, attendant: UUID | None = None) -> Trial:
    trial = plan.trial
    trial.attendant = attendant
    trial.save(force_insert=True)
    for task in plan.tasks:
        task.trial = trial
    for variant in plan.variants:
        variant.trial = trial
    tasks, variants = trial.tasks.bulk_create(plan.tasks), trial.variants.bulk_create(plan.variants)
    if plan.improvement:
        plan.improvement.trial = trial
        plan.improvement.save()
    else:
        add_runs(trial, variants, tasks)
    transaction.on_commit(nudge)
    return trial


@contextmanager
def _changing(user: User, trial: Trial) -> Iterator[Trial]:
    with transaction.atomic():
        fresh = locked(trial.pk)
        if fresh is None or fresh.owner_id != user.pk:
            raise NotFound
        yield fresh
        transaction.on_commit(nudge)


def unfinished_prompts(trial: Trial) -> list[Prompt]:
    rows = trial.runs.filter(state__in=UNDER_WAY).values_list("prompt", "judge_prompt")
    ids = {
        *(id for row in rows for id in row),
        *Improvement.objects.filter(trial=trial).values_list("prompt", flat=True),
    }
    return list(Prompt.objects.unfinished().filter(pk__in=ids - {None}).order_by("created_at"))


def cancel_trial(user: User, trial: Trial) -> None:
    """Keeps the scores so far. Does nothing to a trial that has ended."""
    with _changing(user, trial) as fresh:
        if not fresh.finished_at:
            fresh.stop_reason = Trial.Stop.CANCELLED
            fresh.save()
            for prompt in unfinished_prompts(fresh):
                organisms.cancel_prompt(user, prompt)


def resumable_runs(trial: Trial) -> QuerySet[Run]:
    """An improvement's evolution cannot be taken up again, so for it these are only the held-out ones."""
    skipped = trial.runs.filter(state=RunState.SKIPPED)
    return skipped.filter(Q(task__held_out=True) | Q(trial__improvement=None))


def resume_trial(user: User, trial: Trial, max_cost_usd: float | None = None, attendant: UUID | None = None) -> None:
    """Resumes its paused prompts and makes the runs that were skipped, under a higher limit if one is given."""
    with _changing(user, trial) as fresh:
        if max_cost_usd is not None and max_cost_usd != fresh.max_cost_usd:
            if not fresh.max_cost_usd < max_cost_usd < math.inf:
                raise Invalid.field("max_cost_usd", f"The limit can only be raised. It is {fresh.max_cost_usd:g}.")
            fresh.max_cost_usd = max_cost_usd
        afresh = dict.fromkeys(("remark", "answer", "ending"), "") | {"prompt": None, "judge_prompt": None}
        if resumable_runs(fresh).update(state=RunState.WAITING, **afresh):
            fresh.finished_at, fresh.stop_reason, fresh.error = None, "", ""
        for prompt in unfinished_prompts(fresh):
            if prompt.status == Status.PAUSED:
                with suppress(Conflict):
                    organisms.resume_prompt(user, prompt)
        fresh.attendant = attendant or fresh.attendant
        fresh.save()


def delete_trial(user: User, trial: Trial) -> None:
    """With the organisms of its runs, apart from any that has been shared."""
    with _changing(user, trial) as fresh:
        if not fresh.finished_at:
            raise Conflict("This trial is still running. Stop it first.", code="running")
        ids = list(fresh.organisms.values_list("organism", flat=True))
        fresh.delete()
        for some in pieces(ids):
            Organism.objects.filter(pk__in=some, team=None).delete()


def accept_proposal(user: User, trial: Trial) -> Phenotype:
    """Saves the next version of the phenotype or, if the user may not change it, a copy that takes its place."""
    with _deciding(user, trial, Improvement.Decision.ACCEPTED) as improvement:
        assert improvement.proposal
        original, row = trial.variants.get(number=1).blueprint, improvement.phenotype
        try:
            entry = entry_for(user, shelf_for(user), str(row.pk) if row and may_change(user, row) else original["name"])
            current, row = entry.blueprint.dump(), entry.row
        except NotFound:
            current, row = original, None
        if current.get("system_prompt") != original["system_prompt"]:
            fault = "Its system prompt has been edited since the improvement began, and accepting would undo that."
            raise Conflict(f"{fault} Copy what you want from the proposal, or improve it again.", code="stale_version")
        data, note = current | {"system_prompt": improvement.proposal.blueprint["system_prompt"]}, "Improved by a trial"
        if row and may_change(user, row):
            improvement.phenotype = genome.update_phenotype(user, row.pk, data, version=row.version, note=note)
        else:
            improvement.phenotype = genome.save_phenotype(user, data, note=note)
        return improvement.phenotype


def discard_proposal(user: User, trial: Trial) -> None:
    with _deciding(user, trial, Improvement.Decision.DISCARDED):
        pass


@contextmanager
def _deciding(user: User, trial: Trial, decision: str) -> Iterator[Improvement]:
    with _changing(user, trial) as fresh:
        improvement = Improvement.objects.filter(trial=fresh).first()
        if not (fresh.finished_at and improvement and improvement.proposal_id):
            raise Conflict("There is no proposal to decide on.", code="no_proposal")
        if improvement.decision:
            raise Conflict(f"This proposal has already been {improvement.decision}.", code="decided")
        yield improvement
        improvement.decision = decision
        improvement.save()
