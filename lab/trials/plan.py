"""What a person asks of a trial, and the checked plan that follows from it. Planning stores nothing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from accounts.errors import Invalid, NotFound
from accounts.models import User
from accounts.offers import Offers, offers_for
from genome.library import Found, libraries
from genome.registry import needs_model
from genome.schema import Blueprint
from lab.models import JUDGES_SHARE, Improvement, Task, Trial, Variant
from lab.trials.scoring import Scorer
from lab.trials.single import single_cell
from lab.trials.task_files import MOST_TASKS, read_tasks, sample_tasks
from lab.trials.task_rules import check_script, checked_tasks
from organisms.access import prompt_for
from organisms.actions.checks import check_model, checked_name, root_blueprint
from organisms.api.base import Input
from organisms.defaults import check_profiles, own_settings
from organisms.log import Json
from organisms.text import clean, clean_json, preview

MOST_VARIANTS = 12
MOST_RUNS = 50_000
MAX_IGNORED_COLUMNS = 20
RUNS_SHARE = 0.1
FIXED_SETTINGS = {
    "max_cost_usd": "Every variant gets the same money. Set max_run_cost_usd for the trial.",
    "fossils": "Runs never learn from fossils.",
}


class NewTask(Input):
    text: str
    expected: str | int | float | None = Field(None, description="For a judge, a reference answer.")
    scorer: Scorer | None = None
    tolerance: str | float | None = Field(None, description="For a number: an amount, or a share such as `1%`.")
    script: str | None = None


class NewVariant(Input):
    name: str = Field("", max_length=200)
    root: str = "stem"
    model: str | None = None
    params: Json = {}
    settings: Json = {}


class Terms(Input):
    """What a comparison and an improvement have in common."""

    name: str = Field("", max_length=200)
    tasks: list[NewTask] = Field([], max_length=MOST_TASKS)
    file: str | None = Field(None, description="The text of a CSV or JSONL file of tasks.")
    prompts: list[UUID] = Field([], max_length=200, description="Past prompts, to be asked again.")
    sample: bool = Field(False, description="Adds the sample tasks.")
    scorer: Scorer | None = Field(None, description="For tasks that name none; by default, what suits each.")
    script: str = Field("", max_length=100_000, description="Python that scores `answer`.")
    model: str | None = Field(None, description="For variants that name none.")
    judge_model: str | None = Field(None, description="By default, the first variant's model.")
    repeats: int = Field(1, ge=1, le=100)
    max_cost_usd: float = Field(5, ge=0, le=1e9, description="For everything, judges included.")
    max_run_cost_usd: float | None = Field(None, ge=0, description="For one run; by default, a tenth of the total.")
    concurrency: int = Field(8, ge=1, le=100, description="Runs at once.")

    @model_validator(mode="after")
    def share_out(self) -> Self:
        if self.max_run_cost_usd is None:
            self.max_run_cost_usd = round(self.max_cost_usd * RUNS_SHARE, 12)
        return self


class NewTrial(Terms):
    variants: list[NewVariant] = Field([NewVariant()], min_length=1, max_length=MOST_VARIANTS)
    single: bool = Field(True, description="Adds a single cell with the first variant's tools, model and money.")


@dataclass
class Plan:
    trial: Trial
    tasks: list[Task]
    variants: list[Variant]
    runs: int
    """For an improvement, the most that there can be."""
    improvement: Improvement | None = None

    @property
    def scorers(self) -> dict[str, int]:
        return dict(Counter(task.scorer for task in self.tasks))


def hold_for(trial: Trial, scorer: str) -> float:
    """The most that one run can cost, with its judge."""
    return trial.max_run_cost_usd * (1 + JUDGES_SHARE * (scorer == "judge"))


def library_of(user: User) -> dict[str, Found]:
    return libraries([(user.pk, None)])[user.pk, None]


def plan_trial(user: User, wanted: NewTrial, upload: bytes | None = None) -> Plan:
    library, offers = library_of(user), offers_for([user.pk])[user.pk]
    variants = []
    for index, given in enumerate(wanted.variants):
        try:
            variants.append(variant_of(root_blueprint(given.root, library), given, wanted.model, offers))
        except Invalid as fault:
            fields = {f"variants.{index}.{name}": faults for name, faults in fault.fields.items()}
            raise Invalid(fields, code=fault.code) from None
    _name(variants, wanted.variants)
    if wanted.single:
        variants.append(_single(variants[0], library, offers))
    name = " vs ".join(variant.name for variant in variants)
    return plan_for(user, wanted, upload, variants, name, offers)


def plan_for(
    user: User, terms: Terms, upload: bytes | None, variants: list[Variant], name: str, offers: Offers
) -> Plan:
    task_fields = _collect_task_fields(user, terms, upload)
    tasks = checked_tasks(task_fields, terms.scorer, terms.script)
    ignored_columns = dict.fromkeys(name for fields in task_fields for name in fields.get("ignored_columns", ()))
    for number, variant in enumerate(variants, 1):
        variant.number = number
    trial = Trial(
        owner=user,
        name=checked_name(terms.name.strip() or preview(name, 120)),
        script=clean(terms.script),
        ignored_columns=[clean(preview(name, 60)) for name in ignored_columns][:MAX_IGNORED_COLUMNS],
        **terms.model_dump(include={"max_cost_usd", "max_run_cost_usd", "repeats", "concurrency"}),
    )
    if any(task.scorer == "judge" for task in tasks):
        trial.judge_model = checked_model("judge_model", terms.judge_model or variants[0].model, offers)
    plan = Plan(trial, tasks, variants, len(tasks) * len(variants) * trial.repeats)
    check_size(plan, 1)
    return plan


def check_size(plan: Plan, share: float) -> None:
    """One run must fit in this share of the total limit."""
    if plan.runs > MOST_RUNS:
        raise Invalid.field("repeats", f"That makes {plan.runs:,} runs, and a trial may have {MOST_RUNS:,}.")
    trial = plan.trial
    if (hold := max(hold_for(trial, scorer) for scorer in plan.scorers)) > (room := trial.max_cost_usd * share):
        most = trial.max_run_cost_usd * room / hold
        raise Invalid.field("max_run_cost_usd", f"Under this total limit, it can be at most {most:g}.")


def variant_of(root: Blueprint, given: NewVariant, usual_model: str | None, offers: Offers) -> Variant:
    if fixed := [name for name in FIXED_SETTINGS if name in given.settings]:
        raise Invalid({f"settings.{name}": [FIXED_SETTINGS[name]] for name in fixed})
    settings = own_settings(given.settings)
    check_profiles(settings)
    root.fill_params(given.params)
    model = given.model or usual_model
    if model and root.model not in (None, model):  # or the phenotype's own would win, and the variant be mislabelled
        root = root.model_copy(update={"model": None})
    model = model or root.model or ""
    if model or needs_model(root) or offers.default:
        model = checked_model("model", model, offers)
    return Variant(
        name=root.name, blueprint=root.dump(), model=model, params=clean_json(given.params), settings=settings
    )


def checked_model(field: str, name: str, offers: Offers) -> str:
    if not (name := name or (offers.default.name if offers.default else "")):
        raise Invalid.field(field, "You have no model to pay with. Add a provider and a model first.", code="no_model")
    try:
        check_model(name, offers)
    except Invalid as fault:
        raise Invalid({field: fault.fields["model"]}, code=fault.code) from None
    return name


def _name(variants: list[Variant], given: list[NewVariant]) -> None:
    """Each is named for what sets it apart."""
    models_differ = len({variant.model for variant in variants}) > 1
    seen: Counter[str] = Counter()
    for variant, wish in zip(variants, given, strict=True):
        traits = [variant.model] * models_differ + [f"{k}={v}" for k, v in (wish.params | wish.settings).items()]
        name = " ".join(clean(wish.name or preview(", ".join([variant.name, *traits]), 100)).split()) or variant.name
        seen[name] += 1
        variant.name = name if seen[name] == 1 else f"{name} ({seen[name]})"


def _single(team: Variant, library: Mapping[str, Found], offers: Offers) -> Variant:
    blueprint = single_cell(Blueprint.model_validate(team.blueprint), library)
    model = checked_model("model", team.model, offers)
    return Variant(name="single cell", blueprint=blueprint.dump(), model=model, settings=team.settings, single=True)


def _collect_task_fields(user: User, terms: Terms, upload: bytes | None) -> list[Json]:
    try:
        check_script(clean(terms.script))
    except ValueError as error:
        raise Invalid.field("script", str(error)) from None
    given = [task.model_dump() for task in terms.tasks]
    for data in (upload, None if terms.file is None else clean(terms.file).encode("utf-8-sig")):
        given += [] if data is None else read_tasks(data)
    try:
        given += [{"text": prompt_for(user, id).text} for id in terms.prompts]
    except NotFound:
        raise Invalid.field("prompts", "One of these is not the id of a prompt that you can read.") from None
    given += sample_tasks() if terms.sample else []
    if not 0 < len(given) <= MOST_TASKS:
        raise Invalid.field("tasks", f"Give 1 to {MOST_TASKS:,} tasks: a file, past prompts or the sample.")
    return given
