"""The public JSON of trials."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from lab.models import RunState
from lab.statistics import Estimate
from organisms.log import Json


class Shape(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class TrialVariant(Shape):
    number: int
    name: str
    root: str
    model: str
    params: Json
    settings: Json
    single: bool
    tools: list[str] = Field(description="Its root's tools and tool profiles.")


class TrialPlan(Shape):
    name: str
    max_cost_usd: float
    max_run_cost_usd: float
    tasks: int
    held_out: int
    scorers: dict[str, int] = Field(description="How many tasks each one scores.")
    judge_model: str
    repeats: int
    runs: int = Field(description="For an improvement, the most that there can be.")
    variants: list[TrialVariant]
    summary: str


class TrialSummary(Shape):
    id: UUID
    name: str
    status: Literal["running", "done"]
    stop_reason: str | None = Field(description="Why some runs were not made: `cost`, `cancelled` or `error`.")
    error: str | None
    max_cost_usd: float
    max_run_cost_usd: float
    spent_usd: float = Field(description="With judges, mutators, and calls whose outcome is unknown.")
    cost_usd: float = Field(description="The part of `spent_usd` that providers reported.")
    assumed_cost_usd: float = Field(description="The rest: the worst case of calls whose outcome is unknown.")
    created_at: datetime
    finished_at: datetime | None


class VariantDifference(Shape):
    """A variant minus the baseline, on the tasks that both have scores for."""

    score: Estimate
    cost_usd: Estimate
    seconds: Estimate
    tasks: int
    within_noise: bool = Field(description="Whether the interval of the score's difference includes 0.")


class VariantResult(TrialVariant):
    scored: int = Field(description="Runs with a score, on which the figures rest.")
    unscored: int
    failed: int = Field(description="Scored 0, since they ended in an error.")
    cut_short: int = Field(description="Scored on a partial answer, since they reached a limit.")
    score: Estimate | None
    cost_usd: Estimate | None = Field(description="Of one run, without its judge.")
    seconds: Estimate | None
    difference: VariantDifference | None = None


class Pause(Shape):
    organism: UUID
    prompt: UUID
    reason: str
    detail: str


class Proposal(Shape):
    phenotype: str
    prompt: UUID | None = Field(description="Whose evolution breeds the system prompts.")
    original: str
    proposed: str | None = Field(description="Null until the evolution ends, and if nothing beat the original.")
    scored_prompts: int = Field(description="How many new prompts were scored on the tasks for selection.")
    diff: str
    decision: Literal["accepted", "discarded"] | None


class TrialReport(TrialSummary):
    judge_model: str
    runs: dict[RunState, int] = Field(description="How many are in each state.")
    paused: list[Pause]
    baseline: int = Field(description="The number of the variant that the others are compared with.")
    variants: list[VariantResult] = Field(description="For an improvement: original and proposal, on held-out tasks.")
    ignored_columns: list[str] = Field(description="The columns of the task file that were not read.")
    findings: list[str]
    improvement: Proposal | None


class TrialRun(Shape):
    id: int
    variant: str
    task: int
    repeat: int
    held_out: bool
    state: RunState
    score: float | None
    cost_usd: float
    judge_cost_usd: float
    seconds: float
    tokens: int
    ending: str = Field(description="`answered`, `failed`, or the limit that cut it short.")
    text: str
    expected: str
    answer: str
    remark: str
    organism: UUID | None
    prompt: UUID | None
    judge_organism: UUID | None
