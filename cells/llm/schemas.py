"""Fits a JSON schema to what a provider accepts. The caller still checks results against the original."""

from collections.abc import Callable
from typing import Any

from cells.llm.messages import Json
from cells.llm.values import to_text

MAX_NODES = 2000
"""References are written out up to this size; a few lines of them can stand for millions of nodes."""
MAX_DEPTH = 24
UNIONS = ("anyOf", "oneOf", "allOf")
BOOKKEEPING = {"$schema", "$id", "$comment", "$defs", "definitions", "$ref", "title", "discriminator"}
SHAPE = {"type", "description", "properties", "required", "items", "enum", "anyOf"}
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
    type(None): "null",
}
ANY_TYPES = ("string", "number", "boolean", "object", "array")
TYPE_KEYWORDS = {
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "object": ("properties", "required"),
    "array": ("items", "minItems", "maxItems"),
}


def plain(schema: Json) -> Json:
    """A copy that stands on its own, with the gaps filled that providers refuse: no references, `items` on arrays."""
    nodes = 0

    def visit(node: Any, inside: tuple[str, ...], depth: int) -> Json:
        nonlocal nodes
        nodes += 1
        if not isinstance(node, dict) or depth > MAX_DEPTH:
            return {}
        if isinstance(reference := node.get("$ref"), str):
            # A schema that contains itself is written out twice, and then left open.
            target = _referred(schema, reference) if inside.count(reference) < 2 and nodes < MAX_NODES else {}
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return visit(target | beside, (*inside, reference), depth)
        if isinstance(only := node.get("allOf"), list) and len(only) == 1 and isinstance(only[0], dict):
            return visit(only[0] | {key: value for key, value in node.items() if key != "allOf"}, inside, depth + 1)
        copy = {key: value for key, value in node.items() if key not in BOOKKEEPING}
        return _filled_in(_map_parts(copy, lambda part: visit(part, inside, depth + 1)))

    return visit(schema, (), 0)


def parameters(schema: Json) -> Json:
    """A tool's parameters: providers want an object at the top, and no union there."""
    top = plain(schema)
    properties = top.get("properties", {})
    for union in UNIONS:
        for option in top.pop(union, ()):
            properties = option.get("properties", {}) | properties
    kept = {key: value for key, value in top.items() if key not in ("enum", "const", "not")}
    return kept | {"type": "object", "properties": properties}


def narrowed(schema: Json, keywords: set[str]) -> Json:
    """For a plain schema: keeps its shape and these keywords, and tells the model of the others in words."""
    node = _map_parts(dict(schema), lambda part: narrowed(part, keywords))
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if "const" in node and "const" not in keywords:
        node["enum"] = [node.pop("const")]
    others = {key: node.pop(key) for key in list(node) if key not in SHAPE and key not in keywords}
    if others.get("additionalProperties") in (True, False):
        del others["additionalProperties"]
    if others:
        node["description"] = f"{node.get('description', '')} {to_text(others)}".strip()
    return node


def for_gemini(schema: Json) -> Json:
    """Each node has one `type`, or is an `anyOf` with no siblings. Null is `nullable`, and enums hold strings only."""
    return _build_gemini_node(narrowed(schema, {"minimum", "maximum", "minItems", "maxItems", "nullable"}))


def _build_gemini_node(node: Json) -> Json:
    variants = _list_variants(node)
    options = [variant for variant in variants if variant["type"] != "null"] or [{"type": "string"}]
    if node.get("nullable") or any(variant["type"] == "null" for variant in variants):
        options[0]["nullable"] = True
    return options[0] if len(options) == 1 else {"anyOf": options}


def _list_variants(node: Json) -> list[Json]:
    """The alternatives that `node` allows, each with one type. The first that is not null has its description."""
    options = node.get("anyOf", [])
    if options and not (node.get("properties") or node.get("items")):
        inherited = {key: value for key, value in node.items() if key not in ("anyOf", "description")}
        variants = [variant for option in options for variant in _list_variants(inherited | option)]
    else:
        # Copying subschemas into each option would grow exponentially with depth, so the options are merged instead.
        if properties := {name: part for each in (*options, node) for name, part in each.get("properties", {}).items()}:
            node = node | {"properties": properties}
        variants = [_restrict_to_type(node, name) for name in _infer_types(node)]
    first = next((variant for variant in variants if variant["type"] != "null"), None)
    if first and node.get("description"):
        first["description"] = f"{node['description']} {first.get('description', '')}".strip()
    return variants


