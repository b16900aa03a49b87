"""The web app at 10 cells and at 1,000 with 50,000 events: queries, the time to open, and the graph's frame rate.

Both organisms are grown by a real runner on a scripted model, and watched in Chromium.
"""

import json
import statistics
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from playwright.sync_api import Page

from benchmarks.cases import Case
from benchmarks.figures import Figures
from benchmarks.model import scripted_model
from benchmarks.team import new_organism, team_leader
from tests.support.browser import Chromium, sign_in
from tests.support.served import Client, Product

SMALL = Case("small", children=9, notes=3)
LARGE = Case("large", children=999, notes=15, latency=3)
LEAST_EVENTS = 50_000
OPENINGS = 9
FILMED_MS = 20_000

DRAWN = """(cells) => document.querySelector(".graph canvas")?.scene.nodes.size === cells
    && document.getElementById("connection").dataset.status === "live"
    && new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""
# The graph clears its canvas once for each frame that it draws.
FILM = """(ms) => new Promise((done) => {
    const { pen } = document.querySelector(".graph canvas").scene;
    const frames = [];
    pen.clearRect = (...box) => {
        frames.push(performance.now());
        CanvasRenderingContext2D.prototype.clearRect.apply(pen, box);
    };
    setTimeout(() => done(frames), ms);
})"""


class Colony:
    """A user with one organism, and a browser that shows it."""

    def __init__(self, product: Product, model_url: str, chromium: Chromium, case: Case) -> None:
        self.user: Client = team_leader(product, model_url)
        self.case, self.id = case, new_organism(self.user)
        self.page: Page = chromium.new_page(viewport={"width": 1440, "height": 900})
        self.page.set_default_timeout(120_000)
        sign_in(self.page, self.user)

    def grow(self, filmed_ms: int) -> list[float]:
        """Gives the times of the frames that were drawn while every cell worked."""
        self.page.goto(f"{self.user.url}/organisms/{self.id}/")
        prompt = self.user.send({"id": self.id}, self.case.tasks()[0])
        self.page.wait_for_function(DRAWN, arg=self.case.children + 1)
        frames = self.page.evaluate(FILM, filmed_ms)
        assert not filmed_ms or f"{self.case.children} working" in self.page.inner_text(".census")
        self.page.goto("about:blank")
        while prompt["status"] in ("queued", "running"):
            prompt = self.user.read(f"prompts/{prompt['id']}/", wait=60)
        assert prompt["answer"] == self.case.answer, prompt
        return frames

    def open(self) -> float:
        """Milliseconds from the start of the navigation until every cell is drawn and the socket is open."""
        self.page.goto(f"{self.user.url}/organisms/{self.id}/", wait_until="commit")
        took = self.page.wait_for_function(DRAWN, arg=self.case.children + 1).json_value()
        self.page.goto("about:blank")
        return took

    def queries(self, product: Product) -> dict[str, int]:
        code = f"from benchmarks.pages import print_queries; print_queries({self.id!r})"
        return json.loads(product.run("shell", "--no-imports", "-c", code).stdout)


def _routes(patterns: Any, prefix: str = "/") -> Iterator[str]:
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from _routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def print_queries(organism_id: str) -> None:
    """Runs inside the product. Counts for every page and REST list that takes no id but the organism's."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext
    from django.urls import get_resolver

    from organisms.models import Organism

    browser, counts = Client(headers={"Host": "127.0.0.1"}), {}
    browser.force_login(Organism.objects.get(pk=organism_id).owner)
    for route in _routes(get_resolver().url_patterns):
        path = route.replace("organisms/<uuid:id>", f"organisms/{organism_id}")
        # Looking for Ollama dials out, and the admin lists what both users made.
        if set(path) & set("<^") or path.startswith(("/admin/", "/providers/found/")):
            continue
        if browser.get(path).status_code == 200:
            with CaptureQueriesContext(connection) as queries:
                browser.get(path)
            counts[route] = len(queries)
    print(json.dumps(counts))


def main() -> None:
    figures = Figures()
    with (
        tempfile.TemporaryDirectory() as folder,
        Product(folder) as product,
        scripted_model() as model,
        Chromium() as chromium,
        chromium.driving(),
    ):
        product.serve()
        small, large = (Colony(product, model.url, chromium, case) for case in (SMALL, LARGE))
        small.grow(0)
        frames = large.grow(FILMED_MS)
        gaps = [later - earlier for earlier, later in pairwise(frames)]
        detail = f"19 frames in 20 within {statistics.quantiles(gaps, n=20)[-1]:.0f} ms"
        figures.at_least("Graph, while 1,000 cells work", len(frames) * 1000 / FILMED_MS, 30, " frames/s", detail)

        events = large.user.read(f"organisms/{large.id}/")["last_seq"]
        assert events >= LEAST_EVENTS, events
        openings = [(small.open(), large.open()) for _ in range(OPENINGS)]
        quick, slow = map(statistics.median, zip(*openings, strict=True))
        detail = f"{slow:.0f} ms with {events:,} events, against {quick:.0f} ms"
        figures.at_most("Opening 1,000 cells, against 10", slow / quick, 3, detail=detail)

        few, many = small.queries(product), large.queries(product)
        uneven = [f"{route} {count} and {many.get(route)}" for route, count in few.items() if count != many.get(route)]
        detail = "; ".join([f"of {len(few)} pages and REST lists", *uneven])
        figures.at_most("Pages whose queries differ for 10 and 1,000 cells", len(uneven), 0, "", detail)
        assert "Traceback" not in product.log, product.log
    figures.exit()


if __name__ == "__main__":
    main()
