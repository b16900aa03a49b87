from accounts.errors import Conflict
from accounts.models import User
from cells.fossils.suggestions import suggestions
from genome.access import shelf_for
from genome.actions import save_phenotype
from genome.models import Phenotype


def accept_suggestion(user: User, digest: str, team: int | str | None = None) -> Phenotype:
    """Saves to the user's library, or the team's. A built-in or site-wide phenotype gets a copy there."""
    library = shelf_for(user, team, change=True)
    found = next((each for each in suggestions(library) if each.digest == digest), None)
    if found is None:
        raise Conflict("This is no longer suggested: the library or the record has changed.", code="stale_suggestion")
    why = "Invented by an organism" if found.kind == "keep" else "More energy, since it kept starving"
    note = f"{why} ({found.record})"
    return save_phenotype(user, found.blueprint.dump(), library.team, replace=found.kind == "feed", note=note)
