"""Runs the manual's commands and code, against one server and a scripted model."""

import csv
import json
import re
import shlex

import pytest
import yaml

from tests.documents import samples
from tests.lab.players import breeders, part, schema_of
from tests.manual.pages import PAGES, blocks, everywhere
from tests.manual.shell import Shell
from tests.reach.sites import Site, page
from tests.support.scripted import ScriptedModel, call, calls
from tests.support.served import expect
from zygote_site.cli.arguments import parser

# These need Docker, another program or a real model, or never end. Their `zygote` lines are only parsed.
NOT_RUN = re.compile(r"^(docker|claude|createdb|make|zygote watch|zygote serve --|.*\.venv/bin/)", re.MULTILINE)
RUN = {
    name: script
    for name in PAGES
    if not name.startswith("examples/")
    and (script := "".join(block for block in blocks(name, "sh") if not NOT_RUN.search(block)))
}
STAND_INS = """
pip() { :; }
git() { echo '+ print("debug")'; }
zygote() { [ "$1" = serve ] || command zygote "$@"; }
"""
evolving = breeders()


def anyone(request):
    fields = schema_of(request)
    if "gatherers" in fields:
        return json.dumps({"gatherers": [{"name": "finder", "role": "Finds.", "brief": "Find."}], "synthesisers": []})
    if "score" in fields:
        return json.dumps({name: {"reason": "Right.", "score": 1}[name] for name in fields})
    if request.system.startswith("You write one agent"):
        return "```python\nemit(await think(text))\n```"
    return evolving(request) if fields or part(request, "problem") else "Answer: Canberra"


@pytest.fixture(scope="module")
def place(migrated_product):
    with ScriptedModel() as model, Site() as site, migrated_product(ZYGOTE_ALLOW_PRIVATE=site.address) as product:
        [tool] = blocks("docs/tools.md", "python")
        (product.home / "tools").mkdir()
        (product.home / "tools/dates.py").write_text(tool)
        site.pages["/tides"] = page("The tide turns at noon.", type="text/plain")
        shell = Shell(product)
        shell.model, shell.tides, shell.user = model, f"{site.url}/tides", product.user(admin=True)
        product.serve()
        for name in ("haiku", "sonnet"):
            shell.user.use(model, name)
        files = {
            "lease.pdf": samples.pdf("The lease ends in March."),
            "contract.pdf": samples.pdf("Clause 4 covers late delivery."),
            "suppliers.xlsx": samples.workbook(Suppliers=[["goods", "ends"], ["flour", "June"]]),
            "orders.xlsx": samples.workbook(Orders=[["goods", "kilos"], ["flour", 50]]),
            "tasks.csv": blocks("docs/lab.md", "csv")[0].encode(),
            "fact_finder.yaml": blocks("docs/phenotypes.md", "yaml")[0].encode(),
        }
        for name, data in files.items():
            (shell.folder / name).write_bytes(data)
        for name in ("docs/phenotypes.md", "docs/scripts.md", "docs/tissues.md"):
            for block in blocks(name, "yaml"):
                if block.startswith("name: ") and "fact_finder" not in block:
                    for phenotype in yaml.safe_load_all(block):
                        shell.user.create("phenotypes/", **phenotype)
        yield shell


@pytest.fixture
def reader(place):
    place.model.script = anyone
    place.model.requests.clear()
    place.model.faults.clear()
    yield place
    assert not place.model.faults, "\n".join(place.model.faults)


def grow(reader, root, **fields):
    """An organism; with fields, of a new phenotype."""
    if fields:
        reader.user.create("phenotypes/", name=root, description="From the manual.", **fields)
    return reader.user.create("organisms/", name=root, root=root)


def answer(reader, organism, text, **options):
    prompt = reader.user.ask(organism, text, **options)
    assert (prompt["status"], prompt["stop_reason"]) == ("done", "answered"), prompt
    return prompt["answer"]


def test_every_zygote_command_has_valid_options():
    top, _ = parser()
    lines = "\n".join(block for _, block in everywhere("sh")).replace("\\\n", "")
    commands = re.findall(r"""\bzygote ((?!check)[a-z]+ (?:"[^"]*"|'[^']*'|[^\n|>&)#])*)""", lines)
    assert len(commands) > 30
    for command in commands:
        top.parse_args(shlex.split(command))


@pytest.mark.parametrize("name", RUN)
def test_the_commands_of_a_page_succeed(reader, name):
    organism = grow(reader, "guarded_summary" if name == "docs/tissues.md" else "stem")
    hook = reader.user.create(f"organisms/{organism['id']}/triggers/", kind="webhook")
    variables = {"TOKEN": reader.user.token, "ORGANISM": organism["id"], "ID": hook["id"], "SECRET": hook["secret"]}

    reader.run(STAND_INS + RUN[name], **variables)

    assert "partial" not in reader.errors and "Traceback" not in reader.errors, reader.errors


