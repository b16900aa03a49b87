import threading

import pytest

from tests.support.processes import wait_for

PRICES = {"input_price": 3, "output_price": 15}
ADDER = {"name": "adder", "description": "Adds.", "kind": "reflex", "system_prompt": "You add numbers."}
PROBLEM = "How could a harbour town keep its streets dry?"


@pytest.fixture
def ada(served, model):
    user = served.user(admin=True)
    user.use(model, **PRICES)
    user.create("phenotypes/", **ADDER)
    return user


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def finished(user, trial):
    def report():
        found = user.read(f"trials/{trial['id']}/")
        return found["status"] == "done" and found

    return wait_for(report, "the trial to end", 90)


def evolve(user, params=None, root="evolution", **limits):
    """The prompt, and its evolution."""
    organism = user.create("organisms/", name="Dry streets", root=root)
    prompt = user.ask(organism, PROBLEM, params=params, **limits)
    return prompt, user.get(f"prompts/{prompt['id']}/evolution/").json()
