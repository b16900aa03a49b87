import json
import re
import shlex
import signal
import subprocess
import sys
import threading

from tests.site.conftest import delegating, sql
from tests.site.terminal import Terminal
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls
from tests.support.served import REPOSITORY


def test_piped_it_is_plain_and_stdout_is_exactly_the_answer(operator, model):
    model.script = lambda request: "Blue\x1b]0;title\x07, mostly." if request.turn == 0 else "As I said."
    done = operator.run("ask", "-", input="\ufeffWhy is the sky blå?")
    assert done.stdout == "Blue\x1b]0;title\x07, mostly.\n"
    assert model.requests[0].task.startswith("Why is the sky blå?")
    assert f"Using openai_compatible:scripted, from {model.url}" in done.stderr
    assert "\x1b" not in done.stderr

    organism = re.search(r"--organism (\S+)", done.stderr)[1]
    again = json.loads(operator.run("ask", "Really?", "--organism", organism, "--json").stdout)
    assert (again["status"], again["answer"], again["organism"]) == ("done", "As I said.", organism)
    assert "Why is the sky" in model.requests[-1].heard


def test_a_terminal_shows_the_live_tree_and_obeys_nothing_that_a_model_writes(operator, model):
    seen = threading.Event()
    model.script = delegating(lambda request: Reply("Eight\x1b]52;c;cGFzdGU=\x07.", until=seen))
    terminal = Terminal(operator, "ask", "How many planets?")
    terminal.expect(
        r"#1 stem  waiting  \d+ energy.*\n└── #2 researcher  working  \d+ energy.*\n\$0.00 of \$2.00, 1 turn"
    )
    seen.set()
    terminal.expect(r"4 turns[\s\S]*My researcher says")
    assert terminal.finish() == 0
    assert b"\x1b]" not in terminal.raw


def test_ctrl_c_cancels_the_calls_in_flight_and_gives_the_terminal_back(operator, model):
    model.script = delegating(lambda request: Reply(until=threading.Event()))
    terminal = Terminal(operator, "ask", "How many planets?", "--json", stdout=subprocess.PIPE)
    terminal.expect("researcher  working")
    wait_for(lambda: model.received == 2)
    terminal.type("\x03")
    assert terminal.finish() == 130
    assert json.loads(terminal.process.stdout.read())["status"] == "cancelled"
    assert "Cancelled." in terminal.text
    assert "Traceback" not in terminal.text
    assert terminal.raw.rindex(b"\x1b[?25h") > terminal.raw.rindex(b"\x1b[?25l"), "the cursor stays hidden"
    wait_for(lambda: model.hung_up == 1)


def test_sigterm_cancels_too(operator, model):
    model.script = lambda request: Reply(until=threading.Event())
    process = operator.start("ask", "Hello")
    wait_for(lambda: model.in_flight, seconds=60)
    assert operator.stop(process, signal.SIGTERM) == 130
    assert "Cancelled." in operator.log


def test_a_closed_terminal_cancels_too(operator, model):
    model.script = lambda request: Reply(until=threading.Event())
    terminal = Terminal(operator, "ask", "Hello")
    wait_for(lambda: model.in_flight, seconds=60)
    terminal.hang_up()
    terminal.process.wait(60)
    assert sql(operator, "SELECT status FROM organisms_prompt") == {"cancelled"}


def test_a_refused_key_pauses_the_prompt_and_it_can_be_resumed(operator, model):
    model.script = delegating(lambda request: Reply("Your key has expired.", status=401))
    paused = operator.run("ask", "How many planets?", check=False)
    assert (paused.returncode, paused.stdout) == (3, "")
    assert "Your key has expired." in paused.stderr

    model.script = delegating()
    done = operator.run("ask", "--resume", re.search(r"--resume (\S+)", paused.stderr)[1])
    assert "Eight." in done.stdout
    assert model.answered == 4, "two turns of the root, the child's and the judge's"


def test_a_partial_answer_names_the_limit(operator, model):
    model.script = lambda request: Reply("word " * 50)
    done = operator.run("ask", "Hello", "--energy", "0", "--max-cost", "0.75")
    assert "reached its energy limit. Raise that with --energy." in done.stderr
    command = re.search(r"Go on with: zygote (.*)", done.stderr)[1]
    went_on = json.loads(operator.run(*shlex.split(command), "--json").stdout)
    assert (went_on["stop_reason"], went_on["limits"]["max_cost_usd"]) == ("answered", 0.75)


def test_a_root_without_a_memory_is_not_told_to_go_on(operator, model):
    model.script = lambda request: "An idea."
    done = operator.run("ask", "Hello", "--root", "evolution", "--max-turns", "2")
    assert "Ask again with" in done.stderr and "Go on" not in done.stderr


