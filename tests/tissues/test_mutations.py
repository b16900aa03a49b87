import pytest

from tests.support.scripted import call, calls, reply
from tests.support.served import expect
from tests.tissues.bench import Grown, edges, label, nodes

SEAL = {"remove_edges": edges("a>out"), "add_nodes": nodes(seal=label("S")), "add_edges": edges("a>seal", "seal>out")}


@pytest.fixture
def office(bench):
    return bench.wire({"a": label("A")}, "in>a", "a>out")


def test_a_mutation_before_the_first_prompt_is_recorded_and_can_be_reverted(bench, office):
    start = office.wiring()
    made = office.mutate(reason="To seal.", **SEAL)

    assert (made["by"], made["reason"], made["cell"]) == (bench.user.username, "To seal.", None)
    assert made["summary"] == ["add seal (label)", "cut a → out", "wire a → seal", "wire seal → out"]
    assert office.answer() == "S A go"
    assert expect(office.revert(1), 201)["reverts"] == 1
    assert (office.answer(), office.wiring()) == ("A go", start)
    assert "Nothing is left" in expect(office.revert(1), 422)["detail"]
    assert office.revert(2).is_success and office.answer() == "S A go"
    shown = bench.user.read(office.path + "mutations/2/")
    assert (shown["before"], shown["after"]) == (office.wiring(), start)


def test_a_revert_that_a_later_change_blocks_changes_nothing(office):
    office.mutate(**SEAL)
    office.mutate(remove_nodes=["a"], add_edges=edges("in>seal"))

    assert "later mutation" in expect(office.revert(1), 422)["detail"]
    assert office.answer() == "S go"
    assert office.revert(2).is_success and office.revert(1).is_success and office.answer() == "A go"


def test_a_faulty_diff_names_the_place_and_changes_nothing(bench, office):
    bench.tissue("wrapper", {"w": "whole"})
    start = office.wiring()
    faulty = {
        "diff": {},
        "add_node": {"add_node": []},
        "add_edges.0.when": {"add_edges": [{"from": "in", "to": "out", "when": "true"}]},
        "add_nodes.0.name": {"add_nodes": nodes(a="label")},
        "swap_nodes.0.name": {"swap_nodes": nodes(b="label")},
        "remove_nodes.0": {"remove_nodes": ["in"]},
        "remove_edges.0": {"remove_edges": edges("in>a if true")},
        "add_edges.0": {"add_edges": edges("in>a")},
        "add_edges.0.from": {"remove_nodes": ["a"], "add_edges": edges("a>out")},
        "add_nodes.0.params.prefx": {"add_nodes": nodes(b=("label", {"prefx": ""}))},
        "add_nodes.0.phenotype": {"add_nodes": nodes(b="wrapper")},
        "add_nodes": {"add_nodes": nodes(**{f"n{number}": "label" for number in range(5000)})},
    }
    for place, diff in faulty.items():
        assert list(office.faults(**diff)) == [place]
    assert list(office.faults("a", **SEAL)) == list(office.faults("9" * 30, **SEAL)) == ["scope"]
    assert "not a tissue" in bench.grow("stem").faults(**SEAL)["scope"][0]
    assert (office.wiring(), office.list("mutations")) == (start, [])


def test_no_mutation_gives_mutate_or_a_tool_that_is_off(bench):
    bench.tissue("holder", {"b": "builder"})
    bench.save("mutator", kind="tool", tool="mutate")
    grown = bench.wire({}, "in>out", tool_profiles=["code"])

    for phenotype in ("builder", "holder", "mutator"):
        assert "holds mutate" in grown.faults(add_nodes=nodes(x=phenotype))["add_nodes.0.phenotype"][0]
    for phenotype in ("fetch_page", "researcher", "tool_loop"):
        assert "not switched on" in grown.faults(add_nodes=nodes(x=phenotype))["add_nodes.0.phenotype"][0]
    grown.mutate(add_nodes=nodes(x="run_code"))


def test_a_removed_node_finishes_the_signals_that_it_has(bench):
    bench.script("two", "emit('x')\nemit('y')")
    bench.script("slow", "emit(text + await ask_user(text))", tools=["ask_user"])
    grown = bench.wire({"a": "two", "b": "slow", "all": "join"}, "in>a", "a>b", "b>all", "all>out")
    prompt = grown.send()
    assert bench.user.finish(prompt)["status"] == "paused"

    grown.mutate(remove_nodes=["b"], add_edges=edges("a>all"))
    grown.decide(prompt, text="1")
    grown.decide(prompt, text="2")

    assert (grown.answer_to(prompt), grown.answer(), grown.letters()) == ("x1\n\ny2", "x\n\ny", [])
    assert [cell["state"] for cell in grown.list("cells") if cell["phenotype"] == "slow"] == ["dead"]


