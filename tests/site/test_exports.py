"""Exports that a background job prepares."""

import gzip
import json
from datetime import timedelta

import pytest
from django.db.models import F

from accounts.actions import add_user
from cells.exports.actions import start_export
from cells.exports.models import Export
from cells.exports.tasks import MAX_TRIES, tend_exports
from organisms import actions, jobs
from tests.support.browser import sign_in, violations
from tests.support.processes import wait_for


@pytest.mark.parametrize("format", ["json", "markdown"])
def test_the_file_is_the_one_that_a_direct_export_gives_and_only_its_asker_gets_it(served, model, format):
    ada, bob = served.user(admin=True), served.user()
    ada.use(model)
    team = ada.create("teams/", name="Both")
    ada.create(f"teams/{team['id']}/members/", username=bob.username, role="viewer")
    organism = ada.create("organisms/", name="Größe", team=team["id"])
    ada.ask(organism, "Hello")
    path = f"organisms/{organism['id']}/"
    assert served.user().post(f"{path}exports/").status_code == 404

    started = bob.post(f"{path}exports/", format=format)
    assert started.status_code == 202
    file = wait_for(lambda: bob.read(f"exports/{started.json()['id']}/")["file"], "the export")
    direct = bob.get(f"{path}export/", format=format)
    for encoding in ("gzip", "identity"):
        got = bob.http.get(file, headers={"Accept-Encoding": encoding})
        assert got.content == direct.content
        assert got.headers["Content-Disposition"] == direct.headers["Content-Disposition"]
    assert ada.get(file).status_code == 404
    assert ada.patch(path, team=None).is_success
    assert bob.get(file).status_code == 404


@pytest.mark.django_db
def test_a_lost_job_is_started_again_then_given_up_and_old_files_go(django_capture_on_commit_callbacks):
    ada = add_user("ada")[0]
    organism = actions.create_organism(ada, "Lost")
    lost, cursed = start_export(ada, organism, "json"), start_export(ada, organism, "markdown")  # and never committed
    assert start_export(ada, organism, "json") == lost
    Export.objects.filter(pk=cursed.pk).update(tries=MAX_TRIES)

    def after(**time):
        Export.objects.update(changed_at=F("changed_at") - timedelta(**time))
        with jobs.at_once(), django_capture_on_commit_callbacks(execute=True):
            tend_exports()
        return list(Export.objects.order_by("format").values_list("status", flat=True))

    assert after(seconds=30) == ["preparing", "preparing"]
    assert after(minutes=5) == ["ready", "failed"]
    assert json.loads(gzip.decompress(Export.objects.get(pk=lost.pk).gzipped))["organism"]["name"] == "Lost"
    assert after(days=1) == []


LONG_LOG = """
from organisms.log import changing
with changing("{id}") as log:
    for number in range(10_001):
        log.event("artifact_expired", {{"slug": "x"}})
"""


def test_the_page_of_a_large_organism_waits_for_the_file(served, page):
    ada = served.user()
    organism = ada.create("organisms/", name="Large")
    served.run("shell", "-c", LONG_LOG.format(id=organism["id"]))
    sign_in(page, ada)
    page.goto(f"{served.url}/organisms/{organism['id']}/")
    page.get_by_label("Export").click()
    page.get_by_text("Everything, as JSON").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="B of JSON").click()
    assert len(json.loads(download.value.path().read_text())["events"]) > 10_000
    assert violations(page) == page.problems == []
