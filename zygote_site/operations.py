"""Runners, queues and leases, as `zygote doctor` and the admin page show them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Now

from cells.models import Runner
from organisms.models import UNFINISHED, Command, Organism, Prompt

PATIENCE = timedelta(seconds=15)


def _awake() -> QuerySet[Organism]:
    return Organism.objects.filter(wake_at__lte=Now())


def runners() -> QuerySet[Any]:
    held = _awake().filter(runner_id=OuterRef("pk")).values("runner_id").annotate(n=Count("pk")).values("n")
    return Runner.objects.annotate(alive=Q(expires_at__gt=Now()), organisms=Subquery(held)).order_by("started_at")


def leases() -> QuerySet[Any]:
    """Each organism that is held, or that wants a runner; those without a living one first."""
    holder = Runner.objects.filter(pk=OuterRef("runner_id"), expires_at__gt=Now())
    return _awake().annotate(held=Exists(holder)).select_related("owner").order_by("held", "wake_at")


def stranded() -> int:
    """How many organisms have waited for a runner for longer than a takeover needs."""
    return leases().filter(held=False, wake_at__lte=Now() - PATIENCE).count()


@dataclass
class Queues:
    prompts: dict[str, int]
    commands: int


def queues() -> Queues:
    counts = dict(Prompt.objects.unfinished().values_list("status").annotate(Count("pk")))
    return Queues({str(status): counts.get(status, 0) for status in UNFINISHED}, Command.objects.count())


def jobs_waiting() -> int:
    """On Celery's queue. Raises redis.RedisError."""
    import redis

    with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
        return client.llen(settings.CELERY["task_default_queue"])
