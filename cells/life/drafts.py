"""A cell's words as they come, for whoever watches. They are never stored."""

import asyncio

import jiter
from pydantic_core import to_json

from cells.life.cell import Cell
from organisms import bus
from organisms.text import clean

INTERVAL_SECONDS = 0.05


class Draft:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.prompt = cell, str(cell.run.prompt.pk)
        self.prose: list[str] = []
        self.reply: list[str] = []
        self.sent = ""
        self.timer: asyncio.TimerHandle | None = None

    def __call__(self, tool: str, fragment: str) -> None:
        if tool in ("", "reply"):
            (self.reply if tool else self.prose).append(fragment)
            self.timer = self.timer or asyncio.get_running_loop().call_later(INTERVAL_SECONDS, self._send)

    def end(self) -> None:
        if self.timer:
            self.timer.cancel()

    def _text(self) -> str:
        try:
            text = jiter.from_json(clean("".join(self.reply)).encode(), partial_mode="trailing-strings")["text"]
        except ValueError, KeyError, TypeError:
            text = None
        return clean(text if isinstance(text, str) else "".join(self.prose))

    def _send(self) -> None:
        self.timer, text = None, self._text()
        # Offsets count UTF-16 units, as a browser does.
        kept = self.sent if text.startswith(self.sent) else ""
        if text != self.sent:
            at = len(kept.encode("utf-16-le")) // 2
            delta = {"cell": self.cell.number, "prompt": self.prompt, "at": at, "text": text[len(kept) :]}
            message = {"type": "delta", "frame": to_json({"delta": delta}).decode()}
            bus.outbox().put(bus.viewers_of(self.cell.organism.id), message)
            self.sent = text
