"""A conversation as plain text, cut to a size."""

from collections.abc import Sequence

from pydantic_core import to_json

from cells.llm.messages import Message

SPEAKERS = {"user": "TOLD", "assistant": "YOU", "tool": "RESULT"}
LEAST_SHARE = 120


def lines(messages: Sequence[Message]) -> list[str]:
    def line(message: Message) -> str:
        calls = "".join(f"\n{call.name} {to_json(call.arguments).decode()}" for call in message.calls)
        return f"{SPEAKERS[message.role]}: {message.text}{calls}"

    return [line(message) for message in messages]


def cut(parts: Sequence[str], room: int) -> str:
    """Joins the parts in about `room` characters. Short ones stay whole, and long ones share what is left."""
    parts = parts[-max(room // LEAST_SHARE, 1) :]
    share, left = room, room
    for done, size in enumerate(sorted(map(len, parts))):
        share = left // (len(parts) - done)
        if size > share:
            break
        left -= size
    return "\n\n".join(_shorten(part, share) for part in parts)


def _shorten(text: str, size: int) -> str:
    tail = size // 4
    return text if len(text) <= size else f"{text[: size - tail]} […] {text[len(text) - tail :]}"
