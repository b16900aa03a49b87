"""A site on which every feature has been used, filled through REST by a scripted model. Its size is a factor."""

import random
import re
from copy import copy
from typing import Any

import httpx

from benchmarks import model
from benchmarks.meter import Meter
from benchmarks.team import RAISED_LIMITS, team_leader
from benchmarks.tissues import COUNT_DOWN, ring
from tests.lab.players import breeders, doubled, part, sums
from tests.support.processes import wait_for
from tests.support.scripted import Reply, Request
from tests.support.served import Client, Product, expect

WORDS = model.PROSE.split()
_breed, _dice = breeders(), random.Random(9)


def play(request: Request) -> Reply | str:
    if part(request, "problem"):
        return _breed(request)
    return str(doubled(request)) if request.task.startswith("What is") else model.play(request)


def prose(lines: int) -> str:
    return "\n".join(" ".join(_dice.choices(WORDS, k=12)) + "." for _ in range(lines))


def signed_in(user: Client) -> httpx.Client:
    browser = httpx.Client(base_url=user.url, trust_env=False, timeout=90)
    token = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/accounts/login/").text)[0]
    form = {"login": user.username, "password": user.password, "csrfmiddlewaretoken": token}
    assert browser.post("/accounts/login/", data=form).status_code == 302
    return browser


class World:
    def __init__(self, product: Product, model_url: str, size: int) -> None:
        self.product, self.size, self.meter = product, size, Meter(product)
        self.user = team_leader(product, model_url)
        self.browser = signed_in(self.user)
        self.ids: dict[str, Any] = {}
        """What the addresses of the paths name."""
        for fill in (self._history, self._documents, self._tissue, self._lab, self._lists):
            fill()
        self.newcomer = self._newcomer(model_url)

    def organism(self, root: str, **settings: Any) -> dict[str, Any]:
        return self.user.create("organisms/", name="Benchmark", root=root, settings=RAISED_LIMITS | settings)

    def ask(self, organism: str, text: str, **options: Any) -> str:
        prompt = self.user.send({"id": organism}, text, **options)
        while not prompt["finished_at"]:
            prompt = self.user.read(f"prompts/{prompt['id']}/", wait=60)
        assert prompt["stop_reason"] == "answered", prompt
        return prompt["id"]

    def upload(self, organism: str, name: str, content: str | bytes) -> dict[str, Any]:
        """The document, once it has been read."""
        path = f"organisms/{organism}/documents/"
        slug = expect(self.user.http.post(path, files={"file": (name, content)}), 201)["slug"]
        wait_for(lambda: self.user.read(f"{path}{slug}/")["status"] != "reading", "the document to be read", 600)
        return self.user.read(f"{path}{slug}/")

    def _newcomer(self, model_url: str) -> World:
        """The same site as someone sees it who has sent one prompt, among others who have only saved a model."""
        for _ in range(20 * self.size):
            self.product.user(admin=True).use(model_url)
        view = copy(self)
        view.user = team_leader(self.product, model_url)
        view.browser, view.ids = signed_in(view.user), {"old": view.organism("lead", appraisal="judge")["id"]}
        view.ask(view.ids["old"], "ROOT first 3 2 0")
        return view

    def _history(self) -> None:
        """10 prompts, with 150 judged cells and 300 artifacts; then a new root, so that a prompt's context is short."""
        id = self.ids["old"] = self.organism("lead", appraisal="judge")["id"]
        prompts = [self.ask(id, f"ROOT p{number} 15 2 0") for number in range(10 * self.size)]
        self.ids |= {"first_prompt": prompts[0], "last_prompt": prompts[-1]}
        expect(self.user.patch(f"organisms/{id}/", root="worker"), 200)
        for _ in range(25 * self.size):
            self.user.put(f"organisms/{id}/artifacts/plan/", content=prose(20))
        lines = prose(1000 * self.size).split("\n")
        for _ in range(2):
            self.user.put(f"organisms/{id}/artifacts/draft/", content="\n".join(lines))
            lines[::7] = prose(len(lines[::7])).split("\n")
        self.ids["recent"] = self.user.read(f"organisms/{id}/")["last_seq"] - 20

    def _documents(self) -> None:
        id = self.ids["shelf"] = self.organism("worker")["id"]
        for number in range(2):
            self.upload(id, f"report-{number}.txt", prose(2000 * self.size))

    def _tissue(self) -> None:
        nodes = 50 * self.size
        self.user.create("phenotypes/", name="count_down", description="Counts down.", kind="script", code=COUNT_DOWN)
        self.ids["ring"] = self.user.create("phenotypes/", **ring(nodes))["id"]
        id = self.ids["tissue"] = self.organism(f"ring_{nodes}")["id"]
        self.ids["lap"] = self.ask(id, str(nodes))
        # A short cut, by which the text 0 leaves the ring after one node.
        onward = {"from": "n0", "to": "n1"}
        edges = [{"from": "n0", "to": "out", "condition": "hop.left < 0"}, onward | {"default": True}]
        diff = {"remove_edges": [onward], "add_edges": edges}
        self.user.post(f"organisms/{self.ids['tissue']}/mutations/", diff=diff).raise_for_status()

    def _lab(self) -> None:
        id = self.ids["dish"] = self.organism("evolution")["id"]
        self.ids["evolution"] = self.ask(id, "Dry streets", params={"population": 6 * self.size, "generations": 5})
        trial = self.user.create("trials/", tasks=sums(10 * self.size), variants=[{"root": "worker"}], max_cost_usd=100)
        wait_for(lambda: self.user.read(f"trials/{trial['id']}/")["finished_at"], "the trial", 600)
        self.ids["trial"] = trial["id"]

    def _lists(self) -> None:
        for _ in range(30 * self.size):
            self.organism("worker")
        for number in range(10 * self.size):
            self.user.create("phenotypes/", name=f"mind_{number}", description=prose(1), system_prompt=prose(20))
        for number in range(self.size):
            self.ids["team"] = self.user.create("teams/", name=f"Team {number}")["id"]
            self.user.create("tokens/", name=f"Token {number}")
            self.user.create("models/", name=f"model-{number}", provider="scripted", model_id="scripted")
            hook = {"name": f"Hook {number}", "kind": "webhook"}
            self.ids["trigger"] = self.user.create(f"organisms/{self.ids['old']}/triggers/", **hook)["id"]
        for _ in range(30 * self.size):
            self.user.create("organisms/", name="Shared", root="stem", team=self.ids["team"])
        for _ in range(2 * self.size):
            member = {"username": self.product.user().username, "role": "member"}
            self.user.create(f"teams/{self.ids['team']}/members/", **member)
