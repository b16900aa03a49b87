"""A cell of the kind `tool` makes one tool call for each signal."""

from contextlib import suppress

from pydantic_core import from_json

from accounts.errors import Invalid, Refusal
from cells.kinds.script import Scripted
from cells.scripts.script import Script
from cells.scripts.toolcalls import held_tool
from cells.tools.base import TOOLS
from genome.schema import Blueprint
from organisms.log import Json


class OneTool(Scripted):
    async def execute(self, script: Script) -> None:
        blueprint = script.cell.blueprint
        name = blueprint.tool or ""
        try:
            schema, fixed = held_tool(script.cell, name).spec.parameters, blueprint.fill_params(script.params)
            script.emit(await script.call(name, **fixed | _from_signal(script, schema, fixed)), tool=name)
        except Refusal as refusal:
            script.emit(refusal.detail, tool=name, error_code=refusal.code)


def _from_signal(script: Script, schema: Json, fixed: Json) -> Json:
    """`hop.arguments`; else the text, if it is a JSON object of the arguments; else the text as the one that lacks."""
    if isinstance(arguments := script.hop.get("arguments"), dict):
        return arguments
    names = schema.get("properties", {})
    with suppress(ValueError):
        if isinstance(given := from_json(script.text), dict) and given and given.keys() <= names.keys():
            return given
    lacking = [name for name in (*schema.get("required", ()), *names) if name not in fixed]
    wanted = lacking and (lacking[0] in schema.get("required", ()) or names[lacking[0]].get("type") == "string")
    return {lacking[0]: script.text} if wanted and script.text else {}


def check(blueprint: Blueprint) -> None:
    if not blueprint.tool:
        raise Invalid.field("tool", "Name the tool that it calls, such as browser_fetch.")
    if blueprint.tool in TOOLS and TOOLS[blueprint.tool].ending:
        raise Invalid.field("tool", f"{blueprint.tool} only ends a cell's work, so it gives no result to pass on.")


OneTool.register("tool", check, uses_model=False)