def test_without_a_model_it_says_how_to_get_one(product):
    failed = product.run("ask", "Hello", check=False)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "ANTHROPIC_API_KEY" in failed.stderr
    assert "ollama pull" in failed.stderr


def test_beside_a_server_it_runs_its_own_prompt_and_the_web_app_shows_it(product, model):
    admin = product.user(admin=True)
    product.serve()  # without the model in its environment
    assert product.run("ask", "Hello", OPENAI_BASE_URL=model.url).stdout == "Done.\n"
    [organism] = admin.list("organisms/")
    assert [prompt["answer"] for prompt in admin.list(f"organisms/{organism['id']}/prompts/")] == ["Done."]


def test_files_are_read_without_a_worker_and_a_false_quote_is_flagged(new_product, model, redis):
    product = new_product(OPENAI_BASE_URL=model.url, REDIS_URL=redis.url)
    (product.folder / "Q3 notes.txt").write_text("The harbour closes in October.")
    (product.folder / "cut.pdf").write_bytes(b"%PDF-1.7 and no more")
    refused = product.run("ask", "When?", "--file", "Q3 notes.txt", "--file", "cut.pdf", check=False)
    assert (refused.returncode, model.received) == (1, 0)
    assert "zygote: cut.pdf: " in refused.stderr

    answer = '[[doc.q3-notes.txt: "closes in October"]] and [[doc.q3-notes.txt: "opens in May"]]'
    model.script = lambda request: answer if request.results else calls(call("artifact_get", slug="doc.q3-notes.txt"))
    done = product.run("ask", "When?", "--file", "Q3 notes.txt")
    assert "The harbour closes in October." in model.requests[1].results[0]
    assert re.findall("Warning: .*", done.stderr) == [
        'Warning: doc.q3-notes.txt does not say what is quoted: "opens in May"'
    ]


def run_python(product, code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], env=product.env, cwd=REPOSITORY, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


NOTEBOOK = """
import asyncio, json
from concurrent.futures import ThreadPoolExecutor
from zygote_site import ask

async def cell():  # as in a notebook, whose loop is running
    events = []
    result = ask("How many planets?", on_event=events.append)
    return result, events

result, events = asyncio.run(cell())
with ThreadPoolExecutor(3) as threads:
    others = list(threads.map(ask, ["How many?"] * 3))
print(json.dumps([result, events, others]))
"""


def test_the_function_works_under_a_running_loop_and_from_threads(operator, model):
    model.script = delegating()
    result, events, others = json.loads(run_python(operator, NOTEBOOK))
    assert all("Eight." in each["answer"] for each in [result, *others])
    assert result["usage"]["turns"] == 4
    assert [event["seq"] for event in events] == list(range(events[0]["seq"], events[-1]["seq"] + 1))
    assert {"prompt_started", "cell_spawned", "prompt_finished"} <= {event["type"] for event in events}


BAD_WISHES = [
    ({"text": " "}, "text: Must not be empty."),
    ({"text": "x" * 200_001}, "text: At most 200,000 characters"),
    ({"root": "stme"}, "Did you mean 'stem'?"),
    ({"model": "gpt"}, "no model named 'gpt'"),
    ({"model": "anthropic:claude"}, "set ANTHROPIC_API_KEY"),
    ({"organism": "7"}, "no organism with the id 7"),
    ({"max_cost": -1}, "max_cost_usd: "),
    ({"files": ["missing.txt", "docs"]}, "missing.txt: No such file or directory. docs: Is a directory."),
    ({"approve": ["a b"]}, "Give a tool's name"),
]
REFUSALS = """
import json, sys
from accounts.errors import Refusal
from zygote_site import ask

for wish in json.load(open(sys.argv[1])):
    try:
        ask(**{"text": "Hello"} | wish)
    except Refusal as refusal:
        print(refusal)
from organisms.models import Organism
print(Organism.objects.count())
"""


def test_bad_input_is_named_and_leaves_nothing_behind(operator, model, tmp_path):
    (tmp_path / "wishes.json").write_text(json.dumps([wish for wish, _ in BAD_WISHES]))
    *refusals, organisms = run_python(operator, REFUSALS, tmp_path / "wishes.json").splitlines()
    for (_, expected), refusal in zip(BAD_WISHES, refusals, strict=True):
        assert expected in refusal
    assert (organisms, model.received) == ("0", 0)


def test_turns_and_tokens_can_be_limited(operator, model):
    model.script = lambda request: calls(call("artifact_put", slug=f"note-{request.turn}", content="More."))
    done = operator.run("ask", "Never stop.", "--max-turns", "3", "--max-tokens", "900000", "--json")
    prompt = json.loads(done.stdout)
    assert (prompt["stop_reason"], prompt["usage"]["turns"], prompt["limits"]["max_tokens"]) == ("turns", 3, 900_000)
    assert "Raise that with --max-turns." in done.stderr
