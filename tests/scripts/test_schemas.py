"""No schema that code gives to `think` can hold up the runner."""

from contextlib import nullcontext

import pytest

from accounts.errors import Refusal
from cells.life.schemas import validate

DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": {}}
BACKTRACKING = {"pattern": "^(a+)+$"}


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        (BACKTRACKING, "does not match"),
        ({"allOf": [{"$schema": "http://json-schema.org/draft-07/schema#", **BACKTRACKING}]}, "does not match"),
        ({"pattern": "(?=a)"}, "look around"),
        ({"patternProperties": {"a": {}}}, "patternProperties"),
        ({"$ref": "#/$defs/d0", "$defs": DOUBLING}, "too many steps"),
        ({"$ref": "#"}, "leads nowhere"),
        ({"$ref": "#/$defs/none"}, "leads nowhere"),
    ],
)
def test_a_costly_schema_is_refused(schema, said):
    with pytest.raises(Refusal, match=said):
        validate("a" * 60 + "!", schema)


@pytest.mark.parametrize(
    ("items", "is_unique"),
    [
        ([1, 1.0], False),
        ([1, True, "1", [1], {"1": 1}, None, "None"], True),
        ([{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}], False),
        ([[1, 2], [2, 1], [], {}], True),
        ([{"id": index} for index in range(50_000)], True),
    ],
)
def test_unique_items_follows_json_equality(items, is_unique):
    with nullcontext() if is_unique else pytest.raises(Refusal, match="non-unique"):
        validate(items, {"uniqueItems": True})


def test_enum_follows_json_equality():
    validate([1.0, {"a": [2]}], {"items": {"enum": [1, {"a": [2.0]}]}})
    with pytest.raises(Refusal, match="True is not one of"):
        validate(True, {"enum": [1, "True"]})


def test_a_validation_stops_at_its_cpu_limit():
    with pytest.raises(Refusal, match="too long"):
        validate([{"id": -1}] * 20_000, {"items": {"enum": [*range(15_000), {"id": -1}]}}, max_cpu_seconds=0.05)


def test_a_large_answer_is_checked_to_its_end():
    schema = {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "string", "pattern": r"\d"}}}}
    rows = [{"id": f"row {n}"} for n in range(5000)]
    validate(rows, schema)
    with pytest.raises(Refusal, match=r"\$\[5000\].id"):
        validate([*rows, {"id": "none"}], schema)
