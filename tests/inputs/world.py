"""A served site on which one person has one of everything, and the addresses of it all.

Its runner is stopped once that is made, so nothing changes by itself and no prompt is carried out.
"""

import os
import re
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.lab.conftest import finished
from tests.lab.players import breeders
from tests.runtime.play import Play, echo, spawn
from tests.selection.stage import judged
from tests.support.processes import wait_for
from tests.support.scripted import ScriptedModel, call, calls, reply

SHARED, PRIVATE, KEY = "sharedword", "privateword", "test-key"
"""In what the team may read, in what only the owner may, and what nobody may."""

PARAMETER = re.compile(r"{(\w+)}")
ELSEWHERE = {
    "wiring|mutations|builder|dead-letters|trace": "tissue",
    "evolution": "evolution",
    "requests|cancel|pause|resume|message": "waiting",
}
"""Routes that need another organism and prompt than the usual ones."""


@contextmanager
def new_world(make_product, database=None):
    with ScriptedModel() as model:
        ports = [urlsplit(url).port for url in (model.url, database) if url]
        env = {
            "ZYGOTE_ALLOW_PRIVATE": urlsplit(model.url).netloc,
            "HF_HUB_OFFLINE": "1",  # the extra `semantic`, if it is installed, would download its model
            "FENCE_PORTS": ",".join(map(str, ports)),
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "fence"), os.environ.get("PYTHONPATH", "")]),
        }
        with make_product(**env, **({"DATABASE_URL": database} if database else {})) as product:
            yield World(product, model)
            assert "FENCED" not in product.log and "Traceback" not in product.log, product.log[-5000:]


class World:
    def __init__(self, product, model):
        self.product, self.model = product, model
        self.admin = product.user("ada", admin=True)
        self.owner, self.viewer, self.outsider = map(product.user, ("olive", "vera", "otto"))
        server = product.serve()
        self.ids = self._belongings()
        self.places = self._histories()
        product.stop(server)
        product.serve("--no-runner")

    def _belongings(self):
        owner = self.owner
        team = owner.create("teams/", name=SHARED)["id"]
        owner.create(f"teams/{team}/members/", username="vera", role="viewer")
        reflex = {"description": PRIVATE, "kind": "reflex", "system_prompt": PRIVATE}
        headers = {"Authorization": f"Bearer {KEY}"}
        return {
            "teams": team,
            "models": owner.use(self.model, name="olives")["id"],
            "providers": owner.create("providers/", name=PRIVATE, kind="ollama", base_url=self.model.url)["id"],
            "connections": owner.create("connections/", name=PRIVATE, kind="mcp", url=self.model.url, headers=headers)[
                "id"
            ],
            "tokens": owner.create("tokens/", name=PRIVATE)["id"],
            "phenotypes": owner.create("phenotypes/", name="adder", **reflex)["id"],
            "username": "olive",
            "slug": "notes",
            "name": "surveyor",
            "tool": "browser_fetch",
            "kind": "webhook",
            "cell": 2,
            "number": 1,
            "version": 1,
        }

    def _histories(self):
        owner, ids, team = self.owner, self.ids, self.ids["teams"]

        def place(root, text=SHARED, **options):
            organism = owner.create("organisms/", name=SHARED, root=root, team=team)
            return {"organisms": organism["id"], "prompts": owner.ask(organism, text, **options)["id"]}

        self.model.script = breeders()
        places = {"evolution": place("evolution", params={"generations": 1, "population": 2})}

        self.model.script = lambda request: "4"
        tasks = [{"text": f"{PRIVATE}: 2 + 2?", "expected": 4}]
        trial = owner.create("trials/", name=PRIVATE, tasks=tasks, variants=[{"root": "adder"}], single=False)
        ids["trials"] = finished(owner, trial)["id"]
        ids["run_id"] = owner.list(f"trials/{trial['id']}/runs/")[0]["id"]

        edges = [{"from": "in", "to": "door"}, {"from": "door", "to": "out", "condition": "false"}]
        wiring = {"cells": {"door": {"phenotype": "label"}}, "edges": edges}
        owner.create("phenotypes/", name="maze", description=SHARED, kind="tissue", team=team, **wiring)
        places["tissue"] = place("maze")
        tissue = f"organisms/{places['tissue']['organisms']}/"
        owner.create(tissue + "mutations/", diff={"add_edges": [{"from": "in", "to": "out"}]}, reason=SHARED)
        ids["letter"] = owner.list(tissue + "dead-letters/")[0]["id"]

        play = judged(Play(owner, self.model))
        play.mind("asker", calls(call("ask_user", question=SHARED)), tools=["ask_user"], team=team)
        places["waiting"] = place("asker") | {"cell": 1}
        ids["request_id"] = owner.list(f"prompts/{places['waiting']['prompts']}/requests/")[0]["id"]

        invent = call("add_phenotype", name="surveyor", description=SHARED, system_prompt=SHARED)
        play.lead(calls(invent, spawn("worker")), echo, team=team)
        play.mind("worker", reply(f"POISON, {SHARED}"), team=team)
        ids |= place("lead")
        path = f"organisms/{ids['organisms']}/"
        owner.put(path + "artifacts/notes/", content=SHARED).raise_for_status()
        owner.create(path + "approvals/", tool=ids["tool"])
        document = owner.http.post(path + "documents/", files={"file": ("a.txt", SHARED.encode())}).json()["slug"]
        wait_for(lambda: owner.read(f"{path}documents/{document}/")["status"] == "ready")
        places["documents"] = {"slug": document}
        ids["start"] = ids["providers"]
        ids["triggers"] = ids["webhooks"] = owner.create(path + "triggers/", kind="webhook", name=SHARED)["id"]
        ids["exports"] = owner.post(path + "exports/").json()["id"]
        wait_for(lambda: owner.read(f"exports/{ids['exports']}/")["status"] == "ready")
        return places

    def values(self, route):
        """For each `{parameter}` of a route, what exists. An id is of the kind that the word before it names."""
        named = ELSEWHERE | {"documents": "documents"}
        place = next((self.places[name] for words, name in named.items() if re.search(words, route)), {})
        known = self.ids | place
        kinds = {name: word for word, name in re.findall(r"([\w-]+)/{(id|pk|key)}", route)}
        return {name: known.get(kinds.get(name, name)) for name in PARAMETER.findall(route)}

    def real(self, route):
        values = self.values(route)
        assert None not in values.values(), f"The world has nothing for {route}."
        return route.format(**values)

    def missing(self, route):
        """The same address, for an object that does not exist."""
        values = self.values(route)
        first = next(iter(values))
        return route.format(**values | {first: 987654 if isinstance(values[first], int) else uuid.uuid4()})
