"""All four protocols against a real Ollama, which speaks each of them."""

import json
import os

import pytest

from cells.llm import client_for, list_models
from cells.llm.errors import Failure, ModelError
from cells.llm.messages import Endpoint, Message, Request, ToolSpec

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]

PATHS = {"ollama": "", "anthropic": "", "openai": "/v1", "openai_compatible": "/v1"}
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = (ToolSpec("get_weather", "Gets the weather in a city.", CITY),)
MODEL = os.environ.get("ZYGOTE_TEST_OLLAMA_MODEL", "smol")

every_protocol = pytest.mark.parametrize("kind", PATHS)
streamed_or_not = pytest.mark.parametrize("streamed", [False, True])


def endpoint(kind):
    address = os.environ["ZYGOTE_TEST_OLLAMA"].rstrip("/")
    return Endpoint(kind, MODEL, (address if "://" in address else f"http://{address}") + PATHS[kind], "", 4096)


async def first_that(client, request, wanted, on_fragment=None):
    """A small model does not always do as it is told."""
    for _ in range(4):
        completion = await client.complete(request, on_fragment)
        if wanted(completion.message):
            return completion
    pytest.fail(f"The model's last answer was {completion}")


@every_protocol
@streamed_or_not
async def test_a_tool_is_called_and_its_result_is_read(kind, streamed):
    client, shown = client_for(endpoint(kind)), []
    show = (lambda tool, piece: shown.append(piece)) if streamed else None
    history = [Message("user", "Call get_weather with the city Paris.")]
    called = await first_that(client, Request("", history, TOOLS, max_output=50), lambda said: said.calls, show)
    call = called.message.calls[0]
    assert (call.name, call.arguments) == ("get_weather", {"city": "Paris"})
    assert called.usage.input_tokens > 50 > called.usage.output_tokens > 0
    history += [
        called.message,
        *(Message("tool", "17 degrees", call_id=c.id, tool=c.name) for c in called.message.calls),
    ]
    history.append(Message("user", "How many degrees is it?"))
    await first_that(client, Request("", history, max_output=24), lambda said: "17" in said.text, show)
    assert ("17" in "".join(shown)) == streamed


@every_protocol
async def test_the_answer_fits_a_schema(kind):
    request = Request("", [Message("user", "Which city is the capital of France?")], schema=CITY, max_output=30)
    await first_that(
        client_for(endpoint(kind)), request, lambda said: said.text.replace(" ", "").count('"city":"Paris"')
    )


@every_protocol
@streamed_or_not
async def test_a_reply_that_is_cut_off_says_so(kind, streamed):
    request = Request("", [Message("user", "Write a long story.")], max_output=4)
    completion = await client_for(endpoint(kind)).complete(request, (lambda *_: None) if streamed else None)
    assert completion.stop == "length"


@every_protocol
async def test_the_model_is_listed(kind):
    assert any(model.id.startswith(MODEL) for model in await list_models(endpoint(kind)))


async def test_ollama_can_be_forced_to_call_a_tool():
    request = Request("", [Message("user", "Is it warm in Rome?")], TOOLS, "get_weather", max_output=40)
    (call,) = (await client_for(endpoint("ollama")).complete(request)).message.calls
    assert (call.name, list(call.arguments), call.fault) == ("get_weather", ["city"], "")


@streamed_or_not
async def test_ollama_refuses_a_prompt_that_it_would_have_to_cut(streamed):
    request = Request("", [Message("user", json.dumps(list(range(3000))))], max_output=4)
    with pytest.raises(ModelError) as raised:
        await client_for(endpoint("ollama")).complete(request, (lambda *_: None) if streamed else None)
    assert raised.value.failure is Failure.OVERFLOW
