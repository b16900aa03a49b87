"""Plays each built-in flow at its full length, with every reply worth 0, so that no biomass helps."""

import itertools
import math
import re
from pathlib import Path

import pytest

from genome.folders import BUILT_IN, built_in
from genome.profiles import configured_profiles
from genome.schema import parse_blueprint
from genome.yaml_files import read_documents
from organisms.settings import Settings
from tests.support.scripted import call, calls

# A play is a cell's turns. In a turn, `work` is any call with a fee, `message` goes to the first child, and a
# phenotype's name spawns it.
WORKERS = {
    "researcher": "work work | work work work | work | reply",
    "falsifier": "work work | work work work | work | reply",
    "analyst": "work work | work | work | reply",
    "writer": "work work | work | reply",
    "critic": "work work | reply",
    "synthesist": "work work | reply",
    "scout": "work work | reply",
    "referee": "work work work work | reply",
    "source_auditor": "work work work | work | reply",
    "tracer": "work work | work work | work work | work | work | reply",
    "advocate": "work work | work work | work | reply | work | reply",
}
REVISING_WRITER = "work work | work | hibernate | work | hibernate | work | hibernate | work | reply"
PATTERNS = {
    "falsification_stem": "falsifier falsifier falsifier | critic | reply",
    "corroboration_stem": "researcher researcher researcher | source_auditor | reply",
    "dialectic_stem": "advocate | advocate | message | synthesist | reply",
    "rotating_critique_stem": "writer=63 | critic | message | critic | message | critic | message | work | reply",
    "tournament_stem": "writer writer writer | referee referee | work work | reply",
    "cartography_stem": "scout scout scout | researcher researcher | reply",
    "provenance_stem": "tracer tracer | source_auditor | reply",
}
PLAYS = WORKERS | PATTERNS | {"stem": "researcher researcher | critic | work | reply"}
DEFAULTS = Settings()
TEAM = sorted(path.stem for folder in ("workers", "patterns") for path in (BUILT_IN / folder).glob("*.yaml"))


def spawn_cost(name):
    return max(built_in()[name].min_boot_energy, DEFAULTS.cell_min_boot_energy_default)


def children(play):
    """Each spawn's phenotype and energy."""
    steps = (step.partition("=") for step in play.split())
    return [(name, float(energy or spawn_cost(name))) for name, _, energy in steps if name in built_in()]


def cost(play):
    fees = (play.count("work") + play.count("message")) * DEFAULTS.cost_per_tool_call
    return len(play.split("|")) * DEFAULTS.cost_per_llm_turn + fees + sum(energy for _, energy in children(play))


def performer(plays):
    numbers = itertools.count()

    def make(step, request):
        name, _, energy = step.partition("=")
        number = next(numbers)
        match name:
            case "work":
                return call("artifact_put", slug=f"note-{number}", content="A note.")
            case "reply" | "hibernate":
                return call(name, text=f"Finding {number}.", value=0)
            case "message":
                child = re.search(r"Reply from \D*(\d+)", request.results[0])[1]
                return call("send_message", to=child, text=f"Point {number}.", wait=True)
            case "get_phenotypes":
                return call(name)
        return call("spawn", phenotype=name, task=f"Part {number}.", **({"energy": int(energy)} if energy else {}))

    def script(request):
        (name,) = (name for name in plays if built_in()[name].instructions in request.system)
        return calls(*(make(step, request) for step in plays[name].split("|")[request.turn].split()))

    return script


@pytest.mark.parametrize("under_stem", [False, True], ids=["as the root", "under stem"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_fits_the_default_budget(served, model, pattern, under_stem):
    plays = PLAYS | {"stem": f"get_phenotypes | {pattern} | work | reply"}
    if pattern == "rotating_critique_stem":
        plays["writer"] = REVISING_WRITER
    model.script = performer(plays)
    user = served.user(admin=True)
    user.use(model)
    root = "stem" if under_stem else pattern
    organism = user.create("organisms/", name="Pattern", root=root, settings={"appraisal": "self"})

    prompt = user.ask(organism, "A goal.")

    assert (prompt["status"], prompt["stop_reason"]) == ("done", "answered")
    events = user.list(f"organisms/{organism['id']}/events/")
    assert [event for event in events if event["data"].get("refused")] == []
    assert [event for event in events if event["data"].get("cause") not in (None, "rest")] == []
    assert sum(event["data"]["amount"] for event in events if event["type"] == "biomass") == 0
    cells = user.list(f"organisms/{organism['id']}/cells/")
    (leader,) = (cell for cell in cells if cell["phenotype"] == pattern)
    team = [cell for cell in cells if cell["parent"] == leader["id"]]
    assert [cell["phenotype"] for cell in team] == [name for name, _ in children(plays[pattern])]
    assert team[0]["turns"] == len(plays[team[0]["phenotype"]].split("|"))
    assert [cell for cell in team if cell["state"] != "dead"] == []
    last_turn = [event for event in events if (event["type"], event["cell"]) == ("llm_turn", leader["id"])][-1]
    assert last_turn["data"]["energy"] == (spawn_cost(pattern) if under_stem else 300) - cost(plays[pattern])


@pytest.mark.parametrize("name", ["stem", *TEAM])
def test_a_boot_energy_is_the_expected_cost_plus_30_percent(name):
    assert built_in()[name].min_boot_energy == math.ceil(round(cost(PLAYS[name]) * 1.3, 6))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_play_spawns_what_its_prompt_asks_for(pattern):
    named = {name for name in WORKERS if re.search(rf"[Ss]pawn (\d|a) {name}\b", built_in()[pattern].instructions)}
    assert named == {name for name, _ in children(PATTERNS[pattern])}
    assert all(built_in()[name].allows_generation(2) for name in named)


def test_stem_knows_the_patterns_and_true_prices():
    prompt = built_in()["stem"].instructions
    prices = {name: float(price) for name, price in re.findall(r"^- (\w+) (\d+):", prompt, re.MULTILINE)}
    assert prices and prices == {name: spawn_cost(name) for name in prices}
    assert all(pattern in prompt for pattern in PATTERNS)


def test_every_built_in_and_documented_phenotype_passes_the_full_check():
    manual = (Path(__file__).parents[2] / "docs" / "phenotypes.md").read_text()
    examples = re.findall(r"```yaml\n(name: .*?)```", manual, re.DOTALL)
    files = [path.read_text() for path in BUILT_IN.rglob("*.yaml")]
    documents = [document for text in files + examples for document in read_documents(text)]
    names = [parse_blueprint(document, configured_profiles()).name for document in documents]
    assert examples and len(set(names)) == len(names)
