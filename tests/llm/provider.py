"""A provider on loopback that plays the responses that a test has queued, and keeps what it was sent."""

import asyncio
import json
from dataclasses import dataclass, field

from aiohttp import web

from cells.llm import client_for
from cells.llm.messages import Endpoint, Message, Request, ToolSpec

KEY = "sk-test-0123456789abcdef"
PATHS = {"anthropic": "", "ollama": "", "gemini": "/v1beta/openai", "groq": "/openai/v1"}
PROTOCOLS = ["anthropic", "openai", "openai_compatible", "ollama"]
TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
TOOLS = (ToolSpec("note", "Keeps a note.", TEXT), ToolSpec("reply", "Answers.", TEXT))


def asking(*history, tools=TOOLS, **options):
    return Request("Be brief.", list(history) or [Message("user", "Hello")], tools, **options)


def events(*payloads):
    return "".join(f"data: {p if isinstance(p, str) else json.dumps(p)}\n\n" for p in payloads).encode()


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"  # or "hang" or "drop"
    piece: int = 1 << 20


class Provider:
    def __init__(self):
        self.queue, self.bodies, self.headers, self.paths, self.sizes = [], [], [], [], []
        self.connections = set()
        self.hanging, self.hung_up = asyncio.Event(), asyncio.Event()

    async def start(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._respond)
        self.runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.port = self.runner.addresses[0][1]

    def plays(self, body, *args, **options):
        self.queue.append(Response(body, *args, **options))

    def endpoint(self, kind, *, host="127.0.0.1", model="some-model", key=KEY, **options):
        return Endpoint(kind, model, f"http://{host}:{self.port}{PATHS.get(kind, '/v1')}", key, 32768, **options)

    def client(self, kind="openai_compatible", **options):
        return client_for(self.endpoint(kind, **options))

    async def _respond(self, request):
        raw = await request.read()
        self.bodies.append(json.loads(raw or "null"))
        self.sizes.append(len(raw))
        self.headers.append(request.headers)
        self.paths.append(request.path)
        self.connections.add(request.transport.get_extra_info("peername"))
        played = self.queue.pop(0)
        body = played.body if isinstance(played.body, bytes) else json.dumps(played.body).encode()
        response = web.StreamResponse(status=played.status, headers=played.headers)
        await response.prepare(request)
        for start in range(0, len(body), played.piece):
            await response.write(body[start : start + played.piece])
            await asyncio.sleep(0)
        if played.then == "drop":
            request.transport.close()
        elif played.then == "hang":
            self.hanging.set()
            try:
                await asyncio.Event().wait()
            finally:
                self.hung_up.set()
        return response
