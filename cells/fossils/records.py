"""How each version of a phenotype has done."""

from dataclasses import dataclass

from django.db.models import Avg, Case, Count, Exists, F, OuterRef, Q, When

from cells.fossils.access import kin_of
from cells.fossils.models import Fossil
from organisms.models import Organism

MOST_KIN = 200
"""A cell is told the records of this many other organisms, those used last, so that its wait has a bound."""
STARVED = Q(cause="starvation")
EARNED = Case(When(cause="quarantine", then=0.0), default=F("quality"))


@dataclass(frozen=True, slots=True)
class Record:
    runs: int
    judged: int
    quality: float | None
    """The mean of the judged runs. A quarantined one counts as 0."""
    cost_usd: float
    starved: int

    def __str__(self) -> str:
        parts = [f"{self.runs} run{'s' if self.runs > 1 else ''}"]
        parts += [] if self.quality is None else [f"mean quality {self.quality:.0f}"]
        parts += [f"mean cost ${self.cost_usd:.4f}"] + ([f"{self.starved} starved"] if self.starved else [])
        return ", ".join(parts)


def records(wanted: Q) -> dict[str, Record]:
    """By digest, so an edit starts a new record."""
    sums = {"runs": Count("*"), "judged": Count("quality"), "mean": Avg(EARNED), "cost": Avg("cost_usd")}
    rows = Fossil.objects.filter(wanted).values_list("gene").annotate(**sums, starved=Count("gene", filter=STARVED))
    return {gene: Record(*figures) for gene, *figures in rows}


def records_for(organism: Organism, alone: bool) -> dict[str, Record]:
    if alone:
        return records(Q(organism=organism))
    with_fossils = kin_of(organism).filter(Exists(Fossil.objects.filter(organism=OuterRef("pk"), crosses=True)))
    latest = with_fossils.order_by("-last_used_at").values("pk")[:MOST_KIN]
    return records(Q(organism=organism) | Q(organism__in=latest, crosses=True))
