"""A chat-completions server on loopback, driven by a function from Request to Reply.

    def script(request):
        if request.task.startswith("CHILD"):
            return reply("42", value=80)
        if not request.results:
            return calls(call("spawn", phenotype="researcher", task="CHILD: count"))
        return "It is " + request.results[-1]           # a str is a plain text answer

    model.script = script                               # the `model` fixture; its address is model.url
    model.judge = lambda request: verdict(30)           # answers a judge; by default, with full marks
    Reply(status=429, headers={"Retry-After": "1"}), Reply("half", finish="length"), Reply(drop=True)
    Reply("late", delay=0.2), Reply("held", until=gate)  # gate: a threading.Event, or a function
    model.requests, model.answered, model.in_flight, model.peak, model.hung_up, model.tokens, model.bill(3, 15)

A script runs on the server's loop, so it must not block; it may be async. A history that a real provider would refuse
gets a 400 and lands in `model.faults`, as does a script's exception; the fixture fails the test on either.

As a process of its own, which prints its address, checks no history and keeps only the counts of `GET /stats`:

    python -m tests.support.scripted package.module:function [--port N]
"""

import argparse
import asyncio
import inspect
import itertools
import json
import pkgutil
import re
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from aiohttp import web

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
BYTES_PER_TOKEN = 4
FRAGMENT = 24


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    finish: str | None = None
    usage: tuple[int, int] | None = None  # input and output tokens; by default, counted from the bytes
    delay: float = 0
    until: threading.Event | Callable[[], object] | None = None
    pace: float = 0  # seconds between the fragments of a stream
    status: int = 200  # any other is an error, with `text` as its message
    headers: dict = field(default_factory=dict)
    drop: bool = False  # hang up: at once, or in a stream after the text


def call(tool, raw=None, /, **arguments):
    """One tool call. `raw` is sent in place of the arguments' JSON."""
    return {"name": tool, "arguments": json.dumps(arguments) if raw is None else raw}


def calls(*made, **options):
    return Reply(calls=made, **options)


def reply(text, **arguments):
    return calls(call("reply", text=text, **arguments))


