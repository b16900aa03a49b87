"""The end of a prompt records only the cells that it changed, and a fork puts the records together."""

from tests.tissues.bench import Grown


def test_a_node_that_a_prompt_passed_by_is_not_logged_again_and_is_still_forked(bench):
    bench.script("counter", "state['n'] = state.get('n', 0) + 1\nemit(str(state['n']))")
    grown = bench.wire({"a": "counter", "b": "counter"}, "in>a if text == 'a'", "in>b default", "a>out", "b>out")
    *_, middle, _ = [grown.ask(text) for text in "aabba"]

    endings = bench.user.list(grown.path + "events/", type="prompt_finished")
    assert [sorted(ending["data"]["rest"]["cells"]) for ending in endings] == [["1", node] for node in "22332"]
    fork = Grown(bench.user, bench.user.create(f"prompts/{middle['id']}/fork/"))
    assert [fork.answer(text) for text in "ab"] == ["3", "3"]
