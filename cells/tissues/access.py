"""A tissue is as visible as its organism: load that with `organism_for` first."""

from django.db.models import QuerySet

from accounts.errors import NotFound
from cells.tissues.models import DeadLetter, Mutation
from organisms.models import Organism


def mutations_of(organism: Organism) -> QuerySet[Mutation]:
    return Mutation.objects.filter(organism=organism)


def letters_of(organism: Organism) -> QuerySet[DeadLetter]:
    return DeadLetter.objects.filter(organism=organism)


def mutation_for(organism: Organism, number: int) -> Mutation:
    if mutation := mutations_of(organism).filter(number=number).first():
        return mutation
    raise NotFound


def letter_for(organism: Organism, id: int) -> DeadLetter:
    if letter := letters_of(organism).filter(pk=id).first():
        return letter
    raise NotFound
