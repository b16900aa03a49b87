"""What an MCP server offers, in a form that every provider accepts. An odd tool is left out alone."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError
from mcp.shared.inbound import find_invalid_x_mcp_header

from accounts.connections.access import Target
from cells.llm.messages import ToolSpec
from cells.llm.names import fitted_name
from cells.llm.schemas import parameters
from cells.llm.values import to_text
from genome.profiles import covers
from organisms.text import clean, clean_json, preview

MAX_DESCRIPTION = 2000
MAX_SCHEMA = 32_000
ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


@dataclass(frozen=True, slots=True)
class Offered:
    name: str
    """As its server knows it."""
    spec: ToolSpec
    read_only: bool


@dataclass(slots=True)
class Catalogue:
    tools: dict[str, Offered] = field(default_factory=dict)
    """By the name that a model sees."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by SERVER__TOOL."""


def alias(full_name: str) -> str:
    """Depends on the name alone, so that transcripts and standing approvals stay true."""
    fitted = fitted_name(full_name)
    return fitted if fitted == full_name else f"{fitted[:55]}_{sha256(clean(full_name).encode()).hexdigest()[:8]}"


def catalogue_of(target: Target, listed: list[Any]) -> Catalogue:
    catalogue = Catalogue()
    for entry in listed:
        if not (isinstance(entry, dict) and isinstance(name := entry.get("name"), str) and name):
            continue
        full_name = f"{target.name}__{name}"
        try:
            spec = ToolSpec(alias(full_name), _description(target, entry), _schema(entry.get("inputSchema")))
        except ValueError as fault:
            catalogue.left_out[clean(preview(full_name))] = clean(preview(str(fault), 200))
        else:
            catalogue.tools.setdefault(spec.name, Offered(name, spec, _is_read_only(target, entry)))
    return catalogue


def _description(target: Target, entry: dict[str, Any]) -> str:
    said = str(entry.get("description") or entry.get("title") or entry["name"])
    return clean(preview(target.without_secrets(said).strip(), MAX_DESCRIPTION))


def _schema(given: Any) -> dict[str, Any]:
    given = {} if given is None else given
    if not isinstance(given, dict) or given.get("type", "object") != "object":
        raise ValueError("Its schema does not describe an object.")
    try:
        if reason := find_invalid_x_mcp_header(given):
            raise ValueError(f"Its schema is not valid: {reason}")
        schema = clean_json(parameters(given))
        if len(to_text(schema)) > MAX_SCHEMA:
            raise ValueError(f"Its schema has more than {MAX_SCHEMA:,} characters.")
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(()))
    except SchemaError as error:
        raise ValueError(f"Its schema is not valid: {error.message}") from None
    except RecursionError, TypeError:
        raise ValueError("Its schema cannot be read.") from None
    if odd := [name for name in schema["properties"] if not ARGUMENT_NAME.fullmatch(name)]:
        raise ValueError(f"Providers refuse an argument named {odd[0]!r}.")
    return schema


def _is_read_only(target: Target, entry: dict[str, Any]) -> bool:
    if target.configured and target.configured.read_only is not None:
        return covers(target.configured.read_only, entry["name"])
    hints = entry.get("annotations")
    return isinstance(hints, dict) and hints.get("readOnlyHint") is True
