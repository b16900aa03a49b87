"""What code sees of its cell while it works on one signal."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from copy import deepcopy
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from accounts.errors import Refusal
from cells.life import calls, signals
from cells.life.cell import Cell
from cells.life.transcript import BEGUN
from cells.llm.messages import ToolCall
from cells.scripts import limits, toolcalls
from cells.scripts.steps import Pending, Steps, value_of
from cells.scripts.thoughts import Thinker, Thought
from genome.values import storable
from organisms.log import Json
from organisms.text import clean, preview

EVERY_PROGRESS = 200
"""After this many reports in one run, at most one a second is shown."""


class Script:
    """A call that fails raises a `Refusal`. A `LimitReachedError` ends the prompt, and must not be caught.

    Built-in code is replayed after a crash, so whatever else it does must follow from its inputs and these calls:
    it seeds its own `Random`, and reads clocks and the database through `once`.
    """

    def __init__(self, cell: Cell, text: str, data: Json, scope: str) -> None:
        self.cell, self.text = cell, text
        self.hop: Json = data.get("hop") or {}
        self.context: Json = data.get("context") or {}
        self.params: Json = data.get("params") or {}
        self.steps = Steps(cell, scope)
        self.outputs: list[tuple[str, Json]] = []
        self.ending: tuple[str, Json] | None = None
        """A call of `reply`, `hibernate` or `die`, which takes effect when the code ends."""
        self.printed = ""
        self.emitted = 0
        self._reports: tuple[int, float, Json] = (0, 0, {})

    @cached_property
    def state(self) -> Json:
        """Lasts from signal to signal. It is stored when the code ends without an error."""
        return deepcopy(self.cell.notes.get("state", {}))

    def emit(self, text: Any = "", /, **hop: Any) -> None:
        """Adds an output. All of them are sent on when the code ends."""
        text = clean(text) if isinstance(text, str) else to_json(storable(text, "emit")).decode()
        hop = storable(hop, "hop") if hop else hop
        self.emitted += len(text) + len(to_json(hop))
        if self.emitted > limits.EMITTED or len(self.outputs) >= limits.OUTPUTS:
            most = f"{limits.OUTPUTS:,} outputs and {limits.EMITTED:,} characters"
            raise Refusal(f"One run may emit at most {most}.", code="too_large")
        self.outputs.append((text, hop))

    def draft(self, text: str) -> None:
        """The answer if a limit stops the work now."""
        self.steps.check_live()
        self.cell.transcript.draft = [text]

    def progress(self, percent: float, message: str = "") -> None:
        self.steps.check_live()
        report = {"percent": round(min(max(0, percent), 100), 1), "text": preview(clean(message), 300)}
        count, at, last = self._reports
        if self.steps.replays <= 0 and report != last and (count < EVERY_PROGRESS or time.monotonic() > at + 1):
            self._reports = count + 1, time.monotonic(), report
            self.cell.emit("progress", report)

    def record(self, key: str, type: str, data: Json) -> None:
        """An event of this cell, exactly once for its key."""
        key = self.steps.key("record", key, counted=False)
        if not self.steps.stored(key):
            self.steps.store(key, type, quiet=True)
            self.cell.emit(type, data)

    async def think(
        self,
        prompt: str,
        schema: Json | None = None,
        phenotype: str | None = None,
        model: str | None = None,
        *,
        system: str | None = None,
        key: str | None = None,
    ) -> Any:
        """Text or, with a schema, the value that fits it. A `key` names the result in place of the question."""
        return await self._result(self.start_thinking(Thought(prompt, schema, phenotype, model, system), key))

    async def call(self, tool: str, /, **arguments: Any) -> str:
        return await self._result(await self.start_call(tool, arguments))

    async def sleep(self, seconds: float) -> None:
        """A restart does not begin it anew."""
        await self._result(self.start_sleeping(seconds))

    async def once(self, key: str, work: Callable[[], Awaitable[Any]]) -> Any:
        """The JSON that `work` gives. What it changes after its last await is committed with that result."""
        return await self._result(self.steps.start(self.steps.key("once", key, counted=False), key, work, quiet=True))

    def messages(self) -> list[tuple[str | None, str]]:
        """Takes what has been sent to it meanwhile, each with its sender's phenotype, or None from a person.

        Left in the inbox, each would be a signal to work on next.
        """
        key, cells = self.steps.key("messages"), self.cell.organism.cells
        if not (step := self.steps.stored(key)):
            heard: list[tuple[str | None, str]] = []
            for signal in list(self.cell.inbox):
                if signal.topic in ("message", signals.PERSON) and not signal.ask:
                    signals.remove(self.cell, signal)
                    sender = cells[number].blueprint.name if (number := signal.data.get("from")) in cells else ""
                    heard.append((None if signal.topic == signals.PERSON else sender, signal.text))
            step = self.steps.store(key, "messages", heard, **{} if heard else {"quiet": True})
        return [(sender, text) for sender, text in value_of(step)]

    async def _result(self, pending: Pending) -> Any:
        return value_of(await self.steps.in_order(pending))

    @cached_property
    def _thinker(self) -> Thinker:
        return Thinker(self.cell)

    def start_thinking(self, thought: Thought, key: str | None = None) -> Pending:
        steps = self.steps
        key = steps.key("think", key, counted=False) if key else steps.key("think", thought)
        asked = {"prompt": thought.prompt, "phenotype": thought.phenotype, "model": thought.model}
        return steps.start(key, "think", lambda: self._thinker.think(thought), arguments=asked)

    async def start_call(self, tool: str, arguments: Json) -> Pending:
        arguments = storable(arguments, "arguments")
        await calls.prepare(self.cell, [ToolCall("", tool, arguments)])
        return toolcalls.start(self.steps, tool, arguments)

    def start_sleeping(self, seconds: float) -> Pending:
        steps, key = self.steps, self.steps.key("sleep", seconds)
        begun = steps.stored(key + BEGUN) or steps.store(key + BEGUN, "sleep", time.time(), quiet=True)

        async def sleep() -> None:
            with self.cell.run.calling():
                await asyncio.sleep(value_of(begun) + seconds - time.time())

        return steps.start(key, "sleep", sleep, arguments={"seconds": seconds})
