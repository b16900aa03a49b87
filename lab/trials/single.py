"""The yardstick for a team: one cell that holds all the tools of its members."""

from collections.abc import Mapping

from genome.library import Found
from genome.registry import TOOLS, Scope
from genome.schema import Blueprint

SINGLE_CELL = "single_cell"
TEAMWORK = {"add_phenotype", "request_energy", "die"}


def single_cell(root: Blueprint, library: Mapping[str, Found]) -> Blueprint:
    members = _members(root, library)
    named = {tool for member in members for tool in (*member.tools, member.tool) if tool}
    tools = {tool for tool in named - TEAMWORK if tool not in TOOLS or TOOLS[tool].scope is Scope.ASSIGNABLE}
    if "ask_user" not in root.tools:
        tools.discard("ask_user")
    profiles = {profile for member in members for profile in member.tool_profiles}
    return library[SINGLE_CELL].blueprint.model_copy(
        update={"tools": sorted(tools), "tool_profiles": sorted(profiles), "model": None}
    )


def _members(root: Blueprint, library: Mapping[str, Found]) -> list[Blueprint]:
    """Every phenotype that could work for the root. Whoever can spawn can spawn anything."""
    members, unseen = [root], dict(library)
    for member in members:
        names = list(unseen) if "spawn" in member.tools else [node.phenotype for node in member.cells.values()]
        members.extend(unseen.pop(name).blueprint for name in names if name in unseen)
    return members
