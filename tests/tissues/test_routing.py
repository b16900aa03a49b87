import json

import pytest

from tests.support.processes import wait_for
from tests.support.scripted import call, calls, reply
from tests.tissues.bench import edge, edges, label, tissue

COUNTER = "state['n'] = state.get('n', 0) + 1\nemit(f\"{text}{state['n']}\")"


def test_every_true_edge_fires_and_the_context_travels_on(bench):
    bench.script("show", "emit(text + ' ' + ','.join([f'{k}={context[k]}' for k in sorted(context)]))")
    marks = {"set_context": {"size": "text.size()", "gone": "true"}}
    grown = bench.wire(
        {"a": label("a"), "b": "show", "c": "show", "never": label("never"), "all": "join"},
        edge("in>a", modifier=marks),
        edge("a>b if context.size == 2", modifier={"remove_context": ["gone"]}),
        *("a>c if ttl == 63", "a>never default", "b>all", "c>all", "all>out"),
    )
    prompt = grown.ask("go")

    assert sorted(prompt["answer"].split("\n\n")) == ["a go gone=True,size=2", "a go size=2"]
    hops = {hop["signal"]: hop for hop in bench.user.list(f"prompts/{prompt['id']}/trace/")}
    path = [hop for hop in hops.values() if hop["to"] == "out"]
    while path[-1]["cause"]:
        path.append(hops[path[-1]["cause"]])
    assert [hop["ttl"] for hop in path] == [60, 61, 62, 63]
    assert (len(hops), grown.letters()) == (6, [])


@pytest.mark.parametrize(
    ("wires", "code", "why"),
    [
        (["a>out if text == 'other'"], "no_route", "No edge from a"),
        (["a>out if hop.missing == 1", "a>out default"], "condition_error", "missing"),
        (["a>out if context.n"], "condition_error", "neither true nor false"),
        ([edge("a>out", modifier={"set_context": {"x": "1 / 0"}})], "condition_error", "divide by zero"),
        (["a>a"], "ttl_expired", "64 hops"),
    ],
)
def test_a_signal_that_dies_says_why(bench, wires, code, why):
    grown = bench.wire({"a": "label"}, "in>a", *wires)

    error = grown.error("a word", params={"n": 1})

    assert code in error and why in error
    assert grown.letters() == [(code, "a", "a word")]


def test_a_prompt_that_a_node_swallows_fails_and_names_it(bench):
    bench.script("sink", "pass")
    assert "ended at hole, which emitted nothing" in bench.wire({"hole": "sink"}, "in>hole", "hole>out").error()


def test_the_first_signal_out_answers_and_the_rest_are_kept(bench):
    bench.script("twice", "emit('one')\nemit('two')")
    grown = bench.wire({"a": "twice"}, "in>a", "a>out")

    assert grown.answer() == "one"
    assert grown.letters() == [("prompt_ended", "a", "two")]
    assert grown.answer_to(grown.resend()) == "two"
    assert bench.user.post(f"{grown.path}dead-letters/{grown.list('dead-letters')[0]['id']}/resend/").status_code == 409


def test_a_crash_takes_only_an_edge_that_asks_for_it_and_the_node_keeps_its_state(bench):
    bench.script("fragile", f"if text == 'bad':\n    raise ValueError('no good')\n{COUNTER}")
    grown = bench.wire({"a": "fragile", "sorry": label("Sorry:")}, "in>a", "a>out default", "sorry>out")

    assert grown.answer("x") == "x1"
    assert "no good" in grown.error("bad")
    assert grown.letters() == [("script_error", "in", "bad")]
    grown.mutate(add_edges=edges("a>sorry if hop.error_code == 'script_error'"))
    assert grown.answer_to(grown.resend()).startswith("Sorry:")
    assert grown.answer("x") == "x2"


