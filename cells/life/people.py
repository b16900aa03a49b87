"""Waiting for the payer: for the answer to a question, or for leave to make a call."""

import asyncio
from contextvars import ContextVar
from uuid import uuid4

from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import economy, signals
from cells.life.cell import ACTIVE, WAITING, Cell
from cells.life.economy import FreeRefusal
from cells.life.organism import LiveOrganism
from cells.life.run import Run
from organisms.consent.access import is_approved
from organisms.consent.shapes import ALWAYS, APPROVAL, KINDS, MAX_OPEN, QUESTION, REFUSED, WITHDRAWN
from organisms.log import Json
from organisms.text import preview

CALL_ID: ContextVar[str] = ContextVar("call_id")
"""Of the call that an async tool is running."""
NOT_YET = {
    QUESTION: "The user has not answered yet. Their answer will come as a message.",
    APPROVAL: "Not run yet: the call awaits the user's approval. Their decision will come as a message.",
}
REFUSALS = {
    QUESTION: ("The user gave no answer.", "unanswered"),
    APPROVAL: ("The user refused this call.", "not_approved"),
}


class Deferred(Refusal):
    """A mind must take a turn before the person has answered. The request stays open."""


async def ask(cell: Cell, question: str) -> str:
    try:
        return await _wait(cell, {"kind": QUESTION, "text": question, "tool": None, "arguments": None})
    except Deferred as deferred:
        return deferred.detail


async def approve(cell: Cell, tool: str, arguments: Json, why: str) -> None:
    """Returns if the call may be made."""
    request = {"kind": APPROVAL, "text": why, "tool": tool, "arguments": arguments}
    organism, payer_id = cell.organism, cell.run.prompt.payer_id
    await cell.run.gate.wait()
    if [tool, arguments] in cell.notes.get("approved", ()):
        cell.notes["approved"].remove([tool, arguments])
        cell.touch()
    elif _left_open(cell, request) or not await organism.read(is_approved, organism.id, payer_id, tool):
        await _wait(cell, request)


def _left_open(cell: Cell, request: Json) -> str | None:
    """The same request, as this cell made it in an earlier turn, or before a pause or a crash."""
    run, same = cell.run, (request | {"cell": cell.number}).items()
    return next((id for id, made in run.requests.items() if id not in run.waits and same <= made.items()), None)


def _open(cell: Cell, request: Json) -> str:
    run = cell.run
    if id := _left_open(cell, request):
        _end_deferral(cell, id)
        return id
    if len(run.requests) >= MAX_OPEN:
        raise FreeRefusal(f"{MAX_OPEN} requests already await the user.")
    id = uuid4().hex
    run.requests[id] = request | {"cell": cell.number}
    run.emit("request_opened", request | {"id": id}, cell.number)
    return id


async def _wait(cell: Cell, request: Json) -> str:
    run, id = cell.run, _open(cell, request)
    made, news = run.requests[id], run.waits.setdefault(id, asyncio.Event())
    by_model = CALL_ID.get("") in cell.transcript.open  # code cannot take a turn in between
    try:
        while "outcome" not in made and not (by_model and _must_take_turn(cell)):
            cell.become(WAITING)
            await news.wait()
            news.clear()
        await run.gate.wait()  # the outcome stays stored until the call can go on
    finally:
        del run.waits[id]
    if not waits_of(cell):
        cell.become(ACTIVE)
    if "outcome" not in made:
        cell.notes.setdefault("deferred", []).append(id)
        raise Deferred(NOT_YET[made["kind"]], code="deferred")
    return _take_outcome(run, id)


def _take_outcome(run: Run, id: str) -> str:
    request = run.requests.pop(id)
    run.pending.touch(run)
    outcome, text = request["outcome"]
    if outcome == REFUSED:
        words, code = REFUSALS[request["kind"]]
        raise Refusal(f"{words} {text}".strip(), code=code)
    return text


def waits_of(cell: Cell) -> list[asyncio.Event]:
    run = cell.run
    return [news for id, news in run.waits.items() if id in run.requests and run.requests[id]["cell"] == cell.number]


def _must_take_turn(cell: Cell) -> bool:
    return signals.is_addressed(cell) and economy.can_take_turn(cell)


def interrupt(cell: Cell) -> None:
    """Has a mind's calls stop waiting for people, if a signal needs its attention."""
    if cell.run.waits and _must_take_turn(cell):
        for news in waits_of(cell):
            cell.become(ACTIVE)
            news.set()


def hear(organism: LiveOrganism, id: str, outcome: str, text: str) -> None:
    run = organism.run
    if not run or (request := run.requests.get(id)) is None or "outcome" in request:
        return
    alike = [other for other, made in run.requests.items() if made["tool"] == request["tool"] and "outcome" not in made]
    for each in alike if outcome == ALWAYS else [id]:
        _close(organism, run, each, outcome, text if each == id else "")
    wake(run)


def _close(organism: LiveOrganism, run: Run, id: str, outcome: str, text: str) -> None:
    request = run.requests[id]
    request["outcome"] = [outcome, text]
    run.emit("request_closed", {"id": id, "outcome": outcome, "text": text}, request["cell"])
    if id in run.waits:
        run.waits[id].set()
    elif (cell := organism.cells.get(request["cell"])) and _end_deferral(cell, id):
        _tell_late(cell, id, request)


def _end_deferral(cell: Cell, id: str) -> bool:
    if deferred := id in cell.notes.get("deferred", ()):
        cell.notes["deferred"].remove(id)
        cell.touch()
    return deferred


def _tell_late(cell: Cell, id: str, request: Json) -> None:
    tool, arguments = request["tool"], request["arguments"]
    asked = f"call of {tool} with {to_json(arguments).decode()}" if tool else f"question {request['text']!r}"
    try:
        text = _take_outcome(cell.run, id)
    except Refusal as refusal:
        text = refusal.detail
    else:
        if tool:
            cell.notes.setdefault("approved", []).append([tool, arguments])
            text = "The user approved it. It has not run: if you still want it, make exactly that call again."
    heading = f"From the user, on your {preview(asked, 300)}:"
    signals.post(None, cell, signals.REPLY, text, {"heading": heading}, subject=f"user.{cell.number}.reply")


def wake(run: Run | None) -> None:
    """Something can run again, so a pause that only awaited people is over."""
    if run and run.paused and run.prompt.stop_reason in KINDS:
        run.go("prompt_resumed")


def withdraw_orphans(organism: LiveOrganism, *, everyone: bool = False) -> None:
    """Closes the requests of cells that no longer work."""
    run = organism.run
    assert run
    for id, request in list(run.requests.items()):
        cell = organism.cells.get(request["cell"])
        wanted = cell and (cell.task or id in cell.notes.get("deferred", ()))
        if (everyone or not wanted) and "outcome" not in run.requests.pop(id):
            run.emit("request_closed", {"id": id, "outcome": WITHDRAWN, "text": ""}, request["cell"])


def pause_if_only_awaited(run: Run) -> None:
    """For when no cell is active. A paused prompt uses none of its time, and holds no memory."""
    kinds = [request["kind"] for request in run.requests.values() if "outcome" not in request]
    if len(kinds) == len(run.requests) and not run.budget.claims and run.quiet and run.slow_calls <= len(run.waits):
        run.pause(kinds[0])
