from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from organisms.models import USAGE_FIELDS, Organism

FIGURES = ("created_at", "by_model", *USAGE_FIELDS)


class Receipt(models.Model):
    """What a prompt of a decomposed organism cost, so that its payer's spending still adds up. It holds no text."""

    payer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="receipts")
    created_at = models.DateTimeField(help_text="When the prompt was sent.")
    turns = models.IntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost_usd = models.FloatField()
    assumed_cost_usd = models.FloatField()
    by_model = models.JSONField()


class Submission(models.Model):
    """A recent POST from a browser, stored so that a duplicate gets the same response and has no further effect."""

    digest = models.CharField(max_length=64, primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    response = models.TextField(blank=True, help_text="Encrypted. Empty while the view runs.")


@receiver(pre_delete, sender=Organism)
def keep_receipts(instance: Organism, **_: Any) -> None:
    paid = instance.prompts.exclude(payer=None).exclude(turns=0, assumed_cost_usd=0)
    Receipt.objects.bulk_create(Receipt(**figures) for figures in paid.values("payer_id", *FIGURES))
