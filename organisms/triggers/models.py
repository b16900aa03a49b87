import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from organisms.models import Organism, Prompt

SCHEDULE, WEBHOOK = "schedule", "webhook"


class Trigger(models.Model):
    """It spends one person's money, so no export or fork carries it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organism = models.ForeignKey(Organism, models.CASCADE, related_name="triggers")
    payer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="triggers")
    kind = models.CharField(max_length=10)
    name = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)
    params = models.JSONField(default=dict)
    cron = models.CharField(max_length=200, blank=True)
    time_zone = models.CharField(max_length=64, help_text="Of the schedule, and of the day that the cap covers.")
    daily_cap_usd = models.FloatField()
    daily_cap_tokens = models.BigIntegerField()
    max_cost_usd = models.FloatField(null=True, help_text="For one prompt, in place of the organism's limit.")
    secret_digest = models.CharField(max_length=64, blank=True)
    enabled = models.BooleanField(default=True)
    note = models.TextField(blank=True, help_text="Why it is stopped, or why it last sent nothing.")
    next_at = models.DateTimeField(null=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)


class Firing(models.Model):
    """One prompt of a trigger. A webhook's call waits here until the day's cap has room for it."""

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="firings", db_index=False)
    at = models.DateTimeField()
    key = models.CharField(max_length=200, blank=True, help_text="The call's Idempotency-Key.")
    text = models.TextField(blank=True, help_text="Until it is sent.")
    prompt = models.OneToOneField(Prompt, models.CASCADE, null=True, related_name="firing")

    class Meta:
        indexes = [
            models.Index(fields=["trigger", "id"]),
            models.Index(fields=["trigger", "key"]),
            models.Index(fields=["trigger"], condition=models.Q(prompt=None), name="waiting_firings"),
        ]
