from django.db import models

from organisms.models import Artifact, Organism


class Progress(models.TextChoices):
    READING = "reading"
    READY = "ready"
    FAILED = "failed"


class Document(models.Model):
    """An upload. Once it is ready, its text is the artifact of the same slug."""

    organism = models.ForeignKey(Organism, models.CASCADE, related_name="documents", db_index=False)
    slug = models.CharField(max_length=128)
    name = models.CharField(max_length=255)
    size = models.IntegerField(help_text="Of the file, in bytes.")
    digest = models.CharField(max_length=64)
    seq = models.BigIntegerField(help_text="The number of its `document_added` event.")
    settled_seq = models.BigIntegerField(null=True, help_text="The number of the event that ended its reading.")
    status = models.CharField(max_length=10, choices=Progress.choices, default=Progress.READING, db_index=True)
    error = models.TextField(blank=True)
    percent = models.IntegerField(default=0)
    characters = models.IntegerField(default=0)

    attempt = models.IntegerField(default=0, help_text="Rises with each claim; only the latest may write.")
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organism", "slug"], name="one_document_for_a_slug")]


class Original(models.Model):
    """The file itself, until it is read. It is in the database, which every worker can reach."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True)
    data = models.BinaryField()


class Embedding(models.Model):
    """The vectors of a run of an artifact's passages. They can be made again, so no export holds them."""

    artifact = models.ForeignKey(Artifact, models.CASCADE, db_index=False)
    scheme = models.CharField(max_length=100, help_text="The model, and the way in which passages were cut.")
    first = models.IntegerField()
    vectors = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["artifact", "scheme", "first"], name="embedded_once")]
