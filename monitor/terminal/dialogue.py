"""A cell's question, or a call that needs approval, put to the person at the terminal."""

import json
import os
import select
import sys
import termios
from collections.abc import Callable

from monitor.terminal.words import Json, harmless, one_line

LOOK_SECONDS = 0.2
DECISIONS = {"y": "once", "yes": "once", "a": "always", "always": "always", "n": "refuse", "no": "refuse"}


class Settled(Exception):
    """The request was answered elsewhere, or withdrawn."""


def someone_is_there() -> bool:
    """Not in a pipeline, and not in the background, where reading would stop the process."""
    try:
        return sys.stderr.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError, ValueError, AttributeError:
        return False


def exactly(arguments: object) -> str:
    """With every invisible character spelled out, so that what is approved is what was seen."""
    text = json.dumps(arguments, indent=2, ensure_ascii=False)
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text)


class Dialogue:
    def __init__(self, request: Json, is_open: Callable[[], bool]) -> None:
        self.request, self.is_open = request, is_open

    def answer(self) -> Json | None:
        """None if the request no longer waits."""
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Keys that were pressed earlier answer nothing.
        try:
            return self._question() if self.request["kind"] == "question" else self._approval()
        except EOFError:
            self._say("")
            return {"decision": "refuse"}
        except Settled:
            self._say("\nThis no longer waits for you.")
            return None

    def _question(self) -> Json:
        self._say(f"#{self.request['cell']} asks: {self.request['text']}")
        text = self._read("Your answer (nothing declines): ")
        return {"text": text} if text else {"decision": "refuse"}

    def _approval(self) -> Json:
        request = self.request
        self._say(f"#{request['cell']} wants to call {one_line(request['tool'])}. {request['text']}")
        self._say(exactly(request["arguments"]))
        decision = None
        while not decision:
            decision = DECISIONS.get(self._read("Allow it? [y]es, [a]lways in this organism, [n]o: ").lower())
        return {"decision": decision, "text": self._read("Why not? (optional): ") if decision == "refuse" else ""}

    def _say(self, text: str, end: str = "\n") -> None:
        print(harmless(text), end=end, file=sys.stderr, flush=True)

    def _read(self, prompt: str) -> str:
        self._say(prompt, end="")
        while not select.select([sys.stdin], [], [], LOOK_SECONDS)[0]:
            if not self.is_open():
                raise Settled
        if not (line := os.read(sys.stdin.fileno(), 2**16)):
            raise EOFError
        return line.decode(sys.stdin.encoding, "replace").strip()
