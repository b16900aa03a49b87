import pytest
from django.apps import apps

from genome.actions import save_phenotype
from organisms.actions import create_organism, put_artifact
from organisms.models import Organism
from tests.api.people import body_of, faults, grow, set_status


def test_a_name_is_enough(owner):
    made = body_of(owner.post("organisms/", name="  A\nplan \x00\ud800"), 201)
    assert (made["name"], made["root"], made["owner"]) == ("A plan \ufffd\ufffd", "stem", "olive")
    assert (made["team"], made["model"], made["ttl_seconds"], made["settings"]["max_cost_usd"]) == (None, None, None, 2)
    assert owner.list("organisms/") == [made] == [owner.read(f"organisms/{made['id']}/")]


def test_every_wrong_field_is_named_at_once(owner):
    given = {"root": "stme", "model": "gpt", "ttl_seconds": 0, "settings": {"max_depth": 33, "appraisal": "x"}}
    wrong = faults(owner.post("organisms/", name=" ", **given))
    assert set(wrong) == {"name", "root", "model", "ttl_seconds", "settings.max_depth", "settings.appraisal"}
    assert "'stem'" in wrong["root"][0]
    assert "mine" in wrong["model"][0]
    assert not Organism.objects.exists()


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"name": "x", "nmae": 1}, "nmae"),
        ({"name": "x", "\ud800": 1}, "\ufffd"),
        ({"name": "x", "settings": {"max_cost": 1}}, "settings.max_cost"),
        ({"name": "x", "settings": {"\ud800": 1}}, "settings.\ufffd"),
        ({"name": "x", "settings": {"tool_profiles": ["shell\ud800"]}}, "settings.tool_profiles"),
        ({"name": "x", "settings": {"max_turns": True}}, "settings.max_turns"),
        ({"name": "x", "root": "\x00\ud800"}, "root"),
        ({"name": "x", "model": "\x00\ud800"}, "model"),
        ({"name": "x", "team": 10**30}, "team"),
        ({"name": "x", "ttl_seconds": 10**30}, "ttl_seconds"),
        ({"name": "x", "ttl_seconds": True}, "ttl_seconds"),
        ({"name": "x" * 201}, "name"),
        ({}, "name"),
        ([], "body"),
        (b'{"name": "x", "settings": {"max_cost_usd": NaN}}', "settings.max_cost_usd"),
        (b"{", "body"),
        (b"\xff\xfe\xfd", "body"),
        (b"[" * 100_000, "body"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_body_names_its_field(owner, body, field):
    assert list(faults(owner.call("POST", "organisms/", body))) == [field]


def test_an_oversized_body_is_refused(owner):
    assert body_of(owner.post("organisms/", name="x" * 5_000_000), 413)["code"] == "too_large"


def test_settings_are_the_defaults_then_the_sites_then_its_own(owner, path, settings):
    settings.ZYGOTE_CONFIG = {"max_turns": 9, "max_cells": 8, "tool_profiles": {"defined": ["reply"]}}

    def change(method, **body):
        now = body_of(owner.call(method, path, body), 200)["settings"]
        assert "artifacts" in now["tool_profiles"]
        return now["max_turns"], now["max_cells"], now["max_depth"]

    assert change("PATCH") == (9, 8, 5)
    assert change("PATCH", settings={"max_turns": 1}) == (1, 8, 5)
    assert change("PATCH", settings={"max_cells": 2}) == (1, 2, 5)
    assert change("PATCH", settings={"max_turns": None}) == (9, 2, 5)
    assert change("PUT", name="x", settings={"max_depth": 3}) == (9, 8, 3)


def test_what_was_read_can_be_written_back(owner, path):
    read = owner.read(path)
    assert body_of(owner.put(path, **read | {"name": "Agenda"}), 200)["name"] == "Agenda"
    assert Organism.objects.get().settings == {}


def test_the_site_gives_and_bounds_the_time_to_live(owner, settings):
    settings.ZYGOTE_CONFIG = {"default_ttl_seconds": 60, "max_ttl_seconds": 100}
    made = body_of(owner.post("organisms/", name="x"), 201)
    assert made["ttl_seconds"] == 60
    assert "100" in faults(owner.patch(f"organisms/{made['id']}/", ttl_seconds=101))["ttl_seconds"][0]
    assert owner.patch(f"organisms/{made['id']}/", ttl_seconds=None).json()["ttl_seconds"] == 100


def test_a_change_is_logged(admin, path):
    admin.patch(path, name="Agenda", root="stem")
    admin.patch(path, name="Agenda")
    [event] = admin.list(path + "events/")
    assert event["data"] == {"fields": ["name"], "name": "Agenda", "by": "ada"}


def test_the_root_changes_only_at_rest(owner, organism, path):
    prompt = owner.send(organism)
    assert "root" in faults(owner.patch(path, root="dialectic_stem"))
    set_status(prompt, "done")
    assert owner.patch(path, root="dialectic_stem").json()["root"] == "dialectic_stem"


def test_a_shared_genome_hides_the_owners_unused_phenotypes(owner, teammate, path):
    save_phenotype(owner.user, {"name": "diarist", "description": "Private.", "system_prompt": "Write."})
    assert "diarist" not in [gene["name"] for gene in teammate.list(path + "genome/")]
    owner.patch(path, team=None)
    origins = {gene["name"]: gene["origin"] for gene in owner.list(path + "genome/")}
    assert (origins["diarist"], origins["stem"]) == ("owner", "builtin")


def test_organisms_are_found_by_name_and_team(owner, teammate, team, organism):
    create_organism(owner.user, "100% mine")
    assert [found["name"] for found in owner.list("organisms/?limit=1")] == ["100% mine", "Minutes"]
    assert [found["name"] for found in owner.list("organisms/?q=%25")] == ["100% mine"]
    assert owner.list(f"organisms/?team={team.pk}") == teammate.list("organisms/") == owner.list("organisms/?q=minu")


def test_decomposing_leaves_no_row_and_reads_none(owner, organism, path, django_assert_max_num_queries):
    grow(organism, 500)
    owner.send(organism)
    put_artifact(owner.user, organism, "notes", "text")
    tables = [model for model in apps.get_models() if any(field.name == "organism" for field in model._meta.fields)]
    with django_assert_max_num_queries(len(apps.get_models()) + 8) as queries:
        assert owner.call("DELETE", path).status_code == 204
    assert not [query for query in queries if query["sql"].startswith("SELECT") and "cells_" in query["sql"]]
    assert [model for model in [Organism, *tables] if model.objects.exists()] == []
