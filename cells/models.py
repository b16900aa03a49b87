"""What the runtime stores. The holder of an organism's lease is the only writer of its rows."""

import uuid

from django.db import models

from organisms.fields import OrderedJSONField
from organisms.models import journal_key


class State(models.TextChoices):
    ACTIVE = "active"
    WAITING = "waiting"
    IDLE = "idle"
    HIBERNATING = "hibernating"
    DEAD = "dead"


LIVING = ~models.Q(state=State.DEAD.value)


class Cell(models.Model):
    pk = models.CompositePrimaryKey("organism", "number")
    organism = journal_key()
    number = models.IntegerField(help_text="Its public id: from 1 within the organism.")
    parent = models.IntegerField(null=True)
    generation = models.IntegerField()
    phenotype = models.CharField(max_length=64)
    gene = models.CharField(max_length=16, help_text="The digest of the version that it runs.")
    state = models.CharField(max_length=12, choices=State.choices)
    cause = models.CharField(max_length=12, blank=True, help_text="Of death.")
    energy = models.FloatField()
    turns = models.IntegerField()
    tokens = models.BigIntegerField()
    cost_usd = models.FloatField()
    model = models.CharField(max_length=200, blank=True, help_text="The name of the model that it last called.")
    memory = OrderedJSONField(help_text="What a runner needs to go on with it.")

    class Meta:
        indexes = [models.Index(fields=["organism", "number"], condition=LIVING, name="living_cells")]


class Entry(models.Model):
    """One message of a cell's transcript. Rows are only added."""

    pk = models.CompositePrimaryKey("organism", "cell", "number")
    organism = journal_key()
    cell = models.IntegerField()
    number = models.IntegerField()
    role = models.CharField(max_length=10, help_text="user, assistant, tool or summary.")
    text = models.TextField()
    data = OrderedJSONField(
        help_text="An assistant's `calls`, `opaque` and `status`; a result's `call_id`, `tool` and `failed`."
    )


class Inbox(models.Model):
    """A signal that its cell has not yet taken into its transcript."""

    pk = models.CompositePrimaryKey("organism", "number")
    organism = journal_key()
    number = models.BigIntegerField()
    cell = models.IntegerField()
    signal = OrderedJSONField()


class Runner(models.Model):
    """A process that runs organisms. Its leases hold until `expires_at`, which it keeps moving on."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    started_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    load = models.IntegerField(null=True, help_text="Its living cells; none if it takes no more organisms.")
