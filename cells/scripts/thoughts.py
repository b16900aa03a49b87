"""`think`: one reflex call without a cell."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import lineage, reflexes
from cells.life.cell import Cell
from cells.life.cpu_work import MAX_INLINE_BYTES, run_in_thread
from cells.life.thinking import BYTES_A_TOKEN, OUTPUT_TOKENS
from cells.llm.messages import Message
from cells.scripts.choice import model_for
from organisms.genes import INVENTED
from organisms.log import Json
from organisms.text import clean

PLAIN_SYSTEM = "Do what is asked, and give only the result."
LEAST_ANSWER = 16


@dataclass(slots=True)
class Thought:
    prompt: str
    schema: Json | None = None
    phenotype: str | None = None
    model: str | None = None
    system: str | None = None


class Thinker:
    """Keeps a cell's concurrent calls within the cell's own token limit."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.promised = 0
        self.freed = asyncio.Event()

    async def think(self, thought: Thought) -> Any:
        cell = self.cell
        own = "" if cell.kind.has_context else cell.blueprint.instructions  # a mind's are about its turns and tools
        system, schema, of_reflex = thought.system or own, thought.schema, None
        if thought.phenotype:
            reflex, origin = lineage.find_gene(cell.organism, thought.phenotype)
            if reflex.kind != "reflex":
                raise Refusal(f"think takes a reflex, and {reflex.name} is a {reflex.kind}.")
            system, schema = thought.system or reflex.instructions, schema or reflex.output_schema
            if origin != INVENTED:  # a model's choice must not move work off a local model
                of_reflex = reflex.model
        if thought.schema:
            from cells.life.schemas import check_schema  # jsonschema is slow to import

            if len(encoded := to_json(thought.schema)) > MAX_INLINE_BYTES:
                await run_in_thread(cell.run.prompt.payer_id, partial(check_schema, encoded))
            else:
                await cell.run.time_slice.yield_if_exhausted()
                check_schema(encoded)
        system, message = system or PLAIN_SYSTEM, Message("user", clean(thought.prompt))
        reading = int(len(to_json([system, message.text, schema])) / BYTES_A_TOKEN)
        writing = await self._promise(reading)
        try:
            model = await model_for(cell, thought.model, of_reflex)
            reaction = await reflexes.react(cell, system, message, schema, model, "think", writing)
        finally:
            self._release(reading, writing)
        return reaction.get_value()

    async def _promise(self, reading: int) -> int | None:
        cell = self.cell
        if not (limit := cell.blueprint.max_tokens):
            return None
        while True:
            room = limit - cell.tokens_on_task - self.promised - reading
            if room >= OUTPUT_TOKENS or not self.promised:
                break
            await self.freed.wait()
        if room < LEAST_ANSWER:
            raise Refusal(f"This call would pass the cell's limit of {limit:,} tokens.", code="token_limit")
        writing = min(room, OUTPUT_TOKENS)
        self.promised += reading + writing
        return writing

    def _release(self, reading: int, writing: int | None) -> None:
        if writing:
            self.promised -= reading + writing
            self.freed.set()
            self.freed.clear()
