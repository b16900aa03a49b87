import pytest

from accounts.errors import Invalid
from genome import limits
from genome.library import broken_files, libraries, revision
from genome.yaml_files import read_document, read_documents

CLEAN = "name: greeter\ndescription: Says grüß dich.\nsystem_prompt: |\n  Be kind.\n  \tBe brief.\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("name: ", "name:\t").encode(),
        f"# Mine\n---\n{CLEAN}...\n---\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert read_document(saved) == read_document(CLEAN)


def test_words_stay_words():
    words = ["no", "on", "Yes", "12:30", "007", "2027-01-02", "="]
    assert read_document(f"a: [{', '.join(words)}, true, 1e3, -2]")["a"] == [*words, True, 1000, -2]


def test_several_phenotypes_may_share_fields():
    found = read_documents("- &base {name: a, model: m}\n- {<<: *base, name: b}\n---\nname: c")
    assert found == [{"name": "a", "model": "m"}, {"name": "b", "model": "m"}, {"name": "c"}]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("name: a\nmodel: m\nname: b", "Line 3: “name” was already given on line 1"),
        ("flow:\n\tphases: []", "Line 2: it is indented with a tab"),
        ("flow:\n\tphases: []".encode("utf-16"), "Line 2: it is indented with a tab"),
        ("```yaml\nname: a\n```", "code fence"),
        ("name:\xa0a\nmodel: m", "Line 1: a non-breaking space"),
        ("description: In: a question", "Line 1: a colon is out of place"),
        ("name: 'open\nmodel: m", "from line 1"),
        ("name: !!python/object/apply:os.getcwd []", "tags are not allowed"),
        ("{[a]: b}", "Line 1"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        ("name: \ud800", "Save it as UTF-8"),
        ("# nothing", "empty"),
        (BOMB, "aliases written out"),
        ("a: &a [*a]", "aliases written out"),
        ("[" * 500_000, "nest"),
        ("- " * 500_000, "nested at most"),
        ("x" * (limits.BYTES + 1), "2,000,000 bytes"),
        ("name: a\n---\nname: b", "one phenotype, not 2"),
    ],
    ids=lambda given: ascii(given[:24]),
)
def test_a_bad_file_is_refused_with_its_cause(source, words):
    with pytest.raises(Invalid) as caught:
        read_document(source)
    assert words in caught.value.detail


def test_a_broken_file_or_document_does_not_stop_the_others(db, folder):
    (folder / "a.yaml").write_text("name: [")
    (folder / "b.YML").write_text(CLEAN.replace("greeter", "critic") + "---\nname: half\nsystem_prompt: x\n")
    (folder / "dangling.yaml").symlink_to(folder / "gone")
    (folder / "more").mkdir()
    (folder / "more" / "c.yaml").write_text(CLEAN)
    (folder / "more" / "d.yaml").write_text(CLEAN)
    (folder / "._c.yaml").write_bytes(b"\0\5")

    library = libraries([(1, None)])[1, None]
    assert {name for name, found in library.items() if found.origin == "operator"} == {"critic", "greeter"}
    unparsed, half, dangling, twice = (fault.removeprefix(f"{folder}/") for fault in broken_files())
    assert unparsed.startswith("a.yaml: Line ")
    assert half == "b.YML, phenotype 2: description: This field is required."
    assert dangling.startswith("dangling.yaml: It cannot be read")
    assert twice.startswith("more/d.yaml: name: greeter is already defined in")


def test_an_edited_file_applies_without_a_restart(db, folder):
    (folder / "a.yaml").write_text(CLEAN)
    before = revision()
    assert "kind" in libraries([(1, None)])[1, None]["greeter"].blueprint.system_prompt
    assert revision() == before
    (folder / "a.yaml").write_text(CLEAN.replace("kind", "curious"))
    assert revision() != before
    assert "curious" in libraries([(1, None)])[1, None]["greeter"].blueprint.system_prompt
