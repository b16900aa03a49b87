"""REST, access, claims and copies, in this process."""

import json
import threading
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from organisms import expiry
from organisms.documents import reading
from organisms.documents.models import Document, Original
from organisms.documents.readers import MAX_BYTES
from organisms.log import changing
from organisms.models import Artifact, Organism
from tests.api.people import body_of, commands, faults
from tests.documents.samples import SCAN, pdf
from tests.documents.uploading import add, post


def test_an_upload_becomes_an_artifact_that_nobody_can_change(owner, organism, path):
    sent = body_of(post(owner, organism, "Q3 Report.v2.TXT", b"Dues rose."), 201)
    assert (sent["slug"], sent["name"], sent["status"]) == ("doc.q3-report-v2.txt", "Q3 Report.v2.TXT", "reading")
    reading.read(Document.objects.get().pk)

    assert owner.list(f"{path}documents/") == [sent | {"status": "ready", "percent": 100}]
    assert owner.read(f"{path}artifacts/{sent['slug']}/")["content"] == "Dues rose.\n"
    assert owner.put(f"{path}artifacts/{sent['slug']}/", content="Dues fell.").status_code == 400
    assert commands(organism, "artifact") == [{"slug": sent["slug"], "gone": False}]
    assert not Original.objects.exists()


def test_names_never_collide_and_the_same_file_is_stored_once(owner, organism):
    files = [
        ("a.txt", "one"),
        ("a.txt", "two"),
        ("a.txt", "one"),
        ("報告.txt", "x"),
        ("計画.txt", "x"),
        ("é" * 300, "x"),
    ]
    slugs = [add(owner, organism, *file)["slug"] for file in files]
    assert slugs == ["doc.a.txt", "doc.a-2.txt", "doc.a.txt", "doc.file.txt", "doc.file-2.txt", "doc." + "e" * 60]


def test_a_bad_file_fails_alone_and_a_better_one_takes_its_place(owner, organism, path):
    failed = add(owner, organism, "log.pdf", pdf(SCAN))
    assert failed["status"] == "failed" and "OCR" in failed["error"]
    assert add(owner, organism, "a.txt", "Fine")["status"] == "ready"
    assert body_of(post(owner, organism, "big.txt", bytes(MAX_BYTES + 1)), 413)["code"] == "too_large"
    assert list(faults(owner.post(f"{path}documents/", file="text"))) == ["file"]

    add(owner, organism, "log.pdf", pdf("Words"))
    assert [(each["slug"], each["error"]) for each in owner.list(f"{path}documents/")] == [
        ("doc.a.txt", None),
        ("doc.log.pdf", None),
    ]


def test_who_may_do_what(owner, teammate, viewer, outsider, organism, path):
    one = f"{path}documents/{add(teammate, organism, 'a.txt', 'Words')['slug']}/"
    for address in (f"{path}documents/", one, f"{path}search/?q=words", f"{path}citations/"):
        assert viewer.get(address).status_code == 200
        absent = outsider.get(address.replace(str(organism.pk), str(uuid.uuid4())))
        assert body_of(outsider.get(address), 404) == absent.json()
    for person, status in ((viewer, 403), (outsider, 404)):
        assert post(person, organism, "b.txt", b"x").status_code == person.call("DELETE", one).status_code == status
    assert owner.call("DELETE", one).status_code == 204
    assert owner.get(one).status_code == 404 and not Artifact.objects.exists()


def test_once_a_cell_may_know_a_document_its_removal_leaves_a_stub(owner, organism, path):
    slug = add(owner, organism, "a.txt", "Secret")["slug"]
    owner.send(organism)
    owner.call("DELETE", f"{path}documents/{slug}/")
    assert "removed" in owner.read(f"{path}artifacts/{slug}/")["content"]
    assert b"Secret" not in owner.get(f"{path}export/").content


@pytest.fixture
def unread(owner, organism):
    post(owner, organism, "a.txt", b"Words")
    return Document.objects.get()


def test_a_claim_keeps_others_off_until_it_runs_out(unread):
    Document.objects.update(attempt=1, claimed_until=timezone.now() + timedelta(minutes=5))
    slow = reading.Reading(Document.objects.get())
    assert reading.read(unread.pk) is None

    Document.objects.update(claimed_until=timezone.now() - timedelta(minutes=5))
    assert reading.read(unread.pk).status == "ready"
    with pytest.raises(reading.ClaimLostError):
        slow.settle("Words")
    assert reading.read(unread.pk) is None and Artifact.objects.count() == 1


def test_a_file_that_keeps_bringing_the_server_down_is_given_up(unread):
    Document.objects.update(attempt=reading.MAX_ATTEMPTS)
    assert "stopped 3 times" in reading.read(unread.pk).error


def test_a_worker_that_stops_leaves_the_file_to_the_next(unread, monkeypatch):
    monkeypatch.setattr(reading, "stopping", stopping := threading.Event())
    monkeypatch.setattr(reading.readers, "read", lambda *_, progress, **__: stopping.set() or progress(0.5))
    assert reading.read(unread.pk) is None
    assert reading.unclaimed().get().attempt == 0


def test_progress_is_told_in_steps(owner, path, unread, monkeypatch):
    monkeypatch.setattr(reading, "REPORT_SECONDS", 0)
    job = reading.Reading(unread)
    for done in range(1000):
        job.report(done / 1000)
    told = [event["data"]["percent"] for event in owner.list(f"{path}events/") if event["type"] == "document_progress"]
    assert told == list(range(4, 100, 4)) and owner.list(f"{path}documents/")[0]["percent"] == 96


def test_documents_travel_with_an_export(owner, outsider, organism, path):
    add(owner, organism, "big.txt", "Filler words here.\n" * 120_000 + "The keeper was Halvorsen.")
    add(owner, organism, "scan.pdf", pdf(SCAN))
    post(owner, organism, "late.txt", b"Unread")
    exported = owner.read(f"{path}export/")

    copy = f"organisms/{body_of(outsider.call('POST', 'organisms/import/', exported), 201)['id']}/"
    *settled, late = outsider.list(f"{copy}documents/")
    assert settled == owner.list(f"{path}documents/")[:2]
    assert late["status"] == "failed" and "Upload it again" in late["error"]
    assert "Halvorsen" in outsider.list(f"{copy}search/?q=keeper")[0]["text"]

    for change in ({"artifacts": []}, {"documents": exported["documents"] * 2}):
        assert "documents.0.slug" in faults(
            outsider.call("POST", "organisms/import/", json.dumps(exported | change).encode())
        )


def test_uploads_and_cited_pages_outlive_the_time_to_live(owner, organism):
    add(owner, organism, "a.txt", "Words")
    for slug in ("web.cited", "web.misquoted", "web.other"):
        Artifact.objects.create(organism=organism, slug=slug, content="Words", at=0)
    with changing(organism.pk) as log:
        log.event(
            "citations",
            {"citations": [{"slug": "web.cited", "found": True}, {"slug": "web.misquoted", "found": False}]},
        )
    Artifact.objects.update(at=0)
    Organism.objects.update(settings={"artifact_ttl_seconds": 60}, created_at=timezone.now() - timedelta(days=1))
    expiry.expire()
    assert sorted(Artifact.objects.values_list("slug", flat=True)) == ["doc.a.txt", "web.cited"]
