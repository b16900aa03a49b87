import copy
import json
import random

from cells.llm import schemas

POINT = {"type": "object", "properties": {"x": {"type": "integer", "maximum": 9}}, "required": ["x"]}


def test_references_are_written_out_and_gaps_filled():
    properties = {"title": {"$ref": "#/$defs/P", "description": "Where"}, "tags": {"type": "array"}}
    schema = {"$defs": {"P": POINT}, "title": "T", "properties": properties, "required": ["title", "gone"]}
    assert schemas.parameters(schema) == {
        "type": "object",
        "properties": {"title": POINT | {"description": "Where"}, "tags": {"type": "array", "items": {}}},
        "required": ["title"],
    }


def test_references_cannot_blow_up():
    levels = {f"L{n}": {"properties": {key: {"$ref": f"#/$defs/L{(n + 1) % 30}"} for key in "abcd"}} for n in range(30)}
    assert len(json.dumps(schemas.plain({"$defs": levels, "$ref": "#/$defs/L0"}))) < 100_000


def test_a_union_at_the_top_of_a_tool_becomes_one_object():
    fitted = schemas.parameters({"oneOf": [POINT, {"properties": {"y": {"type": "string"}}}]})
    assert (fitted.keys(), fitted["properties"].keys()) == ({"type", "properties"}, {"x", "y"})


def test_gemini_gets_only_what_it_knows_and_the_rest_in_words():
    given = {
        "a": {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}]},
        "b": {"type": "integer", "const": 3},
    }
    assert schemas.for_gemini(schemas.plain({"properties": given, "additionalProperties": False}))["properties"] == {
        "a": {"type": "string", "nullable": True, "description": '{"maxLength":5}'},
        "b": {"type": "integer", "description": "One of [3]."},
    }


def assert_valid_for_vertex(node):
    if "anyOf" in node:
        assert node.keys() == {"anyOf"}
    else:
        assert node["type"] in ("string", "integer", "number", "boolean", "object", "array")
        assert ("items" in node) == (node["type"] == "array")
    for child in [*node.get("anyOf", ()), *node.get("properties", {}).values(), *filter(None, [node.get("items")])]:
        assert_valid_for_vertex(child)


def test_gemini_gets_typed_nodes_and_unions_without_siblings():
    properties = {
        "any": {"description": "A value"},
        "level": {"enum": [1, 2]},
        "paths": {"type": ["array", "string", "null"], "items": {"type": "string"}, "description": "Paths"},
        "point": POINT | {"anyOf": [{"required": ["x"]}, {"properties": {"y": {"type": "string"}}}]},
    }
    converted = schemas.for_gemini(schemas.plain({"properties": properties}))
    assert_valid_for_vertex(converted)
    any_value, level, paths, point = converted["properties"].values()
    assert [option["type"] for option in any_value["anyOf"]] == ["string", "number", "boolean", "object", "array"]
    assert level == {"type": "integer", "description": "One of [1,2]."}
    array = {"type": "array", "items": {"type": "string"}, "description": "Paths", "nullable": True}
    assert paths == {"anyOf": [array, {"type": "string"}]}
    assert (point["properties"].keys(), point["required"]) == ({"x", "y"}, ["x"])


def test_a_schema_is_closed_only_if_that_keeps_its_meaning():
    assert schemas.closed(POINT, {"maximum"}, all_required=True) == POINT | {"additionalProperties": False}
    assert schemas.closed(POINT | {"required": []}, set(), all_required=True) is None
    assert (
        schemas.closed({"type": "object", "properties": {"any": {"type": "object"}}}, set(), all_required=False) is None
    )


def test_no_schema_however_odd_breaks_a_request_or_is_changed():
    rng = random.Random(1)
    keys = ["type", "properties", "items", "anyOf", "oneOf", "allOf", "enum", "const", "required", "$ref"]
    keys += ["additionalProperties", "description", "a"]

    def value(depth):
        if depth and rng.random() < 0.6:
            return node(depth - 1) if rng.random() < 0.7 else [value(depth - 1) for _ in range(rng.randint(0, 2))]
        return rng.choice(["object", "array", "null", "#", "#/properties/a", "a", True, None, 3, [], {}])

    def node(depth):
        return {key: value(depth) for key in rng.sample(keys, 4)}

    for _ in range(1000):
        schema = node(3)
        before = copy.deepcopy(schema)
        assert schemas.for_gemini(schemas.parameters(schema))["type"] == "object"
        assert_valid_for_vertex(schemas.for_gemini(schemas.plain(schema)))
        schemas.closed(schemas.plain(schema), set(), all_required=True)
        assert schema == before
