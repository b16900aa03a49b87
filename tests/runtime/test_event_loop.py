"""No input holds the event loop, and a stalled loop keeps its leases."""

import json
import random
from threading import Event

import pytest

from tests.runtime.play import Play
from tests.support.processes import wait_for
from tests.support.scripted import call, calls, reply
from tests.tissues.bench import Bench

SPLITTER = "for index in range({count}):\n    emit('row', category=str(index))"
# Measures the loop thread's CPU time between two of its iterations, which other processes' load does not change.
LOOP_PROBE = '''
import asyncio, time

longest = 0.0
tasks = []


async def _measure():
    global longest
    while True:
        before = time.thread_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.thread_time() - before)


async def get_longest_block() -> float:
    """The longest CPU time of the loop without an iteration since the last call."""
    global longest
    if not tasks:
        tasks.append(asyncio.create_task(_measure()))
    result, longest = longest, 0.0
    return result


async def block_loop(seconds: float) -> str:
    """Blocks the event loop."""
    time.sleep(seconds)
    return "Unblocked."
'''
MAX_BLOCK_SECONDS = 1.5


def install_probe(product):
    (product.home / "tools").mkdir()
    (product.home / "tools" / "probe.py").write_text(LOOP_PROBE)


@pytest.fixture(scope="module")
def probed_product(migrated_product, backing):
    with migrated_product(**backing()) as product:
        install_probe(product)
        product.serve()
        yield product


@pytest.fixture
def bench(probed_product, model):
    """Fails the test if the runner's loop was held for `MAX_BLOCK_SECONDS`."""
    bench = Bench(probed_product.user(admin=True))
    bench.user.use(model, reasons=True)  # for replies of 16,384 tokens
    bench.save("probe", kind="tool", tool="get_longest_block")
    probe = bench.grow("probe")
    probe.answer()
    yield bench
    assert float(probe.answer()) < MAX_BLOCK_SECONDS


def test_many_outputs_over_many_edges_are_all_routed_in_order(bench):
    bench.script("split", SPLITTER.format(count=1500))
    bench.script(
        "count",
        "state['rows'] = state.get('rows', []) + [hop['category']]\nemit(state['rows'], size=len(state['rows']))",
    )
    edges = [f"split>count if hop.category == '{index}'" for index in range(1300, 1500)]
    tissue = bench.wire({"split": "split", "count": "count"}, "in>split", *edges, "count>out if hop.size == 200")
    assert json.loads(tissue.answer()) == [str(index) for index in range(1300, 1500)]


def test_routing_stops_when_the_steps_are_used(bench):
    bench.script("split", SPLITTER.format(count=5000))
    edges = [f"split>out if hop.missing == '{index}'" for index in range(200)]
    tissue = bench.wire({"split": "split"}, "in>split", *edges, max_steps=500)
    assert tissue.ask()["stop_reason"] == "steps"
    assert len(tissue.letters()) <= 500 + 5000


def test_one_expensive_condition_runs_off_the_loop(bench):
    bench.script("source", "emit('ab ' * 1_000_000, words=list(range(500)))")
    bench.script("done", "emit('Done.')")
    condition = "hop.words.all(word, !text.matches('z+y'))"
    tissue = bench.wire({"source": "source", "done": "done"}, "in>source", f"source>done if {condition}", "done>out")
    assert tissue.answer() == "Done."


def test_a_large_regular_expression_runs_off_the_loop(bench):
    bench.script("source", "emit(text, pattern='a' + '[ab]{1000}' * 10 + 'c')")
    tissue = bench.wire({"source": "source"}, "in>source", "source>out if !text.matches(hop.pattern)")
    text = "".join(random.Random(1).choices("aaab", k=30_000))
    assert tissue.answer(text) == text


def test_the_roots_answer_does_not_wait_for_later_outputs_to_be_routed(bench):
    bench.script("split", "emit('ANSWER', category='last')\n" + SPLITTER.format(count=100))
    edges = [f"split>out if hop.category == 'never {index}'" for index in range(20)]
    tissue = bench.wire({"split": "split"}, "in>split", *edges, "split>out if hop.category == 'last'")
    assert tissue.answer() == "ANSWER"
    assert {code for code, _, _ in tissue.letters()} == {"prompt_ended"}


def test_a_signal_whose_copies_are_too_large_is_one_dead_letter(bench):
    bench.script("source", "emit('x' * 5_000_000)")
    tissue = bench.wire({"source": "source"}, "in>source", *(f"source>out if ttl > -{index}" for index in range(1, 12)))
    assert "(too_large)" in tissue.error()
    assert len(tissue.letters()) == 1


def test_a_node_whose_context_copies_are_too_large_fails(bench):
    bench.script("split", SPLITTER.format(count=1000))
    entry = {"from": "in", "to": "split", "modifier": {"set_context": {"original": "text"}}}
    assert "(too_large)" in bench.wire({"split": "split"}, entry, "split>out").error("x" * 100_000)


@pytest.mark.parametrize(
    ("schema", "output", "expected"),
    [
        ("{'uniqueItems': True}", json.dumps([{"id": index} for index in range(3000)]), "3000"),
        ("{'items': {'enum': list(range(3000))}}", json.dumps([2999] * 3000), "3000"),
        ("{'anyOf': [{} for _ in range(10_000)]}", "[1]", "1"),
        ("{'type': 'array'}", "```json\n" + " " * 5000 + "[1, 2]\n```", "2"),
        ("{'type': 'array'}", "```" + " " * 5000 + "x", "bad_output"),
    ],
    ids=["uniqueItems", "enum", "large schema", "padded fence", "open fence"],
)
def test_schemas_and_outputs_are_checked_off_the_loop(bench, model, schema, output, expected):
    model.script = lambda request: output
    code = f"try:\n    emit(len(await think(text, {schema})))\nexcept RuntimeError as error:\n    emit(str(error))"
    bench.script("extractor", code)
    assert bench.grow("extractor").answer().partition(":")[0] == expected


def test_a_large_invention_is_checked_off_the_loop(bench):
    fields = "name='wide', description='Wide.', kind='reflex', system_prompt='Answer.'"
    code = f"emit(await add_phenotype({fields}, output_schema={{'anyOf': [{{}} for _ in range(12_000)]}}))"
    bench.script("inventor", code, tools=["add_phenotype"])
    assert bench.grow("inventor").answer().startswith("Added wide.")


def test_a_blocked_loop_keeps_its_lease_and_repeats_no_call(new_product, backing, model):
    product = new_product(**backing())
    install_probe(product)
    product.serve("--no-runner")
    product.start("runner")
    play = Play(product.user(admin=True), model)
    play.user.use(model)
    has_second_runner = Event()
    # Longer than a lease, and than the wait of the other runner before a takeover.
    blocking_call = call("block_loop", seconds=14)
    play.lead(
        calls(blocking_call, until=has_second_runner), lambda request: reply(request.results[0]), tools=["block_loop"]
    )
    prompt = play.send()
    play.heard_from("lead")
    product.start("runner")
    wait_for(lambda: product.log.count("The runner is at work.") == 2, "the second runner", 90)
    has_second_runner.set()

    assert play.until(prompt, "done")["answer"].startswith("Unblocked.")
    assert len(play.requests["lead"]) == 2
