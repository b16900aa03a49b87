"""The `improvement` phenotype, which an improvement's trial starts."""

import asyncio
from uuid import UUID

from django.db import transaction

from accounts.errors import Refusal
from cells.life import digest
from cells.life.closing import CUT_OFF
from cells.scripts import Script, native
from genome.limits import TEXT
from genome.schema import Blueprint
from lab.evolution.engine import ExhaustedError
from lab.evolution.ideas import Idea, Verdict, ranked
from lab.evolution.roles import OnScript, tagged, written
from lab.models import OPEN, Improvement, Run, RunState, Variant
from lab.trials.conductor import nudge
from lab.trials.progress import add_runs, locked

LOOK_SECONDS = 0.2
FAILURES_SHOWN = 5
FAILURE_CHARACTERS = 1500
CHANGES = (
    "add the one rule that would have prevented most of the failures",
    "give a method of working, step by step",
    "be exact about the form of the answer",
    "cut whatever does not help, and sharpen the rest",
    "have the work checked before it is given",
)


class Prompts(OnScript):
    def __init__(self, script: Script, original: Variant) -> None:
        super().__init__(script)
        self.original = original

    async def write(self, idea: Idea) -> str:
        blueprint = self.original.blueprint
        match idea.parents:
            case [parent]:
                role, parts = "prompt_mutator", {"prompt": parent.text, "results": parent.criticism}
                order = f"Write the improved system prompt. This time, {CHANGES[idea.id % len(CHANGES)]}."
            case [one, other]:
                role, order = "prompt_crossbreeder", "Write the joined system prompt."
                parts = {"prompt_a": one.text, "results_a": one.criticism}
                parts |= {"prompt_b": other.text, "results_b": other.criticism}
            case _:
                return blueprint["system_prompt"]
        brief, model = tagged(purpose=blueprint["description"], **parts), self.params.get("mutator_model")
        text = written(await self.script.think(f"{brief}\n\n{order}", None, role, model, key=f"write {idea.id}"))
        if text.endswith(CUT_OFF) or len(text) > TEXT:
            raise Refusal("The prompt that the model wrote was too long.")
        return text

    async def judge(self, idea: Idea) -> Verdict:
        read = self.script.cell.organism.read
        variant = await read(_enter, self.original, idea)
        nudge()
        while (verdict := await read(_verdict, variant)) is None:  # noqa: ASYNC110, another process may run them
            await asyncio.sleep(LOOK_SECONDS)
        return verdict

    async def prefer(self, first: Idea, second: Idea) -> tuple[Idea, str]:
        return ranked([first, second])[0], "It scored higher on the same tasks."

    def presented(self, idea: Idea, title: str) -> str:
        score = f"scored {idea.score:.2f}" if idea.verdict else "has not been scored"
        return f"{idea.text}\n\n*This prompt {score} on the tasks for selection. The trial has the held-out scores.*"


@transaction.atomic
def _enter(original: Variant, idea: Idea) -> Variant:
    """Once for each prompt, however often the evolution is replayed."""
    trial = locked(original.trial_id)
    if trial is None or trial.halted:
        raise ExhaustedError("The trial has stopped.")
    variant = trial.variants.filter(idea=idea.digest).first() if idea.parents else original
    if variant is None:
        blueprint = Blueprint.model_validate(original.blueprint).model_copy(update={"system_prompt": idea.text})
        same = {"model": original.model, "params": original.params, "settings": original.settings}
        name = f"prompt #{idea.id}"
        variant = trial.variants.create(number=idea.id, name=name, blueprint=blueprint.dump(), idea=idea.digest, **same)
    if not variant.runs.exists():
        add_runs(trial, [variant], list(trial.tasks.filter(held_out=False).order_by("number")))
    return variant


def _verdict(variant: Variant) -> Verdict | None:
    if variant.runs.filter(state__in=OPEN).exists():
        return None
    runs = list(variant.runs.select_related("task").order_by("score", "id"))
    if skipped := next((run for run in runs if run.state == RunState.SKIPPED), None):
        kind = Refusal if skipped.prompt_id else ExhaustedError
        raise kind(f"Not all its runs were made. {skipped.remark}")

    scores = [run.score for run in runs if run.score is not None]
    if not scores or 2 * len(scores) < len(runs):
        raise Refusal(f"Most of its runs have no score. {next((r.remark for r in runs if r.score is None), '')}")
    failed = {run.task_id: run for run in runs if run.score is not None and run.score < 1}
    told = [_failure(run) for run in list(failed.values())[:FAILURES_SHOWN]]
    heading = f"{scores.count(1)} of {len(scores)} runs got full marks."
    score = round(sum(scores) / len(scores), 6)
    return Verdict(score, {"trial": score}, "\n\n".join([heading, *told]))


def _failure(run: Run) -> str:
    parts = {"Task": run.task.text, "Expected": run.task.expected, "Answered": run.answer, "Remark": run.remark}
    lines = digest.cut([f"{name}: {text}" for name, text in parts.items() if text], FAILURE_CHARACTERS)
    return f"A run that scored {run.score:.2f}\n{lines}"


def _original(prompt_id: UUID) -> Variant:
    if not (improvement := Improvement.objects.filter(prompt_id=prompt_id).first()):
        raise Refusal("This phenotype is started by Improve, on the page of the phenotype that is to be improved.")
    return improvement.trial.variants.get(number=1)


@native("improvement")
async def improvement(script: Script) -> None:
    prompts = Prompts(script, await script.cell.organism.read(_original, script.cell.run.prompt.pk))
    script.emit(prompts.presented(await prompts.evolve(1), ""))