def test_a_failure_is_no_answer_unless_its_edge_expects_it(bench):
    bench.save("reader", kind="tool", tool="artifact_get")
    grown = bench.wire({"a": "reader"}, "in>a", "a>out")
    assert "There is no artifact" in grown.error("nothing")

    grown.mutate(remove_edges=edges("a>out"), add_edges=edges("a>out if has(hop.error_code)"))
    assert "There is no artifact" in grown.answer("nothing")


def test_a_reflex_puts_its_fields_in_the_hop(bench, model):
    schema = {"type": "object", "properties": {"urgent": {"type": "boolean"}}, "required": ["urgent"]}
    bench.save("sorter", kind="reflex", system_prompt="Sort.", output_schema=schema)
    model.script = lambda request: "?" if "junk" in request.last else json.dumps({"urgent": "fire" in request.last})
    cells = {"sort": "sorter", "now": label("NOW"), "later": label("LATER")}
    grown = bench.wire(cells, "in>sort", "sort>now if hop.urgent", "sort>later default", "now>out", "later>out")

    assert [grown.answer(text).split()[0] for text in ("a fire", "a letter")] == ["NOW", "LATER"]
    assert "bad_output" in grown.error("junk")


def test_a_mind_takes_one_signal_at_a_time_and_remembers(bench, model):
    bench.script("three", "for word in ('x', 'y', 'z'):\n    emit(word)")
    bench.save("thinker", system_prompt="Think.")
    model.script = lambda request: reply(f"{len(request.texts('user'))}{request.last[0]}")
    cells = {"a": "three", "mind": "thinker", "all": ("join", {"count": 3, "separator": " "})}
    grown = bench.wire(cells, "in>a", "a>mind", "mind>all", "all>out", appraisal="judge")

    assert [grown.answer(), grown.answer()] == ["1x 2y 3z", "4x 5y 6z"]
    assert len(model.requests) == 6  # nobody is judged


def test_a_stem_spawns_a_tissue_that_holds_a_stem_and_hides_it(bench, model):
    bench.save("boss", system_prompt="BOSS", tools=["spawn"])
    bench.save("foreman", system_prompt="FOREMAN", tools=["spawn"], min_boot_energy=60)
    bench.tissue("inner", {"a": label("$mark")}, "in>a", "a>out", params={"mark": {"default": "new"}})
    bench.tissue("shop", {"f": "foreman", "i": ("inner", {"mark": "!"})}, "in>f", "f>i", "i>out")

    def script(request):
        if "FOREMAN" in request.system:
            return (
                reply(request.results[0]) if request.results else calls(call("spawn", phenotype="inner", task="made"))
            )
        turns = [call("spawn", phenotype="shop", task="work"), call("send_message", to="3", text="psst")]
        return calls(turns[request.turn]) if request.turn < 2 else reply("|".join(request.results))

    model.script = script
    grown = bench.grow("boss")
    made, refusal = grown.answer().split("|")

    assert "! Reply from cell 4 (inner)" in made and "new made" in made and "no cell 3 within your reach" in refusal
    assert [cell["state"] for cell in grown.list("cells")] == ["idle", *["dead"] * 6]
    assert set(grown.wiring("2")["nodes"]) == {"f", "i"}


def test_a_letter_of_a_nested_tissue_is_one_letter_and_resumes_inside(bench):
    bench.script("counter", COUNTER)
    bench.tissue("inner", {"a": "counter"}, "in>a")
    grown = bench.wire({"i": "inner", "z": label("z")}, "in>i", "i>z", "z>out")

    assert "No edge from a" in grown.error("x")
    assert [letter["scope"] for letter in grown.list("dead-letters")] == ["i"]
    grown.mutate("i", add_edges=edges("a>out"))
    assert grown.answer_to(grown.resend()) == "z x1"


