"""What a trial has shown. The task is the unit of evidence: repeats make its figure surer, and add no new task."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import unified_diff
from statistics import fmean
from typing import NamedTuple

from django.db.models import Count, F, QuerySet

from lab import statistics
from lab.actions import unfinished_prompts
from lab.models import Improvement, Run, RunState, Trial, Variant
from lab.trials import findings, shapes
from lab.trials.outcome import count_scored_prompts
from lab.trials.plan import Plan
from lab.trials.progress import billed
from organisms.log import Json
from organisms.models import Status


class Figures(NamedTuple):
    score: float
    cost_usd: float
    seconds: float


type ByTask = dict[int, Figures]


def _variant(variant: Variant) -> Json:
    root = variant.blueprint
    own = {name: getattr(variant, name) for name in ("number", "name", "model", "params", "settings", "single")}
    return own | {"root": root["name"], "tools": [*root.get("tools", ()), *root.get("tool_profiles", ())]}


def plan_shape(plan: Plan) -> shapes.TrialPlan:
    trial = plan.trial
    return shapes.TrialPlan(
        **{
            name: getattr(trial, name)
            for name in ("name", "max_cost_usd", "max_run_cost_usd", "judge_model", "repeats")
        },
        tasks=len(plan.tasks),
        held_out=sum(task.held_out for task in plan.tasks),
        scorers=plan.scorers,
        runs=plan.runs,
        variants=[shapes.TrialVariant(**_variant(variant)) for variant in plan.variants],
        summary=findings.of_plan(plan),
    )


def summary_of(trial: Trial) -> shapes.TrialSummary:
    derived = {"status": "done" if trial.finished_at else "running", "cost_usd": trial.cost_usd}
    return shapes.TrialSummary.model_validate(
        vars(trial) | derived | {"stop_reason": trial.stop_reason or None, "error": trial.error or None}
    )


def report_of(trial: Trial) -> shapes.TrialReport:
    improvement = Improvement.objects.filter(trial=trial).first()
    variants, runs = trial.variants.order_by("number"), trial.runs.filter(state=RunState.DONE)
    if improvement:
        variants = variants.filter(number=1) | variants.filter(pk=improvement.proposal_id or 0)
        runs = runs.filter(task__held_out=True)
    results, baseline = _results(list(variants), runs, trial.tasks.count() == 1)
    at_work = unfinished_prompts(trial)
    costs = {
        "spent_usd": trial.spent_usd + sum(map(billed, at_work)),
        "cost_usd": trial.cost_usd + sum(prompt.cost_usd for prompt in at_work),
        "assumed_cost_usd": trial.assumed_cost_usd + sum(prompt.assumed_cost_usd for prompt in at_work),
    }
    report = shapes.TrialReport(
        **dict(summary_of(trial)) | costs,
        ignored_columns=trial.ignored_columns,
        judge_model=trial.judge_model,
        runs=dict.fromkeys(RunState, 0) | dict(trial.runs.values_list("state").annotate(Count("id"))),
        paused=[
            shapes.Pause(organism=prompt.organism_id, prompt=prompt.pk, reason=prompt.stop_reason, detail=prompt.error)
            for prompt in at_work
            if prompt.status == Status.PAUSED
        ],
        baseline=baseline.number,
        variants=results,
        findings=[],
        improvement=improvement and _proposal(improvement, list(variants)),
    )
    report.findings = findings.of_report(report, baseline)
    return report


def _results(
    variants: list[Variant], runs: QuerySet[Run], one_task: bool
) -> tuple[list[shapes.VariantResult], shapes.VariantResult]:
    """With only one task, its repeats are the units, and the result speaks of that task alone."""
    groups: dict[int, dict[int, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    endings: dict[int, Counter[str]] = defaultdict(Counter)
    rows = runs.values_list("variant", "repeat" if one_task else "task", "ending", "score", "cost_usd", "seconds")
    for variant, unit, ending, score, cost, seconds in rows:
        endings[variant]["unscored" if score is None else ending] += 1
        if score is not None:
            groups[variant][unit].append(Figures(score, cost, seconds))
    means = {
        variant.pk: {unit: Figures(*map(fmean, _columns(group))) for unit, group in groups[variant.pk].items()}
        for variant in variants
    }
    baseline = next((variant for variant in variants if variant.single), variants[0])
    results = []
    for variant in variants:
        counts, (scores, costs, times) = endings[variant.pk], _columns(means[variant.pk].values())
        scored = counts.total() - counts["unscored"]
        results.append(
            shapes.VariantResult(
                **_variant(variant),
                scored=scored,
                unscored=counts["unscored"],
                failed=counts["failed"],
                cut_short=scored - counts["failed"] - counts["answered"],
                score=statistics.score(scores),
                cost_usd=statistics.amount(costs),
                seconds=statistics.amount(times),
            )
        )
        if variant is not baseline:
            results[-1].difference = _difference(means[variant.pk], means[baseline.pk], len(variants) - 1)
    return results, results[variants.index(baseline)]


def _columns(rows: Iterable[Figures]) -> list[tuple[float, ...]]:
    return list(zip(*rows, strict=True)) or [()] * len(Figures._fields)


def _difference(own: ByTask, baseline: ByTask, comparisons: int) -> shapes.VariantDifference | None:
    pairs = [zip(own[task], baseline[task], strict=True) for task in own if task in baseline]
    scores, costs, times = _columns(Figures(*(one - other for one, other in pair)) for pair in pairs)
    score = statistics.score_difference(scores, comparisons)
    cost, seconds = (statistics.amount_difference(amounts, comparisons) for amounts in (costs, times))
    if not (score and cost and seconds):
        return None
    noise = statistics.within_noise(score)
    return shapes.VariantDifference(score=score, cost_usd=cost, seconds=seconds, tasks=len(scores), within_noise=noise)


def _proposal(improvement: Improvement, variants: list[Variant]) -> shapes.Proposal:
    original, *proposed = (variant.blueprint["system_prompt"].strip() for variant in variants)
    after = proposed[0] if proposed else original
    return shapes.Proposal(
        phenotype=variants[0].blueprint["name"],
        prompt=improvement.prompt_id,
        original=original,
        proposed=after if proposed else None,
        scored_prompts=count_scored_prompts(improvement.trial),
        diff="\n".join(unified_diff(original.splitlines(), after.splitlines(), "original", "proposed", lineterm="")),
        decision=improvement.decision or None,
    )


def runs_of(trial: Trial) -> QuerySet[Run]:
    organisms = {"organism": F("prompt__organism"), "judge_organism": F("judge_prompt__organism")}
    rows = trial.runs.select_related("task", "variant").defer("variant__blueprint", "task__script")
    return rows.annotate(**organisms).order_by("id")


def run_shape(run: Run) -> shapes.TrialRun:
    """For one of `runs_of`."""
    task = run.task
    about = {"task": task.number, "text": task.text, "expected": task.expected, "held_out": task.held_out}
    return shapes.TrialRun.model_validate(vars(run) | about | {"variant": run.variant.name, "prompt": run.prompt_id})
