"""The OpenAPI schema of the whole API."""

import re
from collections import defaultdict

from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from jsonschema import Draft202012Validator, validate
from pydantic.json_schema import GenerateJsonSchema

from organisms.actions import put_artifact
from tests.api.people import grow


def test_it_is_valid_and_real_replies_fit_it(owner, organism, path, capsys):
    GENERATOR_STATS.reset()
    schema = owner.read("schema/?format=json")
    validate_schema(schema)
    assert capsys.readouterr().err == ""

    grow(organism, 2)
    put_artifact(owner.user, organism, "notes", "x")
    ids = {"organisms": organism.pk, "prompts": owner.send(organism)["id"], "teams": organism.team_id}
    checked = set()
    for route, operations in schema["paths"].items():
        place = route.removeprefix("/api/v1/")
        place = place.replace("{id}", str(ids.get(place.split("/")[0], "{id}")))
        place = place.replace("{cell}", "1").replace("{slug}", "notes")
        if "get" not in operations or re.search("{", place) or (reply := owner.get(place)).status_code != 200:
            continue
        if shape := operations["get"]["responses"]["200"].get("content", {}).get(reply["Content-Type"]):
            whole = shape["schema"] | {"components": schema["components"]}
            validate(reply.json(), whole, format_checker=Draft202012Validator.FORMAT_CHECKER)
            checked.add(place)
    assert checked >= {"providers/", "models/", "phenotypes/", *(path + part for part in ("", "events/", "export/"))}


def test_no_two_shapes_share_a_name(owner, monkeypatch):
    """The generator would keep one of them for both, and say nothing."""
    shapes, name_for = defaultdict(set), GenerateJsonSchema.get_defs_ref

    def noting(self, reference):
        module, _, name = reference[0].partition(":")[0].rpartition(".")
        shapes[name].add(module)
        return name_for(self, reference)

    monkeypatch.setattr(GenerateJsonSchema, "get_defs_ref", noting)
    owner.read("schema/?format=json")
    assert "Organism" in shapes
    shared = {name: modules for name, modules in shapes.items() if len(modules) > 1}
    assert not shared, str(shared)
