"""What the OpenAI and Anthropic SDKs have in common: `post`, httpx2 and server-sent events."""

from collections.abc import Callable
from typing import Any

import httpx2

from cells.llm.client import Client
from cells.llm.draft import Draft
from cells.llm.messages import Endpoint, Json, Request
from cells.llm.transport import Body, Transport
from cells.llm.values import from_bytes

NO_BYTES = httpx2.ByteStream(b"")


class Http(httpx2.AsyncClient):
    """Hands an SDK's requests straight to the transport, past httpx's cookies, redirects and pool."""

    def __init__(self, transport: Transport) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._open = transport.open

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        body = await self._open(request.method, str(request.url), request.headers, request.content)
        # Empty as far as the SDK goes: the caller reads the body.
        response = httpx2.Response(200, request=request, stream=NO_BYTES, extensions={"body": body})
        response._content, response.is_closed = b"", True  # as if read, which would run the decoders
        return response


class SdkClient(Client):
    sdk_class: Any
    path: str

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # The transport sends the real key. Without one here, an SDK would search the environment and the disk.
        http = Http(Transport(endpoint, self.silence))
        self.sdk = self.sdk_class(api_key="unused", base_url=endpoint.base_url, max_retries=0, http_client=http)

    def read_reply(self, reply: Json, draft: Draft) -> None:
        raise NotImplementedError

    def read_event(self, event: Json, draft: Draft) -> None:
        raise NotImplementedError

    async def get(self, path: str) -> Any:
        response = await self.sdk.get(path, cast_to=httpx2.Response)
        return from_bytes(await response.extensions["body"].read())

    async def exchange(self, request: Request, body: bytes, stream: bool, draft: Draft) -> None:
        response = await self.sdk.post(self.path, content=body, cast_to=httpx2.Response)
        reply: Body = response.extensions["body"]
        try:
            # Servers stream when not asked to, and the other way round, under any content type.
            start = b""
            while not start and (chunk := await reply.next_chunk()):
                start = chunk.lstrip()
            if start.startswith((b"{", b"[")):
                self.read_reply(from_bytes(start + await reply.read()), draft)
                draft.finished = True
            else:
                await _read_events(start, reply, self.read_event, draft)
        finally:
            reply.close()


async def _read_events(chunk: bytes, reply: Body, read_event: Callable[[Json, Draft], None], draft: Draft) -> None:
    unfinished: list[bytes] = []
    while chunk:
        unfinished.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(unfinished).split(b"\n")
            unfinished = [rest]
            _read_lines(lines, read_event, draft)
        chunk = await reply.next_chunk()
    _read_lines([b"".join(unfinished)], read_event, draft)


def _read_lines(lines: list[bytes], read_event: Callable[[Json, Draft], None], draft: Draft) -> None:
    for line in lines:
        if line.startswith(b"data:") and (data := line[5:].strip()):
            if data == b"[DONE]":
                draft.finished = True
            else:
                read_event(from_bytes(data), draft)
