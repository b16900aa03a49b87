"""A new organism from the state that a finished prompt left."""

from collections import Counter

from django.db.models import Max
from pydantic import ValidationError

from accounts.errors import Conflict, Invalid
from accounts.models import User
from accounts.offers import offers_for
from cells.portable.archive import rows_of, validated
from cells.portable.restore import restore
from cells.portable.tables import Moment, Rest
from cells.snapshot import frozen
from organisms.access import Need, require
from organisms.actions.checks import MAX_NAME, check_model
from organisms.models import Event, Events, Organism, Prompt

SUFFIX = " (fork)"


def fork_organism(user: User, prompt: Prompt, name: str = "", model: str | None = None) -> Organism:
    """For anyone who may read the original, since they could export it. The fork is theirs, and not shared."""
    require(user, prompt.organism, Need.READ)
    if model:
        check_model(model, offers_for([user.pk])[user.pk])
    with frozen(prompt.organism) as then:
        archive = rows_of(then, _end_of(prompt))
    head = archive["organism"]
    head["name"] = name or head["name"].removesuffix(SUFFIX)[: MAX_NAME - len(SUFFIX)] + SUFFIX
    head["model"] = model or head["model"]
    # The log may have come from a file, so what it says of the living cells is checked like an import.
    return restore(user, validated(archive), owns_original=then.owner_id == user.pk)


def _end_of(prompt: Prompt) -> Moment:
    log = Event.objects.filter(organism_id=prompt.organism_id).order_by("seq")
    own = (
        log.of_type("prompt_finished")
        .filter(seq__gt=prompt.seq, prompt=prompt.pk)
        .values_list("seq", flat=True)
        .first()
    )
    if own is None:
        raise Conflict("Only a prompt that has finished can be forked.", code="unfinished")
    endings = list(log.of_type("prompt_finished").filter(seq__lte=own).values_list("seq", "prompt", "data"))
    # A prompt that was cancelled in the queue changed nothing: the state after it is that of the last rest.
    try:
        rests = {seq: Rest.model_validate(data["rest"]) for seq, _, data in endings if data.get("rest")}
    except ValidationError as error:
        raise Invalid.of(error, "rest") from None
    seq = max(rests, default=0)
    lives = list(
        log.of_type("cell_boot", "cell_spawned", "cell_death").filter(seq__lte=seq).values_list("type", "cell")
    )
    born = {cell for type, cell in lives if cell and type != "cell_death"}
    dead = {cell for type, cell in lives if type == "cell_death"}
    living = {number: cell for rest in rests.values() for number, cell in rest.cells.items() if number not in dead}
    return Moment(
        seq=seq,
        rest=Rest(cells=living, genes=rests[seq].genes if rests else []),
        born=born,
        finished={id for at, id, _ in endings if at <= seq},
        versions=_versions(log, seq),
        at=log.filter(seq__lte=seq).aggregate(at=Max("at", default=0))["at"],
    )


def _versions(log: Events, seq: int) -> Counter[str]:
    """An expiry deletes every version that there was, and so does a document's removal that leaves no stub."""
    # Sorted here, since SQLite would read the whole log to have two types in order.
    deletions = sorted(log.order_by().of_type("artifact_expired", "document_removed").values_list("seq", "data"))
    deleted = {str(data.get("slug")): at for at, data in deletions if not data.get("stub")}
    puts = log.of_type("artifact_put").filter(seq__lte=seq).values_list("seq", "data")
    return Counter(slug for at, data in puts if at > deleted.get(slug := str(data.get("slug")), 0))
