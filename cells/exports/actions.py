from accounts.models import User
from cells.exports.models import Export, Status
from cells.exports.tasks import prepare_export
from organisms.access import Need, require
from organisms.log import changing
from organisms.models import Organism


def start_export(user: User, organism: Organism, format: str) -> Export:
    """Joins the user's export that is under way, or replaces their last one."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.READ)
        same = Export.objects.filter(organism=organism, user=user, format=format).defer("gzipped")
        if under_way := same.filter(status=Status.PREPARING).first():
            return under_way
        same.delete()
        export = Export.objects.create(organism=organism, user=user, format=format)
        prepare_export.later(str(export.pk))
    return export
