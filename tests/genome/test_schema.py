import json
import random

import pytest

from accounts.errors import Invalid
from genome import limits, registry
from genome.schema import Blueprint, parse_blueprint
from genome.yaml_files import export, read_document
from tests.genome.conftest import mind


def faults(data, **options):
    with pytest.raises(Invalid) as caught:
        parse_blueprint(data, **options)
    return {field: " ".join(texts) for field, texts in caught.value.fields.items()}


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"name": "Fact Finder"}, "name", "such as fact_finder"),
        ({"name": "x" * 49}, "name", "1 to 48"),
        ({"name": "12"}, "name", "a letter"),
        ({"description": "  "}, "description", "empty"),
        ({"system_promt": "x"}, "system_promt", "Did you mean system_prompt?"),
        ({"system_prompt": None}, "system_prompt", "needs a system prompt"),
        ({"system_prompt": "x" * (limits.TEXT + 1)}, "system_prompt", "100,000 characters"),
        ({"kind": "minds"}, "kind", "Did you mean mind?"),
        ({"tools": ["spwan"]}, "tools", "Did you mean spawn?"),
        ({"tool_profiles": ["cod"]}, "tool_profiles", "Did you mean code?"),
        ({"kind": "reflex", "tools": ["spawn"]}, "tools", "holds no tools"),
        ({"kind": "reflex", "output_schema": {"type": "text"}}, "output_schema.type", "JSON schema"),
        ({"code": "emit(1)"}, "code", "Only the kind script"),
        ({"generation_range": [3, 1]}, "generation_range", "[first, last]"),
        ({"generation_range": "deep"}, "generation_range", "[first, last]"),
        ({"min_boot_energy": -1}, "min_boot_energy", "greater than or equal to 0"),
        ({"min_boot_energy": float("nan")}, "min_boot_energy", "finite"),
        ({"schema_version": 2}, "schema_version", "reads version 1"),
        ({"params": {"n": {"type": "integer", "default": "many"}}}, "params.n", "integer"),
        ({"params": {"n": {"defualt": 1}}}, "params.n.defualt", "Did you mean default?"),
        ({"flow": {"phases": [{"id": "a", "lable": "A"}]}}, "flow.phases.0.lable", "Did you mean label?"),
        ({"edges": [{"form": "in", "to": "out"}]}, "edges.0.form", "Did you mean from?"),
        ({"default_subscriptions": ["critic"]}, "default_subscriptions.0", "phenotype.critic"),
    ],
)
def test_a_fault_names_its_field_and_what_is_allowed(fields, place, words):
    assert words in faults(mind(**fields), profiles=["code"])[place]


def test_faults_of_shape_and_of_naming_come_together():
    assert set(faults({"name": "A", "tools": ["nope"]})) == {"name", "description", "system_prompt", "tools"}


def test_an_external_tool_needs_no_registration():
    assert parse_blueprint(mind(tools="spawn, github__list_issues")).tools == ("spawn", "github__list_issues")


def test_a_kind_brings_its_own_check(monkeypatch):
    def check(blueprint):
        if not blueprint.edges:
            raise Invalid.field("edges", "Wire it.")

    monkeypatch.setitem(registry.KINDS, "tissue", registry.Kind(check, uses_model=False))
    tissue = {"name": "t", "description": "Routes.", "kind": "tissue", "cells": {"a": {"phenotype": "stem"}}}
    assert faults(tissue) == {"edges": "Wire it."}
    tissue["edges"] = [{"from": "in", "to": "a", "default": True, "modifier": {"set_context": {"p": "'high'"}}}]
    assert parse_blueprint(tissue).dump() == tissue
    assert not registry.needs_model(parse_blueprint(tissue))


def test_a_flow_joins_the_prompt_in_order():
    phases = [{"id": "a", "label": "Gather", "description": "Find sources.", "when": "on a new task"}, {"id": "write"}]
    assert parse_blueprint(mind(flow={"phases": phases})).instructions == (
        "Help.\n\nWork in these phases:\n1. Gather (on a new task): Find sources.\n2. write"
    )


def test_generations_and_subscriptions():
    blueprint = parse_blueprint(mind(generation_range=[1, 2], default_subscriptions=["news.eu", "phenotype.helper"]))
    assert [blueprint.allows_generation(n) for n in range(4)] == [False, True, True, False]
    assert parse_blueprint(mind()).allows_generation(32)
    assert blueprint.subscriptions == ("phenotype.helper", "news.eu")


def test_the_digest_follows_the_content_even_through_a_copy():
    blueprint = parse_blueprint(mind())
    assert blueprint.digest == parse_blueprint(mind(kind="mind", min_boot_energy="35", model=None)).digest
    assert blueprint.model_copy(update={"biomass_multiplier": 4}).digest != blueprint.digest


def test_params_take_text_and_fill_their_defaults():
    params = {
        "rounds": {"default": 3, "minimum": 1},
        "strict": {"type": "bool"},
        "weights": {"type": "object"},
        "format": {"choices": ["list", "prose"], "default": "list"},
        "topic": {"required": True},
    }
    blueprint = parse_blueprint(mind(params=params))
    filled = blueprint.fill_params({"strict": "no", "weights": '{"a": 1}', "topic": "owls"})
    assert filled == {"rounds": 3, "strict": False, "weights": {"a": 1}, "format": "list", "topic": "owls"}
    with pytest.raises(Invalid) as caught:
        blueprint.fill_params({"rounds": "0", "format": "poem", "strct": 1})
    assert set(caught.value.fields) == {"params.rounds", "params.format", "params.strct", "params.topic"}


def test_unstorable_text_is_cleaned():
    assert parse_blueprint(mind(system_prompt="a\x00b\ud800")).system_prompt == "a\ufffdb\ufffd"


def test_random_input_is_refused_or_survives_json_and_yaml():
    chance = random.Random(7)
    atoms = [None, True, 0, -1, 3, 2.5, 1e30, 10**30, "", "no", "1e3", "007", "a: b", " x\n y \n", "\x85", "é\t#", "~"]
    keys = ["type", "default", "choices", "phases", "id", "from", "to", "phenotype", "minimum", "<<", "1"]

    def value(depth=0):
        shape = chance.randrange(4) if depth < 3 else 0
        if shape == 2:
            return [value(depth + 1) for _ in range(chance.randrange(3))]
        if shape == 3:
            return {chance.choice(keys): value(depth + 1) for _ in range(chance.randrange(3))}
        return chance.choice(atoms)

    accepted = 0
    for _ in range(3000):
        try:
            blueprint = parse_blueprint(mind(**{chance.choice(list(Blueprint.model_fields)): value()}))
        except Invalid:
            continue
        accepted += 1
        assert Blueprint.model_validate_json(json.dumps(blueprint.dump())) == blueprint
        assert parse_blueprint(read_document(export([blueprint]).encode())) == blueprint
    assert 300 < accepted < 2700
