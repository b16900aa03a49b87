"""The root's partial answer, once a limit has stopped the work."""

import asyncio
from dataclasses import replace

from accounts.errors import Refusal
from cells.life import digest
from cells.life.budget import LEAST_OUTPUT, LimitReachedError
from cells.life.cell import Cell
from cells.life.lines import Line
from cells.life.outfit import outfit_of
from cells.life.thinking import Call, call_model, line_to
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Completion, Message, Request
from cells.tools.base import TOOLS

LIMITS = {
    "energy": "the root ran out of energy",
    "cost": "the spending limit was reached",
    "tokens": "the token limit was reached",
    "turns": "the limit of model calls was reached",
    "steps": "the limit of steps was reached",
    "time": "the time limit was reached",
}
ORDER = "[Work has stopped: {}. Call reply now with the best answer that you have, and say what is missing.]"
SHORT_SYSTEM = "You led a team of agents on a task. Answer the user from the record of that work."
GRACE_SECONDS = 120
"""How long the closing answer may take once the time limit has passed."""
LEAST_RECORD = 200
CUT_OFF = "\n\n[Cut off at the model's output limit.]"


def last_words(completion: Completion) -> tuple[str, float]:
    """The answer in a turn that could only reply, and its rating."""
    for call in completion.message.calls:
        if call.name == "reply":
            try:
                arguments = TOOLS["reply"].parse(call.arguments)
            except Refusal:
                continue
            return arguments["text"], min(max(arguments["value"], 0), 100)
    text = "" if completion.stray_call else completion.message.text
    return text + CUT_OFF if text and completion.stop == "length" else text, 50


def reply_only(system: str, messages: list[Message]) -> Request:
    return Request(system, messages, (TOOLS["reply"].spec,), forced_tool="reply")


async def call_within_context(cell: Cell, call: Call, order: str) -> Completion:
    """Send a reply-only `call`. After each context overflow, resend it with the transcript truncated to half."""
    max_characters = 0
    while True:
        try:
            return await call_model(cell, call)
        except ModelError as error:
            max_characters = (max_characters or sum(map(len, digest.lines(call.request.messages)))) // 2
            if error.failure != Failure.OVERFLOW or max_characters < LEAST_RECORD:
                raise
        request = _build_condensed_request(cell, call.request.system, order, max_characters)
        call = replace(call, request=request, measured=None)


def _build_condensed_request(cell: Cell, system: str, order: str, max_characters: int) -> Request:
    """A reply-only request with the cell's tasks and transcript in one message of about `max_characters`."""
    task = digest.cut(cell.transcript.tasks, max_characters // 3)
    record = digest.cut(digest.lines(cell.transcript.messages), max_characters - len(task))
    return reply_only(system, [Message("user", f"{task}\n\n[The record of the work:]\n{record}\n\n{order}")])


async def written_by_model(root: Cell) -> str:
    """Empty if no call fits, or it fails."""
    run = root.run
    try:
        line = await line_to(root, root.blueprint.model)
        request = _request_that_fits(root, line)
        call = Call(request, root.blueprint.model, "closing", patient=False, closing=True, streams=True)
        async with asyncio.timeout(max(run.settings.max_seconds - run.seconds, 0) + GRACE_SECONDS):
            return last_words(await call_within_context(root, call, ORDER.format(LIMITS[run.closing])))[0].strip()
    except LimitReachedError, ModelError, Refusal, TimeoutError:
        return ""


def _request_that_fits(root: Cell, line: Line) -> Request:
    transcript, system = root.transcript, outfit_of(root).system
    order, room = ORDER.format(LIMITS[root.run.closing]), _room(root, line)
    whole = reply_only(system, [*transcript.messages, Message("user", order)])
    if line.client.size(whole) <= room:
        return whole
    system = system if len(system) < room // 3 else SHORT_SYSTEM
    characters = room
    while characters >= LEAST_RECORD:
        request = _build_condensed_request(root, system, order, characters)
        if (size := line.client.size(request)) <= room:
            return request
        characters = min(characters * 9 // 10, characters * room // size)
    raise LimitReachedError(root.run.closing)


def _room(root: Cell, line: Line) -> int:
    """The bytes that the request may take, with a quarter of what is left, or the least output, kept for the answer."""
    left, room = root.run.budget.left(closing=True), line.offer.context_window * 5 // 2
    room = min(room, left.tokens - max(left.tokens // 4, LEAST_OUTPUT))
    input_rate, output_rate = line.worst_rates(room)
    if input_rate:
        room = int(min(room, (left.cost - max(left.cost / 4, LEAST_OUTPUT * output_rate)) / input_rate))
    return room - line.client.hidden_tokens


async def listing(root: Cell) -> str:
    """The answer when no model can write one."""
    history = root.organism.history
    await history.look_up_all()
    parts = [f"This answer is partial: {LIMITS[root.run.closing]}."]
    if finished := dict.fromkeys([*root.kind.work_so_far(root), *root.notes.get("salvage", ())]):
        parts += ["## Finished so far", *finished]
    if slugs := sorted(set(history.authors).difference(root.notes.get("held", ()))):
        parts += ["## Artifacts", "\n".join(f"- `{slug}`" for slug in slugs)]
    return "\n\n".join(parts if len(parts) > 1 else [*parts, "Nothing was finished by then."])
