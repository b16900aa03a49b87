"""What every wire protocol does alike: a subclass adds how to write a request and read a reply."""

import asyncio
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import ClassVar

from cells.llm.ceiling import Ceiling
from cells.llm.draft import Draft
from cells.llm.errors import Failure, ModelError
from cells.llm.failures import GarbledCall, presentable
from cells.llm.messages import Completion, Endpoint, Json, Listed, Message, OnFragment, Request, ToolSpec
from cells.llm.values import to_bytes, to_text

CALL_SECONDS = 2 * 3600
LISTING_SECONDS = 20
LOCAL_SILENCE = 1800
"""A model on a small machine can read a prompt for this many seconds before it writes a word."""
STREAM_ABOVE = 8192
"""A longer reply takes so long that gateways close the silent connection."""
KEPT_TOOL_SETS = 256
MAX_SHORTENINGS = 3
OPENROUTER_MARKUP = 2.0
"""OpenRouter's upstream providers charge different prices. It may use those up to this multiple of the model's."""
CLAUDE_TOOL_PROMPT_TOKENS = 1024
"""Anthropic's own instructions for tools take up to 804."""
EMPTY = "(empty)"
"""Stands in where a provider refuses empty text."""
STALE_REASONING = re.compile(r"signature|encrypted.content|thinking.{0,20}block|reasoning.{0,20} item|'rs_", re.I)


