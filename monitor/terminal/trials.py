"""A trial's progress and report, for a terminal."""

from rich.console import Console
from rich.table import Table

from lab.models import OPEN, RunState, Trial
from lab.trials import findings
from lab.trials.shapes import TrialReport
from monitor.terminal.words import Json, harmless


def progress_of(trial: Trial) -> Json:
    trial.refresh_from_db()
    spent = findings.describe_spending(trial)
    return {"description": spent, "total": trial.runs.count(), "completed": trial.runs.exclude(state__in=OPEN).count()}


def show(report: TrialReport) -> None:
    table = Table(
        "Held-out tasks" if report.improvement else "Variant",
        "Runs",
        "Score",
        "Cost of a run",
        "Time",
        box=None,
        pad_edge=False,
    )
    for variant in report.variants:
        units = [
            (variant.score, findings.percent),
            (variant.cost_usd, findings.money),
            (variant.seconds, findings.duration),
        ]
        figures = [f"{unit(each.mean)}\n{findings.interval(each, unit)}" if each else "-" for each, unit in units]
        table.add_row(harmless(variant.name), str(variant.scored), *figures)
    console = Console(markup=False, emoji=False, highlight=False)
    if any(variant.scored for variant in report.variants):
        console.print(table)
        console.print("Below each mean is its 95% confidence interval.\n", style="dim")
    if report.improvement and report.improvement.diff:
        print(harmless(report.improvement.diff), end="\n\n")
    spent = f"Spent {findings.describe_spending(report)}."
    print(harmless("\n".join([*report.findings, spent])), flush=True)


def advice(report: TrialReport) -> str:
    again = f"zygote trial --resume {report.id}"
    if report.paused:
        pause = report.paused[0]
        return f"Paused: {pause.detail or f'A run waits for a person ({pause.reason}).'}\nGo on with: {again}"
    if report.improvement:
        decide = f"Accept or discard the proposal at /trials/{report.id}/ in the web app."
        return decide if report.improvement.proposed and not report.improvement.decision else ""
    if not (report.stop_reason and report.runs[RunState.SKIPPED]):
        return ""
    return f"Go on with: {again}{' --max-cost USD' * (report.stop_reason == 'cost')}"
