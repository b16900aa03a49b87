"""Phenotypes on the wire: YAML in and out, and their OpenAPI schemas."""

from collections.abc import Mapping
from typing import IO, Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ResolvedComponent
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer

from accounts.offers import Offers
from genome import limits
from genome.access import Entry
from genome.model_references import list_model_warnings
from genome.models import PhenotypeVersion
from genome.schema import Blueprint
from genome.yaml_files import read_document, write_yaml

YAML_TYPES = ("application/yaml", "application/x-yaml", "text/yaml", "text/x-yaml")


class YamlParser(BaseParser):
    def __init__(self, media_type: str) -> None:
        self.media_type = media_type

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_document(stream.read(limits.BYTES + 1))


class YamlRenderer(BaseRenderer):
    media_type = YAML_TYPES[0]
    format = "yaml"

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else write_yaml(data).encode()


# What a reply holds beside the blueprint. A request may send these back.
RECORD: dict[str, dict[str, Any]] = {
    "id": {"type": ["integer", "null"], "description": "Null for one that lives in a file."},
    "origin": {"type": "string", "description": "One of builtin, operator, site, owner and team."},
    "team": {"type": ["integer", "null"], "description": "The team that holds it."},
    "version": {"type": ["integer", "null"], "description": "Send it with a change to get 409 if it is stale."},
    "updated_at": {"type": ["string", "null"], "format": "date-time"},
    "warnings": {"type": "array", "items": {"type": "string"}, "description": "Such as a model that you lack."},
}


def phenotype_json(entry: Entry, offers: Offers) -> dict[str, Any]:
    row = entry.row
    return entry.blueprint.model_dump(mode="json", by_alias=True) | {
        "id": row and row.pk,
        "origin": entry.origin,
        "team": row and row.team_id,
        "version": row and row.version,
        "updated_at": row and row.updated_at.isoformat(),
        "warnings": list_model_warnings(entry.blueprint, offers),
    }


def version_json(version: PhenotypeVersion) -> dict[str, Any]:
    return {
        "version": version.version,
        "author": version.author and version.author.username,
        "note": version.note,
        "created_at": version.created_at.isoformat(),
        "blueprint": version.blueprint.dump(),
    }


class PhenotypeSerializer(serializers.Serializer[Any]):
    """Stands for the blueprint in OpenAPI. The blueprint does its own validation."""


class PhenotypeVersionSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField()
    author = serializers.CharField(allow_null=True)
    note = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()
    blueprint = serializers.DictField()


class PhenotypeSchema(OpenApiSerializerExtension):
    target_class = PhenotypeSerializer

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        schema = Blueprint.model_json_schema(ref_template="#/components/schemas/Phenotype{model}")
        parts: Mapping[str, Any] = schema.pop("$defs")
        for name, part in parts.items():
            auto_schema.registry.register_on_missing(
                ResolvedComponent(f"Phenotype{name}", ResolvedComponent.SCHEMA, part, object=name)
            )
        del schema["title"]
        if direction == "response":
            schema["properties"] |= RECORD
            schema["required"] = list(schema["properties"])
        else:
            schema["properties"] |= {name: RECORD[name] for name in ("team", "version")}
            if self.target.partial:
                del schema["required"]
        return schema
