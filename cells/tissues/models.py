"""A tissue's wiring is its seed plus its mutations. Both are written under the organism's row lock.

An `instance` names one tissue for good: the root's phenotype or a spawned tissue's cell number, and then, for each
level of nesting, the node's name and the mutation that placed it, as in `triage/inner@3`.
A `scope` is what people call it: `inner`, or nothing for the root.
"""

from django.db import models

from organisms.fields import OrderedJSONField
from organisms.models import Prompt, journal_key


class PhenotypeCopy(models.Model):
    """A phenotype as it was when it became part of a tissue."""

    pk = models.CompositePrimaryKey("organism", "key")
    organism = journal_key()
    key = models.CharField(max_length=16)
    origin = models.CharField(max_length=10)
    blueprint = OrderedJSONField()
    parts = models.JSONField(help_text="For a tissue: the key of each node's copy.")


class Seed(models.Model):
    """What a root or a spawned tissue started as."""

    pk = models.CompositePrimaryKey("organism", "instance")
    organism = journal_key()
    instance = models.CharField(max_length=64)
    key = models.CharField(max_length=16)
    seq = models.BigIntegerField(help_text="The newest event when it was made.")


class Mutation(models.Model):
    pk = models.CompositePrimaryKey("organism", "number")
    organism = journal_key()
    number = models.IntegerField(help_text="Its public id: from 1 within the organism.")
    seq = models.BigIntegerField(help_text="Of its event.")
    at = models.FloatField(help_text="Seconds since 1970.")
    instance = models.CharField(max_length=800)
    scope = models.CharField(max_length=800, blank=True)
    base = models.CharField(max_length=16, help_text="The key of the copy that its tissue started as.")
    by = models.CharField(max_length=150, blank=True, help_text="Who made it, or paid for the cell that did.")
    cell = models.IntegerField(null=True)
    approved = models.BooleanField(help_text="Whether a cell made it with a person's leave.")
    reason = models.TextField(blank=True)
    reverts = models.IntegerField(null=True)
    token = models.CharField(max_length=32, blank=True, help_text="Lets a call that is made again find its outcome.")
    change = OrderedJSONField()


class DeadLetter(models.Model):
    organism = journal_key()
    prompt = models.UUIDField(null=True)
    at = models.FloatField(help_text="Seconds since 1970.")
    scope = models.CharField(max_length=800, blank=True)
    code = models.CharField(max_length=64)
    detail = models.TextField()
    text = models.TextField()
    wire = OrderedJSONField(help_text="Where the signal was, with its hop and context.")
    resent = models.BigIntegerField(null=True, help_text="The event that queued it again.")

    class Meta:
        indexes = [models.Index(fields=["organism", "id"])]


class Errand(models.Model):
    """Makes a prompt enter its tissue elsewhere than at `in`: as a dead letter, or as a request to the builder."""

    prompt = models.OneToOneField(Prompt, models.CASCADE, primary_key=True)
    data = models.JSONField()
