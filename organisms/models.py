import uuid
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from accounts.models import Team
from organisms.fields import OrderedJSONField

_LISTED, _SHARED = models.Q(listed=True), models.Q(team__isnull=False)


def _spelt_out(column: str, test: str) -> models.Func:
    """Without parameters, since a database uses a partial index only for a query that repeats its condition."""
    return models.Func(column, template=f"%(expressions)s {test}", output_field=models.BooleanField())


class Organism(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="organisms")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="organisms")
    root = models.CharField(max_length=64, default="stem")
    model = models.CharField(max_length=200, blank=True)
    settings = models.JSONField(default=dict, blank=True, help_text="Only what differs from the site's defaults.")
    ttl_seconds = models.PositiveIntegerField(null=True, blank=True)
    listed = models.BooleanField(default=True, help_text="A trial's runs are reached through the trial.")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(default=timezone.now)
    last_seq = models.BigIntegerField(default=0, help_text="The number of the newest event.")

    last_command = models.BigIntegerField(default=0, help_text="The number of the newest command.")
    wake_at = models.DateTimeField(null=True, blank=True, db_index=True, help_text="When it needs a runner.")
    runner_id = models.UUIDField(null=True, blank=True, help_text="The runner that holds the lease.")
    fence = models.BigIntegerField(default=0, help_text="Rises with each claim and each commit of the holder.")

    class Meta:
        # A trial makes up to 50,000 that no list shows.
        indexes = [
            models.Index(fields=["owner", "created_at"], condition=_LISTED, name="own_by_age"),
            models.Index(fields=["owner", "last_used_at"], condition=_LISTED, name="own_by_use"),
            models.Index(fields=["team", "created_at"], condition=_LISTED & _SHARED, name="shared_by_age"),
            models.Index(fields=["team", "last_used_at"], condition=_LISTED & _SHARED, name="shared_by_use"),
        ]

    def __str__(self) -> str:
        return self.name


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


UNFINISHED = (Status.QUEUED, Status.RUNNING, Status.PAUSED)
HELD = "held"
"""The `stop_reason` of a queued prompt that no runner may start, because its trigger is stopped."""
USAGE_FIELDS = ("turns", "input_tokens", "output_tokens", "cost_usd", "assumed_cost_usd")
_UNFINISHED = _spelt_out("status", f"IN {tuple(status.value for status in UNFINISHED)}")


class Prompts(models.QuerySet["Prompt"]):
    def unfinished(self) -> Self:
        return self.filter(_UNFINISHED)

    def runnable(self) -> Self:
        return self.unfinished().exclude(stop_reason=HELD)


class Prompt(models.Model):
    """Created by an action; from then on only the organism's runner writes it, apart from a trigger's hold."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organism = models.ForeignKey(Organism, models.CASCADE, related_name="prompts", db_index=False)
    seq = models.BigIntegerField(help_text="The number of its `prompt_queued` event, which orders prompts.")
    payer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="prompts")
    text = models.TextField()
    model = models.CharField(max_length=200, blank=True)
    params = models.JSONField(default=dict)
    settings = models.JSONField(default=dict, help_text="The organism's when it was sent, with its own limits.")
    idempotency_key = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=10, choices=Status.choices, default=Status.QUEUED)
    stop_reason = models.CharField(max_length=10, blank=True)
    answer = models.TextField(blank=True)
    error = models.TextField(blank=True, help_text="Why it failed, or why it is paused.")
    finished_at = models.DateTimeField(null=True)
    turns = models.IntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost_usd = models.FloatField(default=0)
    assumed_cost_usd = models.FloatField(default=0)
    progress = models.JSONField(default=dict, help_text="What a runner needs to go on with it.")
    by_model = models.JSONField(default=dict, help_text="For each model's name: turns, tokens and cost_usd.")

    objects = Prompts.as_manager()

    class Meta:
        indexes = [models.Index(fields=["organism", "seq"], condition=models.Q(_UNFINISHED), name="unfinished_prompts")]
        constraints = [
            models.UniqueConstraint(fields=["organism", "seq"], name="prompts_in_order"),
            models.UniqueConstraint(
                fields=["organism", "payer", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_prompt_for_a_key",
            ),
        ]


def journal_key() -> models.ForeignKey:
    """The link from a row that the journal writes in bulk. The lease check already proves that the organism exists."""
    return models.ForeignKey(Organism, models.CASCADE, db_index=False, db_constraint=False, related_name="%(class)ss")


ROUTINE = (
    *("llm_turn", "signal", "tool_call", "artifact_put", "biomass"),
    *("cell_boot", "cell_spawned", "cell_state", "cell_death", "prompt_queued", "prompt_started", "prompt_finished"),
)
"""The events of ordinary work. The index of types leaves them out, so that they pay nothing for it."""
_RARE = _spelt_out("type", f"NOT IN {ROUTINE}")


class Events(models.QuerySet["Event"]):
    def of_type(self, *types: str) -> Self:
        """Reads only these, unless one of them is routine."""
        chosen = self.filter(type__in=types)
        return chosen if set(types) & set(ROUTINE) else chosen.filter(_RARE)


class Event(models.Model):
    pk = models.CompositePrimaryKey("organism", "seq")
    organism = journal_key()
    seq = models.BigIntegerField()
    at = models.FloatField(help_text="Seconds since 1970.")
    type = models.CharField(max_length=32)
    cell = models.IntegerField(null=True)
    prompt = models.UUIDField(null=True)
    data = models.JSONField()

    objects = Events.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["organism", "type", "seq"], condition=models.Q(_RARE), name="rare_events"),
            models.Index(fields=["organism", "cell", "seq"], name="events_of_a_cell"),
        ]


class Artifact(models.Model):
    """One version of an artifact. Rows are only added, so two writers never collide: a version is a row's rank."""

    organism = journal_key()
    slug = models.CharField(max_length=128)
    content = models.TextField()
    cell = models.IntegerField(null=True, help_text="The cell that wrote it; none for a person.")
    at = models.FloatField(help_text="Seconds since 1970.")
    source = models.JSONField(null=True, help_text="For a document or a page: where it came from.")

    class Meta:
        indexes = [models.Index(fields=["organism", "slug", "id"])]


class Gene(models.Model):
    """A version of a phenotype that the organism has used or invented. The newest row of a name counts."""

    organism = journal_key()
    digest = models.CharField(max_length=16)
    name = models.CharField(max_length=64)
    origin = models.CharField(max_length=10)
    blueprint = OrderedJSONField()

    class Meta:
        indexes = [models.Index(fields=["organism"])]


class Command(models.Model):
    """What a person wants of the organism's runner, which deletes it in the commit that carries it out."""

    pk = models.CompositePrimaryKey("organism", "number")
    organism = journal_key()
    number = models.BigIntegerField()
    verb = models.CharField(max_length=32)
    data = models.JSONField(default=dict)
