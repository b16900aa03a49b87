"""OpenRouter, Azure, DeepSeek, vLLM, Vertex and Ollama's cloud, at the level of one client."""

import json
from dataclasses import replace

import pytest

from accounts.offers import Offer
from accounts.prices import FREE
from cells.life.lines import build_endpoint
from cells.llm import client_for
from cells.llm.errors import Failure
from cells.llm.messages import BasePrices, Message, ToolCall, ToolSpec
from cells.llm.transport import _build_auth_headers
from tests.llm.dialects import chat_message, chat_stream, reply
from tests.llm.provider import KEY, TEXT, asking
from tests.llm.test_failures import failure_of

TOOLS_WITH_REASONING = (
    "Function tools with reasoning_effort are not supported for gpt-6-sol in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
)
NOTE_CALL = {"id": "call_1", "function": {"name": "note", "arguments": "{}"}}


def wrap_upstream_error(raw, code=400):
    return {"error": {"message": "Provider returned error", "code": code, "metadata": {"raw": raw}}}


async def get_replayed_message(provider, response):
    """The assistant message of `response`, as the next request sends it."""
    provider.plays(response)
    provider.plays(chat_message(content="Done."))
    message = (await provider.client().complete(asking())).message
    await provider.client().complete(asking(Message("user", "Hello"), message, Message("user", "Continue.")))
    return provider.bodies[-1]["messages"][2]


@pytest.mark.parametrize("encode", [json.dumps, dict, lambda raw: raw["error"]["message"]])
@pytest.mark.parametrize("status", [400, 200])
async def test_an_upstream_refusal_is_recognised(provider, encode, status):
    raw = {"error": {"message": "Thinking may not be enabled when tool_choice forces tool use."}}
    provider.plays(wrap_upstream_error(encode(raw)), status)
    provider.plays(chat_message(content="Hi"))
    await provider.client().complete(asking(forced_tool="reply"))
    assert ["tool_choice" in body for body in provider.bodies] == [True, False]


async def test_an_upstream_error_is_shown_without_the_key(provider):
    provider.plays(wrap_upstream_error(json.dumps([{"error": {"message": f"prompt is too long for {KEY}"}}])), 400)
    error = await failure_of(provider.client())
    assert error.failure is Failure.OVERFLOW
    assert error.detail.endswith("Provider returned error: prompt is too long for [key]")


async def test_an_unroutable_tool_choice_is_omitted(provider):
    provider.plays({"error": {"message": "No endpoints found that support the provided 'tool_choice' value."}}, 404)
    provider.plays(chat_message(content="Hi"))
    assert (await provider.client().complete(asking(forced_tool="reply"))).resent


async def test_streamed_reasoning_details_are_merged(provider):
    def build_block(kind, index, **fields):
        return {"type": f"reasoning.{kind}", "index": index, "format": "v1"} | fields

    fragments = [
        build_block("text", 0, text="One", signature=None),
        build_block("summary", 1, summary="Sum"),
        build_block("text", 0, text=" two", signature=""),
        build_block("summary", 1, summary="mary"),
        build_block("text", 0, text="", signature="c2ln"),
        build_block("text", 0, text="Second block"),
        build_block("encrypted", 1, data="AAA", id="rs_1"),
        build_block("summary", 1, summary="Next"),
        build_block("encrypted", 1, data="BBB", id="rs_2"),
    ]
    deltas = [{"reasoning": "x", "reasoning_details": [fragment]} for fragment in fragments]
    replayed = await get_replayed_message(provider, chat_stream(*deltas, {"content": "Hi"}))
    merged = [build_block("text", 0, text="One two", signature="c2ln"), build_block("summary", 1, summary="Summary")]
    assert replayed["reasoning_details"] == merged + fragments[5:]
    assert "reasoning" not in replayed


async def test_unmerged_fragments_in_a_stored_transcript_are_dropped_after_a_refusal(provider):
    fragments = [{"type": "reasoning.text", "index": 0} | fields for fields in ({"text": "One"}, {"signature": "c2ln"})]
    provider.plays(chat_message(content="Hi", reasoning_details=fragments))
    history = [Message("user", "Hello"), (await provider.client().complete(asking())).message, Message("user", "More")]
    provider.plays(wrap_upstream_error('{"error": {"message": "Invalid `signature` in `thinking` block"}}'), 400)
    provider.plays(chat_message(content="Hi"))
    await provider.client().complete(asking(*history))
    assert [body["messages"][2].get("reasoning_details") for body in provider.bodies[1:]] == [fragments, None]


