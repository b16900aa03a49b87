"""`zygote trial`: a trial or an improvement, run in this process as the first admin."""

import asyncio
import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from uuid import UUID

from django.core.management import CommandError
from django.db.models import Q
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from accounts.actions import first_admin
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import User
from cells.runner import running
from genome.faults import unknown
from lab import actions
from lab.access import trial_for
from lab.improvement.plan import NewImprovement, plan_improvement
from lab.models import Trial
from lab.trials.conductor import conduct, off_loop
from lab.trials.plan import NewTrial, Plan, plan_trial
from lab.trials.report import plan_shape, report_of
from lab.trials.spreadsheet import as_csv
from lab.trials.task_files import MOST_BYTES
from monitor.terminal.trials import advice, progress_of, show
from monitor.terminal.words import Json, harmless
from zygote_site.cli.ask import PAUSED
from zygote_site.cli.failures import INTERRUPTED
from zygote_site.cli.lifetime import settle_in, stop_event
from zygote_site.errand import NO_MODEL, model_for

IMPROVEMENT_PARAMS = ("generations", "population", "held_out", "seed", "mutator_model")
OF_A_NEW_TRIAL = (
    "tasks variant no_single improve param model judge_model scorer script repeats max_run_cost concurrency dry_run"
)
PATIENCE_SECONDS = 3
"""How long all its runs may be paused before the command ends: a resume takes a moment to reach them."""

type Begin = Callable[[UUID], object]


def attend(options: Namespace) -> int:
    user = first_admin()
    if options.resume:
        trial = _earlier(user, options)
        begin: Begin = partial(actions.resume_trial, user, trial, options.max_cost)
    else:
        plan = _plan(user, options)
        trial, begin, shape = plan.trial, partial(actions.start_trial, plan), plan_shape(plan)
        if options.dry_run:
            print(shape.model_dump_json() if options.json else harmless(f"{shape.name}\n{shape.summary}"))
            return 0
        _say(f"{shape.name}\n{shape.summary}\nTrial {trial.pk}")
    if options.csv:
        options.csv.touch()  # so that a wrong path is known before the money is spent
    interrupted = asyncio.run(_see_through(user, trial, begin))
    trial.refresh_from_db()
    report = report_of(trial)
    if options.csv:
        options.csv.write_bytes(as_csv(trial))
    print(report.model_dump_json()) if options.json else show(report)
    _say(advice(report))
    return INTERRUPTED if interrupted else PAUSED if not report.finished_at else 1 if trial.halted else 0


def _say(text: str) -> None:
    if text:
        print(harmless(text), file=sys.stderr, flush=True)


def _earlier(user: User, options: Namespace) -> Trial:
    if any(getattr(options, name) for name in OF_A_NEW_TRIAL.split()):
        raise CommandError("--resume goes on with a trial as it was planned. It takes --max-cost, --csv and --json.")
    try:
        return trial_for(user, options.resume)
    except NotFound:
        raise CommandError(f"The first admin has no trial with the id {options.resume}.") from None


def _plan(user: User, options: Namespace) -> Plan:
    model, note = model_for(user, options.model, None)
    upload = None
    if options.tasks:
        with options.tasks.open("rb") as file:
            upload = file.read(MOST_BYTES + 1)
    given = {
        "sample": upload is None,
        "model": model,
        "script": options.script and options.script.read_text("utf-8-sig", "replace"),
        "max_cost_usd": options.max_cost,
        "max_run_cost_usd": options.max_run_cost,
        **{name: getattr(options, name) for name in ("judge_model", "scorer", "repeats", "concurrency")},
    }
    terms = {name: value for name, value in given.items() if value is not None}
    try:
        plan = (
            _improvement(user, options, terms, upload) if options.improve else _comparison(user, options, terms, upload)
        )
    except ValidationError as error:
        raise Invalid.of(error) from None
    except Invalid as fault:
        raise Conflict(NO_MODEL) if "no model to pay" in fault.detail else fault from None
    _say(note)
    return plan


def _improvement(user: User, options: Namespace, terms: Json, upload: bytes | None) -> Plan:
    if options.variant or options.no_single:
        raise CommandError("--improve compares prompts of one phenotype, so it takes no --variant or --no-single.")
    if odd := [name for name, _ in options.param if name not in IMPROVEMENT_PARAMS]:
        raise CommandError(unknown("param", odd[0], IMPROVEMENT_PARAMS))
    return plan_improvement(user, NewImprovement(phenotype=options.improve, **terms, **dict(options.param)), upload)


def _comparison(user: User, options: Namespace, terms: Json, upload: bytes | None) -> Plan:
    if options.param:
        raise CommandError("""--param is for --improve. Give a variant its own: --variant '{"params": {...}}'""")
    variants = [_variant(text) for text in options.variant or ["stem"]]
    return plan_trial(
        user, NewTrial.model_validate(terms | {"variants": variants, "single": not options.no_single}), upload
    )


def _variant(text: str) -> Json:
    if not text.lstrip().startswith("{"):
        root, _, model = text.partition("@")
        return {"root": root or "stem", "model": model}
    try:
        return json.loads(text)
    except ValueError as error:
        raise CommandError(f"--variant {text} is not valid JSON: {error}.") from None


async def _see_through(user: User, trial: Trial, begin: Begin) -> bool:
    """Returns when the trial has ended or only paused runs are left, and says whether Ctrl-C stopped it."""
    stop, console, told = stop_event(), Console(stderr=True), set[str]()
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()

    async def cancel_when_told() -> None:
        await stop.wait()
        await off_loop(actions.cancel_trial)(user, trial)

    settle_in()
    async with running(among=Q(launch__trial=trial.pk)) as runner:
        await off_loop(begin)(runner.leases.id)
        canceller, moved_at = asyncio.create_task(cancel_when_told()), time.monotonic()
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar, completed = progress.add_task("Starting", total=None), 0
            async with aclosing(conduct(trial.pk, runner.leases.id)) as standings:
                async for standing in standings:
                    moved_at = moved_at if standing.stalled else time.monotonic()
                    if time.monotonic() - moved_at > PATIENCE_SECONDS and not stop.is_set():
                        break
                    for reason in {prompt.error for prompt in standing.awaited if prompt.error} - told:
                        told.add(reason)
                        _say(f"A run is paused: {reason}")
                    now = await off_loop(progress_of)(trial)
                    progress.update(bar, **now)
                    if not console.is_terminal and now["completed"] != completed:  # a log has no bar
                        completed = now["completed"]
                        _say(f"Runs ended: {completed:,} of {now['total']:,}. Spent {now['description']}.")
        canceller.cancel()
    return stop.is_set()
