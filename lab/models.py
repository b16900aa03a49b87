import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from genome.models import Phenotype
from organisms.fields import OrderedJSONField
from organisms.models import Organism, Prompt

JUDGES_SHARE = 0.25
"""Set aside with each judged run, as a share of the run's own limit."""


class Trial(models.Model):
    """Its row lock guards all that belongs to it."""

    class Stop(models.TextChoices):
        COST = "cost"
        CANCELLED = "cancelled"
        ERROR = "error"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="trials")
    name = models.CharField(max_length=200)
    max_cost_usd = models.FloatField()
    max_run_cost_usd = models.FloatField()
    repeats = models.IntegerField()
    concurrency = models.IntegerField()
    judge_model = models.CharField(max_length=200, blank=True)
    script = models.TextField(blank=True, help_text="Scores the tasks that have no script of their own.")
    ignored_columns = models.JSONField(default=list, help_text="The columns of its task file that were not read.")
    created_at = models.DateTimeField(default=timezone.now)

    size = models.IntegerField(default=0, help_text="How many runs it has.")
    spent_usd = models.FloatField(default=0, help_text="By the prompts that have ended, assumed costs included.")
    assumed_cost_usd = models.FloatField(default=0, help_text="The part of spent_usd whose outcome is unknown.")
    stop_reason = models.CharField(max_length=10, choices=Stop.choices, blank=True)
    error = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, db_index=True)
    attendant = models.UUIDField(null=True, help_text="The runner of a `zygote trial`; while it lives, no other helps.")

    @property
    def cost_usd(self) -> float:
        """The part of `spent_usd` that providers reported."""
        return max(round(self.spent_usd - self.assumed_cost_usd, 12), 0)

    @property
    def halted(self) -> bool:
        return self.stop_reason in (self.Stop.CANCELLED, self.Stop.ERROR)


class Launch(models.Model):
    """An organism that a trial made, and takes with it."""

    organism = models.OneToOneField(Organism, models.CASCADE, primary_key=True, related_name="launch")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="organisms")


class Task(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="tasks")
    number = models.IntegerField()
    text = models.TextField()
    expected = models.TextField(blank=True)
    scorer = models.CharField(max_length=10)
    tolerance = models.CharField(max_length=40, blank=True)
    script = models.TextField(blank=True)
    held_out = models.BooleanField(default=False)


class Variant(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="variants")
    number = models.IntegerField()
    name = models.CharField(max_length=300)
    blueprint = OrderedJSONField(help_text="Its root as it was at the start, so that an edit changes no later run.")
    model = models.CharField(max_length=200, blank=True)
    params = models.JSONField(default=dict)
    settings = models.JSONField(default=dict)
    single = models.BooleanField(default=False)
    idea = models.CharField(max_length=16, blank=True, help_text="In an improvement: the digest of its system prompt.")


class RunState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    JUDGING = "judging"
    SCORING = "scoring"
    DONE = "done"
    SKIPPED = "skipped"


class Run(models.Model):
    """One variant's attempt at one task, in an organism of its own. Runs start in the order of their ids."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="runs", db_index=False)
    task = models.ForeignKey(Task, models.CASCADE, related_name="runs")
    variant = models.ForeignKey(Variant, models.CASCADE, related_name="runs")
    repeat = models.IntegerField()
    state = models.CharField(max_length=10, choices=RunState.choices, default=RunState.WAITING)
    prompt = models.ForeignKey(Prompt, models.SET_NULL, null=True, related_name="+")
    judge_prompt = models.ForeignKey(Prompt, models.SET_NULL, null=True, related_name="+")
    held_usd = models.FloatField(default=0, help_text="The most that it and its judge can still add to the bill.")

    ending = models.CharField(max_length=10, blank=True, help_text="Its prompt's stop reason, or `failed`.")
    answer = models.TextField(blank=True)
    cost_usd = models.FloatField(default=0)
    judge_cost_usd = models.FloatField(default=0)
    tokens = models.BigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    score = models.FloatField(null=True)
    remark = models.TextField(blank=True, help_text="Why it has that score, or none.")

    class Meta:
        indexes = [models.Index(fields=["trial", "state", "id"]), models.Index(fields=["trial", "id"])]


UNDER_WAY = (RunState.RUNNING, RunState.JUDGING, RunState.SCORING)
OPEN = (RunState.WAITING, *UNDER_WAY)


class Improvement(models.Model):
    """Makes a trial the fitness of an evolution of system prompts. Its first variant is the original."""

    class Stage(models.TextChoices):
        PLANNED = "planned"
        BREEDING = "breeding"
        BRED = "bred"

    class Decision(models.TextChoices):
        ACCEPTED = "accepted"
        DISCARDED = "discarded"

    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True, related_name="improvement")
    phenotype = models.ForeignKey(Phenotype, models.SET_NULL, null=True, related_name="+")
    params = models.JSONField(help_text="Of its evolution.")
    held_usd = models.FloatField(default=0, help_text="The limit of the prompt that breeds, while it does.")
    stage = models.CharField(max_length=10, choices=Stage.choices, default=Stage.PLANNED)
    prompt = models.ForeignKey(Prompt, models.SET_NULL, null=True, related_name="+")
    proposal = models.ForeignKey(Variant, models.SET_NULL, null=True, related_name="+")
    decision = models.CharField(max_length=10, choices=Decision.choices, blank=True)
