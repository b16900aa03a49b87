"""One model call with no tools and no history."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import from_json

from accounts.errors import Refusal
from cells.life.cell import Cell
from cells.life.closing import CUT_OFF
from cells.life.cpu_work import MAX_INLINE_BYTES, TIME_SLICE_SECONDS, run_in_thread
from cells.life.thinking import Call, call_model
from cells.llm.messages import Completion, Message, Request
from organisms.log import Json
from organisms.text import clean_json, preview


@dataclass(slots=True)
class Reaction:
    """The model's message, with its text or JSON value, or else the reason that it has none."""

    message: Message
    value: Any = None
    refusal: Refusal | None = None

    def get_value(self) -> Any:
        if self.refusal:
            raise self.refusal
        return self.value


async def react(
    cell: Cell,
    system: str,
    message: Message,
    schema: Json | None,
    model: str | None,
    purpose: str = "",
    most_output: int | None = None,
) -> Reaction:
    request = Request(system, [message], schema=schema)
    call = Call(request, model, purpose, most_output=most_output, streams=not (schema or purpose))
    reaction = Reaction(message)

    async def read_completion(completion: Completion) -> None:
        reaction.message = completion.message
        try:
            reaction.value = await _read_value(cell, completion, schema)
        except Refusal as refusal:
            reaction.refusal = refusal

    call.look_up = read_completion  # before the call is settled, so that its bill and its result share a commit
    await call_model(cell, call)
    return reaction


async def _read_value(cell: Cell, completion: Completion, schema: Json | None) -> Any:
    """The text or, for a schema, the value that fits it. Refuses anything else."""
    text = completion.message.text
    if completion.stop == "refusal":
        raise Refusal(f"The model declined. {text}".strip(), code="model_refusal")
    if schema is None:
        return text + CUT_OFF if completion.stop == "length" else text
    if completion.stop == "length":
        raise Refusal("The model's JSON was cut off at its output limit.", code="bad_output")
    try:
        value = from_json(_strip_fence(text), allow_inf_nan=False)
    except ValueError:
        raise Refusal(f"The model wrote no valid JSON: {preview(text)}", code="bad_output") from None
    from cells.life.schemas import ValidationTimeoutError, validate  # jsonschema is slow to import

    if len(text) <= MAX_INLINE_BYTES:
        with suppress(ValidationTimeoutError):
            validate(value, schema, TIME_SLICE_SECONDS)
            return clean_json(value)
    await run_in_thread(cell.run.prompt.payer_id, partial(validate, value, schema))
    return clean_json(value)


def _strip_fence(text: str) -> str:
    text = text.strip()
    return text[3:-3].removeprefix("json") if text.startswith("```") and text.endswith("```") else text
