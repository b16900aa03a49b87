"""Moving a trial on. All that it knows is in the database, so any process can take the next step, after any crash.

The total limit holds because a prompt starts only if its own limit fits beside what is spent and what is held for
those under way, and the runtime keeps each prompt within its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from accounts.errors import Refusal
from cells.runner import TICK_SECONDS
from genome.schema import Blueprint
from lab.evolution.ideas import Idea
from lab.evolution.report import evolutions_of
from lab.models import OPEN, UNDER_WAY, Improvement, Run, RunState, Task, Trial, Variant
from lab.trials import scoring
from lab.trials.launching import Launcher
from lab.trials.outcome import BUDGET_LIMITS, find_failure
from lab.trials.plan import hold_for
from lab.trials.scoring import Mark
from organisms.models import UNFINISHED, Prompt, Status

JUDGE, BREEDER = "trial_judge", "improvement"
BREEDERS_SHARE = 0.15
HELD_OUT_SHARE = 0.25
"""Of an improvement's money, what selection may not touch."""
BREEDERS_LIMITS = {"max_seconds": 30 * 86_400, "max_turns": 10_000, "max_tokens": 100_000_000}
ROUNDING = 1e-12

Stage = Improvement.Stage


@dataclass
class Standing:
    finished: bool = True
    awaited: list[Prompt] = field(default_factory=list)
    unscored: list[Run] = field(default_factory=list)
    """Those that wait for their scripts, which run outside the transaction."""
    stalled: bool = False
    """Nothing can move until a person acts."""


def locked(trial_id: UUID) -> Trial | None:
    return Trial.objects.select_for_update().filter(pk=trial_id).first()


def add_runs(trial: Trial, variants: Sequence[Variant], tasks: Sequence[Task]) -> None:
    """The variants take each task in turn, so that they can be compared wherever the money ends."""
    runs = Run.objects.bulk_create(
        Run(trial_id=trial.pk, task_id=task.pk, variant_id=variant.pk, repeat=repeat)
        for repeat in range(1, trial.repeats + 1)
        for task in tasks
        for variant in variants
    )
    trial.size += len(runs)
    Trial.objects.filter(pk=trial.pk).update(size=F("size") + len(runs))


def billed(prompt: Prompt) -> float:
    return prompt.cost_usd + prompt.assumed_cost_usd


@transaction.atomic
def advance(trial_id: UUID, runner_id: UUID | None = None, marks: Iterable[tuple[Run, Mark]] = ()) -> Standing:
    trial = locked(trial_id)
    if trial is None or trial.finished_at:
        return Standing()
    for run, mark in marks:
        trial.runs.filter(pk=run.pk, state=RunState.SCORING).update(state=RunState.DONE, **mark._asdict())
    return Step(trial, Launcher(trial, runner_id)).take()


