from uuid import UUID

from accounts.errors import NotFound
from accounts.models import User
from cells.exports.models import Export
from organisms.access import Need, require


def export_for(user: User, id: UUID) -> Export:
    """Only for the one who asked for it, and only while they may read its organism."""
    export = Export.objects.filter(pk=id, user=user).select_related("organism").defer("gzipped").first()
    if export is None:
        raise NotFound
    require(user, export.organism, Need.READ)
    return export
