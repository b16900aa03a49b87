"""The one way to a model: fit the limits, take a slot, commit the reservation, send, settle."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count

from cells.life.budget import LEAST_OUTPUT, Claim, LimitReachedError
from cells.life.cell import Cell
from cells.life.drafts import Draft
from cells.life.lines import Line, ModelRemovedError
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Completion, Request

OUTPUT_TOKENS, REASONING_OUTPUT_TOKENS = 4096, 16_384
BYTES_A_TOKEN = 3.5
"""Only for guessing how full a context is. Limits count a token for every byte."""
ATTEMPTS = {Failure.RATE_LIMIT: 12, Failure.CONTENTION: 12, Failure.OUTAGE: 5, Failure.LOST: 5, Failure.ACCOUNT: 1}
LONGEST_RETRY_SECONDS = 60


@dataclass(slots=True)
class Call:
    request: Request
    model: str | None = None
    """The name of the model that is wanted, if not the prompt's."""
    purpose: str = ""
    fee: float = 0
    thread: str = ""
    """Names the system prompt and tools of a conversation in which each request extends the one before."""
    cuts: int = 0
    """How many replies were cut off; each doubles the room for this one."""
    most_output: int | None = None
    patient: bool = True
    """Whether a failing provider pauses the prompt, or only fails this call."""
    closing: bool = False
    streams: bool = False
    look_up: Callable[[Completion], Awaitable[None]] | None = None
    """Does the waiting that acting on the reply needs, so that the reply is billed and used in one commit."""
    measured: tuple[Line, int] | None = None
    """The request's bytes on that line."""


async def line_to(cell: Cell, model: str | None) -> Line:
    run = cell.run
    while True:
        if not run.gate.is_set():
            await run.gate.wait()
            continue
        try:
            line = await run.lines.open(model, cell)
        except ModelRemovedError as error:
            run.pause("provider", error.detail)
            continue
        if not line:
            run.pause("provider", "There is no model to use. Add one, and the prompt goes on.")
            continue
        run.lines.pin(line)
        if not line.offer.fault:
            return line
        run.pause("provider", line.offer.fault, 0 if line.transient_fault else None)


def prompt_size(cell: Cell, line: Line, call: Call) -> tuple[int, int, int]:
    """The request's bytes, the most tokens that it can be, and a guess at how many it is."""
    if call.measured is None or call.measured[0] is not line:
        call.measured = line, line.client.size(call.request)
    size = call.measured[1]
    match cell.notes.get("measure"):
        case [key, known_size, known_tokens] if call.thread and key == _measure_key(line, call) and size >= known_size:
            return size, known_tokens + size - known_size, known_tokens + int((size - known_size) / BYTES_A_TOKEN)
    return size, size + line.client.hidden_tokens, int(size / BYTES_A_TOKEN)


def _measure_key(line: Line, call: Call) -> str:
    return f"{call.thread} {line.client.endpoint.kind} {line.offer.model_id}"


async def call_model(cell: Cell, call: Call) -> Completion:
    """Raises LimitReachedError, or a ModelError that trying again would not mend."""
    run, failures, retried_output = cell.run, count(1), False
    while True:
        line = await line_to(cell, call.model)
        if run.out_of_steps and not call.closing:
            raise LimitReachedError("steps")
        try:
            if completion := await _attempt(cell, line, call):
                if retried_output or not completion.retryable:
                    return completion
                retried_output = True
                cell.emit("model_retry", {"detail": "The model's output did not match its schema.", "seconds": 0})
        except ModelError as error:
            if error.failure == Failure.SUPERSEDED:
                continue
            if error.failure not in ATTEMPTS:
                raise
            call.measured = None  # the refusal may have changed the request's form
            failed, wait = next(failures), error.retry_after or 0
            if failed < ATTEMPTS[error.failure] and wait <= LONGEST_RETRY_SECONDS:
                seconds = wait + min(0.25 * 2**failed, 8) * random.uniform(0.5, 1)
                cell.emit("model_retry", {"detail": error.detail, "seconds": round(seconds, 1)})
                await asyncio.sleep(seconds)
            elif error.failure == Failure.CONTENTION:
                raise ModelError(Failure.OVERFLOW, error.detail) from None
            elif not call.patient:
                raise
            else:
                retry_in = None if error.failure == Failure.ACCOUNT else wait
                if run.lines.is_current(line):  # else its key was replaced while the call was in flight
                    run.pause("provider", f"{line.offer.name}: {error.detail}", retry_in)
                failures = count(1)


