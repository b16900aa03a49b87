"""A mind runs the loop of model turns and tool calls until it replies."""

from dataclasses import replace

from cells.kinds.base import Kind
from cells.life import (
    answers,
    briefing,
    calls,
    closing,
    compaction,
    constrained_turn,
    economy,
    people,
    signals,
    unaided,
)
from cells.life.budget import LimitReachedError
from cells.life.cell import AT_WORK, Answer, Cell, Fate
from cells.life.outfit import outfit_of
from cells.life.thinking import Call, call_model, line_to, prompt_size
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Completion, Message, Request
from cells.llm.text_calls import find_stray_call_end
from organisms.text import preview

MAX_CUTS = 3
MAX_NUDGES = 2
LAST_TURNS = {
    "starve": "You are out of energy",
    "expire": "You have reached your token limit",
    "idle": "Nothing is running any more, so what you await will not come",
}
CONTINUE = "[You were cut off at the output limit. Go on from exactly where you stopped, and repeat nothing.]"
STRAY_CALL = "[That was not a valid tool call, and nothing was run. Call the tool properly, or answer in plain text.]"
SILENCE = "[You said nothing. Call a tool, or give your answer.]"


class Mind(Kind):
    burns_energy = True
    has_context = True

    def can_step(self, cell: Cell) -> bool:
        if cell.slow_calls or (cell.transcript.open and not cell.blocked_calls) or "stalled" in cell.notes:
            return True
        if cell.expects and not economy.can_take_turn(cell):  # it sleeps until the replies are in
            return any(signal.topic == signals.ENERGY for signal in cell.inbox)
        if cell.blocked_calls or cell.state not in AT_WORK:
            return signals.is_addressed(cell)
        return cell.transcript.awaits_turn or any(not signal.quiet for signal in cell.inbox)

    async def step(self, cell: Cell) -> None:
        if cell.slow_calls:
            await calls.finish_slow(cell)
        elif cell.transcript.open and not cell.blocked_calls:
            calls.run_endings(cell)
            _join_draft(cell)
        elif cell.expects and not economy.can_take_turn(cell) and "stalled" not in cell.notes:
            signals.deny_energy(cell, "your parent has none left.", unread_too=True)
        elif cell.blocked_calls:
            calls.stop_waiting(cell)
        else:
            while cell.inbox:
                signals.take(cell)
            await _take_turn(cell)

    def poke(self, cell: Cell) -> None:
        people.interrupt(cell)

    def stalled(self, cell: Cell) -> None:
        if cell.task:  # it is its code that waits, and that cannot be told
            return super().stalled(cell)
        cell.notes["stalled"] = True
        return cell.stir()

    async def closing_answer(self, root: Cell) -> str:
        text = await closing.written_by_model(root) or await closing.listing(root)
        root.transcript.add("user", closing.ORDER.format(closing.LIMITS[root.run.closing]), {})
        root.transcript.add_turn(Message("assistant", text))
        return text


