"""The organism that a command means. Import it after `prepare`."""

from accounts.errors import NotFound, Refusal
from accounts.models import User
from organisms.access import organism_for, organisms_for
from organisms.models import Organism


def chosen_organism(admin: User, id: str | None, remedy: str = "") -> Organism:
    """The one of this id, or else the one last used."""
    if id:
        try:
            return organism_for(admin, id)
        except NotFound:
            raise Refusal(f"The first admin, {admin.username}, has no organism {id}. {remedy}".rstrip()) from None
    if last_used := organisms_for(admin).order_by("-last_used_at").first():
        return last_used
    raise Refusal("There is no organism yet. Start one with `zygote ask`, or in the web app.")
