"""Evolution against the textbook loop, a large population, and what a trial adds to its runs.

python -m benchmarks.evolution [--quick]
"""

import sys
import tempfile
import time

import httpx
import psutil

from benchmarks.figures import Figures
from benchmarks.model import Model, scripted_model
from benchmarks.team import RAISED_LIMITS
from tests.lab.players import breeders, doubled, part, sums
from tests.support.browser import Chromium, sign_in
from tests.support.processes import wait_for
from tests.support.scripted import Reply, Request
from tests.support.served import Client, Product

QUICK = "--quick" in sys.argv
TEXTBOOK_CALLS, DEFAULT_CALLS = 67, 42
LATENCIES = {0.2: 4} if QUICK else {0.2: 4, 2: 6}
LARGE = {"population": 200, "generations": 4 if QUICK else 20}
TRIAL_LATENCY, AT_ONCE = 1, 8
FRAME_TIMES = """async () => {
    const times = [];
    for (let frame = 0; frame < 40; frame++) times.push(await new Promise(requestAnimationFrame));
    return (times.at(-1) - times[0]) / (times.length - 1);
}"""

_breed = breeders()


def play(request: Request) -> Reply:
    """A problem's text is the model's latency."""
    if not (problem := part(request, "problem")):
        return Reply(str(doubled(request)), delay=TRIAL_LATENCY)
    return Reply(_breed(request).text, delay=float(problem))


def evolve(user: Client, latency: float, **params: int) -> tuple[str, float]:
    organism = user.create("organisms/", name="Benchmark", root="evolution", settings=RAISED_LIMITS)
    start = time.monotonic()
    prompt = user.send(organism, str(latency), params=params)
    while not prompt["finished_at"]:
        prompt = user.read(f"prompts/{prompt['id']}/", wait=60)
    assert prompt["stop_reason"] == "answered", prompt
    return prompt["id"], time.monotonic() - start


def one_call(model: Model, latency: float) -> float:
    """The least that a call of the textbook loop can take."""
    body = {"model": "scripted", "messages": [{"role": "user", "content": f"<problem>\n{latency}\n</problem>"}]}
    return min(
        httpx.post(f"{model.url}/chat/completions", json=body, trust_env=False).elapsed for _ in range(3)
    ).total_seconds()


def against_the_textbook(figures: Figures, user: Client, model: Model) -> None:
    for latency, target in LATENCIES.items():
        with model.answering(2 * DEFAULT_CALLS):
            seconds = min(evolve(user, latency)[1] for _ in range(2))
        textbook = TEXTBOOK_CALLS * one_call(model, latency)
        name = f"Default evolution against {TEXTBOOK_CALLS} calls in a row, {latency:g} s a call"
        figures.at_least(name, textbook / seconds, target, detail=f"{seconds:.2f} s against {textbook:.1f} s")


def at_scale(figures: Figures, user: Client, server: psutil.Process) -> None:
    def cpu_a_call(**params: int) -> tuple[str, float, float]:
        before = sum(server.cpu_times()[:2])
        id, seconds = evolve(user, 0, **params)
        return (
            id,
            seconds,
            (sum(server.cpu_times()[:2]) - before) * 1000 / user.read(f"prompts/{id}/")["usage"]["turns"],
        )

    _, _, small = cpu_a_call(population=40, generations=5)
    id, seconds, large = cpu_a_call(**LARGE)
    size = "{population} ideas over {generations} generations".format(**LARGE)
    detail = f"{large:.2f} ms against {small:.2f} ms; {seconds:.1f} s in all"
    figures.at_most(f"CPU a call for {size}, against 40 over 5", large / small, 1.5, detail=detail)
    report = user.get(f"prompts/{id}/evolution/")
    figures.note(
        "Its whole report", report.elapsed.total_seconds() * 1000, " ms", f"{len(report.json()['ideas']):,} ideas"
    )
    with Chromium() as chromium, chromium.driving():
        sign_in(page := chromium.new_page(), user)
        start = time.monotonic()
        page.goto(f"{user.url}/prompts/{id}/evolution/")
        page.locator("#leaders li").first.wait_for()
        figures.note("Its page, until drawn", time.monotonic() - start, " s")
        figures.note("A frame while its graph settles", page.evaluate(FRAME_TIMES), " ms")
        assert not page.problems, page.problems


def a_trial(figures: Figures, user: Client) -> None:
    tasks = sums(AT_ONCE * (2 if QUICK else 6))
    for given in (tasks[:1], tasks):  # the first loads the code
        start = time.monotonic()
        path = f"trials/{user.create('trials/', tasks=given, concurrency=AT_ONCE)['id']}/"
        wait_for(lambda: time.sleep(0.1) or user.list("trials/")[0]["finished_at"], "the trial", 600)
    seconds, least = time.monotonic() - start, 2 * len(tasks) / AT_ONCE * TRIAL_LATENCY
    assert [variant["score"]["mean"] for variant in user.read(path)["variants"]] == [1, 1]
    name = f"A trial of {2 * len(tasks)} one-call runs, against the model's time alone"
    figures.at_most(name, seconds / least, 1.25, detail=f"{seconds:.1f} s against {least:g} s")


def main() -> None:
    figures = Figures()
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(folder) as product,
        scripted_model(f"{__spec__.name}:play") as model,
    ):
        server = psutil.Process(product.serve().pid)
        user = product.user(admin=True)
        user.use(model.url, max_concurrency=100)
        evolve(user, 0)
        against_the_textbook(figures, user, model)
        at_scale(figures, user, server)
        a_trial(figures, user)
    figures.exit()


if __name__ == "__main__":
    main()
