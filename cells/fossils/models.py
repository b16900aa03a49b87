from django.db import models
from django.db.models import Q

from cells.fossils.words import index_of
from organisms.models import journal_key

LONGEST_TEXT = 2000
NOTABLE = Q(crosses=True) & (Q(invented=True) | Q(quality__isnull=False))
"""Worth telling even without its task and result: a new blueprint, or a judge's word on a known one."""


class WordsField(models.TextField):
    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        assert isinstance(model_instance, Fossil)
        return index_of(model_instance.phenotype, model_instance.task, model_instance.result)


class Fossil(models.Model):
    """Its blueprint is the organism's gene of that digest. It belongs to whoever the organism belongs to."""

    organism = journal_key()
    cell = models.IntegerField()
    phenotype = models.CharField(max_length=64)
    gene = models.CharField(max_length=16)
    invented = models.BooleanField()
    crosses = models.BooleanField(default=False, help_text="Not for a copy, or a file could plant code and scores.")
    generation = models.IntegerField()
    cause = models.CharField(max_length=12)
    at = models.FloatField(help_text="Of its death, in seconds since 1970.")
    seconds = models.FloatField()
    energy = models.FloatField(help_text="What it was born with.")
    tokens = models.BigIntegerField()
    cost_usd = models.FloatField()
    value = models.FloatField(null=True, help_text="Of its last answer; none if it gave none, or it went unjudged.")
    quality = models.FloatField(null=True)
    intent = models.FloatField(null=True)
    flags = models.JSONField()
    task = models.TextField()
    result = models.TextField()
    words = WordsField(help_text="cells.fossils.index adds its full-text index.")

    class Meta:
        indexes = [
            # Records are summed from this index alone.
            models.Index(fields=["organism", "gene", "crosses", "cause", "quality", "cost_usd"], name="fossil_records"),
            models.Index(fields=["organism", "id"], name="fossils_in_order"),
            models.Index(fields=["organism"], condition=NOTABLE, name="notable_fossils"),
        ]

    @property
    def score(self) -> float | None:
        return self.value if self.quality is None else self.quality
