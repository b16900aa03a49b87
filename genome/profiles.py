"""Tool profiles, and which tools a cell holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from django.conf import settings

from accounts.compiled import compiled
from genome import limits
from genome.faults import unknown
from genome.models import ToolProfile
from genome.registry import TOOLS, Scope, is_external
from genome.schema import Blueprint

EVERY_SERVER = "*__*"
BUILT_IN: dict[str, tuple[str, ...]] = {
    "web_research": ("browser_search", "browser_fetch"),
    "artifacts": ("artifact_put", "artifact_get", "artifact_list"),
    "knowledge": ("search_knowledge",),
    "code": ("run_python",),
    "mcp": (EVERY_SERVER,),
}


def configured_profiles() -> dict[str, tuple[str, ...]]:
    """The built-in profiles and those of config.yaml, where a mere list only says which are switched on."""
    given = settings.ZYGOTE_CONFIG.get("tool_profiles")
    defined = given if isinstance(given, Mapping) else {}
    return BUILT_IN | {name: tuple(tools) for name, tools in defined.items()}


_saved = compiled(lambda: ToolProfile.objects.values_list("name", "tools"))


def tool_profiles() -> dict[str, tuple[str, ...]]:
    return configured_profiles() | {name: tuple(tools) for name, tools in _saved()}


def profile_faults(tools: Sequence[str]) -> list[str]:
    """What is wrong with the tools of a profile that an admin wrote."""
    if not 0 < len(tools) <= limits.NAMES:
        return [f"Name 1 to {limits.NAMES} tools."]
    allowed = {name for name, tool in TOOLS.items() if tool.scope is Scope.ASSIGNABLE}.union(*BUILT_IN.values())
    return [
        f"{tool} is {TOOLS[tool].scope}, so no profile can give it."
        if tool in TOOLS
        else unknown("tool", tool, [*allowed, "SERVER__TOOL"])
        for tool in tools
        if tool not in allowed and not is_external(tool)
    ]


def covers(entries: Iterable[str], *names: str) -> bool:
    """Whether an entry is one of these names of a tool, or stands for it as `SERVER__*` and `SERVER__get_*` do."""
    return any(
        name.startswith(entry[:-1]) if entry.endswith("*") else name == entry for entry in entries for name in names
    )


def is_switched_off(profiles: Mapping[str, Sequence[str]], switched_on: Collection[str], *names: str) -> bool:
    """Whether a built-in or configured profile restricts the tool with these `names`, and no profile enables it.

    A profile saved in the admin only grants tools, since it would otherwise revoke them from every user's phenotypes.
    `EVERY_SERVER` names no tool in particular.
    """
    effective, configured = (
        {profile for profile, tools in definitions.items() if covers(tools, *names)}
        for definitions in (profiles, configured_profiles())
    )
    return bool(effective & configured) and (effective | configured).isdisjoint(switched_on)


def held_tools(
    blueprint: Blueprint, profiles: Mapping[str, Sequence[str]], switched_on: Collection[str], *, invented: bool
) -> tuple[str, ...]:
    """In the order of registration, so that equal cells send equal requests. Then what it may hold of MCP servers."""
    on = [name for name in blueprint.tool_profiles if name in switched_on]
    named = {*blueprint.tools, *filter(None, [blueprint.tool])}
    wanted = {*named, *(tool for name in on for tool in profiles.get(name, ()))}

    def holds(name: str, scope: Scope) -> bool:
        if scope is Scope.UNIVERSAL:
            return True
        if scope is Scope.BOOTSTRAP and (invented or name not in named):
            return False
        return name in wanted and not is_switched_off(profiles, switched_on, name)

    external = sorted(name for name in wanted if is_external(name) and name not in TOOLS)
    return (*(name for name, tool in TOOLS.items() if holds(name, tool.scope)), *external)
