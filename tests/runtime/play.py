"""An organism whose cells follow scripts.

play.lead(calls(spawn("worker")), echo)     # a turn is a reply, or a function of the request; the last one repeats
play.mind("worker", reply("42"))
prompt = play.ask(max_turns=5)
"""

import re
from collections import defaultdict

from tests.support.processes import wait_for
from tests.support.scripted import call, reply

ROLE = re.compile(r"ROLE:(\w+)")
STEM_TOOLS = ["spawn", "get_phenotypes", "grant_energy", "deny_energy", "add_phenotype"]


def spawn(phenotype, task="Do your part.", **arguments):
    return call("spawn", phenotype=phenotype, task=task, **arguments)


def echo(request):
    """Answers with all that the cell has heard."""
    return reply(request.heard)


class Play:
    def __init__(self, user, model):
        self.user, self.model = user, model
        self.turns, self.requests = {}, defaultdict(list)
        self.settings = {"appraisal": "self"}
        self.organism = None
        model.script = self._answer

    def _answer(self, request):
        role = found[1] if (found := ROLE.search(request.system)) else "other"
        self.requests[role].append(request)
        turns = self.turns[role]
        turn = turns[min(request.turn, len(turns) - 1)]
        return turn(request) if callable(turn) else turn

    def mind(self, name, *turns, **fields):
        self.turns[name] = turns
        self.user.create("phenotypes/", name=name, description="Plays a part.", system_prompt=f"ROLE:{name}", **fields)

    def lead(self, *turns, name="lead", tools=(), **fields):
        self.mind(name, *turns, tools=[*STEM_TOOLS, *tools], **fields)

    @property
    def path(self):
        return f"organisms/{self.organism['id']}/"

    def send(self, text="Begin the work.", **options):
        self.organism = self.organism or self.user.create("organisms/", name="x", root="lead", settings=self.settings)
        return self.user.send(self.organism, text, **options)

    def ask(self, text="Begin the work.", **options):
        return self.user.finish(self.send(text, **options))

    def answer(self, text="Begin the work.", **options):
        prompt = self.ask(text, **options)
        assert (prompt["status"], prompt["stop_reason"]) == ("done", "answered"), prompt
        return prompt["answer"]

    def act(self, path, **body):
        response = self.user.post(path, **body)
        assert response.is_success, response.text

    def until(self, prompt, *statuses):
        def reached():
            now = self.user.read(f"prompts/{prompt['id']}/")
            return now["status"] in statuses and now

        return wait_for(reached, f"the prompt to be {statuses}", 60)

    def heard_from(self, role, times=1):
        wait_for(lambda: len(self.requests[role]) >= times, f"{times} requests of {role}", 60)

    def cells(self):
        return {cell["id"]: cell for cell in self.user.list(self.path + "cells/")}

    def events(self, *types):
        return [event for event in self.user.list(self.path + "events/") if not types or event["type"] in types]

    def transcript(self, cell):
        return self.user.list(f"{self.path}cells/{cell}/transcript/")

    def check_records(self):
        """What holds for every organism at rest."""
        events = self.events()
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        for number, cell in self.cells().items():
            assert cell["state"] not in ("active", "waiting"), cell
            entries = [entry["data"] for entry in self.transcript(number)]
            made = sorted(each["id"] for data in entries for each in data.get("calls", ()))
            assert made == sorted(data["call_id"] for data in entries if "call_id" in data), f"cell {number}"
