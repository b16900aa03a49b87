from django.db import models

from organisms.models import journal_key


class Hold(models.Model):
    """One cell's quarantined work. The runner adds the row, and only a person changes it."""

    pk = models.CompositePrimaryKey("organism", "cell")
    organism = journal_key()
    cell = models.IntegerField()
    prompt = models.UUIDField(null=True)
    phenotype = models.CharField(max_length=64)
    at = models.FloatField(help_text="Seconds since 1970.")
    flags = models.JSONField()
    reason = models.TextField(help_text="What cells are told in its place.")
    answer = models.TextField()
    artifacts = models.JSONField(help_text="By slug, the cell that wrote it. A later version by another is not held.")
    cells = models.JSONField(help_text="The cell and its descendants, whose fossils are not offered.")
    genes = models.JSONField(help_text="The digests of the phenotypes that it invented.")
    released_by = models.CharField(max_length=150, blank=True, help_text="A username; empty while it is held.")
