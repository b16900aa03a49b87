"""Delivering signals, and the waits that they open and close."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from accounts.errors import Refusal
from cells.life import blackboard, economy
from cells.life.cell import AT_WORK, Ask, Cell, Signal
from cells.life.transcript import BEGUN, STEP
from cells.store.pending import TAKEN
from organisms.log import Json
from organisms.text import preview

REPLY, PERSON, ENERGY = "reply", "steer", "energy_request"
ROUTE: Final = "route"
"""The topic, and the kind of ask, of a signal that a tissue hands to one of its nodes."""
STEPS_OF_AN_ASK = 3
"""The signal, the call that answers it, and the answer: counted at once, so that no answer is refused."""


@contextmanager
def steps(cell: Cell, count: int) -> Iterator[None]:
    """Counts steps against the prompt's limit, unless what they are for is refused."""
    run = cell.run
    if not run.take_steps(count):
        raise economy.FreeRefusal(f"This prompt has used its {run.settings.max_steps} steps. Reply now.")
    try:
        yield
    except Refusal:
        run.steps -= count
        raise


def task_data(topic: str, params: Json) -> Json:
    return {"task": topic, "params": params} if params else {"task": topic}


def has_news(cell: Cell) -> bool:
    """Whether an answer that it asked for, or a person's word, is still unread."""
    return any(signal.topic in (REPLY, PERSON) and not signal.quiet for signal in cell.inbox)


def answers_had(cell: Cell) -> list[str]:
    """From other cells since its latest task, read or not."""
    unread = [signal.text for signal in cell.inbox if "answer_of" in signal.data]
    return [*(finding.text for finding in cell.transcript.findings), *unread]


def is_addressed(cell: Cell) -> bool:
    """Whether a signal is unread that interrupts a wait. An answer does not."""
    return any(not signal.quiet and signal.topic != REPLY for signal in cell.inbox)


def subject_between(sender: Cell | None, recipient: Cell, topic: str) -> str:
    """A parent and a child talk under the child's number."""
    if sender is None:
        return f"{'user' if topic in ('prompt', PERSON) else 'system'}.{recipient.number}.{topic}"
    if recipient.parent == sender.number:
        return f"parent.{recipient.number}.{topic}"
    if sender.parent == recipient.number:
        return f"child.{sender.number}.{topic}"
    return f"peer.{recipient.number}.{topic}"


def record(sender: Cell | None, recipient: Cell, subject: str, text: str, wire: Json | None = None) -> None:
    """`wire` is the hop that the signal made in a tissue."""
    data: Json = {"from": sender and sender.number, "subject": subject, "text": preview(text)}
    if wire:
        data["wire"] = wire
    recipient.organism.emit("signal", data, recipient.number)


def post(
    sender: Cell | None,
    recipient: Cell,
    topic: str,
    text: str,
    data: Json,
    *,
    ask: Ask | None = None,
    quiet: bool = False,
    subject: str = "",
    wire: Json | None = None,
) -> None:
    organism = recipient.organism
    organism.last_signal += 1
    if sender:
        data["from"] = sender.number
        if ask:
            sender.awaits[ask], ask.round = None, sender.notes.get("round", 0)
        if recipient.kind.burns_energy and not sender.kind.burns_energy and not quiet and topic not in ("task", REPLY):
            economy.grant(recipient, economy.spawn_cost(sender.run.settings, recipient.blueprint), "wake")
    signal = Signal(recipient.number, organism.last_signal, topic, text, data, ask, quiet)
    recipient.inbox.append(signal)
    organism.pending.touch(signal)
    record(sender, recipient, subject or subject_between(sender, recipient, topic), text, wire)
    recipient.stir()


def unstore(cell: Cell, signal: Signal) -> None:
    """One that was never committed is never written."""
    pending = cell.organism.pending
    if signal in pending.records:
        del pending.records[signal]
    else:
        pending.add(TAKEN, {"number": signal.number})