async def _take_turn(cell: Cell) -> None:
    if "stalled" in cell.notes:
        return await _last_turn(cell, "idle")
    if not economy.can_take_turn(cell):
        return await _last_turn(cell, "starve")
    if cell.notes.get("nudges", 0) > MAX_NUDGES:
        return await unaided.answer(cell)
    line, outfit = await line_to(cell, cell.blueprint.model), outfit_of(cell)
    status, context = f"[You are cell {cell.number}. Energy: {cell.energy:g}.]", line.offer.context_window
    if not cell.transcript.recent:
        status = await briefing.for_new_task(cell) + status
    request = Request(outfit.system, cell.transcript.with_status(status), outfit.specs)
    fee, cuts = cell.run.settings.cost_per_llm_turn, cell.notes.get("cuts", 0)
    call = Call(request, cell.blueprint.model, fee=fee, thread=outfit.thread, cuts=cuts, streams=True)
    if is_constrained := cell.notes.get("nudges") == MAX_NUDGES:
        call = replace(call, request=constrained_turn.build_request(request), thread="", streams=False)

    def parse(completion: Completion) -> Completion:
        return constrained_turn.parse_completion(completion, request) if is_constrained else completion

    call.look_up = lambda completion: calls.prepare(cell, parse(completion).message.calls)
    likely_tokens = prompt_size(cell, line, call)[2]
    if compaction.is_due(cell, context, likely_tokens):
        return await compaction.compact(cell, context)
    if limit := cell.blueprint.max_tokens:
        call.most_output = limit - cell.tokens_on_task - 2 * likely_tokens  # this turn's input, and the last's
        if call.most_output < 1:
            return await _last_turn(cell, "expire")
    try:
        completion = parse(await call_model(cell, call))
    except ModelError as error:
        if is_constrained and error.failure == Failure.REJECTED:
            return _nudge(cell, STRAY_CALL)
        if error.failure != Failure.OVERFLOW:
            raise
        return await compaction.compact(cell, context, overflowed=True)
    cell.notes["room"] = min(max(context // 2, 2000), 32_000)
    context_length = find_stray_call_end(completion.message.text) if completion.stray_call else None
    cell.transcript.add_turn(completion.message, status, context_length)
    _act(cell, completion)
    return signals.deny_energy(cell, "your parent left it undecided.")


def _act(cell: Cell, completion: Completion) -> None:
    message, cut = completion.message, completion.stop == "length"
    if cut:
        cell.notes["cuts"] = min(cell.notes.get("cuts", 0) + 1, MAX_CUTS)
    if message.calls:
        if cell.parent is None:
            _note_progress(cell, message.text)
        repeated = cell.transcript.repeated()
        for call in message.calls:
            if cut and call.fault:
                call.fault = "It was cut off at the output limit. Make it again, shorter if you can."
            calls.begin(cell, call, repeated)
    elif completion.stop == "refusal":
        answers.give(cell, Answer(f"The model declined this task. {message.text}".strip(), 0))
    elif completion.stray_call:
        _nudge(cell, STRAY_CALL)
    elif cut:
        _continue(cell, message.text)
    elif cell.expects or signals.has_news(cell):
        _note_progress(cell, message.text)
    elif message.text.strip() or "draft" in cell.notes or _may_stay_silent(cell):
        answers.give(cell, Answer(message.text))
        _join_draft(cell)
    else:
        _nudge(cell, SILENCE)


def _may_stay_silent(cell: Cell) -> bool:
    """Ollama turns a call that it cannot read into silence. A parent can weigh that; a person or an edge cannot."""
    return bool(cell.notes.get("nudges")) and cell.parent is not None and not answers.is_node(cell)


def _note_progress(cell: Cell, text: str) -> None:
    if text.strip():
        cell.emit("progress", {"text": preview(text.strip(), 2000)})


def _nudge(cell: Cell, nudge: str) -> None:
    cell.notes["nudges"] = cell.notes.get("nudges", 0) + 1
    if cell.notes["nudges"] > MAX_NUDGES and cell.parent is not None:
        return cell.kind.fail(cell, unaided.FAULT)
    return cell.transcript.add("user", nudge, {})


def _continue(cell: Cell, text: str) -> None:
    pieces = cell.notes["draft"] = [*cell.notes.get("draft", ()), text]
    if len(pieces) <= MAX_CUTS:
        return cell.transcript.add("user", CONTINUE, {})
    return answers.give(cell, Answer("".join(cell.notes.pop("draft")) + closing.CUT_OFF))


def _join_draft(cell: Cell) -> None:
    """Puts the pieces that were cut off in front of the answer, unless the model has written it all again."""
    if cell.answer and cell.answer.text is not None and (draft := "".join(cell.notes.pop("draft", ()))):
        restarted = cell.answer.text.lstrip().startswith(draft.lstrip()[:60])
        cell.answer.text = cell.answer.text if restarted else draft + cell.answer.text


async def _last_turn(cell: Cell, then: Fate) -> None:
    """A free turn in which the cell can only reply."""
    if cell.parent is None and then != "idle":
        raise LimitReachedError("energy" if then == "starve" else "tokens")
    transcript = cell.transcript
    status = f"[{LAST_TURNS[then]}. This is your last turn: call reply with what you have, and say what is missing.]"
    if not transcript.awaits_turn:
        transcript.add("user", "[No message came.]", {})
        cell.touch()
    request = closing.reply_only(outfit_of(cell).system, transcript.with_status(status))
    completion = await closing.call_within_context(cell, Call(request, cell.blueprint.model, streams=True), status)
    transcript.add_turn(completion.message, status)
    for call in completion.message.calls:
        if call.name == "reply":
            transcript.add_result(call, "Delivered.")
        else:
            calls.refuse(cell, call, "In your last turn you can only reply.")
    text, value = closing.last_words(completion)
    nothing = None if then != "idle" else "It waited, and nothing was left that could answer."
    answers.give(cell, Answer(text or nothing, value, then))
    _join_draft(cell)


Mind.register("mind")
