"""Released JSON exports and phenotype files import into a new site."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.released.fixtures import (
    FIXTURE_DIRECTORY,
    RECORDED_RESPONSES,
    ScenarioModel,
    assert_contains,
    get_path,
    read_gzip,
)
from tests.released.scenario import COMPACTED_TEXT, SUMMARY, get_request_key
from tests.released.sessions import open_session, submit_form
from tests.support.served import Product, expect

EXPORT_NAMES = sorted(path.name.removesuffix(".json.gz") for path in (FIXTURE_DIRECTORY / "exports").iterdir())
# An import has its own ids and owner.
REASSIGNED_FIELDS = {"id", "organism", "prompt", "payer"}


@pytest.fixture(scope="module")
def product(create_database_env, tmp_path_factory):
    with Product(tmp_path_factory.mktemp("imports"), **create_database_env()) as product:
        shutil.copytree(Path(__file__).parent / "inputs" / "home", product.home, dirs_exist_ok=True)
        product.serve()
        yield product
        assert "Traceback" not in product.log, product.log


@pytest.fixture
def model():
    with ScenarioModel() as model:
        yield model
    assert not model.faults, "\n".join(model.faults)


@pytest.fixture
def user(product, model):
    user = product.user(admin=True)
    user.use(model, "small")
    return user


def import_export(user, name):
    export = read_gzip(f"exports/{name}.json.gz")
    return expect(user.http.post("organisms/import/", json=json.loads(export)), 201)


def assert_history_imported(user, organism, name):
    original_path, path = get_path("organisms", name), f"organisms/{organism['id']}/"

    def get_rows(part):
        return user.list(path + part), RECORDED_RESPONSES[original_path + part]["results"]

    prompts, recorded_prompts = get_rows("prompts/")
    for prompt, recorded in zip(prompts, recorded_prompts, strict=True):
        expected = {field: recorded[field] for field in ("text", "params", "answer", "created_at")}
        expected["status"] = "done" if recorded["status"] == "done" else "cancelled"
        expected["usage"] = {field: recorded["usage"][field] for field in ("turns", "cost_usd")}
        assert_contains(prompt, expected, "prompt")

    cells, recorded_cells = get_rows("cells/")
    assert_contains(cells, recorded_cells, "cells", {"state", "cause", "energy"})
    # An import may add events and transcript entries that close the unfinished work.
    for part in ["events/", *(f"cells/{cell['id']}/transcript/" for cell in cells)]:
        rows, recorded_rows = get_rows(part)
        assert_contains(rows[: len(recorded_rows)], recorded_rows, part, REASSIGNED_FIELDS)

    for part in (each.removeprefix(original_path) for each in RECORDED_RESPONSES if each.startswith(original_path)):
        if part.startswith(("artifacts/", "documents/", "search/", "citations/", "quarantine/", "wiring/")):
            assert_contains(user.read(path + part), RECORDED_RESPONSES[original_path + part], part, REASSIGNED_FIELDS)


@pytest.mark.parametrize("name", EXPORT_NAMES)
def test_an_import_holds_the_history(user, name):
    assert_history_imported(user, import_export(user, name), name)


def test_the_load_command_imports_an_export(product, user):
    (product.folder / "export.json").write_bytes(read_gzip("exports/documents.json.gz"))
    organism_id = product.run("load", "export.json", "--user", user.username).stdout.strip()
    assert_history_imported(user, {"id": organism_id}, "documents")
    fossils = user.list("fossils/", organism=organism_id)
    assert {fossil["task"] for fossil in fossils} == {"<<fossil>>", "<<harmful>>"}


@pytest.mark.parametrize(
    ("name", "remembered_text"),
    [("mind", "heliotrope"), ("documents", "due on the third day"), ("compaction", SUMMARY), ("cut-off", "first half")],
)
def test_an_imported_mind_answers_a_new_prompt_with_its_history(user, model, name, remembered_text):
    prompt = user.ask(import_export(user, name), "<<new-prompt>>")
    assert (prompt["status"], prompt["answer"]) == ("done", "result of new-prompt")
    [request] = model.requests
    context = json.dumps(request.messages)
    assert remembered_text in context and COMPACTED_TEXT not in context


def test_an_imported_script_keeps_its_state_and_drops_its_unfinished_run(user, model):
    assert user.ask(import_export(user, "script"), "count")["answer"] == "run 2"
    assert not model.requests


def test_an_imported_tissue_keeps_its_wiring_and_drops_its_queued_signals(user, model):
    prompt = user.ask(import_export(user, "tissue"), "<<a>> <<b>> <<c>>")
    expected = "Glossary: 5:French:result of a | 6:French:result of b | 7:French:result of c"
    assert prompt["answer"].split() == expected.split()
    assert list(map(get_request_key, model.requests)) == ["a/0", "b/0", "c/0"]


def test_an_import_has_no_standing_approval(user):
    prompt = user.ask(import_export(user, "approval"), "<<send-again>>")
    assert (prompt["status"], prompt["stop_reason"]) == ("paused", "approval")
    assert [request["tool"] for request in user.list(f"prompts/{prompt['id']}/requests/")] == ["send_letter"]


def test_a_library_export_imports_with_every_field(product, user):
    content = (FIXTURE_DIRECTORY / "phenotypes.yaml").read_bytes()
    with open_session(product.url, user.username, user.password) as session:
        response = submit_form(session, "/library/import/", files={"file": ("phenotypes.yaml", content)})
        assert response.status_code == 302, response.text
    phenotypes = list(yaml.safe_load_all(content))
    assert {phenotype["schema_version"] for phenotype in phenotypes} == {1}
    for phenotype in phenotypes:
        stored = user.read(f"phenotypes/{phenotype['name']}/")
        assert_contains(stored, phenotype | {"origin": "owner"}, phenotype["name"], {"schema_version"})
    prompt = user.ask(user.create("organisms/", name="pipeline", root="pipeline"), "<<a>> <<b>> <<c>>")
    assert prompt["answer"] == "1:French:result of a | 2:French:result of b | 3:French:result of c"