def remove(cell: Cell, signal: Signal) -> None:
    cell.inbox.remove(signal)
    unstore(cell, signal)
    if signal.ask:
        cell.owed.append(signal.ask)
    cell.touch()


def take(cell: Cell) -> Signal:
    """Moves the oldest signal into the transcript."""
    signal = cell.inbox[0]
    remove(cell, signal)
    cell.transcript.add("user", signal.text, signal.data)
    if "task" in signal.data and (seconds := cell.blueprint.max_seconds) and cell.organism.run:
        cell.notes["deadline"] = cell.run.seconds + seconds
    return signal


def asker_of(cell: Cell, ask: Ask) -> Cell | None:
    """None if it is dead, or has stopped waiting."""
    asker = cell.organism.cells.get(ask.asker)
    return asker if asker and ask in asker.awaits else None


def stop_awaiting(cell: Cell) -> None:
    """The asks are stored with their callees, so the cell stores that they have lapsed."""
    if cell.awaits:
        cell.awaits.clear()
        cell.notes["round"] = cell.notes.get("round", 0) + 1
        cell.touch()


def answer(cell: Cell, ask: Ask, text: str, data: Json, topic: str = REPLY) -> None:
    """Ends a wait for `cell`: with the result of the asker's call if that is still open, and else with a signal."""
    if not (asker := asker_of(cell, ask)):
        return
    del asker.awaits[ask]
    if ask.kind == ROUTE:
        asker.kind.receive(asker, ask, text, data)
        return
    if ask.turn == STEP and ask.call_id + BEGUN in asker.transcript.steps:  # code asked, and still runs
        asker.transcript.add_step(ask.call_id, text, data)
        asker.touch()
        record(cell, asker, subject_between(cell, asker, topic), text)
        return
    text = blackboard.fit(asker, text)
    if ask.call_id in asker.blocked_calls and ask.turn == asker.transcript.turn:
        asker.blocked_calls.remove(ask.call_id)
        asker.transcript.add_result(asker.transcript.open[ask.call_id], text, **data)
        asker.touch()
        record(cell, asker, subject_between(cell, asker, topic), text)
        asker.stir()
    else:
        subject = subject_between(cell, asker, topic)
        post(cell, asker, REPLY, text, dict(data), quiet=asker.state not in AT_WORK, subject=subject)


def settle(cell: Cell, asks: list[Ask], text: str, data: Json, topic: str = REPLY) -> None:
    """Answers some of what the cell owes."""
    if asks:
        settled = set(asks)
        cell.owed = [ask for ask in cell.owed if ask not in settled]
        cell.touch()
        for ask in asks:
            answer(cell, ask, text, data, topic)


def routed(cell: Cell) -> list[Ask]:
    """The wait of its tissue, if the signal in hand came along an edge."""
    return [ask for ask in cell.owed if ask.kind == ROUTE]


def all_asks(cell: Cell) -> list[Ask]:
    """Those that it has read, and those still in its inbox."""
    return [*cell.owed, *(signal.ask for signal in cell.inbox if signal.ask)]


def deny_energy(cell: Cell, reason: str, *, unread_too: bool = False) -> None:
    if unread_too:
        for signal in [signal for signal in cell.inbox if signal.topic == ENERGY]:
            remove(cell, signal)
    settle(cell, [ask for ask in cell.owed if ask.kind == "energy"], f"Denied: {reason}", {}, "energy_denied")


def waiters_for(cell: Cell) -> set[int]:
    """The cell, and all that wait for it through any chain. To wait for one of them would close a cycle."""
    found, unvisited = {cell.number}, [cell]
    while unvisited:
        for ask in all_asks(unvisited.pop()):
            if ask.kind != "energy" and ask.asker not in found and (asker := asker_of(cell, ask)):
                found.add(asker.number)
                unvisited.append(asker)
    return found
