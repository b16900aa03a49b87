"""Short ways to write tissues.

bench.script("shout", "emit(text.upper())")
bench.tissue("hall", {"a": "shout", "b": ("label", {"prefix": "B"})}, "in>a", "a>b if text == 'X'", "a>out default")
hall = bench.grow("hall")
hall.answer("x"), hall.mutate(add_edges=edges("b>out")), hall.letters()
"""

from tests.support.processes import wait_for
from tests.support.served import expect


def edge(written, **more):
    ends, _, rest = written.partition(" ")
    source, to = ends.split(">")
    when = {"default": True} if rest == "default" else {"condition": rest.removeprefix("if ")} if rest else {}
    return {"from": source, "to": to, **when, **more}


def edges(*written):
    return [edge(each) if isinstance(each, str) else each for each in written]


def node(given):
    phenotype, params = (given, {}) if isinstance(given, str) else given
    return {"phenotype": phenotype, "params": params}


def nodes(**given):
    return [{"name": name, **node(each)} for name, each in given.items()]


def label(prefix):
    return "label", {"prefix": prefix}


def tissue(name, cells, *wires, **fields):
    graph = {"cells": {key: node(each) for key, each in cells.items()}, "edges": edges(*wires)}
    return {"name": name, "description": "Routes.", "kind": "tissue", **graph, **fields}


class Bench:
    def __init__(self, user):
        self.user = user

    def save(self, name, **fields):
        return self.user.create("phenotypes/", name=name, description="Plays a part.", **fields)

    def script(self, name, code, **fields):
        return self.save(name, kind="script", code=code, **fields)

    def tissue(self, *arguments, **fields):
        return self.user.create("phenotypes/", **tissue(*arguments, **fields))

    def grow(self, root, **settings):
        settings = {"appraisal": "self"} | settings
        return Grown(self.user, self.user.create("organisms/", name=root, root=root, settings=settings))

    def wire(self, cells, *wires, **settings):
        self.tissue("whole", cells, *wires)
        return self.grow("whole", **settings)


class Grown:
    def __init__(self, user, organism):
        self.user, self.organism, self.id = user, organism, organism["id"]
        self.path = f"organisms/{self.id}/"

    def send(self, text="go", **options):
        return self.user.send(self.organism, text, **options)

    def ask(self, text="go", **options):
        return self.user.finish(self.send(text, **options))

    def answer(self, text="go", **options):
        return self.answer_to(self.send(text, **options))

    def answer_to(self, prompt):
        def ended():
            now = self.user.read(f"prompts/{prompt['id']}/", wait=60)  # a passing pause ends this wait too
            return now["finished_at"] and now

        prompt = wait_for(ended, "the prompt to end", 90)
        assert (prompt["status"], prompt["stop_reason"]) == ("done", "answered"), prompt
        return prompt["answer"]

    def error(self, text="go", **options):
        prompt = self.ask(text, **options)
        assert prompt["status"] == "failed", prompt
        return prompt["error"]

    def list(self, what):
        return self.user.list(f"{self.path}{what}/", limit=1000)

    def letters(self):
        return [(letter["code"], letter["from"], letter["text"]) for letter in self.list("dead-letters")]

    def wiring(self, scope=""):
        return self.user.read(self.path + "wiring/", scope=scope)

    def mutate(self, scope="", reason="", **diff):
        return self.user.create(self.path + "mutations/", diff=diff, scope=scope, reason=reason)

    def faults(self, scope="", **diff):
        return expect(self.user.post(self.path + "mutations/", diff=diff, scope=scope), 422)["fields"]

    def revert(self, number):
        return self.user.post(f"{self.path}mutations/{number}/revert/")

    def resend(self, at=-1):
        letter = self.list("dead-letters")[at]
        return expect(self.user.post(f"{self.path}dead-letters/{letter['id']}/resend/"), 202)

    def request(self, prompt):
        return wait_for(lambda: self.user.list(f"prompts/{prompt['id']}/requests/"), "a request", 60)[0]

    def decide(self, prompt, decision=None, text=""):
        path = f"prompts/{prompt['id']}/requests/{self.request(prompt)['id']}/"
        assert self.user.post(path, decision=decision, text=text).status_code == 204
