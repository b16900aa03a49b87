"""The shapes inside a phenotype: names, params, flows and wiring."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from genome import limits
from genome.faults import quoted, sentence, unknown

NAME = re.compile(rf"[a-z0-9_]{{1,{limits.NAME}}}")
SUBJECT = re.compile(r"(?=.{1,200}\Z)[\w-]+(\.[\w-]+)+", re.ASCII)


def check_name(name: str) -> str:
    if name.isdecimal():
        raise ValueError("Must have a letter in it")  # or an address could not tell it from an id
    if NAME.fullmatch(name):
        return name
    near = re.sub("[^a-z0-9]+", "_", name[: limits.NAME].lower()).strip("_") or "fact_finder"
    raise ValueError(f"Must be 1 to {limits.NAME} lower-case letters, digits or underscores, such as {near}")


def check_subject(subject: str) -> str:
    if not SUBJECT.fullmatch(subject):
        raise ValueError(f"{quoted(subject)} is not a subject. Write dotted words, such as phenotype.critic")
    return subject


def listed(value: Any) -> Any:
    """`tools: spawn, die` means what `tools: [spawn, die]` does."""
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(check_name)]
Subject = Annotated[str, AfterValidator(check_subject)]
Label = Annotated[str, Field(min_length=1, max_length=200)]
Note = Annotated[str, Field(max_length=limits.NOTE)]
Names = Annotated[tuple[Label, ...], Field(max_length=limits.NAMES), BeforeValidator(listed)]


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def leave_out_blanks(cls, data: Any) -> Any:
        """A key with nothing after it has its default."""
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


ParamType = Literal["string", "integer", "number", "boolean", "array", "object"]
SPELLINGS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}
TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
LENIENT = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)
READERS: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(type, config=LENIENT) for name, type in TYPES.items()}


class Param(Part):
    """A setting that a prompt may give to its root."""

    type: Annotated[ParamType, BeforeValidator(lambda given: SPELLINGS.get(str(given), given))] = "string"
    default: Any = None
    description: Note = ""
    required: bool = False
    choices: Annotated[tuple[Any, ...], Field(max_length=limits.NAMES)] = ()
    minimum: float | None = None
    maximum: float | None = None

    @model_validator(mode="before")
    @classmethod
    def type_follows_default(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("type") is None:
            return data | {"type": SPELLINGS.get(type(data.get("default")).__name__, "string")}
        return data

    @model_validator(mode="after")
    def check_own_values(self) -> Self:
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("Its minimum must not be above its maximum")
        try:
            for value in (*self.choices, *([] if self.default is None else [self.default])):
                self.read(value)
        except ValueError as error:
            raise ValueError(f"Its default and choices must suit it. {error}") from None
        return self

    def read(self, given: Any) -> Any:
        """The value in this param's type. Forms and command lines give text."""
        value = self._typed(given)
        if self.choices and value not in map(self._typed, self.choices):
            raise ValueError(unknown("choice", value, [str(choice) for choice in self.choices]))
        if self.type in ("integer", "number"):
            if self.minimum is not None and value < self.minimum:
                raise ValueError(f"Must be at least {self.minimum:g}.")
            if self.maximum is not None and value > self.maximum:
                raise ValueError(f"Must be at most {self.maximum:g}.")
        return value

    def _typed(self, given: Any) -> Any:
        reader = READERS[self.type]
        try:
            if isinstance(given, str) and self.type in ("array", "object"):
                return reader.validate_json(given)
            return reader.validate_python(given)
        except ValidationError as error:
            raise ValueError(sentence(error.errors()[0])) from None


class Phase(Part):
    id: Label
    label: Note = ""
    description: Note = ""
    when: Note = ""

    def __str__(self) -> str:
        heading = (self.label or self.id) + (f" ({self.when})" if self.when else "")
        return f"{heading}: {self.description.strip()}" if self.description else heading


class Flow(Part):
    """Stages of the work, put into the prompt in order."""

    phases: Annotated[tuple[Phase, ...], Field(max_length=limits.PHASES)] = ()


class Node(Part):
    """A cell of a tissue."""

    phenotype: Name
    params: dict[str, Any] = {}


def _spelled(given: Any) -> Any:
    """YAML reads an unquoted `true` as a value, and CEL spells it the same."""
    return str(given).lower() if isinstance(given, bool) else given


class Modifier(Part):
    """What an edge does to a signal's context."""

    set_context: dict[Label, Annotated[Note, BeforeValidator(_spelled)]] = Field({}, max_length=limits.NAMES)
    remove_context: Names = ()


class Edge(Part):
    source: Label = Field(alias="from")
    to: Label
    condition: Note = ""
    default: bool = False
    modifier: Modifier | None = None

    @field_validator("condition", mode="before")
    @classmethod
    def trim(cls, given: Any) -> Any:
        return given.strip() if isinstance(given, str) else _spelled(given)

    @property
    def identity(self) -> tuple[object, ...]:
        return self.source, self.to, self.condition, self.default, self.modifier and self.modifier.model_dump_json()

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
