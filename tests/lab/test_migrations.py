from importlib import import_module

from django.apps import apps

from accounts.models import User
from lab.models import Trial
from organisms.models import Organism


def test_the_assumed_cost_backfill_skips_prompts_that_are_not_counted_yet(db):
    owner = User.objects.create(username="ada")
    limits = {"max_cost_usd": 5, "max_run_cost_usd": 1, "repeats": 1, "concurrency": 1}
    trial = Trial.objects.create(owner=owner, spent_usd=1, **limits)
    task, variant = trial.tasks.create(number=1), trial.variants.create(number=1, blueprint={})
    for state, assumed_cost_usd in [("skipped", 0.25), ("done", 0.125), ("running", 0.5)]:
        organism = Organism.objects.create(owner=owner)
        trial.organisms.create(organism=organism)
        prompt = organism.prompts.create(seq=1, assumed_cost_usd=assumed_cost_usd)
        trial.runs.create(task=task, variant=variant, repeat=1, state=state, prompt=prompt)

    import_module("lab.migrations.0003_assumed_cost_and_ignored_columns").backfill_assumed_cost(apps, None)

    trial.refresh_from_db()
    assert (trial.cost_usd, trial.assumed_cost_usd) == (0.625, 0.375)