class Client:
    silence: float = 600
    """Seconds without a byte after which a call is lost."""
    complaints: ClassVar[Mapping[str, str]] = {}
    """The quirks that a server may have, each with a pattern for the refusal that gives it away."""
    hidden_tokens = 0
    """The most that the provider adds to a prompt, and bills."""
    least_output = 1
    most_markup = 1.0
    """The most by which the account's own settings can multiply the listed prices."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.quirks: frozenset[str] = frozenset()
        maker = f"{endpoint.kind} {endpoint.base_url} {endpoint.model_id}"
        self._origin = self._wire_key = hashlib.sha256(to_bytes(maker)).hexdigest()[:12]
        self._tool_sets: dict[tuple[ToolSpec, ...], bytes] = {}
        self._ceiling = Ceiling()
        self.replacement: Client | None = None
        """The client to use instead, once the server has refused this one's protocol."""
        self.has_completed = False
        self.reasons = endpoint.reasons
        """Also true once the model has returned reasoning."""
        self.routing_options: Json = {}
        if prices := endpoint.openrouter_prices:
            self.most_markup = OPENROUTER_MARKUP
            max_price = {name: f"{price * OPENROUTER_MARKUP:.9f}" for name, price in asdict(prices).items()}
            self.routing_options = {"provider": {"max_price": max_price}}
        if prices or "claude" in endpoint.model_id.lower():
            self.hidden_tokens = CLAUDE_TOOL_PROMPT_TOKENS

    def write_request(self, request: Request, stream: bool) -> bytes:
        raise NotImplementedError

    def write_message(self, message: Message, own: Json) -> bytes:
        """`own` is the message's opaque part if this very model made it, else empty."""
        raise NotImplementedError

    def write_tool(self, tool: ToolSpec) -> Json:
        raise NotImplementedError

    async def exchange(self, request: Request, body: bytes, stream: bool, draft: Draft) -> None:
        """Sends the body and fills in the draft."""
        raise NotImplementedError

    async def fetch_models(self) -> list[Listed]:
        raise NotImplementedError

    def create_replacement(self, error: ModelError) -> Client | None:
        """A client for another protocol of the same endpoint, if `error` calls for one."""
        return None

    def size(self, request: Request) -> int:
        return len(self.write_request(request, False))

    async def complete(self, request: Request, on_fragment: OnFragment | None = None) -> Completion:
        """At most one call that can be billed: a request is sent again only after a refusal of its form."""
        stream = on_fragment is not None or request.max_output > STREAM_ABOVE
        output, replaying, shortenings, resent = self._ceiling.fit(request.max_output), True, 0, False
        while True:
            if output != request.max_output:
                request = replace(request, max_output=output)
            draft, quirks = Draft(on_fragment, resent), self.quirks
            body = self.write_request(request, stream)
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    await self.exchange(request, body, stream, draft)
                completion = draft.completion(request, self._origin)
                self.has_completed, self.reasons = True, self.reasons or draft.reasoned
                return completion
            except Exception as raised:
                error = self._as_model_error(raised)
            if isinstance(error, GarbledCall):
                return draft.garbled(error.generated, request, self._origin)
            if draft.begun:
                error = error if error.failure is Failure.CONTENTION else ModelError(Failure.LOST, error.detail)
                error.billable = True
                raise error
            if replacement := self.create_replacement(error):
                self.replacement = self.replacement or replacement
                raise ModelError(Failure.SUPERSEDED, error.detail)
            resent = True
            if shortenings < MAX_SHORTENINGS and (shorter := self._ceiling.learn(error.detail, output)):
                output, shortenings = shorter, shortenings + 1
            elif error.failure not in (Failure.REJECTED, Failure.OUTAGE):
                raise error
            elif replaying and STALE_REASONING.search(error.detail) and self._stop_replaying(request.messages):
                replaying = False
            elif self._learn_from(error.detail, quirks):
                replaying = True  # the messages are written anew
            else:
                raise error

    async def list_models(self) -> list[Listed]:
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return await self.fetch_models()
        except Exception as raised:
            raise self._as_model_error(raised) from None

    async def send_malformed_request(self) -> ModelError | None:
        """Returns the error for a call that has no prompt, and so can be authenticated but never billed."""
        body = to_bytes({"model": self.endpoint.model_id, "messages": 0, "input": 0})
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                await self.exchange(Request("", ()), body, False, Draft(None))
        except Exception as raised:
            return self._as_model_error(raised)
        return None

    def written(self, messages: Sequence[Message]) -> list[bytes]:
        """Each message is written once in its life."""
        key, parts = self._wire_key, []
        for message in messages:
            wire = message.wire
            if wire is None or wire[0] != key:
                opaque = message.opaque
                own = opaque if opaque and opaque.get("origin") == self._origin else {}
                wire = message.wire = (key, self.write_message(message, own))
            parts.append(wire[1])
        return parts

    def written_tools(self, tools: tuple[ToolSpec, ...]) -> bytes:
        """The request's `tools` member."""
        member = self._tool_sets.get(tools)
        if member is None:
            if len(self._tool_sets) >= KEPT_TOOL_SETS:
                self._tool_sets.clear()
            member = b',"tools":' + to_bytes([self.write_tool(tool) for tool in tools]) if tools else b""
            self._tool_sets[tools] = member
        return member

    def _learn_from(self, complaint: str, sent_with: frozenset[str]) -> bool:
        for quirk, pattern in self.complaints.items():
            if quirk not in sent_with and re.search(pattern, complaint, re.IGNORECASE):
                self.quirks |= {quirk}
                self._wire_key = " ".join([self._origin, *sorted(self.quirks)])
                self._tool_sets.clear()
                return True
        return False

    def _stop_replaying(self, messages: Sequence[Message]) -> bool:
        """Signed reasoning can be bound to an account, or to earlier turns that a summary has since replaced."""
        signed = [message for message in messages if message.opaque and message.opaque.get("origin") == self._origin]
        for message in signed:
            message.wire = (self._wire_key, self.write_message(message, {}))
        return bool(signed)

    def _as_model_error(self, raised: Exception) -> ModelError:
        # An SDK may wrap what the transport raised.
        error = raised.__cause__ if isinstance(raised.__cause__, ModelError) else raised
        if isinstance(error, TimeoutError):
            error = ModelError(Failure.LOST, "The provider took too long to answer.")
        elif not isinstance(error, ModelError):
            detail = f"The provider's reply could not be read ({type(error).__name__}: {error}). Check its base URL."
            error = ModelError(Failure.LOST, detail)
        error.detail = presentable(error.detail, self.endpoint.api_key)
        error.args = (error.detail,)
        return error


@lru_cache(maxsize=128)
def opening(role: str, instructions: str) -> bytes:
    return to_bytes({"role": role, "content": instructions})


def function_tool(tool: ToolSpec, parameters: Json) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def order_to_call(tool: str) -> str:
    """For a provider that cannot be made to."""
    return f"Answer by calling the tool `{tool}`, and in no other way."


def order_to_fit(schema: Json) -> str:
    return f"Answer with nothing but JSON that fits this schema: {to_text(schema)}"
