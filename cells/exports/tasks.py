import gzip
from contextlib import suppress
from datetime import timedelta

from django.db.models import F
from django.utils import timezone
from pydantic_core import to_json

from accounts.errors import NotFound
from cells.exports.models import Export, Format, Status
from organisms.jobs import job

KEPT_FOR = timedelta(hours=24)
PATIENCE = timedelta(minutes=2)
MAX_TRIES = 3
MAX_GZIPPED_BYTES = 450 * 2**20  # A larger value cannot be read back from PostgreSQL.


@job
def prepare_export(id: str) -> None:
    from cells.portable import markdown_report
    from cells.portable.archive import read_rows

    waiting = Export.objects.filter(pk=id, status=Status.PREPARING)
    waiting.update(tries=F("tries") + 1, changed_at=timezone.now())
    if not (export := waiting.select_related("organism").first()):
        return
    with suppress(NotFound):  # decomposed meanwhile
        organism = export.organism
        content = to_json(read_rows(organism)) if export.format == Format.JSON else markdown_report(organism).encode()
        gzipped = gzip.compress(content, compresslevel=1)
        if len(gzipped) > MAX_GZIPPED_BYTES:
            waiting.update(status=Status.FAILED, error="It is too large for one file. `zygote backup` has no limit.")
        else:
            waiting.update(status=Status.READY, size=len(content), gzipped=gzipped, changed_at=timezone.now())


@job(every=60)
def tend_exports() -> None:
    """Removes the old ones, and starts again those that a crash has lost."""
    now = timezone.now()
    Export.objects.filter(changed_at__lt=now - KEPT_FOR).only("pk").delete()
    stalled = Export.objects.filter(status=Status.PREPARING, changed_at__lt=now - PATIENCE)
    stalled.filter(tries__gte=MAX_TRIES).update(
        status=Status.FAILED, error="It was cut short each time. The server's log has the details."
    )
    for id in list(stalled.values_list("pk", flat=True)):
        if stalled.filter(pk=id).update(changed_at=now):
            prepare_export.later(str(id))
