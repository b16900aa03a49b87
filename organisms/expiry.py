"""Deleting what was given a time to live, once it has gone unused for that long. Never during a prompt."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import (
    DateTimeField,
    DurationField,
    Exists,
    ExpressionWrapper,
    F,
    IntegerField,
    Max,
    OuterRef,
    QuerySet,
    Value,
)
from django.db.models.functions import Cast
from django.utils import timezone

from accounts.errors import NotFound
from organisms import bus
from organisms.artifacts import DOCUMENT, SLUG
from organisms.defaults import settings_of, site_settings
from organisms.documents.access import cited_slugs
from organisms.log import Log, changing, now
from organisms.models import Artifact, Event, Organism, Prompt

MENTIONING = ("prompt_queued", "prompt_finished", "tool_call", "cell_spawned", "signal")


def expire() -> None:
    """Safe to call at any time, from any number of processes."""
    for organism_id in list(_overdue().values_list("pk", flat=True)):
        with suppress(NotFound), changing(organism_id) as log:
            if _overdue().filter(pk=organism_id).exists():
                log.organism.delete()
        bus.nudge()

    holders = _at_rest().filter(Exists(_perishable().filter(organism=OuterRef("pk"))))
    if not site_settings().get("artifact_ttl_seconds"):
        holders = holders.filter(settings__has_key="artifact_ttl_seconds")
    for organism in list(holders):
        if _unused_slugs(organism):
            with suppress(NotFound), changing(organism.pk) as log:
                _expire_artifacts(log)


def _at_rest() -> QuerySet[Organism]:
    return Organism.objects.filter(~Exists(Prompt.objects.unfinished().filter(organism=OuterRef("pk"))))


def _overdue() -> QuerySet[Organism]:
    seconds = Cast("ttl_seconds", IntegerField())  # SQLite multiplies a duration by no other kind of integer
    ttl = ExpressionWrapper(seconds * timedelta(seconds=1), DurationField())
    cutoff = ExpressionWrapper(Value(timezone.now()) - ttl, DateTimeField())
    finished_since = Prompt.objects.filter(organism=OuterRef("pk"), finished_at__gte=OuterRef("cutoff"))
    mortal = _at_rest().filter(ttl_seconds__isnull=False).annotate(cutoff=cutoff)
    return mortal.filter(~Exists(finished_since), last_used_at__lt=F("cutoff"))


def _perishable() -> QuerySet[Artifact]:
    return Artifact.objects.exclude(slug__startswith=DOCUMENT)


def _unused_slugs(organism: Organism) -> list[str]:
    """An artifact is used when it is written, and when a prompt, a cell or a tool call names it."""
    if (ttl := settings_of(organism).artifact_ttl_seconds) is None:
        return []
    cutoff = now() - ttl
    if organism.created_at.timestamp() >= cutoff:  # what was imported or forked is as new as its organism
        return []
    written = _perishable().filter(organism=organism).values("slug").annotate(last=Max("at"))
    unused = set(written.filter(last__lt=cutoff).values_list("slug", flat=True))
    if unused:
        recent = Event.objects.filter(organism=organism, at__gte=cutoff, type__in=MENTIONING)
        for data in recent.values_list("data", flat=True).iterator():
            words = SLUG.findall(" ".join(str(data.get(key, "")) for key in ("text", "answer", "task", "arguments")))
            unused.difference_update(words, (word.rstrip(".") for word in words))
    return sorted(unused and unused - cited_slugs(organism))


def _expire_artifacts(log: Log) -> None:
    if not _at_rest().filter(pk=log.organism.pk).exists():
        return
    for slug in _unused_slugs(log.organism):
        Artifact.objects.filter(organism=log.organism, slug=slug).delete()
        log.event("artifact_expired", {"slug": slug})
        log.command("artifact", slug=slug, gone=True)