@pytest.mark.parametrize("kind", ["openai_compatible", "openai", "anthropic"])
@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.25}}, 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25),
        ({"cost": 0.25, "is_byok": True}, None),
        ({"cost": 0}, 0),
        ({"cost": -1}, None),
        ({"cost": {"total_cost": 1}}, None),
    ],
)
async def test_openrouter_gets_a_price_cap_and_reports_the_cost(provider, kind, reported, expected):
    response = reply(kind, "Hi")
    response["usage"] |= reported
    provider.plays(response)
    completion = await provider.client(kind, openrouter_prices=BasePrices(0.01, 4, 0)).complete(asking())
    max_price = provider.bodies[0]["provider"]["max_price"]
    assert {name: float(price) for name, price in max_price.items()} == {"prompt": 0.02, "completion": 8, "request": 0}
    assert completion.usage.cost == expected


async def switch_to_responses(provider):
    provider.plays({"error": {"message": TOOLS_WITH_REASONING}}, 400)
    assert (await failure_of(provider.client())).failure is Failure.SUPERSEDED


async def test_a_refusal_of_tools_with_reasoning_switches_to_responses_for_good(provider):
    await switch_to_responses(provider)
    provider.plays(reply("openai", calls=[("note", "{}")], reasoning=True))
    assert (await provider.client().complete(asking())).message.calls[0].name == "note"
    provider.plays({"error": {"message": "Not found"}}, 404)
    assert (await failure_of(provider.client())).failure is Failure.ACCOUNT
    assert provider.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert provider.bodies[1]["include"] == ["reasoning.encrypted_content"]


@pytest.mark.parametrize(
    ("status", "message"), [(404, "Not Found"), (400, "Responses API is enabled only for a later api-version")]
)
async def test_reasoning_is_disabled_if_there_is_no_responses_api(provider, status, message):
    await switch_to_responses(provider)
    provider.plays({"error": {"message": message}}, status)
    assert (await failure_of(provider.client())).failure is Failure.SUPERSEDED
    for request in (asking(), asking(tools=())):
        provider.plays(chat_message(content="Hi"))
        await provider.client().complete(request)
    assert [body.get("reasoning_effort") for body in provider.bodies] == [None, None, "none", None]
    provider.plays({"error": {"message": TOOLS_WITH_REASONING}}, 400)
    assert (await failure_of(provider.client())).failure is Failure.REJECTED


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("fields", [{"reasoning": "Hmm"}, {"reasoning_content": "Hmm"}, {"reasoning_content": ""}])
async def test_reasoning_is_replayed_in_the_field_that_returned_it(provider, streamed, fields):
    message = fields | {"tool_calls": [NOTE_CALL]}
    replayed = await get_replayed_message(provider, chat_stream(message) if streamed else chat_message(**message))
    assert {name: value for name, value in replayed.items() if name.startswith("reasoning")} == fields


async def test_deepseek_gets_reasoning_content_on_turns_that_had_none(provider):
    history = [Message("assistant", calls=[ToolCall("call_1", "note", {})]), Message("tool", "Saved", call_id="call_1")]
    request = asking(Message("user", "Hello"), *history)
    message = "The `reasoning_content` in the thinking mode must be passed back to the API."
    provider.plays({"error": {"message": message}}, 400)
    provider.plays(chat_message(content="Hi"))
    await provider.client().complete(request)
    direct = client_for(replace(provider.endpoint("openai_compatible"), base_url="https://api.deepseek.com/v1"))
    for body in (provider.bodies[1], json.loads(direct.write_request(request, False))):
        assert [message.get("reasoning_content") for message in body["messages"]] == [None, None, "", None]


@pytest.mark.parametrize("message", ["property 'reasoning' is unsupported", "Unknown field: messages[2].reasoning"])
async def test_reasoning_is_omitted_if_the_server_refuses_its_own_field(provider, message):
    provider.plays(chat_message(content="Hi", reasoning="Hmm"))
    history = [Message("user", "Hello"), (await provider.client().complete(asking())).message, Message("user", "More")]
    provider.plays({"error": {"message": message}}, 400)
    provider.plays(chat_message(content="Hi"))
    await provider.client().complete(asking(*history))
    assert ["reasoning" in body["messages"][2] for body in provider.bodies[1:]] == [True, False]


