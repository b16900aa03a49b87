from django import template

from cells.tissues import example
from cells.tissues.models import Seed
from genome.wiring import TISSUE
from organisms.genes import genome_of
from organisms.models import Event, Organism

register = template.Library()


@register.simple_tag
def tissue_scopes(organism: Organism) -> list[str]:
    """Of the root, if it is a tissue, and of the tissues that were spawned."""
    seeds = list(Seed.objects.filter(organism=organism).order_by("seq").values_list("instance", flat=True))
    spawned = [instance for instance in seeds if instance.isdecimal()]
    if organism.root in seeds:
        return ["", *spawned]
    root = genome_of(organism).get(organism.root)
    return ["", *spawned] if root and root.blueprint.kind == TISSUE else spawned


@register.simple_tag
def example_growth(organism: Organism) -> str:
    """For the keyless example alone: the mutation that grows it."""
    imported = Event.objects.filter(organism=organism, seq=1, type="tissue_imported")
    if organism.root != example.NAME or not imported.exists():
        return ""
    return (example.folder() / "grow.json").read_text("utf-8")
