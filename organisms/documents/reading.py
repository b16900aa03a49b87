"""Reading one upload. A claim that is not renewed runs out, so a crash only delays the work."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError
from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Now

from accounts.errors import NotFound, Refusal
from organisms.documents import readers
from organisms.documents.models import Document, Original, Progress
from organisms.jobs import stopping
from organisms.log import changing, now
from organisms.models import Artifact

SECONDS = 600
CLAIM = timedelta(seconds=15)
RENEW_SECONDS = 3
REPORT_SECONDS = 0.5
REPORT_PERCENT = 4
MAX_ATTEMPTS = 3
MAX_CHARACTERS_IN_ALL = 250_000_000


class ClaimLostError(Exception):
    """The document was removed, another worker has taken it, or this one is stopping."""


def unclaimed() -> QuerySet[Document]:
    return Document.objects.filter(Q(claimed_until=None) | Q(claimed_until__lt=Now()), status=Progress.READING)


def read(document_id: int) -> Document | None:
    """Gives the document if this call settled it."""
    if document := unclaimed().filter(pk=document_id).first():
        claim = unclaimed().filter(pk=document_id, attempt=document.attempt)
        document.attempt += 1
        if claim.update(attempt=document.attempt, claimed_until=Now() + CLAIM):
            with suppress(ClaimLostError, NotFound, Original.DoesNotExist):
                return Reading(document).run()
    return None


class Reading:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.row = Document.objects.filter(pk=document.pk, attempt=document.attempt)
        self.renewed_at = time.monotonic()

    def run(self) -> Document:
        if self.document.attempt > MAX_ATTEMPTS:
            return self.settle(error=f"The server stopped {MAX_ATTEMPTS} times while reading it. Upload it again.")
        data = bytes(Original.objects.get(document=self.document).data)
        try:
            text = readers.read(data, self.document.name, seconds=SECONDS, progress=self.report)
        except Refusal as refusal:
            return self.settle(error=refusal.detail)
        return self.settle(text)

    def report(self, done: float) -> None:
        if stopping.is_set():  # no fault of the file, so it does not count as an attempt
            self.row.update(attempt=self.document.attempt - 1, claimed_until=None)
            raise ClaimLostError
        document, percent = self.document, min(int(done * 100), 99)
        is_news = percent >= document.percent + REPORT_PERCENT
        if time.monotonic() - self.renewed_at < (REPORT_SECONDS if is_news else RENEW_SECONDS):
            return
        try:
            with suppress(OperationalError), changing(document.organism_id) as log:  # busy, so the next one will tell
                if is_news:
                    document.percent = percent
                    log.event("document_progress", {"slug": document.slug, "percent": percent})
                self.write(percent=document.percent, claimed_until=Now() + CLAIM)
        except NotFound:
            raise ClaimLostError from None
        self.renewed_at = time.monotonic()

    def write(self, **fields: object) -> None:
        if not self.row.update(**fields):
            raise ClaimLostError

    def settle(self, text: str = "", error: str = "") -> Document:
        document = self.document
        about = {"slug": document.slug, "name": document.name}
        with changing(document.organism_id) as log:
            held = log.organism.documents.aggregate(sum=Sum("characters", default=0))["sum"]
            if held + len(text) > MAX_CHARACTERS_IN_ALL:
                error = f"An organism's documents may have {MAX_CHARACTERS_IN_ALL:,} characters in all. Remove some."
            if error:
                seq = log.event("document_failed", about | {"error": error})
                self.write(status=Progress.FAILED, error=error, settled_seq=seq)
            else:
                log.event("artifact_put", {"slug": document.slug, "size": len(text)})
                seq = log.event("document_ready", about)
                self.write(status=Progress.READY, percent=100, characters=len(text), settled_seq=seq)
                source = {"name": document.name, "size": document.size}
                Artifact.objects.create(
                    organism=log.organism, slug=document.slug, content=text, at=now(), source=source
                )
            Original.objects.filter(document=document).delete()
            log.command("artifact", slug=document.slug, gone=bool(error))  # which also starts a prompt that waited
            document.refresh_from_db()
        return document
