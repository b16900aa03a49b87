"""A cell's stored messages, and the context that they make for its next request."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from pydantic_core import to_json

from cells.llm.messages import Message, ToolCall
from cells.store.pending import ENTRIES, Pending
from organisms.log import Json

STEP = -2
"""The `turn` of an ask that code made. Its answer is the step whose key is the ask's `call_id`."""
BEGUN = " begun"
"""Ends the key of the step that marks the start of a call that takes time."""


class Step(NamedTuple):
    """How one of a script's calls came out."""

    number: int
    tool: str
    text: str
    is_json: bool
    failed: str


class Transcript:
    """Everything here follows from the stored entries, so a new runner rebuilds the same context."""

    __slots__ = (
        *("pending", "cell", "count", "first", "messages", "shown"),
        *("turn", "turn_at", "open", "results", "recent", "tasks", "findings", "steers"),
        *("heard", "steps", "listeners", "draft"),
    )

    def __init__(self, pending: Pending, cell: int, count: int = 0, first: int = 0) -> None:
        self.pending, self.cell, self.count = pending, cell, count
        self.first = first
        """The oldest entry that the context still needs."""
        self.messages: list[Message] = []
        self.shown: Message | None = None
        self.turn = -1
        """The entry of the model's latest turn, which is message `turn_at`."""
        self.turn_at = 0
        self.open: dict[str, ToolCall] = {}
        self.results: dict[str, Message] = {}
        self.recent: list[list[ToolCall]] = []
        self.tasks: list[str] = []
        """Its first task and its latest one."""
        self.findings: list[Message] = []
        """The answers that it has had since its latest task."""
        self.steers: list[str] = []
        """What a person has told it since then."""
        self.heard: tuple[str, Json] | None = None
        """The latest signal, as it came."""
        self.steps: dict[str, Step] = {}
        """What code has finished, by key, for the signal or in the turn that is under way."""
        # Not stored: the code sets these again when it is replayed.
        self.listeners: dict[str, Callable[[Step], None]] = {}
        self.draft: list[str] = []

    def add(self, role: str, text: str, data: Json) -> None:
        self.store(role, text, data)
        self.absorb(self.count - 1, role, text, data)

    def store(self, role: str, text: str, data: Json) -> None:
        """Alone, for an entry after which the cell starts afresh."""
        self.pending.add(ENTRIES, {"cell": self.cell, "number": self.count, "role": role, "text": text, "data": data})
        self.count += 1

    def add_turn(self, message: Message, status: str = "", context_length: int | None = None) -> None:
        """With `context_length`, later requests hold only that many characters of `message.text`."""
        data: Json = {"status": status} if status else {}
        if message.calls:
            data["calls"] = [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in message.calls]
        if context_length is not None and context_length < len(message.text):
            data["context_length"] = context_length
        elif message.opaque:
            data["opaque"] = message.opaque
        self.add("assistant", message.text, data)

    def add_result(self, call: ToolCall, text: str, **data: object) -> None:
        self.add("tool", text, {"call_id": call.id, "tool": call.name, **data})

    def add_step(self, key: str, text: str, data: Json) -> Step:
        begun = self.steps.get(key + BEGUN)
        self.add("step", text, {"key": key, "tool": begun.tool if begun else "", **data})
        if listener := self.listeners.pop(key, None):
            listener(self.steps[key])
        return self.steps[key]

    def add_summary(self, summary: str, keep_last_turn: bool) -> None:
        self.first = self.turn if keep_last_turn else self.count
        self.add("summary", summary, {"tasks": self.tasks, "steers": [*self.steers], "keeps_last_turn": keep_last_turn})

    def start_afresh(self) -> None:
        """For kinds that treat each signal by itself."""
        self.first, self.messages, self.findings = self.count, [], []
        self.heard, self.steps, self.draft = None, {}, []

    def with_status(self, status: str) -> list[Message]:
        """The context, with what changes from turn to turn at its very end."""
        self.shown = _ending_in(self.messages[-1], status)
        return [*self.messages[:-1], self.shown]

    @property
    def awaits_turn(self) -> bool:
        return bool(self.messages) and self.messages[-1].role != "assistant"

    def repeated(self) -> set[bytes]:
        """The fingerprints of the calls made in each of the two turns before the latest."""
        if len(self.recent) < 3:
            return set()
        return {fingerprint(call) for call in self.recent[0]} & {fingerprint(call) for call in self.recent[1]}

    def absorb(self, number: int, role: str, text: str, data: Json) -> None:
        if role == "assistant":
            return self._absorb_turn(number, text, data)
        if role == "summary":
            return self._absorb_summary(text, data)
        told = f"{data['heading']}\n{text}" if "heading" in data else text
        if role == "step":
            failed = data.get("failed", "")
            code = data.get("ending", "error") if failed is True else failed
            self.steps[data["key"]] = Step(number, data.get("tool", ""), text, "json" in data, code)
            message = Message("user", told)
        elif role == "tool":
            message = Message("tool", told, call_id=data["call_id"], tool=data["tool"], failed="failed" in data)
            self._absorb_result(message)
        else:
            if params := data.get("params"):
                told += f"\n\nParameters: {to_json(params).decode()}"
            message = Message("user", told)
            self.messages.append(message)
            self.heard = text, data
        if task := data.get("task"):
            self.tasks = [text] if task == "prompt" or len(self.messages) == 1 else [*self.tasks[:1], text]
            self.findings, self.recent, self.steers = [], [], []
        if data.get("person"):
            self.steers.append(told)
        if "answer_of" in data:
            self.findings.append(message)
        return None

    def _absorb_turn(self, number: int, text: str, data: Json) -> None:
        # The status is stored with the turn that saw it, and stays in the context so that prompt caches hit.
        if (status := data.get("status")) and self.messages:
            self.messages[-1] = self.shown or _ending_in(self.messages[-1], status)
        calls = [ToolCall(call["id"], call["name"], call["arguments"]) for call in data.get("calls", ())]
        self.shown, self.turn, self.turn_at = None, number, len(self.messages)
        self.messages.append(Message("assistant", text[: data.get("context_length")], calls, opaque=data.get("opaque")))
        self.open = {call.id: call for call in calls}
        self.recent = [*self.recent[-2:], calls]
        self.steps.clear()

    def _absorb_result(self, message: Message) -> None:
        del self.open[message.call_id]
        self.results[message.call_id] = message
        if not self.open:  # some servers match results to calls by their order alone
            self.messages += [self.results[call.id] for call in self.messages[self.turn_at].calls]
            self.results = {}

    def _absorb_summary(self, summary: str, data: Json) -> None:
        self.tasks, self.steers, self.shown = data["tasks"], [*data.get("steers", ())], None
        tasks = "\n\n[Then you were asked:]\n".join(self.tasks)
        opening = Message("user", f"{tasks}\n\n[Your earlier turns were replaced by this summary:]\n{summary}")
        self.messages = [opening, *self.messages[self.turn_at :]] if data["keeps_last_turn"] else [opening]
        self.turn_at = 1 if data["keeps_last_turn"] else 0


def fingerprint(call: ToolCall) -> bytes:
    return to_json([call.name, sorted(call.arguments.items())])


def _ending_in(message: Message, status: str) -> Message:
    return replace(message, text=f"{message.text}\n\n{status}")