class Step:
    def __init__(self, trial: Trial, launcher: Launcher) -> None:
        self.trial, self.launcher = trial, launcher
        self.improvement = Improvement.objects.filter(trial=trial).select_related("prompt").first()
        self.runs = list(trial.runs.filter(state__in=UNDER_WAY).select_related("task", "prompt", "judge_prompt"))

    @property
    def breeding(self) -> bool:
        return self.improvement is not None and self.improvement.stage == Stage.BREEDING

    def take(self) -> Standing:
        trial = self.trial
        before = (trial.spent_usd, trial.stop_reason)
        for run in self.runs:
            self._collect(run)
        self.runs = [run for run in self.runs if run.state in UNDER_WAY]
        if self.improvement:
            self._breed(self.improvement)
        self._start_runs()
        if not (self.breeding or self.runs or trial.runs.filter(state__in=OPEN).exists()):
            trial.finished_at = timezone.now()
            if not trial.stop_reason and (failure := find_failure(trial, self.improvement)):
                trial.stop_reason, trial.error = Trial.Stop.ERROR, failure
        if trial.finished_at or before != (trial.spent_usd, trial.stop_reason):
            trial.save()
        prompts = [run.judge_prompt or run.prompt for run in self.runs if run.state != RunState.SCORING]
        breeder = [self.improvement.prompt] if self.improvement and self.breeding else []
        stalled = bool(prompts or breeder) and all(map(_needs_a_person, prompts or breeder))
        unscored = [run for run in self.runs if run.state == RunState.SCORING]
        return Standing(bool(trial.finished_at), [each for each in prompts + breeder if each], unscored, stalled)

    def _collect(self, run: Run) -> None:
        prompt = run.judge_prompt if run.state == RunState.JUDGING else run.prompt
        if run.state == RunState.SCORING or (prompt and prompt.status in UNFINISHED):
            return
        cost = self._record_cost(prompt, run.held_usd)
        run.held_usd = max(run.held_usd - cost, 0)
        if prompt is None:
            _close(run, Mark(None, "Its organism was decomposed before it ended."), RunState.SKIPPED)
        elif prompt.status == Status.CANCELLED:
            _close(run, Mark(None, "It was cancelled."), RunState.SKIPPED)
        elif run.state == RunState.JUDGING:
            run.judge_cost_usd = cost
            _close(run, _verdict(prompt))
        else:
            self._answered(run, prompt)
        run.save()

    def _record_cost(self, prompt: Prompt | None, reserved_usd: float) -> float:
        """The cost of a decomposed organism's prompt is unknown, so all of `reserved_usd` is assumed."""
        cost = billed(prompt) if prompt else reserved_usd
        self.trial.spent_usd += cost
        self.trial.assumed_cost_usd += prompt.assumed_cost_usd if prompt else reserved_usd
        return cost

    def _answered(self, run: Run, prompt: Prompt) -> None:
        assert prompt.finished_at
        run.answer, run.ending, run.cost_usd = prompt.answer, prompt.stop_reason or prompt.status, billed(prompt)
        run.tokens = prompt.input_tokens + prompt.output_tokens
        # The runner's count is coarser than the clock, but leaves out pauses and the time after a crash.
        elapsed = max((prompt.finished_at - prompt.created_at).total_seconds(), 0)
        run.seconds = min(elapsed, prompt.progress.get("seconds", 0) + TICK_SECONDS)
        if prompt.status == Status.FAILED or not prompt.answer.strip():
            _close(run, Mark(0, prompt.error or "It gave no answer."))
        elif prompt.stop_reason in BUDGET_LIMITS and not prompt.turns:
            _close(run, Mark(0, f"Its {prompt.stop_reason} limit did not cover one model call."))
        elif run.task.scorer == "script":
            run.state, run.held_usd = RunState.SCORING, 0
        elif run.task.scorer != "judge":
            _close(run, scoring.by_rule(run.task, run.answer))
        else:
            brief, label = scoring.judges_brief(run.task, run.answer), f"Judge of task {run.task.number}"
            judge = self.launcher.library[JUDGE].blueprint
            run.judge_prompt, run.state = (
                self._launch(label, judge, brief, self.trial.judge_model, run.held_usd),
                RunState.JUDGING,
            )
            if run.judge_prompt is None:
                _close(run, Mark(None, "The trial stopped before it was judged."), RunState.SKIPPED)

    def _start_runs(self) -> None:
        trial = self.trial
        waiting = trial.runs.filter(state=RunState.WAITING)
        room = trial.max_cost_usd - trial.spent_usd - sum(run.held_usd for run in self.runs)
        if self.improvement and self.breeding:
            room -= self.improvement.held_usd + trial.max_cost_usd * HELD_OUT_SHARE
        for run in waiting.select_related("task", "variant").order_by("id")[
            : max(trial.concurrency - len(self.runs), 0)
        ]:
            run.held_usd = hold_for(trial, run.task.scorer)
            if run.held_usd > room + ROUNDING:
                # It never starts with less than the others had: that would be no fair comparison.
                if not self.runs:
                    trial.stop_reason = trial.stop_reason or Trial.Stop.COST
                    waiting.update(state=RunState.SKIPPED, remark="The trial's limit left no room for it.")
                break
            variant, task = run.variant, run.task
            label, root = f"{variant.name}, task {task.number}", Blueprint.model_validate(variant.blueprint)
            given = {"params": variant.params, "settings": variant.settings}
            run.prompt = self._launch(label, root, task.text, variant.model, trial.max_run_cost_usd, **given)
            if run.prompt is None:
                break
            run.state, room = RunState.RUNNING, room - run.held_usd
            run.save()
            self.runs.append(run)
        if trial.halted:
            waiting.update(state=RunState.SKIPPED, remark="The trial stopped before its turn.")

    def _launch(self, label: str, root: Blueprint, text: str, model: str, limit: float, **given: dict) -> Prompt | None:
        """None once the trial has halted, which a prompt that cannot be sent makes it do."""
        if self.trial.halted:
            return None
        try:
            with transaction.atomic():
                return self.launcher.launch(label, root, text, model, limit, **given)
        except Refusal as refusal:
            self.trial.stop_reason, self.trial.error = Trial.Stop.ERROR, f"{label} could not start. {refusal.detail}"
            return None

    def _breed(self, improvement: Improvement) -> None:
        trial, prompt = self.trial, improvement.prompt
        if improvement.stage == Stage.PLANNED:
            original, root = trial.variants.get(number=1), self.launcher.library[BREEDER].blueprint
            goal = f"Improve the system prompt of {original.blueprint['name']}."
            given = {"params": improvement.params, "settings": BREEDERS_LIMITS}
            limit = trial.max_cost_usd * BREEDERS_SHARE
            improvement.prompt = self._launch("Evolution", root, goal, original.model, limit, **given)
            improvement.stage, improvement.held_usd = (Stage.BREEDING, limit) if improvement.prompt else (Stage.BRED, 0)
            improvement.save()
        elif improvement.stage == Stage.BREEDING and not (prompt and prompt.status in UNFINISHED):
            self._record_cost(prompt, improvement.held_usd)
            trial.runs.filter(state=RunState.WAITING).update(
                state=RunState.SKIPPED, remark="The evolution ended first."
            )
            if prompt is None or prompt.status == Status.CANCELLED:
                trial.stop_reason = trial.stop_reason if trial.halted else Trial.Stop.CANCELLED
            elif prompt.status == Status.FAILED and not trial.stop_reason:
                trial.stop_reason, trial.error = Trial.Stop.ERROR, prompt.error
            elif prompt.stop_reason == "cost":
                trial.stop_reason = trial.stop_reason or Trial.Stop.COST
            self._propose(improvement)
            improvement.stage, improvement.held_usd = Stage.BRED, 0
            improvement.save()

    def _propose(self, improvement: Improvement) -> None:
        """The champion, unless it is the original, meets the original on the tasks that selection never saw."""
        trial, reports = self.trial, evolutions_of(improvement.prompt) if improvement.prompt else []
        if reports and (champion := reports[0].champion):
            digest = Idea(champion.id, champion.generation, champion.operator, text=champion.text).digest
            improvement.proposal = trial.variants.filter(idea=digest).exclude(number=1).first()
        if improvement.proposal:
            held_out = list(trial.tasks.filter(held_out=True).order_by("number"))
            add_runs(trial, [trial.variants.get(number=1), improvement.proposal], held_out)


def _needs_a_person(prompt: Prompt | None) -> bool:
    return prompt is not None and prompt.status == Status.PAUSED and not prompt.progress.get("retry_at")


def _close(run: Run, mark: Mark, state: str = RunState.DONE) -> None:
    run.state, run.held_usd, (run.score, run.remark) = state, 0, mark


def _verdict(prompt: Prompt) -> Mark:
    if prompt.stop_reason == "answered":
        return scoring.by_judge(prompt.answer)
    return Mark(None, f"The judge failed. {prompt.error or f'It reached its {prompt.stop_reason} limit.'}")
