import shutil

import pytest

from accounts.errors import Refusal
from cells.tissues import actions, folders, stored, transplants
from cells.tissues.example import folder as example
from genome.actions import save_phenotype
from organisms.actions import create_organism
from organisms.genes import genome_of
from tests.tissues.bench import edges, label, nodes, tissue


@pytest.fixture
def ada(db, django_user_model):
    return django_user_model.objects.create(username="ada")


@pytest.fixture
def organism(ada):
    save_phenotype(ada, {"name": "shout", "description": "Lärm.", "kind": "script", "code": "emit(text.upper())"})
    save_phenotype(ada, tissue("inner", {"s": "shout"}, "in>s", "s>out"))
    save_phenotype(
        ada, tissue("outer", {"one": "inner", "two": "inner", "c": "critic"}, "in>one", "one>two", "two>out")
    )
    organism = create_organism(ada, "x", "outer")
    actions.mutate(ada, organism, {"add_nodes": nodes(l=label("no")), "add_edges": edges("s>l if text == 'é'")}, "two")
    return organism


def export(organism, folder):
    folders.write(transplants.as_it_is(organism, stored.locate(organism, "")), folder)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def graft(user, organism, folder):
    return transplants.graft(user, organism, folders.read(folder, genome_of(organism)))


def test_a_live_tissue_goes_to_another_user_and_back_unchanged(ada, organism, django_user_model, tmp_path):
    files = export(organism, tmp_path / "a")
    bob = django_user_model.objects.create(username="bob")

    copy = transplants.plant(bob, folders.read(tmp_path / "a", {}))

    assert files["nodes/two/nodes/s/code.py"] == "emit(text.upper())\n" and "nodes/c/prompt.md" in files
    assert "nodes/two/nodes/l/node.yaml" in files and "nodes/one/nodes/l/node.yaml" not in files
    assert export(copy, tmp_path / "b") == files
    for path in (tmp_path / "a").rglob("*.*"):  # as a checkout on Windows leaves them
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert graft(ada, organism, tmp_path / "a") == []


def test_an_edited_folder_becomes_the_smallest_mutations_or_none(ada, organism, tmp_path):
    export(organism, tmp_path)
    (tmp_path / "nodes/one/nodes/s/code.py").write_text("emit(text.lower())\n")
    shutil.rmtree(tmp_path / "nodes/c")
    (tmp_path / "nodes/new").mkdir()
    (tmp_path / "nodes/new/node.yaml").write_text("phenotype: builder")
    with pytest.raises(Refusal, match="nodes/new: builder holds mutate"):
        graft(ada, organism, tmp_path)
    (tmp_path / "nodes/new/node.yaml").write_text("phenotype: join")

    made = graft(ada, organism, tmp_path)

    changes = [
        (each.number, each.scope, [*each.change["removed_nodes"]], [*each.change["added_nodes"]]) for each in made
    ]
    assert changes == [(2, "one", ["s"], ["s"]), (3, "", ["c"], ["new"])]


def test_an_export_updates_its_own_files_and_no_others(ada, organism, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(Refusal, match="neither empty"):
        export(organism, tmp_path)
    export(organism, folder := tmp_path / "tissue")
    (folder / "README.md").write_text("mine")
    actions.mutate(ada, organism, {"remove_nodes": ["two"]})

    assert export(organism, folder)["README.md"] == "mine"
    assert sorted(path.name for path in (folder / "nodes").iterdir()) == ["c", "one"]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("edges.yaml", b"- {from: in, to: dor}", "edges.yaml: edges.0.to: There is no node"),
        ("edges.yaml", b"- from: in\n\tto: out", "edges.yaml: yaml: Line 2"),
        ("edges.yaml", b"", "It is empty"),
        ("nodes/door/code.py", b"emit(", "code.py: code:"),
        ("nodes/door/code.py", b"emit('\xe9')", "code.py: Must be plain text"),
        ("nodes/door/node.yaml", b"parms: {}", "Did you mean params?"),
        ("nodes/door/node.yaml", b"params: 5", "cells.door.params"),
        ("nodes/door/node.yaml", b"phenotype: label", "Must hold either"),
        ("phenotype.yaml", b"- one\n- two", "Must be one mapping"),
    ],
)
def test_a_faulty_file_is_named(name, content, fault, tmp_path):
    shutil.copytree(example() / "tissue", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal) as refusal:
        folders.read(tmp_path, {})
    assert fault in refusal.value.detail
