"""Planning an improvement."""

import random

from pydantic import Field

from accounts.errors import Invalid, NotFound
from accounts.models import User
from accounts.offers import offers_for
from genome.access import Entry, entry_for, shelf_for
from genome.faults import quoted
from lab.evolution.engine import Rules
from lab.evolution.ideas import Idea
from lab.models import Improvement
from lab.trials.plan import NewVariant, Plan, Terms, check_size, checked_model, plan_for, variant_of
from lab.trials.progress import HELD_OUT_SHARE
from organisms.log import Json

LEAST_TASKS = 3


class NewImprovement(Terms):
    phenotype: str | int = Field(description="Its name, or a stored one's id.")
    params: Json = Field({}, description="For the phenotype, in each run.")
    settings: Json = Field({}, description="For the organism of each run.")
    generations: int = Field(4, ge=2, le=100, description="The first holds only the original.")
    population: int = Field(4, ge=2, le=50)
    held_out: float = Field(1 / 3, gt=0, lt=1, description="The share of the tasks that selection never sees.")
    seed: int = Field(default_factory=lambda: random.randrange(2**31), ge=0, lt=2**53)
    mutator_model: str | None = Field(None, description="Writes the prompts; by default, the model of the runs.")


def improvable(user: User, key: str) -> Entry:
    try:
        entry = entry_for(user, shelf_for(user), key if key.isprintable() else "")
    except NotFound:
        raise Invalid.field("phenotype", f"You have no phenotype {quoted(key)}.") from None
    if entry.blueprint.kind not in ("mind", "reflex"):
        raise Invalid.field("phenotype", f"Only a mind or a reflex can be improved. This is a {entry.blueprint.kind}.")
    return entry


def plan_improvement(user: User, wanted: NewImprovement, upload: bytes | None = None) -> Plan:
    entry, offers = improvable(user, str(wanted.phenotype)), offers_for([user.pk])[user.pk]
    given = NewVariant(params=wanted.params, settings=wanted.settings)
    original = variant_of(entry.blueprint, given, wanted.model, offers)
    original.name, original.idea = "original", Idea(1, 1, "seed", text=entry.blueprint.system_prompt).digest
    plan = plan_for(user, wanted, upload, [original], f"Improve {entry.blueprint.name}", offers)

    # A task that is given twice must not be on both sides.
    texts = list(dict.fromkeys(task.text for task in plan.tasks))
    if len(texts) < LEAST_TASKS:
        raise Invalid.field("tasks", f"Give at least {LEAST_TASKS} different tasks, since some are held out.")
    count = min(max(round(len(texts) * wanted.held_out), 1), len(texts) - 1)
    held_out = set(random.Random(wanted.seed).sample(texts, count))
    for task in plan.tasks:
        task.held_out = task.text in held_out

    params = wanted.model_dump(include={"generations", "population", "seed"})
    rules = Rules(**params)
    if wanted.mutator_model:
        params["mutator_model"] = checked_model("mutator_model", wanted.mutator_model, offers)
    prompts = rules.population + (rules.generations - 2) * (rules.population - rules.survivors)
    plan.runs = wanted.repeats * sum(2 if task.held_out else prompts for task in plan.tasks)
    plan.improvement = Improvement(phenotype=entry.row, params=params)
    check_size(plan, HELD_OUT_SHARE)
    return plan
