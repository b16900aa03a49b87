"""steer, fork and keep."""

import json
import subprocess
import threading

from tests.site.conftest import sql
from tests.support.processes import wait_for
from tests.support.scripted import Reply, call, calls


def refusal(product, *arguments):
    failed = product.run(*arguments, check=False)
    assert failed.returncode == 1
    return failed.stderr


def test_steer_reaches_a_prompt_that_another_terminal_runs(operator, model):
    steered = threading.Event()
    model.script = lambda request: "Rome." if request.turn else Reply("Paris.", until=steered)
    asking = operator.start("ask", "Name a capital.", stdout=subprocess.PIPE)
    wait_for(lambda: model.in_flight, "the first call", 60)
    assert "has no cell #9" in refusal(operator, "steer", "Hello?", "--cell", "9")
    assert 'Sent to #1 stem in "Name a capital."' in operator.run("steer", "Of Italy.").stderr
    wait_for(lambda: not sql(operator, "SELECT 1 FROM organisms_command"), "the runner to take the message")
    steered.set()
    assert asking.communicate(timeout=60)[0] == "Rome.\n"
    assert "Of Italy." in str(model.requests[-1].messages)
    assert "only during a prompt" in refusal(operator, "steer", "Too late.")


def test_steer_finds_a_root_that_replaced_the_first(operator, model):
    organism = json.loads(operator.run("ask", "Hello.", "--json").stdout)["organism"]
    operator.run("shell", "-c", "Organism.objects.update(root='writer')")
    steered = threading.Event()
    model.script = lambda request: Reply("Done.", until=steered)
    asking = operator.start("ask", "Write.", "--organism", organism, stdout=subprocess.PIPE)
    wait_for(lambda: model.in_flight, "the new root's call", 60)

    assert "Sent to #2 writer" in operator.run("steer", "Briefly.").stderr
    steered.set()
    asking.communicate(timeout=60)


def test_a_fork_remembers_the_prompts_up_to_the_chosen_one(operator, model):
    model.script = lambda request: "Noted."
    assert "no organism yet" in refusal(operator, "fork")
    organism = json.loads(operator.run("ask", "FIRST", "--json").stdout)["organism"]
    operator.run("ask", "SECOND", "--organism", organism)
    assert "has 2 finished prompts" in refusal(operator, "fork", "--after", "3")
    fork = operator.run("fork", organism, "--after", "1").stdout.strip()
    operator.run("ask", "THIRD", "--organism", fork)
    heard = str(model.requests[-1].messages)
    assert "FIRST" in heard and "SECOND" not in heard


def test_a_kept_invention_can_be_the_root_of_another_organism(operator, model):
    (operator.home / "phenotypes").mkdir()
    inventor = "name: inventor\ndescription: Invents.\nsystem_prompt: Invent.\ntools: [add_phenotype]\n"
    (operator.home / "phenotypes" / "inventor.yaml").write_text(inventor)
    invent = call("add_phenotype", name="poet", description="Rhymes.", system_prompt="WRITE VERSE")
    model.script = lambda request: calls(invent) if request.task.startswith("Invent") and not request.turn else "Done."
    assert "zygote keep poet --organism" in operator.run("ask", "Invent one.", "--root", "inventor").stderr
    assert "It has: poet." in refusal(operator, "keep", "peot")
    assert "system_prompt: WRITE VERSE" in operator.run("keep", "poet").stdout
    operator.run("ask", "Autumn", "--root", "poet")
    assert "WRITE VERSE" in str(model.requests[-1].messages)
