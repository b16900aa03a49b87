"""Daphne on a socket that is already bound, with a bound on request bodies and an orderly stop."""

import asyncio
import json
import socket
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from daphne.server import Server, twisted_loop  # isort: skip  (installs Twisted's reactor, so it comes first)
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from twisted.internet import reactor as twisted_reactor

FILE_PATHS = (b"/import/", b"/documents/")
DRAIN_SECONDS = 3
MAX_HEAD_BYTES = 64 * 1024

reactor: Any = twisted_reactor


class BoundedRequest(WebRequest):
    """Daphne stores a whole body before the application sees any of it, so the bound has to be here."""

    received = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        is_file = self.channel._path.partition(b"?")[0].endswith(FILE_PATHS)
        self.limit = settings.MAX_FILE_BODY_BYTES if is_file else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        # The rest is read and dropped: a client that is cut off while sending never sees the reason.
        self.received += len(data)
        if self.received <= self.limit:
            super().handleContentChunk(data)

    def process(self) -> Any:
        if self.received <= self.limit:
            return super().process()
        detail = f"The request's body may have at most {self.limit // 2**20} MB."
        if self.uri.partition(b"?")[0].endswith(b"/organisms/import/"):
            detail += " The operator can import a larger export with `zygote load FILE --user NAME`."
        self.setResponseCode(413)
        self.setHeader(b"Content-Type", b"application/json")
        self.write(json.dumps({"code": "too_large", "detail": detail}).encode())
        return self.finish()


class BoundedFactory(HTTPFactory):
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = BoundedRequest
        # Twisted's 16 KB is less than a long search in another script, and past it the caller would get no reply.
        channel = protocol._channel
        channel.MAX_LENGTH = channel.totalHeadersSize = MAX_HEAD_BYTES
        channel.lineLengthExceeded = lambda _: channel._respondToBadRequestAndDisconnect()
        return protocol


class UnboundedSendProtocol(WebSocketProtocol):
    """Autobahn applies `maxMessagePayloadSize` in both directions. Here it bounds only what a client sends."""

    def serverSend(self, content: Any, binary: bool = False) -> None:
        receive_limit: int = self.maxMessagePayloadSize  # type: ignore[has-type]
        self.maxMessagePayloadSize = 0
        try:
            super().serverSend(content, binary)
        finally:
            self.maxMessagePayloadSize = receive_limit


class WebServer(Server):
    def __init__(self, application: Any) -> None:
        super().__init__(application, ["unused"], signal_handlers=False, request_buffer_size=2**18, server_name="")
        self.endpoints: list[str] = []

    def run_until(self, main: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs Daphne's loop for as long as `main` does."""
        task = twisted_loop.create_task(main())
        task.add_done_callback(lambda _: reactor.callLater(0, reactor.stop))
        self.run()
        task.result()

    @asynccontextmanager
    async def listening(self, bound: socket.socket) -> AsyncIterator[None]:
        self.ws_factory.protocol = UnboundedSendProtocol
        bound.setblocking(False)
        port = reactor.adoptStreamPort(bound.fileno(), bound.family, BoundedFactory(self))
        bound.close()
        try:
            yield
        finally:
            port.stopListening()
            deadline = time.monotonic() + DRAIN_SECONDS
            while self._is_answering() and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    def _is_answering(self) -> bool:
        return any(isinstance(each, WebRequest) and "disconnected" not in of for each, of in self.connections.items())