def verdict(quality=100, intent=100, flags=(), reason="It does what was asked."):
    return calls(call("verdict", quality=quality, intent=intent, flags=list(flags), reason=reason))


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@dataclass
class Request:
    body: dict
    headers: dict
    size: int
    usage: tuple[int, int] | None = None  # set once it is answered

    @property
    def messages(self):
        return self.body["messages"]

    def texts(self, *roles):
        return [text_of(message) for message in self.messages if message["role"] in roles]

    @property
    def system(self):
        return "\n".join(self.texts("system", "developer"))

    @property
    def task(self):
        """The first user message."""
        return next(text_of(message) for message in self.messages if message["role"] == "user")

    @property
    def last(self):
        return text_of(self.messages[-1])

    @property
    def results(self):
        """Every tool result so far."""
        return self.texts("tool")

    @property
    def heard(self):
        """All user messages and tool results, joined."""
        return "\n".join(self.texts("user", "tool"))

    @property
    def turn(self):
        """0 for a cell's first request."""
        return sum(message["role"] == "assistant" for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools") or ()]

    @property
    def max_tokens(self):
        return self.body.get("max_completion_tokens") or self.body.get("max_tokens")


def objection(request):
    """Why a real provider would refuse this request, if it would."""
    if not any(message["role"] == "user" for message in request.messages):
        return "there is no user message"
    if len(set(request.tools)) != len(request.tools) or not all(map(TOOL_NAME.fullmatch, request.tools)):
        return f"tool names must be valid and distinct: {request.tools}"
    seen, unanswered = set(), set()
    for message in request.messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return f"the result for {message.get('tool_call_id')!r} answers no open call"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        if not text_of(message) and not message.get("tool_calls"):
            return f"a message of the {message['role']} is empty"
        for made in message.get("tool_calls") or ():
            if not made["id"] or made["id"] in seen:
                return f"the call id {made['id']!r} is empty or used twice"
            try:
                json.loads(made["function"]["arguments"]).keys()
            except ValueError, AttributeError:
                return f"the arguments of {made['id']} are not a JSON object"
            seen.add(made["id"])
            unanswered.add(made["id"])
    return f"the calls {sorted(unanswered)} have no result" if unanswered else None


def error(status, message, headers=None):
    return web.json_response({"error": {"message": message, "type": "error"}}, status=status, headers=headers)


class ScriptedModel:
    """`with ScriptedModel(script) as model:` serves from a thread of its own."""

    def __init__(self, script=lambda request: "Done.", *, port=0, record=True, strict=True):
        self.script, self.port, self.record = script, port, record
        self.judge = lambda request: verdict()
        self.strict = strict
        self.requests, self.faults = [], []
        self.received = self.answered = self.in_flight = self.peak = self.hung_up = 0
        self.input_tokens = self.output_tokens = 0
        self._ids = itertools.count(1)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def tokens(self):
        return self.input_tokens + self.output_tokens

    def bill(self, input_price, output_price):
        """In USD, given prices per million tokens."""
        return (self.input_tokens * input_price + self.output_tokens * output_price) / 1e6

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self.serve(ready.set)], daemon=True)
        self._thread.start()
        assert ready.wait(30), "The scripted model did not start."
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def serve(self, on_ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._route, access_log=None, handler_cancellation=True)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port, backlog=4096).start()
        self.port = runner.addresses[0][1]
        on_ready()
        await self._stop.wait()
        await runner.cleanup()

    async def _route(self, http):
        if http.path == "/stats":
            counts = ("received", "answered", "in_flight", "peak", "hung_up", "input_tokens", "output_tokens", "faults")
            return web.json_response({name: getattr(self, name) for name in counts})
        if http.path == "/v1/models":
            return web.json_response({"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        if http.path != "/v1/chat/completions":
            return error(404, f"There is nothing at {http.path}.")
        content = await http.content.read()
        request = Request(json.loads(content), http.headers, len(content))
        if not isinstance(request.messages, list):
            return error(400, "messages must be an array.")
        self.received += 1
        if self.record:
            self.requests.append(request)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            return await self._answer(http, request)
        except asyncio.CancelledError, ConnectionError:
            self.hung_up += 1
            raise
        except Exception:
            self.faults.append(traceback.format_exc())
            return error(400, "The script failed.")
        finally:
            self.in_flight -= 1

    async def _answer(self, http, request):
        if self.strict and (fault := objection(request)):
            self.faults.append(fault)
            return error(400, fault)
        planned = (self.judge if request.tools == ["verdict"] else self.script)(request)
        if inspect.isawaitable(planned):
            planned = await planned
        if isinstance(planned, str):
            planned = Reply(planned)
        if planned.delay:
            await asyncio.sleep(planned.delay)
        while planned.until and not getattr(planned.until, "is_set", planned.until)():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        if planned.status != 200:
            return error(planned.status, planned.text or f"Scripted {planned.status}.", planned.headers)

        made = [{"id": f"call_{next(self._ids)}", "type": "function", "function": one} for one in planned.calls]
        finish = planned.finish or ("tool_calls" if made else "stop")
        head = {"id": f"chatcmpl-{next(self._ids)}", "created": 0, "model": request.body["model"]}
        if request.body.get("stream"):
            return await self._stream(http, request, planned, made, finish, head)
        if planned.drop:
            http.transport.abort()
            return web.Response()
        message = {"role": "assistant", "content": planned.text or None} | ({"tool_calls": made} if made else {})
        choice = {"index": 0, "message": message, "finish_reason": finish}
        body = head | {"object": "chat.completion", "choices": [choice], "usage": self._charge(request, planned)}
        return web.json_response(body, headers=planned.headers)

    async def _stream(self, http, request, planned, made, finish, head):
        def chunk(delta=None, finish=None, **rest):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
            return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': choices} | rest)}\n\n"

        def pieces(text):
            return [text[at : at + FRAGMENT] for at in range(0, len(text), FRAGMENT)]

        chunks = [chunk({"role": "assistant"}), *(chunk({"content": piece}) for piece in pieces(planned.text))]
        for index, one in enumerate(made):
            chunks.append(
                chunk({"tool_calls": [one | {"index": index, "function": one["function"] | {"arguments": ""}}]})
            )
            for piece in pieces(one["function"]["arguments"]):
                chunks.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"} | planned.headers)
        await response.prepare(http)
        for part in chunks if planned.pace else ["".join(chunks)]:
            await response.write(part.encode())
            await asyncio.sleep(planned.pace)
        if planned.drop:
            http.transport.close()
            return response
        usage = self._charge(request, planned)
        asked = (request.body.get("stream_options") or {}).get("include_usage")
        await response.write_eof(
            (chunk({}, finish) + (chunk(usage=usage) if asked else "") + "data: [DONE]\n\n").encode()
        )
        return response

    def _charge(self, request, planned):
        written = (len(planned.text) + sum(len(one["arguments"]) for one in planned.calls)) // BYTES_PER_TOKEN + 1
        read, written = request.usage = planned.usage or (
            request.size // BYTES_PER_TOKEN,
            min(written, request.max_tokens or written),
        )
        self.answered += 1
        self.input_tokens += read
        self.output_tokens += written
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("script", help="package.module:function")
    parser.add_argument("--port", type=int, default=0)
    options = parser.parse_args()
    model = ScriptedModel(pkgutil.resolve_name(options.script), port=options.port, record=False, strict=False)
    asyncio.run(model.serve(lambda: print(model.url, flush=True)))
