"""A reply as it arrives, and its repair into a completion that can be stored and sent again."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Completion, Json, Message, OnFragment, Request, ToolCall, Usage
from cells.llm.names import new_id
from cells.llm.text_calls import calls_in, unfenced
from cells.llm.values import count, decoder, storable, storable_text, to_text

THINK, END_THINK = "<think>", "</think>"
# Some chat templates open the tag themselves, so that only its end is generated.
THOUGHTS = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)|(?:(?!<think>|```).)*?\n</think>\n\s*", re.DOTALL)
CUT_OFF = "the reply reached its length limit before the arguments were complete"
MISCOUNT = 16
"""A reply that passes its limit by more tokens than this was not held to it."""


@dataclass(slots=True)
class DraftCall:
    id: str
    name: str
    pieces: list[str] = field(default_factory=list)


class Draft:
    def __init__(self, on_fragment: OnFragment | None, resent: bool = False) -> None:
        self.calls: list[DraftCall] = []
        self.open: dict[Any, Any] = {}
        """A protocol's unfinished parts, by their index in the stream."""
        self.opaque: Json = {}
        self.usage: Usage | None = None
        self.stop: Literal["end", "length", "refusal"] = "end"
        self.finished = self.reasoned = self.retryable = False
        self._cost: float | None = None
        self._resent = resent
        self._text: list[str] = []
        self._on_fragment = on_fragment
        self._unshown: str | None = ""

    @property
    def begun(self) -> bool:
        """Whether the model has done work that may be billed."""
        return bool(self._text or self.calls or self.open or self.opaque or self.usage or self.reasoned)

    def add_text(self, piece: str) -> None:
        if piece:
            self._text.append(piece)
            self.show_text(piece)

    def show_text(self, piece: str) -> None:
        if self._on_fragment and (shown := self._past_thoughts(piece)):
            self._on_fragment("", storable_text(shown))

    def show_arguments(self, tool: str | None, piece: str) -> None:
        if self._on_fragment and tool and piece:
            self._on_fragment(tool, storable_text(piece))

    def end_stream(self) -> None:
        """What is added from here on has been shown already."""
        self._on_fragment, self.finished = None, True

    def add_call(self, call_id: Any, name: Any, arguments: Any = None) -> DraftCall:
        call = DraftCall(str(call_id or ""), str(name or ""))
        self.calls.append(call)
        self.add_arguments(call, arguments)
        return call

    def add_arguments(self, call: DraftCall, piece: Any) -> None:
        if piece is not None and piece != "":
            call.pieces.append(piece if isinstance(piece, str) else to_text(piece))
            self.show_arguments(call.name, call.pieces[-1])

    def discard(self) -> None:
        """Forgets what the model wrote, but not what it cost."""
        self._text, self.calls, self.opaque, self.finished = [], [], {}, True

    def set_usage(self, prompt: Any, output: Any, cache_read: Any = 0, cache_write: Any = 0) -> None:
        """No prompt is empty: a server that reports zero has not counted."""
        prompt, output = count(prompt), count(output)
        if prompt and output is not None:
            read = min(count(cache_read) or 0, prompt)
            self.usage = Usage(prompt, output, read, min(count(cache_write) or 0, prompt - read))

    def set_cost(self, usage: Json) -> None:
        """Reads OpenRouter's `usage.cost`. With the user's own upstream key (BYOK), that is only OpenRouter's fee."""
        amounts = [usage.get("cost")]
        if usage.get("is_byok"):
            amounts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
        costs = [amount for amount in amounts if isinstance(amount, int | float) and 0 <= amount < math.inf]
        self._cost = sum(costs) if len(costs) == len(amounts) else None

    def completion(self, request: Request, origin: str) -> Completion:
        if not self.finished:
            raise ModelError(Failure.LOST, "The provider's reply ended before it was complete.")
        text, stray = storable_text("".join(self._text)), False
        if "think>" in text and (thoughts := THOUGHTS.match(text)):
            text = text[thoughts.end() :]
            self.reasoned |= bool(thoughts[0].replace(THINK, "").replace(END_THINK, "").strip())
        if self.usage:
            self.usage.cost = self._cost
        beyond = self.usage.output_tokens - request.max_output if self.usage else -1
        if self.stop == "end" and 0 <= beyond <= MISCOUNT and not self.calls:
            self.stop = "length"  # some servers say "stop" whatever happened
        if self.stop == "refusal":
            self.calls, self.opaque = [], {}  # a filter may have stopped the model in the middle of a call
        elif request.schema is not None and not self.calls:
            text = unfenced(text)
        elif request.tools and not self.calls:
            text, written, stray = calls_in(text, request)
            self.calls = [DraftCall("", name, [to_text(arguments)]) for name, arguments in written]
        opaque = storable(self.opaque) | {"origin": origin} if self.opaque else None
        message = Message("assistant", text, self._tool_calls(request) if self.calls else (), opaque=opaque)
        return Completion(message, self.usage, self.stop, stray, self._resent, self.retryable)

    def garbled(self, generated: str, request: Request, origin: str) -> Completion:
        """The completion for a turn whose tool call the server itself could not read."""
        self.discard()
        self._text.append(generated)
        completion = self.completion(request, origin)
        completion.stray_call = bool(request.tools) and not completion.message.calls
        return completion

    def _past_thoughts(self, piece: str) -> str:
        if self._unshown is None:
            return piece
        start = self._unshown = (self._unshown + piece).lstrip()
        if start.startswith(THINK):
            _, ended, start = start.partition(END_THINK)
            if not ended:
                self._unshown = THINK + self._unshown[len(THINK) :][-len(END_THINK) :]
                return ""
            start = self._unshown = start.lstrip()
        if THINK.startswith(start):
            return ""
        self._unshown = None
        return start

    def _tool_calls(self, request: Request) -> list[ToolCall]:
        taken = {call.id for message in request.messages for call in message.calls}
        calls = []
        for drafted in self.calls:
            call_id = storable_text(drafted.id)
            while not call_id or call_id in taken or len(call_id) > 200:
                call_id = new_id()
            taken.add(call_id)
            written = "".join(drafted.pieces).strip()
            arguments, fault = _read_arguments(written)
            if self.stop == "length" and drafted is self.calls[-1] and (fault or not arguments):
                fault = CUT_OFF
            calls.append(ToolCall(call_id, storable_text(drafted.name).strip()[:128] or "unnamed", arguments, fault))
        return calls


def _read_arguments(written: str) -> tuple[Json, str]:
    try:
        value = decoder.decode(written) if written else None
        if isinstance(value, str) and value.startswith("{"):  # encoded twice
            value = decoder.decode(value)
        if value is None:
            return {}, ""
        if not isinstance(value, dict):
            return {}, "the arguments must be one JSON object"
        return storable(value), ""
    except ValueError as error:
        return {}, f"the arguments are not valid JSON: {error}"
    except RecursionError:
        return {}, "the arguments are nested too deeply"
