"""Which model answers a `think`. Only a person's choice moves a cell's work off a local model."""

import re
from contextlib import suppress

from pydantic_core import to_json

from cells.life.cell import Cell
from cells.life.lines import ModelRemovedError


async def model_for(cell: Cell, asked: str | None, of_reflex: str | None) -> str | None:
    """`asked` is computed by code, perhaps from a model's words. `of_reflex` is that of a person's reflex."""
    usual, wanted = cell.blueprint.model, asked or of_reflex
    if not wanted or wanted == usual:
        return usual
    if not asked and not cell.invented and not cell.kind.has_context:
        return wanted
    lines = cell.run.lines
    with suppress(ModelRemovedError):  # the call then pauses the prompt, unless it stays on a local model
        if not (other := await lines.open(wanted, cell)) or other.offer.local:
            return wanted
    if _named_by_a_person(cell, wanted):
        return wanted
    try:
        own = await lines.open(usual, cell)
    except ModelRemovedError:
        return usual
    return usual if own and own.offer.local else wanted


def _named_by_a_person(cell: Cell, name: str) -> bool:
    """In the prompt's model or params, or in the code or params of a phenotype that no cell invented."""
    prompt, blueprint = cell.run.prompt, cell.blueprint
    if name == prompt.model or to_json(name) in to_json(prompt.params):
        return True
    if cell.invented:
        return False
    defaults = [param.default for param in blueprint.params.values()]
    return to_json(name) in to_json(defaults) or bool(re.search(f"['\"]{re.escape(name)}['\"]", blueprint.code or ""))