def test_a_cell_adds_an_unfed_node_at_once_and_waits_to_change_a_live_route(bench):
    bench.script("gardener", "import json\nemit(await mutate(json.loads(text), 'It is time.'))", tools=["mutate"])
    bench.tissue("bed", {"g": "gardener"}, "in>g", "g>out")
    grown = bench.wire({"bed": "bed", "a": "label"}, "in>bed", "bed>a", "a>out")
    unfed = '{"add_nodes": [{"name": "n", "phenotype": "label", "params": {"prefix": "N"}}],'
    live = '{"remove_edges": [{"from": "g", "to": "out"}], "add_edges": [{"from": "g", "to": "n"}]}'

    assert grown.answer(unfed + '"add_edges": [{"from": "n", "to": "out"}]}').startswith("Committed")
    assert "There is no node" in grown.error('{"remove_nodes": ["a"]}')  # that is outside its own tissue
    refused = grown.ask(live)
    assert (refused["status"], refused["stop_reason"]) == ("paused", "approval")
    assert "cut g → out; wire g → n" in grown.request(refused)["text"]
    grown.decide(refused, "refuse")
    allowed = grown.send(live)
    grown.decide(allowed, "once")

    assert grown.answer_to(allowed).startswith("N Committed")
    assert "not_approved" in bench.user.finish(refused)["error"]
    history = [(each["scope"], each["approved"], each["reason"]) for each in grown.list("mutations")]
    assert history == [("bed", False, "It is time."), ("bed", True, "It is time.")]


def test_a_cell_outside_any_tissue_cannot_mutate(bench):
    bench.script("stray", "await mutate({'remove_nodes': ['a']})", tools=["mutate"])
    assert "not a node of a tissue" in bench.grow("stray").error()


def test_the_builder_mends_its_diff_from_the_errors(bench, office, model):
    def script(request):
        assert "in → a" in request.task and "summariser (script)" in request.task and "builder (" not in request.task
        if not request.results:
            return calls(call("mutate", diff=SEAL | {"add_edges": edges("a>sael")}))
        if "Did you mean seal?" in request.results[-1]:
            return calls(call("mutate", diff=SEAL, reason="Seal it."))
        return reply(request.results[-1])

    model.script = script
    prompt = expect(bench.user.post(office.path + "builder/", text="Seal every answer."), 202)
    asked = office.request(prompt)["arguments"]
    preview = expect(bench.user.post(office.path + "mutations/preview/", diff=asked["diff"]), 200)
    assert (preview["before"], office.list("mutations")) == (office.wiring(), [])
    office.decide(prompt, "once")

    assert office.answer_to(prompt).startswith("Committed as mutation 1")
    assert (office.wiring(), office.answer()) == (preview["after"], "S A go")


def test_viewers_read_members_change_and_outsiders_see_nothing(bench, runtime):
    team = bench.user.create("teams/", name="t")
    member, viewer, outsider = (runtime.user() for _ in range(3))
    for user, role in ((member, "member"), (viewer, "viewer")):
        bench.user.create(f"teams/{team['id']}/members/", username=user.username, role=role)
    grown = bench.wire({"a": label("A")}, "in>a", "a>out if text == 'A go'")
    prompt = grown.ask("lost")
    assert bench.user.patch(grown.path, team=team["id"]).is_success
    letter = grown.list("dead-letters")[0]["id"]
    shared = Grown(member, grown.organism)

    shared.mutate(**SEAL)
    assert shared.answer() == "S A go"
    for path in (
        *(grown.path + each for each in ("wiring/", "mutations/", "mutations/1/", "dead-letters/")),
        f"prompts/{prompt['id']}/trace/",
    ):
        assert [user.get(path).status_code for user in (viewer, outsider)] == [200, 404]
    for path in ("mutations/", "mutations/1/revert/", "builder/", f"dead-letters/{letter}/resend/"):
        assert [user.post(grown.path + path).status_code for user in (viewer, outsider)] == [403, 404]


def test_a_fork_and_an_import_carry_wiring_state_history_and_letters(bench, runtime):
    bench.script("counter", "state['n'] = state.get('n', 0) + 1\nemit(str(state['n']))")
    grown = bench.wire({"a": "counter"}, "in>a if text != 'lost'", "a>out")
    grown.error("lost")
    grown.mutate(**SEAL)
    middle = grown.ask()
    grown.mutate(swap_nodes=nodes(seal=label("T")))
    grown.error("lost")
    assert grown.answer() == "T 2"
    stranger, archive = runtime.user(), bench.user.read(grown.path + "export/")

    fork = Grown(bench.user, bench.user.create(f"prompts/{middle['id']}/fork/"))
    copy = Grown(stranger, stranger.create("organisms/import/", **archive))

    assert (fork.answer(), len(fork.list("mutations")), len(fork.letters())) == ("S 2", 1, 1)
    assert (copy.answer(), copy.list("mutations"), copy.letters()) == ("T 3", grown.list("mutations"), grown.letters())
    assert copy.revert(2).is_success and copy.answer() == "S 4"
    for table, field, value in (
        ("mutations", "change", {}),
        ("dead_letters", "wire", {}),
        ("phenotype_copies", "parts", {"x": "y"}),
    ):
        edited = archive | {table: [archive[table][0] | {field: value}]}
        assert stranger.post("organisms/import/", **edited).status_code == 400
    for table in ("mutations", "seeds", "phenotype_copies"):
        assert stranger.post("organisms/import/", **archive | {table: archive[table] * 2}).status_code == 400
    damaged = stranger.create("organisms/import/", **archive | {"phenotype_copies": []})
    assert "damaged" in Grown(stranger, damaged).error()
