"""`zygote trial`."""

import json
import signal

import pytest

from tests.lab.players import doubled, learner, sums
from tests.support.processes import wait_for
from tests.support.scripted import Reply

MODEL = ("--model", "openai_compatible:scripted")


@pytest.fixture
def product(product, model):
    (product.folder / "sums.jsonl").write_text("\n".join(map(json.dumps, sums(3))))
    product.env["OPENAI_BASE_URL"] = model.url
    return product


def test_it_runs_its_own_trial_beside_a_server_that_lacks_the_model(product, model):
    address = product.env.pop("OPENAI_BASE_URL")
    product.serve()
    model.script = lambda request: f"Answer: {doubled(request)}"
    done = product.run("trial", "sums.jsonl", *MODEL, "--csv", "runs.csv", OPENAI_BASE_URL=address)

    assert "6 runs: 3 tasks, 2 variants, 1 repeat. At most $5.00 in all" in done.stderr
    assert "Runs ended: 6 of 6." in done.stderr
    assert "single cell" in done.stdout and "100%" in done.stdout and "within noise" in done.stdout
    assert len((product.folder / "runs.csv").read_text().splitlines()) == 7 == model.received + 1


def test_ctrl_c_stops_it_and_resume_goes_on(product, model, gate):
    model.script = lambda request: Reply(str(doubled(request)), until=gate if model.received > 1 else None)
    command = product.start("trial", "sums.jsonl", *MODEL, "--no-single", "--concurrency", "1")
    wait_for(lambda: model.received == 2, seconds=90)
    assert product.stop(command, signal.SIGINT) == 130
    gate.set()

    report = json.loads(product.run("trial", "--resume", product.log.split()[-1], "--json").stdout)
    assert (report["runs"]["done"], report["variants"][0]["score"]["mean"], model.received) == (3, 1, 4)


def test_a_refused_key_ends_it_with_the_way_to_go_on(product, model):
    model.script = lambda request: Reply("Wrong key.", status=401)
    done = product.run("trial", "sums.jsonl", *MODEL, check=False)
    assert done.returncode == 3 and "Wrong key" in done.stderr and "--resume" in done.stderr


def test_an_improvement(product, model):
    model.script = learner
    done = product.run("trial", "sums.jsonl", *MODEL, "--improve", "writer", "--param", "generations=2")
    assert "+CHECK each sum" in done.stdout and "Accept or discard" in done.stderr
