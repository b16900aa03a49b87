"""Adding a file to an organism, and taking it out again."""

import re
from hashlib import sha256
from itertools import count
from pathlib import PurePosixPath, PureWindowsPath

from django.core.files import File
from django.utils import timezone
from django.utils.text import slugify

from accounts.errors import Conflict
from accounts.models import User
from organisms.access import Need, require
from organisms.artifacts import DOCUMENT
from organisms.documents.access import document_for
from organisms.documents.models import Document, Original, Progress
from organisms.documents.readers import check_size
from organisms.documents.tasks import read_document
from organisms.log import changing, now
from organisms.models import Artifact, Organism
from organisms.text import clean

MAX_DOCUMENTS = 2000
MAX_UNREAD = 200
REMOVED = "[This document was removed.]"


def upload(user: User, organism: Organism, file: File) -> Document:
    """Stores the file and has it read in the background. The same file again gives the document that it already is."""
    require(user, organism, Need.PROMPT)
    check_size(file.size)
    data, name = file.read(), _name(file.name or "")
    digest = sha256(data).hexdigest()
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        log.organism.last_used_at = timezone.now()
        documents = Document.objects.filter(organism=organism)
        documents.filter(name=name, status=Progress.FAILED).delete()
        if same := documents.filter(name=name, digest=digest).first():
            return same
        if documents.count() >= MAX_DOCUMENTS:
            raise Conflict(f"An organism holds at most {MAX_DOCUMENTS:,} documents.", code="too_many")
        if documents.filter(status=Progress.READING).count() >= MAX_UNREAD:
            raise Conflict(f"{MAX_UNREAD} files are waiting to be read. Try again shortly.", code="too_many")
        slug = _free_slug(organism, name)
        seq = log.event("document_added", {"slug": slug, "name": name, "size": len(data)})
        document = documents.create(organism=organism, slug=slug, name=name, size=len(data), digest=digest, seq=seq)
        Original.objects.create(document=document, data=data)
        read_document.later(document.pk)
    return document


def remove(user: User, organism: Organism, slug: str) -> None:
    """Deletes its text. What cells have already read or quoted of it stays in their transcripts."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        document = document_for(organism, slug)
        document.delete()
        text = Artifact.objects.filter(organism=organism, slug=slug)
        text.only("pk").delete()
        # Once a cell may know it, a stub stays: with it stay the approvals that keep documents from leaving.
        stub = document.status == Progress.READY and organism.prompts.exists()
        if stub:
            text.create(organism=organism, slug=slug, content=REMOVED, at=now(), source={"removed": True})
        log.event("document_removed", {"slug": slug, "name": document.name, "by": user.username, "stub": stub})
        log.command("artifact", slug=slug, gone=not stub)


def _name(given: str) -> str:
    name = " ".join(clean(PureWindowsPath(given).name).split()) or "file"
    return name if len(name) <= 255 else f"{name[:234]}…{name[-20:]}"


def _free_slug(organism: Organism, name: str) -> str:
    """`Q3 Report.pdf` becomes doc.q3-report.pdf, and another file of that name doc.q3-report-2.pdf."""
    path = PurePosixPath(name.lower())
    ending = path.suffix if re.fullmatch(r"\.[a-z0-9]{1,8}", path.suffix) else ""
    stem = DOCUMENT + (slugify(name.lower().removesuffix(ending).replace(".", "-"))[:60].strip("-") or "file")
    taken = {
        slug
        for model in (Document, Artifact)
        for slug in model.objects.filter(organism=organism, slug__startswith=stem).values_list("slug", flat=True)
    }
    slugs = (f"{stem}{f'-{number}' if number > 1 else ''}{ending}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)
