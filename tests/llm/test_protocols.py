"""What holds on all four protocols."""

import asyncio
import json
import subprocess
import sys

import pytest

from cells.llm import Listed, list_models
from cells.llm.messages import Message
from tests.llm.dialects import SIGNATURE, reply
from tests.llm.provider import KEY, PROTOCOLS, TEXT, asking

every_protocol = pytest.mark.parametrize("kind", PROTOCOLS)
streamed_or_not = pytest.mark.parametrize("streamed", [False, True])
CALLS = [("note", '{"text":"één"}'), ("reply", '{"text":"two"}')]
ADDRESSES = dict(zip(PROTOCOLS, ["/v1/messages", "/v1/responses", "/v1/chat/completions", "/api/chat"], strict=True))


def ignore(tool, piece):
    pass


def answered(message):
    results = [Message("tool", "done", call_id=call.id, tool=call.name) for call in message.calls]
    stored = Message("assistant", message.text, message.calls, opaque=json.loads(json.dumps(message.opaque)))
    return asking(Message("user", "Hello"), stored, *results)


@every_protocol
@streamed_or_not
async def test_text_parallel_calls_and_usage_come_back(provider, kind, streamed):
    provider.plays(reply(kind, "Looking 🙂 now.", CALLS, streamed=streamed), piece=7)
    shown = {}
    show = (lambda tool, piece: shown.update({tool: shown.get(tool, "") + piece})) if streamed else None
    completion = await provider.client(kind).complete(asking(), show)
    message, usage = completion.message, completion.usage
    assert (message.text, completion.stop) == ("Looking 🙂 now.", "end")
    assert [(c.name, c.arguments) for c in message.calls] == [("note", {"text": "één"}), ("reply", {"text": "two"})]
    assert (usage.input_tokens, usage.output_tokens) == (100, 20)
    assert (usage.cache_read, usage.cache_write) == {"ollama": (0, 0), "anthropic": (60, 30)}.get(kind, (60, 0))
    assert shown == ({"": message.text, **dict(CALLS)} if streamed else {})
    assert (provider.paths, bool(provider.bodies[0].get("stream"))) == ([ADDRESSES[kind]], streamed)


@every_protocol
async def test_a_long_call_streams_though_nobody_watches(provider, kind):
    provider.plays(reply(kind, "Hi", streamed=True))
    assert (await provider.client(kind).complete(asking(max_output=16384))).message.text == "Hi"
    assert provider.bodies[0]["stream"]


@every_protocol
@streamed_or_not
async def test_a_reply_that_is_cut_off_says_so(provider, kind, streamed):
    provider.plays(reply(kind, "Half of", cut=True, streamed=streamed))
    assert (await provider.client(kind).complete(asking(), ignore if streamed else None)).stop == "length"


@pytest.mark.parametrize("kind", ["anthropic", "openai", "openai_compatible"])
async def test_a_call_that_is_cut_off_has_a_fault(provider, kind):
    provider.plays(reply(kind, calls=[CALLS[0], ("reply", '{"text":"tw')], cut=True, streamed=True))
    whole, cut = (await provider.client(kind).complete(asking(), ignore)).message.calls
    assert (whole.fault, cut.arguments) == ("", {})
    assert "length limit" in cut.fault


@pytest.mark.parametrize("kind", ["anthropic", "openai", "gemini", "ollama"])
@streamed_or_not
async def test_reasoning_goes_back_only_to_the_model_that_made_it(provider, kind, streamed):
    provider.plays(reply(kind, "So.", CALLS, streamed=streamed, reasoning=True))
    request = answered((await provider.client(kind).complete(asking(), ignore if streamed else None)).message)
    others = [(other, "some-model") for other in [*PROTOCOLS, "gemini"] if other != kind] + [(kind, "another")]
    for other, model in [(kind, "some-model"), *others, (kind, "some-model")]:
        provider.plays(reply(other, "Fine"))
        await provider.client(other, model=model).complete(request)
        assert (SIGNATURE in json.dumps(provider.bodies[-1])) == ((other, model) == (kind, "some-model"))


async def test_claude_gets_its_blocks_back_in_their_order(provider):
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "first"},
        {"type": "text", "text": "One."},
        {"type": "tool_use", "id": "a", "name": "note", "input": {"text": "x"}},
        {"type": "redacted_thinking", "data": "second"},
        {"type": "text", "text": "Two."},
        {"type": "tool_use", "id": "b", "name": "note", "input": {"text": "y"}},
    ]
    provider.plays({"content": blocks})
    provider.plays(reply("anthropic", "Fine"))
    client = provider.client("anthropic", reasons=True)
    await client.complete(answered((await client.complete(asking())).message))
    body = provider.bodies[1]
    assert body["messages"][1]["content"] == blocks
    assert (body["thinking"], body["cache_control"]) == ({"type": "adaptive"}, body["system"][0]["cache_control"])


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        ("anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block."),
        ("openai", "The encrypted content for item rs_1 could not be verified."),
        ("gemini", "Corrupted thought signature."),
    ],
)
async def test_reasoning_that_is_refused_is_left_out_from_then_on(provider, kind, complaint):
    client = provider.client(kind)
    provider.plays(reply(kind, calls=CALLS, reasoning=True))
    request = answered((await client.complete(asking())).message)
    provider.plays({"error": {"message": complaint}}, 400)
    for _ in range(2):
        provider.plays(reply(kind, "Fine"))
        await client.complete(request)
    assert [SIGNATURE in json.dumps(body) for body in provider.bodies[1:]] == [True, False, False]