async def _attempt(cell: Cell, line: Line, call: Call) -> Completion | None:
    """None if the prompt was paused, or its models changed, while the call waited for its turn."""
    run, offer = cell.run, line.offer
    size, most_input, likely_input = prompt_size(cell, line, call)
    output = (REASONING_OUTPUT_TOKENS if offer.reasons else OUTPUT_TOKENS) << call.cuts
    output = min(output, max(offer.context_window - likely_input, LEAST_OUTPUT))
    output = min(output, offer.max_output_tokens or output, call.most_output or output)
    output = max(output, line.client.least_output)
    claim = Claim(cell.number, most_input, output, *line.worst_rates(most_input), closing=call.closing)
    try:
        await run.budget.admit(claim)
        await line.limiter.acquire(run.id)
        refusal, serial = None, line.limiter.width == 1
        try:
            if not (run.gate.is_set() and run.lines.is_current(line)):
                return None
            completion = await _send(cell, line, call, claim)
        except ModelError as error:
            refusal, claim.sent = error, error.billable
            if error.failure == Failure.CONTENTION and serial:  # no other call was in flight to fill the context
                raise ModelError(Failure.OVERFLOW, error.detail) from None
            raise
        finally:
            line.limiter.release(refusal)
        if call.look_up:
            await call.look_up(completion)
        _settle(cell, line, call, claim, completion, size)
        return completion
    finally:
        run.give_up(claim)


async def _send(cell: Cell, line: Line, call: Call, claim: Claim) -> Completion:
    cell.run.reserve(claim)
    await cell.organism.pending.commit()
    call.request.max_output, claim.sent = claim.output_tokens, True
    if not (call.streams and cell.organism.is_watched(cell)):
        return await line.client.complete(call.request)
    draft = Draft(cell)
    try:
        return await line.client.complete(call.request, draft)
    finally:
        draft.end()


def _settle(cell: Cell, line: Line, call: Call, claim: Claim, completion: Completion, size: int) -> None:
    offer, usage = line.offer, completion.usage
    read, written, cost = 0, 0, 0.0
    if usage:
        read, written = usage.input_tokens, usage.output_tokens
        cost = offer.prices.cost(read, written, usage.cache_read, usage.cache_write) * usage.markup
        if offer.via_openrouter and usage.cost is not None:
            cost = usage.cost
        if call.thread and read:
            size = line.client.size(call.request) if completion.resent else size
            cell.notes["measure"] = [_measure_key(line, call), size, read]
    cell.run.settle(claim, offer.name, usage, cost)
    if line.skipped and (offer.name != cell.model or cell.notes.get("skipped") != line.skipped):
        cell.notes["skipped"] = line.skipped
        cell.emit("model_fallback", {"wanted": line.skipped, "used": offer.name})
    cell.energy -= call.fee
    cell.turns += 1
    cell.tokens += read + written if usage else claim.tokens
    cell.cost_usd += cost
    if call.purpose != "judge":
        cell.model = offer.name
    turn = {
        "model": offer.name,
        "input_tokens": read,
        "output_tokens": written,
        "cost_usd": cost,
        "energy": cell.energy,
    }
    cell.emit("llm_turn", turn | {"purpose": call.purpose} if call.purpose else turn)
