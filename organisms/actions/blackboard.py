"""A person's writes to the blackboard."""

from django.utils import timezone

from accounts.errors import Conflict
from accounts.models import User
from organisms.access import Need, require
from organisms.artifacts import Version, check_content, check_slug
from organisms.log import changing, now
from organisms.models import Artifact, Organism
from organisms.text import clean


def put_artifact(user: User, organism: Organism, slug: str, content: str, version: int | None = None) -> Version:
    """Adds a version. With `version`, only if that is still the newest one; 0 means that there is none yet."""
    with changing(organism.pk) as log:
        require(user, log.organism, Need.PROMPT)
        check_slug(slug)
        check_content(content)
        newest = Artifact.objects.filter(organism=organism, slug=slug).count()
        if version not in (None, newest):
            stale = f"The newest version of {slug} is {newest}, not {version}. Read it again before you write."
            raise Conflict(stale, code="stale_version")
        row = Artifact.objects.create(organism=organism, slug=slug, content=clean(content), at=now())
        log.event("artifact_put", {"slug": slug, "size": len(row.content)})
        log.organism.last_used_at = timezone.now()
        if organism.prompts.unfinished().exists():
            log.command("artifact", slug=slug)
    return Version(slug, newest + 1, row.content, None, row.at, None)
