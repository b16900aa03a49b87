"""A trial's plan and results in words, the same on every interface."""

import math
from collections.abc import Callable, Iterator

from genome.faults import quoted
from lab.models import RunState, Trial
from lab.statistics import Estimate, within_noise
from lab.trials.plan import Plan
from lab.trials.shapes import TrialReport, VariantResult
from organisms.text import counted


def money(usd: float) -> str:
    """To the cent, or to two figures where a cent is too coarse to compare runs."""
    return f"${usd:,.{min(1 - math.floor(math.log10(usd)), 9) if 0 < usd < 0.1 else 2}f}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def points(share: float) -> str:
    return f"{round(share * 100):+}" if round(share * 100) else "0"


def duration(seconds: float) -> str:
    return f"{seconds:,.{2 if seconds < 1 else 1 if seconds < 100 else 0}f} s"


def interval(estimate: Estimate | None, unit: Callable[[float], str]) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    return f"{unit(estimate.low)} to {unit(estimate.high)}"


def of_plan(plan: Plan) -> str:
    trial, tasks = plan.trial, counted(len(plan.tasks), "task")
    if plan.improvement:
        held_out = sum(task.held_out for task in plan.tasks)
        work = f"Up to {counted(plan.runs, 'run')} of {tasks}, {held_out} of them held out from selection."
    else:
        factors = f"{tasks}, {counted(len(plan.variants), 'variant')}, {counted(trial.repeats, 'repeat')}"
        work = f"{counted(plan.runs, 'run')}: {factors}."
    limits = f"At most {money(trial.max_cost_usd)} in all, and {money(trial.max_run_cost_usd)} for one run."
    return f"{work} {limits} {describe_ignored_columns(trial.ignored_columns)}".rstrip()


def describe_ignored_columns(names: list[str]) -> str:
    return f"These columns of the task file are not read: {', '.join(map(quoted, names))}." if names else ""


def describe_spending(trial: Trial | TrialReport) -> str:
    spent = f"{money(trial.cost_usd)} of {money(trial.max_cost_usd)}"
    assumed = f", and up to {money(trial.assumed_cost_usd)} on calls whose outcome is unknown"
    return spent + assumed if trial.assumed_cost_usd else spent


def of_report(report: TrialReport, baseline: VariantResult) -> list[str]:
    compared = [_comparison(variant, baseline) for variant in report.variants if variant.difference]
    return [*compared, *_caveats(report)]


def _comparison(variant: VariantResult, baseline: VariantResult) -> str:
    assert variant.difference
    score, cost = variant.difference.score, variant.difference.cost_usd
    spread = interval(score, points) or "too few for an interval"
    evidence = f"{points(score.mean)} points, {spread}"
    if variant.difference.within_noise:
        verdict = f"The difference in score between {variant.name} and {baseline.name} is within noise ({evidence})."
    else:
        verdict = f"{variant.name} scores {'higher' if score.mean > 0 else 'lower'} than {baseline.name} ({evidence})."
    if not cost.mean:
        return f"{verdict} They cost the same."
    price = f"A run of {variant.name} costs {money(abs(cost.mean))} {'more' if cost.mean > 0 else 'less'}"
    return f"{verdict} {price}{', which is within noise' * within_noise(cost)}."


def _caveats(report: TrialReport) -> Iterator[str]:
    skipped = counted(report.runs[RunState.SKIPPED], "run")
    if report.improvement and report.finished_at and not report.improvement.proposed and not report.error:
        if scored_count := report.improvement.scored_prompts:
            scored = counted(scored_count, "new prompt")
            yield f"No prompt scored above the original, so there is nothing to propose. It tried {scored}."
        else:
            yield "No new prompt was scored, so the original was not compared with any."
    if report.stop_reason == "error":
        yield f"The trial stopped. {report.error}"
    elif report.stop_reason:
        cause = "reached its spending limit" if report.stop_reason == "cost" else "was stopped"
        yield (
            f"The trial {cause}, with {skipped} not made." if report.runs[RunState.SKIPPED] else f"The trial {cause}."
        )
    elif report.runs[RunState.SKIPPED]:
        yield f"{skipped} did not count, having been stopped or skipped."
    if report.judge_model and report.ignored_columns:  # one of them may have held the expected answers
        yield describe_ignored_columns(report.ignored_columns)
    for variant in report.variants:
        mishaps = {
            "failed and scored 0": variant.failed,
            "reached a limit and gave a partial answer": variant.cut_short,
            "could not be scored and did not count": variant.unscored,
        }
        if told := [f"{counted(number, 'run')} {what}" for what, number in mishaps.items() if number]:
            yield f"{variant.name}: {'; '.join(told)}."
