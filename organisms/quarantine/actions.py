from accounts.models import User
from organisms.access import Need, require
from organisms.log import changing
from organisms.models import Organism
from organisms.quarantine.access import hold_for
from organisms.quarantine.models import Hold


def release(user: User, organism: Organism, cell: int) -> Hold:
    """Opens the work to cells and searches, and has its answer delivered. Doing so again changes nothing."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        hold = hold_for(organism, cell)
        if not hold.released_by:
            hold.released_by = user.username
            hold.save(update_fields=["released_by"])
            log.event("quarantine_released", {"by": user.username}, cell, hold.prompt)
            work = {"answer": hold.answer, "artifacts": hold.artifacts, "genes": hold.genes}
            log.command("release", cell=cell, phenotype=hold.phenotype, **work)
    return hold
