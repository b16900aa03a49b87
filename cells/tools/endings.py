"""The three ways to answer."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from accounts.errors import Refusal
from cells.life import answers, signals
from cells.life.cell import Answer, Cell
from cells.tools.base import tool
from genome.registry import Scope

Value = Annotated[
    float,
    # A rating off the scale is no reason to refuse an answer.
    BeforeValidator(lambda value: min(max(value, 0), 100) if isinstance(value, int | float) else value),
    Field(description="Your honest rating of the answer, 0 to 100."),
]


@tool(Scope.UNIVERSAL, free=True, ending=True)
def reply(cell: Cell, text: str, value: Value = 50) -> str:
    """Give your complete answer to whoever asked you."""
    reasons, warned = _reasons_to_wait(cell), cell.notes.get("warned", [])
    if new := [name for name in reasons if name not in warned]:
        cell.notes["warned"] = [*warned, *new]
        raise Refusal(f"Not delivered: {' Also, '.join(reasons[name] for name in new)}")
    return _end(cell, Answer(text, value))


@tool(Scope.UNIVERSAL, free=True, ending=True)
def hibernate(cell: Cell, text: str | None = None, value: Value = 50) -> str:
    """Answer, then sleep with your memory kept, even past this prompt, until a message wakes you."""
    return _end(cell, Answer(text, value, "hibernate"))


@tool(Scope.ASSIGNABLE, free=True, ending=True)
def die(cell: Cell, text: str | None = None, value: Value = 50) -> str:
    """Answer, then end for good, cancelling your descendants."""
    return _end(cell, Answer(text, value, "die"))


def _end(cell: Cell, answer: Answer) -> str:
    if cell.parent is None and answer.text is None:
        raise Refusal("You are the root, and the user awaits your answer: give it as text.")
    answer.value = min(max(answer.value, 0), 100)
    answers.give(cell, answer)
    return "Delivered."


def _reasons_to_wait(cell: Cell) -> dict[str, str]:
    """Each refuses one reply of a task."""
    reasons = {}
    if working := answers.children_at_work(cell):
        names = ", ".join(map(str, working[:20])) + (" and more" if len(working) > 20 else "")
        choice = "To wait, write a short note with no tool call. To cancel them, reply again."
        reasons["children"] = f"still at work are {names}. {choice}"
    if signals.has_news(cell):
        reasons["news"] = "a message came while you were writing. Read it, then reply again."
    return reasons
