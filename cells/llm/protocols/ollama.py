"""Ollama's own API: the only one of its APIs that takes a context size, and can be told not to cut a prompt."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import httpx
from ollama import AsyncClient, ResponseError

from cells.llm import schemas
from cells.llm.client import EMPTY, LOCAL_SILENCE, Client, function_tool, opening, order_to_call, order_to_fit
from cells.llm.draft import Draft
from cells.llm.errors import ModelError
from cells.llm.failures import reported
from cells.llm.messages import Endpoint, Json, Listed, Message, Request, ToolSpec
from cells.llm.transport import Body, Transport
from cells.llm.values import count, members, to_bytes

GRAMMAR_KEYWORDS = {"additionalProperties", "minimum", "maximum", "minItems"}
"""Upper bounds on length and patterns are left out: they can make a grammar that the server cannot load."""


class Stream(httpx.AsyncByteStream):
    def __init__(self, body: Body) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while chunk := await self._body.next_chunk():
            yield chunk

    async def aclose(self) -> None:
        self._body.close()


class Http(httpx.AsyncBaseTransport):
    def __init__(self, transport: Transport) -> None:
        self._open = transport.open

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        body = await self._open(request.method, str(request.url), request.headers, request.content)
        return httpx.Response(200, stream=Stream(body))


class Protocol(Client):
    silence = LOCAL_SILENCE

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.sdk: Any = AsyncClient(
            endpoint.base_url, transport=Http(Transport(endpoint, self.silence)), trust_env=False
        )

    def write_request(self, request: Request, stream: bool) -> bytes:
        options: Json = {
            "model": self.endpoint.model_id,
            "stream": stream,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self.endpoint.context_window, "num_predict": request.max_output},
        }
        system, tools, schema = request.system, request.tools, request.schema
        parts = self.written(request.messages)
        if request.forced_tool and self.endpoint.ollama_cloud:
            tools = tuple(tool for tool in tools if tool.name == request.forced_tool)
            parts.append(to_bytes({"role": "user", "content": order_to_call(request.forced_tool)}))
        elif forced := _forced(request):
            # There is no tool choice here, but the output can be held to the form of the tool's arguments.
            tools, schema = (), schemas.parameters(forced.parameters)
            order = f"Now give the arguments for `{forced.name}`. {forced.description}\n{order_to_fit(schema)}"
            parts.append(to_bytes({"role": "user", "content": order}))
        elif schema is not None:
            system += "\n\n" + order_to_fit(schema)
        if schema is not None and not self.endpoint.ollama_cloud:  # the cloud has no structured outputs
            options["format"] = schemas.narrowed(schemas.plain(schema), GRAMMAR_KEYWORDS) or "json"
        if system:
            parts.insert(0, opening("system", system))
        return b'{"messages":[%b]%b%b}' % (b",".join(parts), self.written_tools(tools), members(options))

    def write_message(self, message: Message, own: Json) -> bytes:
        written: Json = {"role": message.role, "content": message.text or ("" if message.calls else EMPTY)}
        if message.role == "tool":
            written |= {"tool_name": message.tool, "tool_call_id": message.call_id}
        if message.calls:
            written["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
            ]
        if "thinking" in own:
            written["thinking"] = own["thinking"]
        return to_bytes(written)

    def write_tool(self, tool: ToolSpec) -> Json:
        return function_tool(tool, schemas.parameters(tool.parameters))

    async def exchange(self, request: Request, body: bytes, stream: bool, draft: Draft) -> None:
        # The SDK's `chat` cannot send `truncate`. A whole reply reads as a stream of one line.
        parts = await self.sdk._request(dict, "POST", "/api/chat", content=body, stream=True)
        forced = None if self.endpoint.ollama_cloud else _forced(request)
        try:
            async with aclosing(parts):
                async for part in parts:
                    _read_part(part, draft, forced)
        except ResponseError as error:
            raise reported(error.error) from None

    async def fetch_models(self) -> list[Listed]:
        names = [model.model for model in (await self.sdk.list()).models]
        return [model for model in await asyncio.gather(*map(self._described, names)) if model]

    async def _described(self, name: str) -> Listed | None:
        """None for a model that cannot chat."""
        with suppress(ModelError, ValueError):  # one damaged model does not hide the others
            shown = await self.sdk.show(name)
            facts = shown.modelinfo or {}
            context = count(facts.get(f"{facts.get('general.architecture')}.context_length"))
            size = int(facts.get("general.parameter_count") or 0) or None
            if (able := shown.capabilities) is None:
                return Listed(name, context, parameters=size)
            listed = Listed(name, context, None, "thinking" in able, "tools" in able, size)
            return listed if "completion" in able else None
        return Listed(name)


def _forced(request: Request) -> ToolSpec | None:
    return next((tool for tool in request.tools if tool.name == request.forced_tool), None)


def _read_part(part: Json, draft: Draft, forced: ToolSpec | None) -> None:
    message = part.get("message") or {}
    if thinking := message.get("thinking"):
        draft.opaque["thinking"] = draft.opaque.get("thinking", "") + thinking
        draft.reasoned = True
    if (text := message.get("content")) and forced:
        draft.add_arguments(draft.calls[0] if draft.calls else draft.add_call("", forced.name), text)
    elif text:
        draft.add_text(text)
    for call in message.get("tool_calls") or ():
        draft.add_call(call.get("id"), call["function"].get("name"), call["function"].get("arguments"))
    if part.get("done"):
        draft.finished = True
        draft.stop = "length" if part.get("done_reason") == "length" else "end"
        draft.set_usage(part.get("prompt_eval_count"), part.get("eval_count", 0), part.get("prompt_eval_cached_count"))
