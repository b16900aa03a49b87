"""A tool is a typed function. Its schema comes from its signature, and its description from its docstring."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from accounts.errors import Invalid
from cells.llm.messages import ToolSpec
from genome.registry import Scope, register_tool
from organisms.log import Json


@dataclass(eq=False)
class Tool:
    """`function(cell, ...)` returns its result as text, or an `Ask` whose answer will be its result.

    It refuses by raising a `Refusal`. A plain function runs at once and is committed with the turn that called it;
    an async one runs beside the turn's other calls, and again after a crash unless it is `outside`.
    """

    name: str
    description: str
    function: Callable[..., Any]
    free: bool = False
    ending: bool = False
    """It runs once the turn's other calls are done."""
    outside: bool = False
    """It has effects outside the organism, so it is never repeated."""
    caution: Callable[[Any, Json], Awaitable[str]] | None = None
    """For an async tool: given the cell and the arguments, why this call needs the payer's approval, if it does."""

    warm_up: Callable[[Json], object] | None = None
    """For a plain function: fills the caches that it needs for these arguments. Runs in a thread if they are large."""

    @cached_property
    def slow(self) -> bool:
        return inspect.iscoroutinefunction(self.function)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _cell, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
            if each.kind is not each.VAR_KEYWORD
        }
        config = ConfigDict(
            extra="allow" if len(fields) < len(parameters) else "ignore",
            coerce_numbers_to_str=True,
            allow_inf_nan=False,
        )
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, _lean(self._arguments.model_json_schema()))

    def parse(self, arguments: Json) -> Json:
        """Models write null for an argument that they mean to leave out."""
        try:
            parsed = self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
        except ValidationError as error:
            raise Invalid.of(error) from None
        return parsed.__dict__ | (parsed.model_extra or {})


def _lean(schema: Json) -> Json:
    """Without what costs tokens on every turn and tells a model nothing."""
    if options := schema.get("anyOf"):
        real = [option for option in options if option.get("type") != "null"]
        schema = {key: value for key, value in schema.items() if key != "anyOf"}
        schema |= real[0] if len(real) == 1 else {"anyOf": real}
    lean = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if "properties" in lean:
        lean["properties"] = {name: _lean(part) for name, part in lean["properties"].items()}
    return lean


TOOLS: dict[str, Tool] = {}


def tool[Function: Callable[..., Any]](scope: Scope, **traits: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        name, description = function.__name__, " ".join((function.__doc__ or "").split())
        TOOLS[name] = Tool(name, description, function, **traits)
        register_tool(name, scope, description)
        return function

    return register