@pytest.mark.parametrize(
    ("kind", "response", "expected"),
    [
        *((kind, reply(kind, "Hi", reasoning=True), True) for kind in ("anthropic", "openai", "ollama")),
        *((kind, reply(kind, "Hi"), False) for kind in ("anthropic", "openai", "ollama", "groq")),
        ("groq", chat_message(content="Hi", reasoning="Hmm"), True),
        ("groq", chat_message(content="<think>Hmm</think>Hi"), True),
        ("groq", chat_message(content="Hi") | {"usage": {"completion_tokens_details": {"reasoning_tokens": 9}}}, True),
        ("groq", chat_message(content="<think>\n\n</think>Hi", reasoning_content=""), False),
    ],
)
async def test_a_model_that_returns_reasoning_is_a_reasoning_model(provider, kind, response, expected):
    provider.plays(response)
    await provider.client(kind).complete(asking())
    assert provider.client(kind).reasons is expected


async def test_ollamas_cloud_gets_no_format(provider):
    client = provider.client("ollama", ollama_cloud=True)
    provider.plays(reply("ollama", "Here it is.", [("reply", '{"text": "Hi"}')]))
    provider.plays(reply("ollama", '```json\n{"text": "Hi"}\n```'))
    (call,) = (await client.complete(asking(forced_tool="reply"))).message.calls
    assert (call.name, call.arguments) == ("reply", {"text": "Hi"})
    assert json.loads((await client.complete(asking(tools=(), schema=TEXT))).message.text) == {"text": "Hi"}
    assert [tool["function"]["name"] for tool in provider.bodies[0]["tools"]] == ["reply"]
    assert "fits this schema" in provider.bodies[1]["messages"][0]["content"]
    assert not any("format" in body for body in provider.bodies)


@pytest.mark.parametrize(
    ("base_url", "model_id", "expected"),
    [
        ("http://127.0.0.1:11434", "gpt-oss:120b-cloud", True),
        ("https://ollama.com", "gpt-oss:120b", True),
        ("http://127.0.0.1:11434", "gpt-oss:120b", False),
    ],
)
async def test_ollamas_cloud_is_detected_by_tag_or_host(base_url, model_id, expected):
    offer = Offer("m", "ollama", model_id, base_url, "", 1, 16_384, None, FREE, False, False, None)
    assert build_endpoint(offer).ollama_cloud is expected


async def test_an_anthropic_gateway_gets_x_api_key(provider):
    provider.plays(reply("anthropic", "Hi"))
    await provider.client("anthropic").complete(asking())
    assert provider.headers[0]["x-api-key"] == KEY


@pytest.mark.parametrize(
    ("base_url", "key", "header"),
    [
        ("https://team.services.ai.azure.com/anthropic", KEY, "x-api-key"),
        ("https://team.services.ai.azure.com/anthropic", "eyJhbGciOi.e30.c2ln", "authorization"),
        ("https://api.anthropic.com", KEY, "authorization"),
    ],
)
async def test_foundry_and_anthropic_get_one_auth_header(provider, base_url, key, header):
    assert list(_build_auth_headers(replace(provider.endpoint("anthropic", key=key), base_url=base_url))) == [header]


@pytest.mark.parametrize(
    "message",
    ["one or more response schemas didn't specify the schema type field", "specified other fields alongside any_of"],
)
async def test_schemas_are_converted_after_a_refusal_by_vertex(provider, message):
    schema = {"properties": {"value": {"type": ["string", "integer"], "description": "Id"}}}
    provider.plays([{"error": {"message": f"Unable to submit request because {message}."}}], 400)
    provider.plays(chat_message(content="{}"))
    await provider.client().complete(asking(tools=(ToolSpec("store", "", schema),), schema=schema))
    expected = {"value": {"anyOf": [{"type": "string", "description": "Id"}, {"type": "integer"}]}}
    assert provider.bodies[1]["tools"][0]["function"]["parameters"]["properties"] == expected
    assert provider.bodies[1]["response_format"]["json_schema"]["schema"]["properties"] == expected
