from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from organisms.actions import create_organism, put_artifact, update_organism
from organisms.expiry import expire
from organisms.log import changing, now
from organisms.models import Artifact, Event, Organism, Prompt
from tests.api.people import set_status

HOUR = 3600


def pass_time(seconds):
    gap = timedelta(seconds=seconds)
    Organism.objects.update(created_at=F("created_at") - gap, last_used_at=F("last_used_at") - gap)
    Prompt.objects.update(finished_at=F("finished_at") - gap)
    Artifact.objects.update(at=F("at") - seconds)
    Event.objects.update(at=F("at") - seconds)
    expire()


def names():
    return set(Organism.objects.values_list("name", flat=True))


def slugs():
    return set(Artifact.objects.values_list("slug", flat=True))


def test_only_what_was_given_a_time_to_live_expires(owner):
    put_artifact(owner.user, create_organism(owner.user, "lasting"), "notes", "x")
    create_organism(owner.user, "brief", ttl_seconds=HOUR)
    create_organism(owner.user, "longest", ttl_seconds=2**31 - 1)
    pass_time(HOUR - 60)
    assert names() == {"lasting", "brief", "longest"}
    pass_time(120)
    assert (names(), slugs()) == ({"lasting", "longest"}, {"notes"})


def test_a_new_time_to_live_and_each_write_start_the_count_again(owner, organism):
    pass_time(10 * HOUR)
    update_organism(owner.user, organism, ttl_seconds=HOUR)
    pass_time(HOUR - 60)
    put_artifact(owner.user, organism, "notes", "x")
    pass_time(HOUR - 60)
    assert names() == {"Minutes"}


@pytest.mark.parametrize("status", ["queued", "running", "paused"])
def test_nothing_expires_during_a_prompt_and_its_end_is_a_use(owner, status):
    organism = create_organism(owner.user, "busy", ttl_seconds=HOUR, settings={"artifact_ttl_seconds": 60})
    put_artifact(owner.user, organism, "notes", "x")
    prompt = owner.send(organism)
    set_status(prompt, status)
    pass_time(10 * HOUR)
    assert (names(), slugs()) == ({"busy"}, {"notes"})
    set_status(prompt, "done", finished_at=timezone.now())
    pass_time(HOUR - 60)
    assert names() == {"busy"}
    pass_time(120)
    assert names() == set()


@pytest.mark.parametrize("source", ["site", "organism"])
def test_unused_artifacts_expire_but_never_documents_or_cited_pages(owner, organism, path, settings, source):
    if source == "site":
        settings.ZYGOTE_CONFIG = {"artifact_ttl_seconds": HOUR}
    else:
        update_organism(owner.user, organism, settings={"artifact_ttl_seconds": HOUR})
    for slug in ("doc.report", "web.page", "web.uncited", "stale", "stale", "rewritten", "read"):
        Artifact.objects.create(organism=organism, slug=slug, content="x", at=now())
    with changing(organism.pk) as log:
        log.event("citations", {"citations": [{"slug": "web.page", "found": True}]})
    pass_time(HOUR - 60)
    put_artifact(owner.user, organism, "rewritten", "y")
    with changing(organism.pk) as log:
        log.event("tool_call", {"tool": "artifact_get", "arguments": '{"slug":"read"}'})
    pass_time(120)
    assert slugs() == {"doc.report", "web.page", "rewritten", "read"}
    assert owner.read(path + "artifacts/rewritten/")["version"] == 2
    expired = owner.list(path + "events/?type=artifact_expired")
    assert [event["data"]["slug"] for event in expired] == ["stale", "web.uncited"]
