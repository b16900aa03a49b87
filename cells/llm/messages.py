"""The one message format that every wire protocol is translated from and to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Json
    fault: str = ""
    """Why the model's arguments could not be read. They are then `{}`, which keeps the history valid."""


@dataclass(slots=True)
class Message:
    """Never changed once sent: a protocol keeps its encoding in `wire`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: Sequence[ToolCall] = ()
    call_id: str = ""
    tool: str = ""
    failed: bool = False
    opaque: Json | None = None
    """Reasoning and signatures, as JSON. They go back, unchanged, only to the provider that made them."""
    wire: tuple[object, bytes] | None = field(default=None, init=False, repr=False, compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class ToolSpec:
    """Compared and hashed by identity, so that a protocol can cache the encoding of a tuple of them."""

    name: str
    description: str
    parameters: Json


@dataclass(slots=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: tuple[ToolSpec, ...] = ()
    forced_tool: str | None = None
    schema: Json | None = None
    max_output: int = 4096


@dataclass(slots=True)
class Usage:
    input_tokens: int
    """The whole prompt, of which the two cache counts are parts."""
    output_tokens: int
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0
    markup: float = 1.0
    """By which the provider says that it has multiplied its listed prices."""
    cost: float | None = None
    """The USD that OpenRouter reports for the call."""


@dataclass(slots=True)
class Completion:
    message: Message
    usage: Usage | None
    """None if the server reported none."""
    stop: Literal["end", "length", "refusal"] = "end"
    stray_call: bool = False
    """The text looks like a tool call, but could not be parsed as one."""
    resent: bool = False
    """The request was refused at first, and answered in another form."""
    retryable: bool = False
    """The provider discarded the output, and the same request may succeed."""


@dataclass(frozen=True, slots=True)
class BasePrices:
    """USD per million input and output tokens, and per request."""

    prompt: float
    completion: float
    request: float


@dataclass(frozen=True, slots=True)
class Endpoint:
    kind: str
    model_id: str
    base_url: str
    api_key: str = field(repr=False)
    context_window: int
    reasons: bool = False
    admit: Callable[[str, int], None] | None = None
    """Called with each IP address and port before it is dialled; raises to refuse."""
    openrouter_prices: BasePrices | None = None
    """Set only for OpenRouter: the prices from which the reservation of a call is computed."""
    ollama_cloud: bool = False


type OnFragment = Callable[[str, str], None]
"""Takes a tool's name and a piece of its JSON arguments, or "" and a piece of plain text."""


@dataclass(frozen=True, slots=True)
class Listed:
    """A model that a provider offers. None stands for what the provider does not say."""

    id: str
    context_window: int | None = None
    max_output: int | None = None
    reasons: bool | None = None
    uses_tools: bool | None = None
    parameters: int | None = None
