"""A reflex makes exactly one model call for each signal."""

from pydantic_core import to_json

from cells.kinds.base import Kind
from cells.life import answers, reflexes, signals
from cells.life.cell import Answer, Cell


class Reflex(Kind):
    def can_step(self, cell: Cell) -> bool:
        return bool(cell.inbox) or cell.transcript.awaits_turn

    async def step(self, cell: Cell) -> None:
        blueprint, transcript = cell.blueprint, cell.transcript
        if not transcript.awaits_turn:
            transcript.start_afresh()
            signals.take(cell)
        schema = blueprint.output_schema
        reaction = await reflexes.react(cell, blueprint.instructions, transcript.messages[-1], schema, blueprint.model)
        transcript.add_turn(reaction.message)
        value = reaction.get_value()
        if schema is None:
            answers.emit(cell, [(value, {})])
        elif signals.routed(cell):
            answers.emit(cell, [(to_json(value).decode(), value if isinstance(value, dict) else {"value": value})])
        else:
            answers.give(cell, Answer(to_json(value).decode()))

    def tidy(self, cell: Cell, why: str) -> None:
        super().tidy(cell, why)
        cell.transcript.start_afresh()


Reflex.register("reflex")