def test_asking_from_python(reader):
    [code] = blocks("docs/commands.md", "python")
    assert reader.run(f"python -c {shlex.quote(code)}").startswith("done Answer: Canberra 0")
    assert "lease.pdf" in reader.model.requests[-1].heard and "And the next one?" in reader.model.requests[-1].last


def test_built_in_code(reader):
    [code] = blocks("docs/architecture.md", "python")
    grow_it = """
from pathlib import Path
from zygote_site import ask
Path("home/phenotypes").mkdir(exist_ok=True)
phenotype = "{name: shouter, description: Loud., kind: script, code: 'builtin:shouter'}"
Path("home/phenotypes/shouter.yaml").write_text(phenotype)
print(ask("hello", root="shouter")["answer"])
"""
    alone = "mkdir alone && cd alone && cp -r ../home . && export ZYGOTE_HOME=$PWD/home"
    output = reader.run(f"{alone}\nzygote shell --no-imports -c {shlex.quote(code + grow_it)}")
    assert output == "Answer: Canberra\n" and reader.model.requests[-1].task == "Shout this: hello"


def test_a_tool_of_your_own(reader):
    counting = calls(call("days_between", start="2027-01-01", end="2027-03-01"))
    reader.model.script = lambda request: request.last if request.turn else counting
    organism = grow(reader, "counter", system_prompt="Count.", tools=["days_between"])
    assert answer(reader, organism, "How long?").startswith("59")


def test_the_scripts(reader):
    [retrying] = blocks("docs/scripts.md", "python")
    patient = grow(reader, "patient", kind="script", code=retrying, tools=["browser_fetch"])
    for organism in (patient, grow(reader, "page_reader")):
        assert "turns at noon" in answer(reader, organism, reader.tides)
    assert answer(reader, grow(reader, "headline_picker"), "Ferry sinks") == "Ferry sinks"


def test_a_trials_script(reader):
    [script] = blocks("docs/lab.md", "python")
    reader.model.script = lambda request: '["b", "a"]'
    (reader.folder / "score.py").write_text(script)
    (reader.folder / "sets.csv").write_text("task,expected\nName both.,a b\nName others.,c d\n")
    reader.run("zygote trial sets.csv --script score.py --no-single --csv scores.csv")
    rows = csv.DictReader((reader.folder / "scores.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [float(row["score"]) for row in rows] == [1, 0]


def test_the_tissue_its_mutation_and_the_retry(reader):
    _, diff, edges = blocks("docs/tissues.md", "yaml")
    organism = grow(reader, "guarded_summary")
    expect(reader.user.post(f"organisms/{organism['id']}/mutations/", diff=diff), 201)
    assert answer(reader, organism, reader.tides.replace("tides", "none")).startswith("That page could not be read.")
    assert answer(reader, organism, reader.tides)

    cells = {"retry": {"phenotype": "retry"}, "work": {"phenotype": "fetch_page"}}
    organism = grow(reader, "retried", kind="tissue", cells=cells, edges=yaml.safe_load(edges))
    assert "turns at noon" in answer(reader, organism, reader.tides)


def spawns(*phenotypes, **options):
    return calls(*(call("spawn", phenotype=name, task=f"Part {at}.", **options) for at, name in enumerate(phenotypes)))


REVISION = [calls(call("send_message", to=cell, text="Again.", wait=True)) for cell in ("2", "3")]
PLAYS = {
    "book_editor": [spawns("chapter_lead", "chapter_lead")],
    "chapter_lead": [spawns("researcher"), spawns("writer"), spawns("critic")],
    "polisher": [spawns("writer", energy=90), spawns("critic", energy=70), *REVISION * 2],
    "duel": [spawns("writer", "writer"), spawns("picker", "picker")],
    "surveyor": [spawns("scout", "scout", "scout"), spawns("researcher")],
}


@pytest.mark.parametrize(("root", "cells"), [("book_editor", 9), ("polisher", 3), ("duel", 5), ("surveyor", 5)])
def test_a_pattern_fits_its_boot_energy(reader, root, cells):
    blueprints = {name: reader.user.read(f"phenotypes/{name}/") for name in PLAYS}

    def script(request):
        if schema_of(request):
            return json.dumps({"reason": "Plainer.", "winner": "A"})
        turns = next((PLAYS[name] for name in PLAYS if blueprints[name]["system_prompt"].strip() in request.system), [])
        return turns[request.turn] if request.turn < len(turns) else calls(call("reply", text="Done.", value=0))

    reader.model.script = script
    organism = grow(reader, root)
    answer(reader, organism, "Go.", energy_budget=blueprints[root]["min_boot_energy"])

    made = reader.user.list(f"organisms/{organism['id']}/events/", type="tool_call")
    assert [event for event in made if event["data"].get("refused")] == []
    assert len(reader.user.list(f"organisms/{organism['id']}/cells/")) == cells