def _infer_types(node: Json) -> list[str]:
    names = [name for name in _kinds(node) if name in JSON_TYPES.values()]
    names = names or [JSON_TYPES[type(value)] for value in node.get("enum", ())]
    names = names or [name for name in ANY_TYPES if node.keys() & TYPE_KEYWORDS.get(name, ())]
    return list(dict.fromkeys(names or ANY_TYPES))


def _restrict_to_type(node: Json, name: str) -> Json:
    variant: Json = {"type": name} | {key: node[key] for key in TYPE_KEYWORDS.get(name, ()) if key in node}
    if "properties" in variant:
        variant["properties"] = {key: _build_gemini_node(part) for key, part in variant["properties"].items()}
    if name == "array":
        # The schema of any JSON value is recursive, so an untyped item is anything but an array.
        items = variant.get("items") or {}
        typed = items.keys() - {"description"}
        variant["items"] = _build_gemini_node(items if typed else items | {"type": list(ANY_TYPES[:-1])})
    if values := node.get("enum"):
        if name == "string" and (strings := [value for value in values if isinstance(value, str)]):
            variant["enum"] = strings
        else:
            variant["description"] = f"One of {to_text(values)}."
    return variant


def without_empty_objects(schema: Json) -> Json:
    """For a plain schema, and a provider that refuses an object with no properties."""
    node = _map_parts(dict(schema), without_empty_objects)
    if node.get("type") == "object" and not node.get("properties"):
        node["properties"] = {"unused": {"type": "string", "description": "Leave this out."}}
    return node


def closed(schema: Json, keywords: set[str], *, all_required: bool) -> Json | None:
    """The form for constrained decoding, or None if that would rule out answers that the schema is meant to allow."""
    possible = schema.get("type") == "object"

    def visit(node: Json) -> Json:
        nonlocal possible
        kinds = _kinds(node)
        if not kinds and not node.keys() & {"anyOf", "oneOf"}:
            possible = False
        if "object" in kinds:
            names = node.get("properties", {}).keys()
            if not names or node.get("additionalProperties") or (all_required and names - node.get("required", [])):
                possible = False
            node = node | {"additionalProperties": False}
        return _map_parts(dict(node), visit)

    shut = visit(schema)
    return narrowed(shut, keywords | {"additionalProperties"}) if possible else None


def _kinds(node: Json) -> list[Any]:
    kind = node.get("type", [])
    return kind if isinstance(kind, list) else [kind]


def _map_parts(node: Json, change: Callable[[Any], Json]) -> Json:
    if "properties" in node:
        given = node["properties"] if isinstance(node["properties"], dict) else {}
        node["properties"] = {name: change(part) for name, part in given.items()}
    for key in ("items", "additionalProperties", "not", "propertyNames"):
        if key in node and (key == "items" or isinstance(node[key], dict)):
            node[key] = change(node[key])
    for key in (*UNIONS, "prefixItems"):
        if key in node:
            node[key] = [change(part) for part in node[key]] if isinstance(node[key], list) else []
    return node


def _filled_in(node: Json) -> Json:
    if not isinstance(node.get("enum", []), list):
        del node["enum"]
    if "type" not in node:
        values = node.get("enum") or [node.get("const")]
        if "properties" in node:
            node["type"] = "object"
        elif all(isinstance(value, str) for value in values):
            node["type"] = "string"
    if "array" in _kinds(node):
        node.setdefault("items", {})
    required = node.pop("required", None)
    if isinstance(required, list) and "properties" in node:
        node["required"] = [name for name in required if isinstance(name, str) and name in node["properties"]]
    return node


def _referred(schema: Json, reference: str) -> Json:
    """Only references into the schema itself are followed."""
    target: Any = schema if reference.startswith("#") else None
    for step in reference.split("/")[1:]:
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else {}
