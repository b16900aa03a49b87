import json

from genome.folders import BUILT_IN, built_in
from genome.library import Found
from genome.schema import parse_blueprint
from genome.wiring import check_nodes
from genome.yaml_files import read_documents
from tests.tissues.bench import edge, label


def test_every_template_is_sound():
    library = {name: Found(blueprint, "builtin") for name, blueprint in built_in().items()}
    documents = [data for path in (BUILT_IN / "tissues").iterdir() for data in read_documents(path.read_bytes())]
    assert len(documents) > 15
    for data in documents:
        check_nodes(parse_blueprint(data), library)


def test_a_join_keeps_keys_apart_and_drops_what_a_failed_prompt_left(bench):
    bench.script("words", "for word in text.split():\n    emit(word)")
    by_letter = edge("a>j", modifier={"set_context": {"letter": "text.charAt(0)"}})
    grown = bench.wire({"a": "words", "j": ("join", {"key": "letter", "separator": "+"})}, "in>a", by_letter, "j>out")

    grown.error("b0")
    assert grown.answer("a1 b1 b2") == "b1+b2"


def test_retry_sends_the_same_signal_again_until_it_works_or_gives_up(bench):
    flaky = "state[text] = state.get(text, 0) + 1\nif state[text] < int(text):\n    emit('busy', error_code='busy')"
    bench.script("flaky", f"{flaky}\nelse:\n    emit(f'try {{state[text]}}')")
    grown = bench.wire(
        {"retry": ("retry", {"seconds": 0.01}), "work": "flaky", "sorry": label("Gave up:")},
        *("in>retry", "retry>work if hop.route == 'try'", "retry>sorry default", "sorry>out"),
        *("work>retry if hop.error_code != ''", "work>out default"),
    )

    assert [grown.answer(text) for text in ("1", "3", "4")] == ["try 1", "try 3", "Gave up: busy"]
    assert "invalid literal" in grown.answer("a crash")
    events = grown.list("events")
    assert (
        sum(event["type"] == "signal" and event["data"].get("wire", {}).get("to") == "work" for event in events) == 10
    )


def test_the_firewall_blocks_and_masks(bench):
    rules = {"deny": [r"drop\s+table"], "allow": ["^please"], "max_length": 80}
    grown = bench.wire({"f": ("firewall", rules)}, "in>f", "f>out if hop.error_code != 'other'")

    assert grown.answer("Please use sk-" + "a" * 30) == "Please use [masked]"
    assert "a rule forbids it" in grown.answer("please DR\u200bOP\u00a0table")
    assert "no rule allows it" in grown.answer("do it")
    assert "longer than 80" in grown.answer("please" * 20)


def test_the_summariser_reads_a_long_text_in_pieces(bench, model):
    model.script = lambda request: "whole" if "part\n\npart" in request.last else "part"
    grown = bench.wire({"s": ("summariser", {"piece": 1000})}, "in>s", "s>out")

    assert (grown.answer("short enough"), len(model.requests)) == ("short enough", 0)
    assert (grown.answer("word " * 600), len(model.requests)) == ("whole", 4)


def test_memory_remembers_recalls_and_forgets(bench):
    grown = bench.wire({"m": ("memory", {"results": 1})}, "in>m", "m>out")
    for note in ("The cat is called Miso.", "The car is red.", "東京に住む", "The door is blue."):
        grown.answer(note, params={"memory": "remember"})

    assert [grown.answer("What are the cats called?"), grown.answer("東京")] == [
        "The cat is called Miso.",
        "東京に住む",
    ]
    assert grown.answer("red car", params={"memory": "forget"}) == "Forgot 1 of 4 notes."
    assert grown.answer("car").startswith("Nothing")


def thought(answer="", **calls):
    return json.dumps({"calls": [{"tool": tool, "input": text} for tool, text in calls.items()], "answer": answer})


def test_the_tool_loop_collects_a_round_in_order_and_ends(bench, model):
    def script(request):
        if "Answer now" in request.last:
            return thought(request.last, python="1")
        return thought(python="print(6 * 7)", teleport="home", fetch="not an address")

    model.script = script
    grown = bench.grow("tool_loop")
    record = grown.answer("Work it out.", params={"rounds": 2})

    assert record.count("gave:\n42") == record.count("no such tool") == record.count("Failed (") == 2
    assert record.index("python(") < record.index("teleport(") < record.index("fetch(")
    assert (len(model.requests), grown.letters()) == (3, [])


def test_the_chat_agent_keeps_each_channel_to_itself(bench, model):
    def script(request):
        if request.last.startswith("Summarise"):
            return "They spoke at length."
        message = request.last.rpartition("User: ")[2]
        if "gave:" in message:
            return thought(message.partition("gave:\n")[2])
        tool, _, text = message.partition(" ")
        return (
            thought(**{tool: text})
            if tool in ("remember", "recall")
            else thought(f"{request.last.count('User: ')} so far")
        )

    model.script = script
    grown = bench.grow("chat_agent")

    def say(channel, text):
        return grown.answer(text, params={"channel": channel})

    assert [say("ada", "hi"), say("ada", "again"), say("Ada/é" * 20, "hi")] == ["1 so far", "2 so far", "1 so far"]
    assert say("ada", "remember my cat is Miso") == "Remembered."
    assert [say("ada", "recall cat"), say("bob", "recall cat")[:7]] == ["my cat is Miso", "Nothing"]
    say("ada", "word " * 3000)
    assert say("ada", "and now?") == "1 so far" and "They spoke at length." in model.requests[-1].last
    assert "blocked" in say("ada", "x" * 100_001)
    assert (len(grown.list("mutations")), grown.letters()) == (3, [])
