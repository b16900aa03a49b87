import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from genome import actions
from genome.folders import built_in
from genome.forms import FieldEditor
from genome.models import Phenotype
from genome.yaml_files import write_yaml
from tests.genome.conftest import mind


def typed(data):
    """What a browser sends for an editor that was opened on `data`."""
    initial = FieldEditor.initial_from(data)
    return {
        name: value.replace("\n", "\r\n") if isinstance(value, str) else value
        for name, value in initial.items()
        if value is not None
    }


@pytest.mark.parametrize("name", built_in())
def test_the_editor_leaves_a_phenotype_as_it_was(db, name):
    data = built_in()[name].dump()
    editor = FieldEditor(typed(data), initial=FieldEditor.initial_from(data))
    assert editor.is_valid(), editor.errors
    assert editor.blueprint.dump() == data


def test_an_export_imports_whole(people):
    for name in ("stem", "tournament_stem"):
        actions.save_phenotype(people.member.user, built_in()[name].dump())
    file = SimpleUploadedFile("mine.yaml", people.member.get("/library/export/").content)
    assert people.outsider.post("/library/import/", {"file": file}).status_code == 302
    imported = Phenotype.objects.filter(owner=people.outsider.user).order_by("name")
    assert [row.blueprint for row in imported] == [built_in()["stem"], built_in()["tournament_stem"]]


def test_an_import_is_all_or_nothing_and_replaces_only_when_asked(people):
    actions.save_phenotype(people.member.user, mind("old"))
    broken = people.member.post("/library/import/", {"yaml": write_yaml([mind("new"), mind("bad", kind="x")])})
    assert "Phenotype 2, kind" in broken.context["form"].errors["yaml"][0]
    both = write_yaml([mind("new"), mind("old", model="m")])
    assert "named old" in people.member.post("/library/import/", {"yaml": both}).context["form"].errors["replace"][0]
    assert list(Phenotype.objects.values_list("name", "version")) == [("old", 1)]
    people.member.post("/library/import/", {"yaml": both, "replace": "on"})
    assert dict(Phenotype.objects.values_list("name", "version")) == {"old": 2, "new": 1}


def test_an_edit_made_meanwhile_is_not_replaced_unawares(people):
    row = actions.save_phenotype(people.member.user, mind())
    actions.update_phenotype(people.member.user, row.pk, mind(model="theirs"))
    url, mine = f"/library/phenotypes/{row.pk}/edit/", typed(mind(model="mine"))
    warned = people.member.post(url, mine | {"version": 1})
    assert b"Version 2 was saved" in warned.content and b'value="mine"' in warned.content
    assert Phenotype.objects.get().blueprint.model == "theirs"
    people.member.post(url, mine | {"version": warned.context["version"]})
    assert Phenotype.objects.get().blueprint.model == "mine"


@pytest.mark.parametrize(("who", "read", "write"), [("member", 200, 403), ("outsider", 404, 404)])
def test_only_a_teams_admins_change_its_phenotypes(people, who, read, write):
    row = actions.save_phenotype(people.admin.user, mind(), people.team)
    client, one, team = getattr(people, who), f"/library/phenotypes/{row.pk}/", f"?team={people.team.pk}"
    for url in (one, one + "history/", one + "export/", one + "copy/", "/library/" + team, "/library/export/" + team):
        assert client.get(url).status_code == read, url
    body = typed(mind("other")) | {"team": people.team.pk, "yaml": write_yaml(mind("other"))}
    for url in (
        one + "edit/",
        one + "delete/",
        one + "restore/1/",
        one + "copy/",
        "/library/new/",
        "/library/import/" + team,
    ):
        assert client.post(url, body).status_code == write, url
    assert list(Phenotype.objects.values_list("name", "version")) == [("helper", 1)]


def test_only_site_admins_see_the_operators_broken_files(people, folder):
    (folder / "oops.yaml").write_text("name: [")
    assert b"oops.yaml" in people.root.get("/library/").content
    assert b"oops.yaml" not in people.member.get("/library/").content


def test_the_number_of_queries_does_not_grow(people):
    user = people.admin.user
    row = actions.save_phenotype(user, mind())

    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in ("/library/", f"/library/phenotypes/{row.pk}/history/", "/api/v1/phenotypes/"):
                assert people.admin.get(url).status_code == 200
        return len(made)

    few = queries()
    for number in range(30):
        actions.save_phenotype(user, mind(f"more_{number}"))
        actions.update_phenotype(user, row.pk, mind(min_boot_energy=number))
    assert queries() == few


def test_the_admin_form_does_not_overwrite_a_newer_version_without_a_warning(people):
    row = actions.save_phenotype(people.root.user, mind(), site=True)
    url = f"/admin/genome/phenotype/{row.pk}/change/"

    def submit_form(page):
        version = re.search(r'name="base_version" value="(\d+)"', page.text)[1]
        return people.root.post(url, typed(mind(model="from_admin")) | {"base_version": version})

    stale_page = people.root.get(url)
    actions.update_phenotype(people.root.user, row.pk, mind(model="newer"))
    warning = submit_form(stale_page)
    assert "Version 2 was saved" in warning.text and 'value="from_admin"' in warning.text
    assert Phenotype.objects.get().blueprint.model == "newer"

    assert submit_form(warning).status_code == 302
    assert [version.blueprint.model for version in row.versions.order_by("version")] == [None, "newer", "from_admin"]
