"""Questions and approvals in `zygote ask`."""

import json
import re

import pytest

from monitor.terminal.dialogue import exactly
from tests.site.terminal import Terminal
from tests.site.test_ask import run_python
from tests.support.processes import wait_for
from tests.support.scripted import call, calls

HELPER = "name: helper\ndescription: Helps.\nsystem_prompt: Help.\ntools: [ask_user, send_letter]\n"
LETTERS = '''
NEEDS_APPROVAL = True


def send_letter(to: str) -> str:
    """Send a letter."""
    return f"Sent to {to}."
'''
ASK = ("ask", "Go", "--root", "helper")


@pytest.fixture
def helper(operator):
    for folder, name, text in [("phenotypes", "helper.yaml", HELPER), ("tools", "letters.py", LETTERS)]:
        (operator.home / folder).mkdir()
        (operator.home / folder / name).write_text(text)
    return operator


def one_by_one(*made):
    return lambda request: calls(made[request.turn]) if request.turn < len(made) else " | ".join(request.results)


def letter(to):
    return call("send_letter", to=to)


QUESTION = call("ask_user", question="Which colour?")


def test_a_person_answers_approves_refuses_and_allows_for_good(helper, model):
    model.script = one_by_one(QUESTION, letter("Ada"), letter("Bob"), letter("Cy"), letter("Di"))
    terminal = Terminal(helper, *ASK)
    terminal.expect(r"#1 asks: Which colour\?\s+Your answer")
    terminal.type("Grün\ny\n")  # What is typed ahead must approve nothing.
    terminal.expect(r'wants to call send_letter. .* to ask first.\s+{\s+"to": "Ada"\s+}\s+Allow it')
    terminal.type("perhaps\n")
    terminal.expect("Allow it")
    terminal.type("y\n")
    terminal.expect(r'"Bob"\s+}\s+Allow it')
    terminal.type("n\n")
    terminal.expect("Why not")
    terminal.type("He has moved.\n")
    terminal.expect(r'"Cy"\s+}\s+Allow it')
    terminal.type("a\n")
    assert terminal.finish() == 0
    colour, ada, bob, cy, di = model.requests[-1].results
    assert colour.startswith("Grün")
    assert re.search("refused.*He has moved", bob)
    assert all(result.startswith("Sent to") for result in (ada, cy, di))


def test_with_nobody_at_a_terminal_requests_are_refused_and_the_work_goes_on(helper, model):
    model.script = one_by_one(QUESTION, letter("Ada"))
    done = helper.run(*ASK, input="y\ny\n")
    assert done.stdout.count("Nobody is there") == 2
    assert "--approve send_letter" in done.stderr
    assert "Sent to Ada." in helper.run(*ASK, "--approve", "send_letter").stdout


def test_an_answer_from_the_web_app_ends_the_wait_and_ctrl_c_cancels_it(helper, model):
    model.script = one_by_one(QUESTION, letter("Ada"))
    admin = helper.user(admin=True)
    helper.serve()
    terminal = Terminal(helper, *ASK)
    terminal.expect("Your answer")
    [prompt] = admin.list(f"organisms/{admin.list('organisms/')[0]['id']}/prompts/")
    [request] = admin.list(f"prompts/{prompt['id']}/requests/")
    wait_for(lambda: admin.read(f"prompts/{prompt['id']}/")["status"] == "paused")
    assert admin.post(f"prompts/{prompt['id']}/requests/{request['id']}/", text="Red").status_code == 204
    terminal.expect(r"no longer waits[\s\S]*Allow it")
    terminal.type("\x03")
    assert terminal.finish() == 130
    assert admin.read(f"prompts/{prompt['id']}/")["status"] == "cancelled"


def test_a_script_answers_with_a_function(helper, model):
    model.script = one_by_one(QUESTION, letter("Ada"))
    code = """
from zygote_site import ask
answer = lambda request: {"decision": "once"} if request["tool"] else {"text": request["text"].upper()}
print(ask("Go", root="helper", on_request=answer)["answer"])
"""
    assert re.match(r"WHICH COLOUR\?.*Sent to Ada", run_python(helper, code), re.DOTALL)


def test_arguments_are_shown_with_nothing_hidden():
    arguments = {"to": "Zoë\u200b\u202e\x1b[2K\x9b\U000e0041", "n": [1]}
    shown = exactly(arguments)
    assert json.loads(shown) == arguments
    assert "Zoë" in shown
    assert shown.replace("\n", "").isprintable()
