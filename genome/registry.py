"""The tools and kinds that exist. The runtime registers them at start-up."""

from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from genome.schema import Blueprint

    UsesModel = bool | Callable[[Blueprint], bool]


class Scope(StrEnum):
    UNIVERSAL = "universal"
    BOOTSTRAP = "bootstrap"
    ASSIGNABLE = "assignable"


class Tool(NamedTuple):
    scope: Scope
    description: str


class Kind(NamedTuple):
    check: Callable[[Blueprint], None] | None
    uses_model: UsesModel


TOOLS: dict[str, Tool] = {}
KINDS: dict[str, Kind] = {}


def register_tool(name: str, scope: Scope, description: str) -> None:
    TOOLS[name] = Tool(scope, description)


def register_kind(name: str, check: Callable[[Blueprint], None] | None = None, *, uses_model: UsesModel = True) -> None:
    """`check` raises `Invalid` for a blueprint that this kind cannot run."""
    KINDS[name] = Kind(check, uses_model)


def needs_model(blueprint: Blueprint) -> bool:
    uses = blueprint.kind not in KINDS or KINDS[blueprint.kind].uses_model
    return uses(blueprint) if callable(uses) else uses


def is_external(tool: str) -> bool:
    """SERVER__TOOL: which of these exist depends on whose MCP servers are asked."""
    server, _, name = tool.partition("__")
    return bool(server and name) and tool.split() == [tool]
