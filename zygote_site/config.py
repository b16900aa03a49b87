"""config.yaml: the site's defaults for organisms, its tool profiles and its MCP servers."""

import difflib
import os
import re
from typing import Annotated, Any

from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from accounts.connections.configured import ExternalMcps
from accounts.errors import Invalid
from genome.yaml_files import read_yaml
from organisms.settings import Settings

REFERENCE = re.compile(r"\$\$\{|\$\{(?P<name>\w+)(?::-(?P<fallback>[^}]*))?\}")

Seconds = Annotated[int, Field(ge=1, lt=2**31)]
Profiles = TypeAdapter(dict[str, list[str]])


class SiteKeys(BaseModel):
    default_ttl_seconds: Seconds | None = None
    max_ttl_seconds: Seconds | None = None
    external_mcps: ExternalMcps = {}


KEYS = [*Settings.model_fields, *SiteKeys.model_fields]


def parse_config(text: str, path: str) -> dict[str, Any]:
    """The keys that the file sets, checked, and with their values as the right types."""
    try:
        given, *more = read_yaml(text) or [{}]
        if more or not isinstance(given, dict):
            raise ImproperlyConfigured(f"{path}: expected lines of `key: value`, such as `max_cost_usd: 5`.")
        return _checked(_with_variables(given))
    except Invalid as error:
        raise ImproperlyConfigured(f"{path}: {error.detail.removeprefix('yaml: ')}") from None


def _with_variables(value: Any, key: str = "") -> Any:
    """References are filled in after parsing, so a variable's value is never read as YAML."""
    if isinstance(value, dict):
        return {str(name): _with_variables(inner, f"{key}.{name}".lstrip(".")) for name, inner in value.items()}
    if isinstance(value, list):
        return [_with_variables(inner, key) for inner in value]
    return REFERENCE.sub(lambda found: _variable(found, key), value) if isinstance(value, str) else value


def _variable(reference: re.Match[str], key: str) -> str:
    if not reference["name"]:
        return "${"
    value = os.environ.get(reference["name"]) or reference["fallback"]
    if value is None:
        raise Invalid.field(key, f"{reference['name']} is not set. Set it in the environment or in .env.")
    return value


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    for key, value in given.items():
        if key not in KEYS:
            close = difflib.get_close_matches(key.lower(), KEYS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(KEYS)}."
            raise Invalid.field(key, f"Unknown key. {hint}")
        if isinstance(value, bool):
            raise Invalid.field(key, f"Cannot be {str(value).lower()}.")
    given = {key: value for key, value in given.items() if value is not None}
    config: dict[str, Any] = {}
    # A mapping defines profiles; a list is the organism setting that switches them on.
    if isinstance(given.get("tool_profiles"), dict):
        try:
            config["tool_profiles"] = Profiles.validate_python(given.pop("tool_profiles"))
        except ValidationError as error:
            raise Invalid.of(error, "tool_profiles") from None
    for model in (Settings, SiteKeys):
        own = {key: value for key, value in given.items() if key in model.model_fields}
        try:
            config |= model.model_validate(own).model_dump(mode="json", exclude_unset=True)
        except ValidationError as error:
            raise Invalid.of(error) from None
    if config.get("default_ttl_seconds", 0) > config.get("max_ttl_seconds", float("inf")):
        raise Invalid.field("default_ttl_seconds", "Cannot be more than max_ttl_seconds.")
    return config
