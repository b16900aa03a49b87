"""Storing a mutation, whoever makes it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Max

from accounts.errors import Conflict
from cells.models import Cell, State
from cells.tissues import stored
from cells.tissues.diffs import Means, change_for, parse_diff
from cells.tissues.graph import Change, summary
from cells.tissues.models import Mutation
from cells.tissues.stored import Place
from genome.profiles import tool_profiles
from organisms.defaults import settings_of
from organisms.genes import genome_of
from organisms.log import Log, now
from organisms.models import Organism
from organisms.text import clean, preview

MAX_REASON = 4000


@dataclass(frozen=True)
class Plan:
    place: Place
    change: Change


def means_of(organism: Organism) -> Means:
    return Means(genome_of(organism), tool_profiles(), settings_of(organism).tool_profiles)


def next_number(organism: Organism) -> int:
    return (Mutation.objects.filter(organism=organism).aggregate(last=Max("number"))["last"] or 0) + 1


def plan(organism: Organism, scope: str, diff: Any) -> Plan:
    """Raises `Invalid` with every fault and its place."""
    means = means_of(organism)
    place = stored.locate(organism, scope, means.genome)
    return Plan(place, change_for(place, parse_diff(diff), means, next_number(organism)))


def commit(log: Log, plan: Plan, by: str, reason: str, **origin: Any) -> Mutation:
    """For a plan that was made under this same lock. `origin` holds further fields of the row."""
    organism, place, change = log.organism, plan.place, plan.change.dump()
    outermost = place.instance.partition("/")[0]
    if outermost.isdecimal() and Cell.objects.filter(organism=organism, number=outermost, state=State.DEAD).exists():
        raise Conflict(f"That tissue, cell {outermost}, is dead.", code="dead")
    if place.unsown:
        stored.sow(organism, *place.unsown)
    stored.keep_copies(organism.pk, (member.copy for member in plan.change.added_nodes.values()))
    mutation = Mutation(
        organism=organism,
        number=next_number(organism),
        at=now(),
        instance=place.instance,
        scope=place.scope,
        base=place.graph.base.key,
        by=by,
        reason=preview(clean(reason).strip(), MAX_REASON),
        change=change,
        **{"approved": False, **origin},
    )
    told = {"id": mutation.number, "scope": place.scope, "by": by, "reason": preview(mutation.reason)}
    mutation.seq = log.event("mutation", told | {"summary": summary(change)}, mutation.cell)
    mutation.save(force_insert=True)
    if organism.prompts.unfinished().exists():  # else the next prompt reads it
        log.command("rewire", instance=place.instance)
    return mutation
