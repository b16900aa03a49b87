"""The phenotype schema."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator
from pydantic_core import from_json, to_json

from accounts.errors import Invalid
from genome import limits
from genome.faults import refuse, sentence, unknown
from genome.parts import Edge, Flow, Label, Modifier, Name, Names, Node, Param, Part, Phase, Subject, listed
from genome.registry import KINDS, TOOLS, is_external
from genome.values import storable

Text = Annotated[str, Field(max_length=limits.TEXT)]


class Blueprint(Part):
    """One version of a phenotype, validated."""

    schema_version: int = Field(limits.SCHEMA_VERSION, description="The version of this format.")
    name: Name = Field(description=f"Up to {limits.NAME} lower-case letters, digits and underscores.")
    description: str = Field(
        min_length=1, max_length=limits.DESCRIPTION, description="What goes in and what comes out. Stems choose by it."
    )
    kind: Label = Field("mind", description="A mind runs the model and tool loop; a reflex makes one model call.")
    model: Label | None = Field(None, description="A saved model's name. Without it, the prompt's or organism's.")
    min_boot_energy: float = Field(35, ge=0, le=limits.ENERGY, description="What spawning it moves to it.")
    biomass_multiplier: float = Field(
        2, ge=0, le=limits.MULTIPLIER, description="Its parent earns value / 100 x this x its spawn cost."
    )
    generation_range: tuple[int, int] = Field((0, -1), description="Where it may be spawned; -1 is no ceiling.")
    node_only: bool = Field(False, description="It is a part for tissues, and no cell can spawn it.")
    tools: Names = Field((), description="Tools that it holds besides the universal ones.")
    tool_profiles: Names = Field((), description="Bundles of tools that it holds where they are switched on.")
    max_tokens: int | None = Field(None, gt=0, le=10**15, description="A limit for one cell.")
    max_seconds: float | None = Field(None, gt=0, description="A limit for one cell.")
    default_subscriptions: Annotated[tuple[Subject, ...], Field(max_length=limits.NAMES), BeforeValidator(listed)] = (
        Field((), description="Subjects that it takes signals from, besides phenotype.NAME.")
    )
    params: dict[Name, Param] = Field({}, max_length=limits.PARAMS, description="Settings that a prompt may give.")
    system_prompt: Text = Field("", description="Required for a mind or a reflex.")
    flow: Flow | None = Field(None, description="Stages, put into the prompt in order.")
    output_schema: dict[str, Any] | None = Field(None, description="The JSON schema of a reflex's answer.")
    code: Text = Field("", description="A script's Python.")
    tool: Label | None = Field(None, description="What a phenotype of the kind tool calls.")
    cells: dict[Label, Node] = Field({}, max_length=limits.CELLS, description="A tissue's nodes, by name.")
    edges: tuple[Edge, ...] = Field((), max_length=limits.EDGES, description="A tissue's wiring.")
    ttl: int | None = Field(None, ge=1, le=1_000_000, description="The hops that a signal may make in a tissue: 64.")

    @field_validator("schema_version")
    @classmethod
    def check_version(cls, version: int) -> int:
        if version != limits.SCHEMA_VERSION:
            raise ValueError(f"This Zygote reads version {limits.SCHEMA_VERSION}. A later one needs an upgrade")
        return version

    @field_validator("description", mode="before")
    @classmethod
    def trim(cls, text: Any) -> Any:
        return text.strip() if isinstance(text, str) else text

    @field_validator("generation_range", mode="wrap")
    @classmethod
    def check_range(cls, given: Any, read: Any) -> tuple[int, int]:
        fault = ValueError("Must be [first, last], such as [1, 3]. The root is 0, and a last of -1 is no ceiling")
        try:
            first, last = read(given)
        except ValidationError:
            raise fault from None
        if first < 0 or (last < first and last != -1):
            raise fault
        return first, last

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # Pydantic's own copy would carry over the cached digest and instructions.
        return self.model_validate(self.dump() | dict(update or {}))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.dump(), sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def instructions(self) -> str:
        if not (self.flow and self.flow.phases):
            return self.system_prompt.strip()
        phases = "\n".join(f"{number}. {phase}" for number, phase in enumerate(self.flow.phases, 1))
        return f"{self.system_prompt.strip()}\n\nWork in these phases:\n{phases}"

    @cached_property
    def subscriptions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((f"phenotype.{self.name}", *self.default_subscriptions)))

    def allows_generation(self, generation: int) -> bool:
        first, last = self.generation_range
        return not self.node_only and first <= generation and (last == -1 or generation <= last)

    def fill_params(self, given: Mapping[str, Any] | None) -> dict[str, Any]:
        """Adds the defaults and checks the types. A phenotype that declares no params takes any."""
        values = storable(dict(given or {}), "params")
        if not self.params:
            return values
        faults = [(f"params.{name}", unknown("param", name, self.params)) for name in values if name not in self.params]
        filled = {}
        for name, param in self.params.items():
            value = param.default if values.get(name) in (None, "") else values[name]
            try:
                if value is not None:
                    filled[name] = param.read(value)
                elif param.required:
                    raise ValueError("This param is required.")
            except ValueError as error:
                faults.append((f"params.{name}", str(error)))
        refuse(faults)
        return filled


ONLY_FOR = {"output_schema": "reflex", "code": "script", "tool": "tool"}
ONLY_FOR |= dict.fromkeys(("cells", "edges", "ttl"), "tissue")
# By a place's first key and its depth, the part whose fields are found there.
PARTS: dict[tuple[object, int], type[Part]] = {
    ("params", 3): Param,
    ("flow", 2): Flow,
    ("flow", 4): Phase,
    ("cells", 3): Node,
    ("edges", 3): Edge,
    ("edges", 4): Modifier,
}


def parse_blueprint(data: Any, profiles: Collection[str] | None = None) -> Blueprint:
    """Checks what a person or a model wrote, without I/O. Profile names are checked if `profiles` is given."""
    if not isinstance(data, Mapping):
        raise Invalid.field("phenotype", "Must be a mapping of fields, with at least name and description.")
    data = storable(dict(data), "phenotype")
    try:
        blueprint = Blueprint.model_validate(data)
    except ValidationError as error:
        refuse([*map(_shape_fault, error.errors()), *_naming_faults(data, profiles)])
        raise
    refuse([*_naming_faults(data, profiles), *_kind_faults(blueprint)])
    if check := KINDS[blueprint.kind].check:
        check(blueprint)
    return blueprint


def _shape_fault(error: Mapping[str, Any]) -> tuple[str, str]:
    place = [step for step in error["loc"] if step != "[key]"]
    field = ".".join(map(str, place))
    if error["type"] != "extra_forbidden":
        return field, sentence(error)
    part = PARTS.get((place[0], len(place)), Blueprint)
    return field, unknown("field", place[-1], [about.alias or name for name, about in part.model_fields.items()])


def _naming_faults(data: dict[str, Any], profiles: Collection[str] | None) -> Iterator[tuple[str, str]]:
    """Works on the raw data, so that one round shows these faults together with those of shape."""

    def names(field: str) -> list[str]:
        given = listed(data.get(field))
        return [str(name) for name in given[: limits.NAMES]] if isinstance(given, list) else []

    kind = "mind" if data.get("kind") is None else str(data["kind"])
    if kind not in KINDS:
        yield "kind", unknown("kind", kind, KINDS)
    if kind in ("mind", "reflex") and not str(data.get("system_prompt") or "").strip():
        yield "system_prompt", f"A {kind} needs a system prompt."
    for field in ("tools", "tool"):
        for tool in names(field):
            if tool not in TOOLS and not is_external(tool):
                yield field, unknown("tool", tool, [*TOOLS, "SERVER__TOOL"])
    for profile in names("tool_profiles"):
        if profiles is not None and profile not in profiles:
            yield "tool_profiles", unknown("tool profile", profile, profiles)


def _kind_faults(blueprint: Blueprint) -> Iterator[tuple[str, str]]:
    if blueprint.kind not in KINDS:
        return
    for field, kind in ONLY_FOR.items():
        if getattr(blueprint, field) and blueprint.kind != kind:
            yield field, f"Only the kind {kind} has this field, and this phenotype is a {blueprint.kind}."
    if blueprint.kind == "reflex":
        for field in ("tools", "tool_profiles"):
            if getattr(blueprint, field):
                yield field, "A reflex makes one model call and holds no tools. Make it a mind, or leave this out."
    if blueprint.output_schema and (error := find_schema_error(to_json(blueprint.output_schema))):
        path, message = error
        yield ".".join(["output_schema", *path]), f"Not valid in a JSON schema: {message}."


@lru_cache(maxsize=256)
def find_schema_error(encoded_schema: bytes) -> tuple[tuple[str, ...], str] | None:
    """The path and message of the first violation of the JSON Schema metaschema. Large schemas take seconds."""
    from jsonschema import Draft202012Validator, SchemaError  # slow to import

    try:
        Draft202012Validator.check_schema(from_json(encoded_schema))
    except SchemaError as error:
        return tuple(map(str, error.absolute_path)), error.message[:300]
    return None