@pytest.mark.parametrize("kind", ["anthropic", "openai", "openai_compatible"])
async def test_a_tool_that_cannot_be_forced_is_asked_for(provider, kind):
    provider.plays({"error": {"message": 'tool_choice: type "tool" and "any" are not supported for this model.'}}, 400)
    for _ in range(2):
        provider.plays(reply(kind, calls=CALLS[1:]))
        assert (await provider.client(kind).complete(asking(forced_tool="reply"))).message.calls[0].name == "reply"
    assert ["tool_choice" in body for body in provider.bodies] == [True, False, False]
    assert "calling the tool `reply`" in json.dumps(provider.bodies[-1])


async def test_ollama_is_told_its_context_and_forced_by_a_format(provider):
    provider.plays(reply("ollama", '{"text": "Hi"}', streamed=True))
    tools = set()
    request = asking(forced_tool="reply", max_output=99)
    message = (await provider.client("ollama").complete(request, lambda tool, _: tools.add(tool))).message
    assert (message.text, message.calls[0].arguments, tools) == ("", {"text": "Hi"}, {"reply"})
    body = provider.bodies[0]
    assert (body["options"], body["truncate"], body["format"]) == ({"num_ctx": 32768, "num_predict": 99}, False, TEXT)


@every_protocol
async def test_a_schema_is_sent_and_a_fence_around_the_answer_is_dropped(provider, kind):
    provider.plays(reply(kind, '```json\n{"text": "Hi"}\n```'))
    completion = await provider.client(kind).complete(asking(tools=(), schema=TEXT))
    assert completion.message.text == '{"text": "Hi"}'
    assert '"properties": {"text": {"type": "string"}}' in json.dumps(provider.bodies[0])


@every_protocol
async def test_size_is_the_body_and_grows_by_what_is_appended(provider, kind):
    client, request = provider.client(kind), asking()
    provider.plays(reply(kind, "Hi"))
    await client.complete(request)
    assert client.size(request) == provider.sizes[0]
    short, long = (client.size(asking(*request.messages, Message("user", "é" * n))) for n in (1, 501))
    assert long - short == 1000


@every_protocol
@pytest.mark.parametrize("key", ["", KEY])
async def test_nothing_comes_from_the_environment(provider, monkeypatch, kind, key):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE"):
        for vendor in ("OPENAI", "ANTHROPIC", "OLLAMA"):
            monkeypatch.setenv(f"{vendor}_{name}", "ambient")
    for vendor in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST", "HTTP_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{provider.port}/ambient")
    provider.plays(reply(kind, "Hi"))
    await provider.client(kind, key=key).complete(asking())
    assert "ambient" not in str([*provider.headers[0].items(), provider.paths])
    assert provider.headers[0].get("Authorization", "") == (key and f"Bearer {key}")
    assert ("anthropic-version" in provider.headers[0]) == (kind == "anthropic")


@every_protocol
async def test_calls_in_flight_together_keep_their_own_bodies_and_connections_are_reused(provider, kind):
    client = provider.client(kind)
    for _ in range(2):
        for _ in range(20):
            provider.plays(reply(kind, "Hi"))
        await asyncio.gather(*(client.complete(asking(Message("user", f"task {n}"))) for n in range(20)))
    assert len({json.dumps(body) for body in provider.bodies}) == 20
    assert len(provider.connections) <= 20


async def test_models_are_listed(provider):
    provider.plays({"data": [{"id": "models/gem"}, {"id": "big", "context_window": 131072}]})
    assert await list_models(provider.endpoint("gemini")) == [Listed("gem"), Listed("big", 131072)]
    provider.plays({"data": [{"id": "gpt"}]})
    assert await list_models(provider.endpoint("openai")) == [Listed("gpt")]
    claude = {"id": "c", "max_input_tokens": 200, "max_tokens": 64, "capabilities": {"thinking": {"supported": True}}}
    provider.plays({"data": [claude, {"id": "old", "lifecycle": "retired"}]})
    assert await list_models(provider.endpoint("anthropic")) == [Listed("c", 200, 64, True)]
    facts = {"general.architecture": "qwen", "qwen.context_length": 40960}
    provider.plays({"models": [{"model": "qwen"}]})
    provider.plays({"model_info": facts, "capabilities": ["completion", "tools"]})
    assert await list_models(provider.endpoint("ollama")) == [Listed("qwen", 40960, None, False, True)]
    assert provider.paths == ["/v1beta/openai/models", "/v1/models", "/v1/models", "/api/tags", "/api/show"]


def test_importing_the_package_imports_no_sdk():
    code = "import sys, cells.llm; print({'openai', 'anthropic', 'ollama', 'aiohttp', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
