"""What people do to a tissue."""

from typing import Any

from django.db import transaction

from accounts.errors import Conflict, Invalid
from accounts.models import User
from cells.tissues import diffs, mutations, stored
from cells.tissues.access import letter_for, letters_of, mutation_for
from cells.tissues.graph import Change
from cells.tissues.models import Errand, Mutation
from genome.wiring import flattened
from organisms.access import Need, require
from organisms.actions.prompts import send_prompt
from organisms.log import changing
from organisms.models import Organism, Prompt

NO_TEXT = "(A signal without text, sent again.)"


def mutate(user: User, organism: Organism, diff: Any, scope: str = "", reason: str = "") -> Mutation:
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        return mutations.commit(log, mutations.plan(log.organism, scope, diff), user.username, reason)


def revert(user: User, organism: Organism, number: int, reason: str = "") -> Mutation:
    """A new mutation that undoes an earlier one."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        done = mutation_for(organism, number)
        place = stored.locate(log.organism, done.scope)
        if place.instance != done.instance:
            raise Invalid.field("scope", "The tissue that it changed has been replaced since. Revert that first.")
        change = diffs.undoing(place, Change.load(done.change, stored.Copies(organism.pk)))
        if not change:
            raise Invalid.field("mutation", "Nothing is left of it to revert.")
        try:
            diffs.check(place, change)
        except Invalid as error:
            fault = f"A later mutation is in the way; revert that first. {flattened(error)[0][1]}"
            raise Invalid.field("mutation", fault) from None
        return mutations.commit(log, mutations.Plan(place, change), user.username, reason, reverts=number)


def ask_builder(user: User, organism: Organism, text: str, scope: str = "", model: str | None = "") -> Prompt:
    """A prompt that goes to the builder, which rewires the tissue as the text asks."""
    require(user, organism, Need.PROMPT)
    params = organism.prompts.order_by("seq").values_list("params", flat=True).last()  # the root may require some
    return _send_errand(user, organism, text, model, params, {"build": _lasting(organism, scope).scope})


def resend(user: User, organism: Organism, id: int) -> Prompt:
    """A prompt that takes the signal up where it died, with a fresh ttl."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        letter = letter_for(organism, id)
        if letter.resent:
            raise Conflict("This letter has been sent again already.", code="already_sent")
        path = [name for name in _lasting(log.organism, letter.scope).scope.split("/") if name]
        first = organism.prompts.filter(pk=letter.prompt).first() if letter.prompt else None
        errand = {"path": path, "wire": letter.wire, "text": letter.text}
        text = letter.text[:100_000] if letter.text[:100_000].strip() else NO_TEXT
        prompt = _send_errand(user, log.organism, text, "", first.params if first else {}, errand)
        letters_of(organism).filter(pk=id).update(resent=prompt.seq)
        return prompt


def _lasting(organism: Organism, scope: str) -> stored.Place:
    place = stored.locate(organism, scope)
    if place.instance.partition("/")[0].isdecimal():
        raise Conflict("That tissue was spawned for one task, and takes no prompts.", code="spawned")
    return place


@transaction.atomic
def _send_errand(user: User, organism: Organism, text: str, model: str | None, params: Any, errand: Any) -> Prompt:
    prompt = send_prompt(user, organism, text, model, params)
    Errand.objects.create(prompt=prompt, data=errand)
    return prompt
