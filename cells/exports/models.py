import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from organisms.models import Organism


class Format(models.TextChoices):
    JSON = "json"
    MARKDOWN = "markdown"


class Status(models.TextChoices):
    PREPARING = "preparing"
    READY = "ready"
    FAILED = "failed"


class Export(models.Model):
    """Kept in the database, since the worker that writes it may share no disk with the server that sends it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    organism = models.ForeignKey(Organism, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    format = models.CharField(max_length=10, choices=Format.choices)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PREPARING)
    error = models.TextField(blank=True)
    tries = models.IntegerField(default=0)
    changed_at = models.DateTimeField(default=timezone.now)
    size = models.BigIntegerField(null=True, help_text="In bytes, once unpacked.")
    gzipped = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organism", "user", "format"], name="one_export_of_a_kind")]
