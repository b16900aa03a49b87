"""People who call the API in this process, where no runner is at work, and the rows that a runner would leave."""

import json

from django.test import Client
from django.utils import timezone

from accounts import actions
from accounts.models import User
from cells.models import Cell, Entry
from organisms.log import changing
from organisms.models import Command, Prompt


class Person:
    """Paths are relative to /api/v1/; keyword arguments are the JSON body."""

    def __init__(self, name):
        self.user = User.objects.create_user(name)
        self.token = actions.create_token(self.user, "test")
        self.http = Client(headers={"Authorization": f"Bearer {self.token}"})

    def call(self, method, path, body=None, **options):
        raw = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        url = path if path.startswith("http") else f"/api/v1/{path}"
        return self.http.generic(method, url, raw, "application/json", **options)

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, /, **body):
        return self.call("POST", path, body)

    def put(self, path, /, **body):
        return self.call("PUT", path, body)

    def patch(self, path, /, **body):
        return self.call("PATCH", path, body)

    def read(self, path):
        return body_of(self.get(path), 200)

    def list(self, path):
        page = self.read(path)
        return page["results"] + (self.list(page["next"]) if page["next"] else [])

    def send(self, organism, text="Hello", **options):
        return body_of(self.post(f"organisms/{organism.pk}/prompts/", text=text, **options), 202)

    def save_model(self, name="mine"):
        """It is never called."""
        self.user.is_superuser = True  # only an admin's provider may be on loopback
        actions.save_provider(self.user, name=name, kind="openai_compatible", base_url="http://127.0.0.1:9/v1")
        actions.save_model(self.user, name=name, provider=name, model_id="any", input_price=0, output_price=0)
        self.user.is_superuser = False


def body_of(response, status):
    assert response.status_code == status, response.content[:2000]
    return response.json()


def faults(response):
    return body_of(response, 400)["fields"]


def commands(organism, verb=None):
    stored = Command.objects.filter(organism=organism).order_by("number").values_list("verb", "data")
    return [data for each, data in stored if each == verb] if verb else [each for each, _ in stored]


def set_status(prompt, status, **fields):
    finished = {"finished_at": timezone.now()} if status in ("done", "cancelled", "failed") else {}
    Prompt.objects.filter(pk=prompt["id"]).update(status=status, **finished | fields)


def grow(organism, count, state="idle"):
    """Adds cells, each with an event and an entry in the transcript of cell 1."""
    first = organism.cells.count() + 1
    numbers = range(first, first + count)
    usual = {"phenotype": "stem", "gene": "", "energy": 10, "turns": 1, "tokens": 5, "cost_usd": 0.5, "memory": {}}
    Cell.objects.bulk_create(
        Cell(organism=organism, number=n, parent=1 if n > 1 else None, generation=int(n > 1), state=state, **usual)
        for n in numbers
    )
    Entry.objects.bulk_create(
        Entry(organism=organism, cell=1, number=n - 1, role="assistant", text=f"turn {n}", data={"opaque": "x"})
        for n in numbers
    )
    with changing(organism.pk) as log:
        for number in numbers:
            log.event("cell_state", {"state": state}, cell=number)
