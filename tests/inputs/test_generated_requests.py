"""Schemathesis sends each operation valid and invalid requests. None may get a 500 or a reply outside the schema.

ZYGOTE_TEST_EXAMPLES and ZYGOTE_TEST_SEED make a longer or another run, and `pytest --postgres` one on PostgreSQL.
"""

import os
import random

import pytest
import requests

from tests.inputs.world import new_world

EXAMPLES = int(os.environ.get("ZYGOTE_TEST_EXAMPLES", "3"))
SEED = int(os.environ.get("ZYGOTE_TEST_SEED", "1"))
METHODS = ["get", "post", "put", "patch", "delete"]
ADDRESSES = {"providers": "base_url", "connections": "url"}


@pytest.fixture
def world(request, migrated_product):
    database = request.getfixturevalue("postgres").new_database() if request.config.getoption("--postgres") else None
    with new_world(migrated_product, database) as made:
        yield made


def sound_bodies(world):
    """By the end of their route. A body that is generated whole seldom gets past the first check of these."""
    tasks = [{"text": f"What is {n} + {n}?", "expected": 2 * n} for n in range(6)]
    mutation = {"diff": {"add_nodes": [{"name": "extra", "phenotype": "label"}]}}
    reflex = {"name": "adder", "description": "Adds.", "kind": "reflex", "system_prompt": "Add."}
    return {
        "connections/": {"name": "tracker", "kind": "mcp"},
        "models/": {"name": "second", "provider": "olives", "model_id": "any"},
        "members/": {"username": "otto"},
        "phenotypes/": reflex | {"name": "doubler"},
        "phenotypes/{key}/": reflex,
        "organisms/": {"name": "Tides"},
        "import/": world.owner.read(f"organisms/{world.ids['organisms']}/export/"),
        "prompts/": {"text": "Hello"},
        "triggers/": {"kind": "schedule", "cron": "@yearly", "text": "Hello"},
        "mutations/": mutation,
        "preview/": mutation,
        "trials/": {"tasks": tasks},
        "improvements/": {"phenotype": "adder", "tasks": tasks},
    }


def aimed(case, world):
    """Gives a provider or connection the scripted model's address, whatever was generated. False if it cannot."""
    field = ADDRESSES.get(case.path.split("/")[3])
    if field and case.method in ("POST", "PUT", "PATCH") and not case.path.endswith("/test/"):
        if not isinstance(case.body, dict):
            return False
        case.body[field] = world.model.url
    return True


def in_order(operations):
    """Deletions come last, and an object's after those of its parts, so that most requests find their object."""
    return sorted(operations, key=lambda each: (METHODS.index(each.method), "teams" in each.path, -len(each.path)))


@pytest.mark.timeout(300 * EXAMPLES)
def test_no_request_breaks_the_server_or_the_schema(world):
    import hypothesis
    import schemathesis
    from schemathesis.core.failures import FailureGroup
    from schemathesis.specs.openapi import checks

    schema = schemathesis.openapi.from_dict(world.owner.read("schema/", format="json"))
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    session, faults, succeeded = requests.Session(), {}, set()
    session.trust_env = False
    bodies, dice = sound_bodies(world), random.Random(SEED)

    settings = hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )

    def send(case):
        sound = next((body for ending, body in bodies.items() if case.path.endswith(ending)), None)
        if sound and isinstance(case.body, dict) and dice.random() < 0.75:
            kept = dice.sample(sorted(case.body), min(len(case.body), 1))
            case.body, case.query = sound | {name: case.body[name] for name in kept}, {}
        if not aimed(case, world) or len(str(case.query)) > 5000:  # the HTTP server refuses that, without JSON
            return
        # The first parameter always names the real object; the others are left as generated in an invalid request.
        real = world.values(case.path)
        kept = list(real)[: 1 if case.meta.generation.mode.is_negative else None]
        case.path_parameters |= {name: real[name] for name in kept if real[name]}
        case.query.pop("wait", None)
        response = case.call(world.product.url, session, world.owner.headers)
        if response.status_code < 300:
            succeeded.add(case.operation.label)
        try:
            case.validate_response(response, wanted)
        except FailureGroup as group:
            for failure in group.exceptions:
                seen = f"{failure.message[:500]}\n{case.query} {case.body!r:.500}\n{response.text[:300]}"
                faults.setdefault(f"{case.operation.label}: {response.status_code} {failure.title}", seen)

    operations = in_order(result.ok() for result in schema.get_all_operations())
    with session:
        for operation in operations:
            for mode in schemathesis.GenerationMode:
                try:
                    test = hypothesis.given(operation.as_strategy(mode))(send)
                    hypothesis.seed(f"{SEED} {operation.label}")(settings(test))()
                except hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest:
                    assert mode.is_negative, operation.label  # it takes nothing that could be invalid
    assert not faults, "\n\n".join(f"{name}\n{seen}" for name, seen in faults.items())
    assert len(succeeded) > len(operations) * 0.6, sorted({each.label for each in operations} - succeeded)


def test_the_longest_search_fits_in_an_address_and_a_far_longer_one_gets_a_reply(served):
    user = served.user()
    path = f"organisms/{user.create('organisms/', name='Tides')['id']}/search/"
    assert user.read(path, q="\U00020bb7" * 2000)["results"] == []
    with requests.Session() as session:
        session.trust_env = False
        assert session.get(f"{served.url}/api/v1/{path}?q={'x' * 66_000}").status_code == 400
