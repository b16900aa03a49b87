"""The files of `zygote ask --file`. They are read in this process, since there may be no worker."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from django.core.files import File

from accounts.errors import Invalid, Refusal
from accounts.models import User
from organisms import jobs
from organisms.documents.actions import upload
from organisms.documents.models import Progress
from organisms.documents.tasks import read_document
from organisms.models import Organism


def attach(user: User, organism: Organism, paths: Sequence[Path], say: Callable[[str], object]) -> None:
    """Raises Invalid with each file that cannot be read, so that nothing is spent on an answer that lacks one."""
    faults = {}
    for path in paths:
        try:
            with path.open("rb") as stream, jobs.at_once():
                say(f"Reading {path}")
                document = upload(user, organism, File(stream, path.name))
            document.refresh_from_db()
            while document.status == Progress.READING and not jobs.stopping.is_set():  # A server took it first.
                time.sleep(0.2)
                read_document(document.pk)
                document.refresh_from_db()
            if document.error:
                raise Refusal(document.error)
        except Refusal as refusal:
            faults[str(path)] = [refusal.detail]
        except OSError as error:
            faults[str(path)] = [f"{error.strerror}."]
    if faults:
        raise Invalid(faults)
