import uuid
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from accounts.models import Team
from genome import limits
from genome.schema import Blueprint
from genome.signals import genome_changed

stored_blueprint = lru_cache(maxsize=4096)(Blueprint.model_validate_json)


class Written(models.Model):
    # JSON as text, because jsonb would lose the order of params and of a schema's properties.
    source = models.TextField()
    version = models.PositiveIntegerField(default=1)

    class Meta:
        abstract = True

    @property
    def blueprint(self) -> Blueprint:
        return stored_blueprint(self.source)


class Phenotype(Written):
    """A person's, a team's, or, with neither, the whole site's."""

    name = models.CharField(max_length=limits.NAME)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(owner=None) | Q(team=None), name="phenotype_has_one_holder"),
            models.UniqueConstraint(fields=["owner", "name"], name="one_name_for_an_owner"),
            models.UniqueConstraint(fields=["team", "name"], name="one_name_for_a_team"),
            models.UniqueConstraint(fields=["name"], condition=Q(owner=None, team=None), name="one_name_for_the_site"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def origin(self) -> str:
        return "owner" if self.owner_id else "team" if self.team_id else "site"


class PhenotypeVersion(Written):
    phenotype = models.ForeignKey(Phenotype, models.CASCADE, related_name="versions")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    note = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["phenotype", "version"], name="one_row_for_a_version")]

    def __str__(self) -> str:
        return f"version {self.version}"


class ToolProfile(models.Model):
    name = models.CharField(max_length=limits.NAME, unique=True)
    description = models.CharField(max_length=200, blank=True)
    tools = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name


class Revision(models.Model):
    """One row, stamped anew with each change, so that runners can poll it."""

    stamp = models.UUIDField()


@receiver([post_save, post_delete], sender=Phenotype)
@receiver([post_save, post_delete], sender=ToolProfile)
def announce_change(sender: type[models.Model], **_: Any) -> None:
    Revision.objects.bulk_create(
        [Revision(pk=1, stamp=uuid.uuid4())], update_conflicts=True, update_fields=["stamp"], unique_fields=["id"]
    )
    transaction.on_commit(lambda: genome_changed.send(sender))