def test_a_node_past_its_time_fails_with_all_inside_it(bench):
    bench.script("sleeper", "await sleep(float(text))\nemit('woke')")
    bench.tissue("inner", {"a": "sleeper"}, "in>a", "a>out", max_seconds=3)
    cells = {"i": "inner", "late": label("Late.")}
    grown = bench.wire(cells, "in>i", "i>late if hop.error_code == 'timeout'", "i>out default", "late>out")

    assert grown.answer("600").startswith("Late.")
    assert grown.answer("0") == "woke"


def test_a_node_that_a_person_stops_is_born_again_for_the_next_signal(bench):
    bench.script("two", "emit('600')\nemit('0')")
    bench.script("sleeper", "await sleep(float(text))\nemit('woke')")
    grown = bench.wire({"a": "two", "b": "sleeper"}, "in>a", "a>b", "b>out")
    prompt = grown.send()
    wait_for(lambda: len(grown.list("cells")) == 3, "the sleeper", 60)

    assert bench.user.post(grown.path + "cells/3/cancel/").is_success

    assert (grown.answer_to(prompt), grown.letters()) == ("woke", [("cancelled", "a", "600")])


def test_a_storm_of_signals_ends_at_the_limit_of_steps(bench):
    bench.script("double", "emit(text)\nemit(text)")
    grown = bench.wire({"a": "double"}, "in>a", "a>a", max_steps=60)

    assert grown.ask()["stop_reason"] == "steps"
    assert {code for code, _, _ in grown.letters()} == {"prompt_ended"}


def test_an_instance_is_a_copy(bench):
    first = bench.script("word", "emit('old')")
    grown = bench.wire({"a": "word", "b": "word"}, "in>a if text == 'a'", "in>b default", "a>out", "b>out")
    assert grown.answer("a") == "old"

    assert bench.user.patch(f"phenotypes/{first['id']}/", code="emit('new')").is_success

    assert [grown.answer("a"), grown.answer("b"), bench.grow("whole").answer()] == ["old", "old", "new"]
    grown.mutate(swap_nodes=[{"name": "a", "phenotype": "word"}])
    assert [grown.answer("a"), grown.answer("b")] == ["new", "old"]


BAD = {
    "edges.0.to": tissue("t", {"a": "label"}, "in>b"),
    "edges.0.from": tissue("t", {}, "out>out"),
    "edges.1": tissue("t", {}, "in>out", "in>out"),
    "edges.0.condition": tissue("t", {}, "in>out if hop.route =="),
    "edges.1.condition": tissue("t", {}, "in>out", "in>out if text"),
    "edges.2.condition": tissue("t", {}, "in>out", "in>out default", "in>out if [text].all(a, a + a != '')"),
    "edges.0.modifier.set_context.x": tissue("t", {}, edge("in>out", modifier={"set_context": {"x": "high"}})),
    "cells.out": tissue("t", {"out": "label"}),
    "cells.../x": tissue("t", {"../x": "label"}),
    "cells.a.phenotype": tissue("t", {"a": "no_such_thing"}),
    "cells.me.phenotype": tissue("t", {"me": "t"}),
    "cells.a.params.count": tissue("t", {"a": ("join", {"count": "many"})}),
    "cells": tissue("t", {f"n{number}": "label" for number in range(5001)}),
}


def test_a_bad_tissue_is_refused_with_the_place(bench):
    for place, bad in BAD.items():
        response = bench.user.post("phenotypes/", **bad)
        assert (response.status_code, list(response.json()["fields"])) == (400, [place])


def test_a_tissue_cannot_come_to_contain_itself_or_grow_without_end(bench):
    inner = bench.tissue("inner", {f"n{number}": "label" for number in range(200)})
    bench.tissue("outer", {"i": "inner"})

    circular = bench.user.put(f"phenotypes/{inner['id']}/", **tissue("inner", {"o": "outer"}))
    vast = bench.user.post("phenotypes/", **tissue("vast", {f"n{number}": "inner" for number in range(100)}))

    assert "inner > outer > inner" in circular.json()["detail"]
    assert "at most 20,000 nodes" in vast.json()["detail"]
